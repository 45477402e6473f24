"""GroupedLinear and prepare_training on two gloo processes."""

import pytest
import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from torch import nn
from torch.distributed.checkpoint.state_dict import StateDictOptions, get_model_state_dict, set_model_state_dict
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import Shard, distribute_tensor, init_device_mesh
from transformers import AutoModelForCausalLM
from transformers.distributed import DistributedConfig
from transformers.distributed.expert_parallel import apply_expert_parallelism

from ascquant import models
from ascquant.models.experts import find_experts
from ascquant.recipes import GroupedLinear, update_scales
from ranks import as_rank, run_ranks
from tiny_models import TOKENS, tiny

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:torch.distributed is")]

RECIPES, COUNTS = {"mxfp8": "current", "float8": "delayed"}, torch.tensor([5, 0, 35])
WHOLE = StateDictOptions(full_state_dict=True, strict=False)


def layer(recipe="float8"):
    torch.manual_seed(0)
    return GroupedLinear(3, 8, 6, recipe, scaling=RECIPES[recipe])


def rows(seed):
    return torch.randn(40, 8, generator=torch.Generator().manual_seed(seed)) * (seed + 1)


def backward(model, x, counts=COUNTS):
    model(x.requires_grad_(), counts, group_list_type="counts").square().sum().backward()
    return x.grad


def contents(model):
    return {key: value.tolist() for key, value in get_model_state_dict(model, options=WHOLE).items()}


def data_parallel(recipe, wrapper, mesh):
    """Two steps, with another batch on each rank. FSDP's layer is built on the meta device."""
    with torch.device("meta" if wrapper == "fsdp" else "cpu"):
        inner = layer(recipe)
    model = fully_shard(inner, mesh=mesh) if wrapper == "fsdp" else nn.parallel.DistributedDataParallel(inner)
    set_model_state_dict(model, {"weight": layer().weight.detach()}, options=WHOLE)
    saved = []
    for _ in range(2):
        model.zero_grad()
        with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
            dx = backward(model, rows(mesh.get_rank()))
        update_scales(model, dist.group.WORLD)
    dw = inner.weight.grad.full_tensor() if wrapper == "fsdp" else inner.weight.grad
    return dx, dw, contents(model), {each.itemsize for each in saved if each.shape == (3, 6, 8)}


def by_expert(mesh, dim=0, unseen=False):
    """Some libraries set a parameter so that its module cannot notice."""
    model = layer()
    weight = nn.Parameter(distribute_tensor(model.weight.detach(), mesh, [Shard(dim)]))
    (model._parameters.__setitem__ if unseen else model.__setattr__)("weight", weight)
    return model


def expert_parallel(wrapper, folder):
    """Rank 0 has two experts, and rank 1 has one. A checkpoint is loaded before the first call."""
    mesh, rank = init_device_mesh("cpu", (1, 2), mesh_dim_names=("data", "experts")), dist.get_rank()
    model, resumed = (by_expert(mesh["experts"], unseen=wrapper == "fsdp") for _ in range(2))
    if wrapper == "fsdp":
        model, resumed = (fully_shard(each, mesh=mesh["data"]) for each in (model, resumed))
    else:
        model.compile(fullgraph=True, backend="eager")
    x, counts = rows(0).split([5, 35])[rank], COUNTS.chunk(2)[rank]
    dx = backward(model, x.clone(), counts)
    update_scales(model)
    dcp.save(get_model_state_dict(model), checkpoint_id=folder / wrapper)
    dcp.load(state := get_model_state_dict(resumed), checkpoint_id=folder / wrapper)
    set_model_state_dict(resumed, state)
    backward(resumed, x, counts)
    return dx, model.weight.grad.to_local(), resumed.inputs.scale


def prepared(model):
    return models.prepare_training(model, "float8", scaling="delayed").train()


def amax_of_a_step(model):
    model(TOKENS, labels=TOKENS).loss.backward()
    update_scales(model)
    return {key: value[0] for key, value in contents(model).items() if key.endswith("amax_history")}


def pretrained(folder, **sizes):
    options = {"distributed_config": DistributedConfig(**sizes), "use_kernels": False}
    return amax_of_a_step(prepared(AutoModelForCausalLM.from_pretrained(folder / "model", **options)))


def sharded_afterwards(mesh):
    model = prepared(tiny("qwen3_moe"))
    styles = {".gate_up_proj": "grouped_gemm", ".down_proj": "grouped_gemm", "": "ep_dispatch_experts"}
    plan = {each.name + suffix: style for each in find_experts(model) for suffix, style in styles.items()}
    return amax_of_a_step(apply_expert_parallelism(model, mesh, mesh, plan))


def job(rank, folder):
    mesh = init_device_mesh("cpu", (2,))
    with pytest.raises(ValueError, match="may only be sharded by expert"):
        backward(by_expert(mesh, dim=1), rows(0))
    results = {(recipe, each): data_parallel(recipe, each, mesh) for recipe in RECIPES for each in ("ddp", "fsdp")}
    results |= {each: expert_parallel(each, folder) for each in ("compile", "fsdp")}
    results["ep_size"] = pretrained(folder, tp_size=2, ep_size=2, tp_plan={})
    return results | {"fsdp_size": pretrained(folder, fsdp_size=2), "afterwards": sharded_afterwards(mesh)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("ranks")


@pytest.fixture(scope="module")
def ranks(folder):
    tiny("qwen3_moe").save_pretrained(folder / "model")
    return run_ranks(__file__, folder)


@pytest.mark.parametrize("wrapper", ["ddp", "fsdp"])
@pytest.mark.parametrize("recipe", RECIPES)
def test_data_parallelism_gives_what_one_process_gives_for_both_batches(ranks, recipe, wrapper):
    model = layer(recipe)
    for _ in range(2):
        model.zero_grad()
        dxs = [backward(model, rows(rank)) for rank in range(2)]
        update_scales(model)
    for rank, wanted in zip(ranks, dxs, strict=True):
        dx, dw, state, weight_bytes = rank[recipe, wrapper]
        assert torch.equal(dx, wanted)
        assert torch.equal(dw, model.weight.grad / 2)
        assert state == contents(model)
        assert weight_bytes == ({4} if wrapper == "fsdp" else {1})  # FSDP can free the weight, but not its codes


@pytest.mark.parametrize("wrapper", ["compile", "fsdp"])
def test_state_follows_a_weight_that_is_sharded_by_expert(ranks, folder, wrapper):
    model, loaded = layer(), layer()
    dx = backward(model, rows(0))
    update_scales(model)
    parts = zip(*(rank[wrapper] for rank in ranks), strict=True)
    for part, wanted in zip(parts, (dx, model.weight.grad, model.inputs.scale), strict=True):
        # An idle expert borrows its scale from the experts of its own rank.
        assert torch.equal(torch.cat(part)[::2], wanted[::2])
    dcp.load(state := get_model_state_dict(loaded), checkpoint_id=folder / wrapper)
    set_model_state_dict(loaded, state)
    assert all(
        torch.equal(a.amax_history, b.amax_history) for a, b in zip(loaded.children(), model.children(), strict=True)
    )


@pytest.mark.parametrize("way", ["ep_size", "fsdp_size", "afterwards"])
def test_transformers_own_parallelism_keeps_every_experts_state(ranks, way):
    wanted = amax_of_a_step(prepared(tiny("qwen3_moe")))
    assert len(wanted) == 12
    for rank in ranks:
        torch.testing.assert_close(rank[way], wanted, rtol=0.02, atol=0)


if __name__ == "__main__":
    as_rank(job)
