"""Two gloo processes on loopback. Each runs this file, and saves what it ends with."""

import copy
from itertools import product
from unittest import mock

import pytest
import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from torch import nn
from torch.distributed.checkpoint.state_dict import StateDictOptions, get_model_state_dict, set_model_state_dict
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from torch.distributed.tensor import Shard, distribute_module, distribute_tensor, init_device_mesh

from ascquant.recipes import Calibrator, DelayedScaling, StaticScaling, shard_by_expert, update_scales
from ranks import as_rank, run_ranks
from recipe_helpers import ENDS, batch, state_bits

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:torch.distributed is")]

NAN, PEAKS = float("nan"), torch.tensor([1.0, 2, 7])
# For each step and rank, one value for each of three experts, or no rows at all.
STEPS = [([1, 8, 0], [4, 2, 0]), ([], [7, 1, 2]), ([NAN, 1, 1], [9, -NAN, float("inf")])]


def scaling(rank):
    model, steps = nn.ModuleList([DelayedScaling(3, "float8_e4m3fn"), DelayedScaling(3, "int8")]), []
    for values in STEPS:
        x = torch.tensor(values[rank], dtype=torch.float32)[:, None]
        for module in model:
            module(x, [1, 2, 3] if len(x) else [0, 0, 0])
        with mock.patch.object(dist, "all_reduce", wraps=dist.all_reduce) as spy:
            steps.append((update_scales(model, dist.group.WORLD), model[0].scale.tolist(), spy.call_count))
    return steps, state_bits(model)


class Experts(nn.Module):
    def __init__(self, groups=3, **options):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(3, 2, 2))
        self.delayed = DelayedScaling(groups, "float8_e4m3fn", history=2, **options)
        self.static = StaticScaling(torch.ones(groups, 2), "int8")

    def forward(self, peaks):
        return self.delayed(peaks[:, None], torch.arange(len(peaks)) + 1).sum() * self.weight.sum()


def trained(model, peaks=PEAKS):
    model(peaks)
    update_scales(model)
    model(2 * peaks)
    model.static.scale.copy_(peaks[:, None])
    return model


def contents(model):
    """Of all the experts."""
    state = get_model_state_dict(model, options=StateDictOptions(full_state_dict=True))
    return {key: (value.dtype, value.tolist()) for key, value in state.items()}


def expert_parallel(model, mesh, ask=True):
    def partition(name, module, mesh):
        for key, weight in module.named_parameters(recurse=False):
            module.register_parameter(key, nn.Parameter(distribute_tensor(weight, mesh, [Shard(0)])))

    distribute_module(model, mesh, partition)
    if ask:
        shard_by_expert(model, model.weight)
    return model


def with_buffers(model, mesh):
    def partition(name, module, mesh):
        for key, buffer in module.named_buffers(recurse=False):
            if buffer.dim():
                module.register_buffer(key, distribute_tensor(buffer, mesh, [Shard(0)]))

    return distribute_module(model, mesh, partition)


def wrappers(mesh):
    policy = MixedPrecisionPolicy(torch.bfloat16, cast_forward_inputs=False)
    return {
        "ddp": nn.parallel.DistributedDataParallel,
        "fsdp": lambda model: fully_shard(model, mesh=mesh, mp_policy=policy),
        "experts": lambda model: expert_parallel(model, mesh),
        "buffers": lambda model: with_buffers(model, mesh),
    }


def training(mesh):
    """For each wrapper, the amax of this rank after a step of two batches. A cast would round it."""
    rank, found = mesh.get_rank(), {}
    for name in ("ddp", "fsdp"):
        model = wrappers(mesh)[name](trained(Experts(), PEAKS / (rank + 1)))
        for size in (4 + rank + 2**-12, 1):
            model(PEAKS * size).backward()
        found[name] = update_scales(model).tolist()
    return found


def loading(mesh, folder):
    """The state that each wrapper ends with, by each way of loading what one process saved."""
    source, found = trained(Experts(margin=1)).state_dict(), {}
    version_1 = source | {"delayed.dst_type": torch.tensor(36), "delayed.version": torch.tensor(1)}
    dcp.save(source, checkpoint_id=folder)
    for (name, wrap), device in product(wrappers(mesh).items(), ("cpu", "meta")):
        if (name, device) == ("ddp", "meta"):
            continue
        for broadcast, strict, old in product((False, True), repeat=3):
            with torch.device(device):
                model = Experts(margin=int(old))
            saved = {} if broadcast and mesh.get_rank() else dict(version_1 if old else source)
            options = StateDictOptions(full_state_dict=True, broadcast_from_rank0=broadcast, strict=strict)
            set_model_state_dict(model := wrap(model), saved, options=options)
            found[name, device, broadcast, strict, old] = contents(model)
        with torch.device(device):
            model = Experts()
        model = wrap(model).to_empty(device="cpu") if device == "meta" else wrap(model)
        dcp.load(state := get_model_state_dict(model, options=StateDictOptions(cpu_offload=True)), checkpoint_id=folder)
        set_model_state_dict(model, state)
        found[name, device] = contents(model)
    return found


def saving(mesh, folder):
    """Recipes that were built for all the experts, and for this rank's, which follow the weight unasked."""
    peaks, scales = PEAKS.chunk(2)[mesh.get_rank()], []
    for name, groups in {"all": 3, "own": len(peaks)}.items():
        source, model = (expert_parallel(Experts(groups), mesh, ask=name == "all") for _ in range(2))
        dcp.save(get_model_state_dict(copy.deepcopy(trained(source, peaks))), checkpoint_id=folder / name)
        dcp.load(state := get_model_state_dict(model), checkpoint_id=folder / name)
        shard_by_expert(model, model.weight)  # again
        set_model_state_dict(model, state)
        scales.append(model.delayed.scale.tolist())
    with pytest.raises(ValueError, match="DelayedScaling has 5 groups; weight has 3 experts"):
        expert_parallel(Experts(5), mesh)
    return scales, folder


def calibration_data(rank):
    x = batch(rank) * 30**rank
    x[7, 0] = NAN
    return x, [5, 5, 40, 40] if rank else ENDS


def calibrating(rank):
    both, one = Calibrator(4, 6), Calibrator(4)
    both(*calibration_data(rank))
    both.merged(dist.group.WORLD)
    if rank:
        one(*calibration_data(rank))
    return [state_bits(each.merged(dist.group.WORLD)) for each in (both, one)]


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    return run_ranks(__file__, tmp_path_factory.mktemp("ranks"))


def test_ranks_agree_after_one_all_reduce_even_without_tokens(ranks):
    assert ranks[0]["scaling"][1] == ranks[1]["scaling"][1]
    for rank in ranks:
        reports, scales, collectives = zip(*rank["scaling"][0], strict=True)
        assert [report.tolist() for report in reports[:2]] == [[4, 8, 0] * 2, [7, 1, 2] * 2]
        assert str(reports[2].tolist()) == "[nan, nan, inf, nan, nan, inf]"  # from either rank
        assert scales == ([112, 56, 56], [64, 56, 224], [64, 56, 224])
        assert collectives == (1, 1, 1)


def test_no_wrapper_overwrites_or_casts_what_a_rank_has_seen(ranks):
    for number, rank in enumerate(ranks):
        assert rank["training"] == dict.fromkeys(("ddp", "fsdp"), (PEAKS * (4 + number + 2**-12)).tolist())


def test_the_saved_state_reaches_every_rank_under_every_wrapper(ranks):
    for rank in ranks:
        assert rank["loading"] == dict.fromkeys(rank["loading"], contents(trained(Experts(margin=1))))


def test_ranks_with_different_experts_get_their_own_and_one_process_gets_all(ranks):
    assert [rank["saving"][0] for rank in ranks] == [[[448, 224]] * 2, [[64]] * 2]
    for name in ("all", "own"):
        dcp.load(state := get_model_state_dict(model := Experts()), checkpoint_id=ranks[0]["saving"][1] / name)
        set_model_state_dict(model, state)
        assert contents(model) == contents(trained(Experts()))


def test_merged_calibrators_equal_one_that_saw_everything(ranks):
    both, one = Calibrator(4, 6), Calibrator(4)
    for calibrator, rank in [(both, 0), (both, 1), (one, 1)]:
        calibrator(*calibration_data(rank))
    assert ranks[0]["calibrating"] == ranks[1]["calibrating"] == [state_bits(both), state_bits(one)]


def one_rank(rank, folder):
    mesh, results = init_device_mesh("cpu", (2,)), {job.__name__: job(rank) for job in (scaling, calibrating)}
    results |= {"training": training(mesh), "loading": loading(mesh, folder / "whole"), "saving": saving(mesh, folder)}
    return results


if __name__ == "__main__":
    as_rank(one_rank)
