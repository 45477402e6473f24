"""prepare_training on tiny random models, against the same models left as they were."""

import copy
import pickle

import pytest
import torch
from transformers import AutoModelForCausalLM

import ascquant as aq
import npu_stand_in
from ascquant import models
from ascquant.models.experts import find_experts
from ascquant.recipes import update_scales
from recipe_helpers import same_state
from tiny_models import EXPERTS, FAMILIES, HIDDEN, TOKENS, tiny
from torch_helpers import assert_same_tensors, compiled

DELAYED = {"recipe": "float8", "scaling": "delayed"}
# These have no gate, or a norm after each expert, or a gate that is not a SwiGLU.
OTHERS = {
    "ergo": {"num_experts": EXPERTS, "moe_intermediate_size": 96},
    "qwen3_moe": {"hidden_act": "gelu"},
}


def first_experts(model):
    return find_experts(model)[0].module


def routed(experts=EXPERTS):
    """One expert gets no tokens."""
    generator = torch.Generator().manual_seed(0)
    hidden, weights, scores = (torch.rand(50, n, generator=generator) for n in (HIDDEN, 2, experts - 1))
    return (hidden * 2 - 1).requires_grad_(), scores.topk(2).indices + 1, weights.requires_grad_()


def results(experts, call=None, inputs=None):
    """The output, and the gradient of each input and parameter."""
    hidden, index, weights = inputs or routed()
    y = (experts if call is None else call)(hidden, index, weights)
    gradient = torch.randn(y.shape, generator=torch.Generator().manual_seed(1)).to(y.dtype)
    return y.detach(), *torch.autograd.grad(y, [hidden, weights, *experts.parameters()], gradient)


def errors(found, wanted):
    return [((one - other).norm() / other.norm()).item() for one, other in zip(found, wanted, strict=True)]


def gradients(model):
    model.train().zero_grad()
    model(TOKENS, labels=TOKENS).loss.backward()
    return tuple(each.grad for each in model.parameters())


@pytest.mark.parametrize("recipe", ["mxfp8", "float8", "hifloat8"])
@pytest.mark.parametrize(("family", "changes"), [*[(each, {}) for each in FAMILIES], *OTHERS.items()], ids=str)
def test_results_and_gradients_are_the_originals_but_for_rounding(family, changes, recipe):
    original = tiny(family, **changes | ({"swiglu_limit": 7.0} if family == "gpt_oss" else {}))
    model = models.prepare_training(copy.deepcopy(original), recipe)
    found = errors(results(first_experts(model)), results(first_experts(original)))
    assert min(found[:4]) > 0.01
    assert max(found) < 0.12
    assert all(each.isfinite().all() for each in gradients(model))


@pytest.mark.parametrize("family", FAMILIES)
def test_one_line_is_enough_and_an_earlier_optimizer_goes_on(family):
    model = tiny(family)
    optimizer, before = torch.optim.AdamW(model.parameters(), 0.01), dict(model.named_parameters())
    sibling = type(model)(model.config).eval()
    logits, keys, loss = sibling(TOKENS).logits, list(model.state_dict()), model(TOKENS, labels=TOKENS).loss
    assert models.prepare_training(model, "float8") is model
    assert list(model.state_dict()) == keys
    assert all(before[name] is each for name, each in model.named_parameters())
    assert torch.equal(sibling(TOKENS).logits, logits)  # it shares the config
    optimizer.param_groups[0]["params"] = list(first_experts(model).parameters())
    for _ in range(8):
        gradients(model), optimizer.step()
    assert model(TOKENS, labels=TOKENS).loss < loss - 0.3


@pytest.mark.parametrize("family", FAMILIES)
def test_save_pretrained_writes_what_the_original_would(family, tmp_path):
    original, model = tiny(family), models.prepare_training(tiny(family), **DELAYED)
    gradients(model), update_scales(model)
    original.save_pretrained(tmp_path / "original"), model.save_pretrained(tmp_path / "model")
    for file in (tmp_path / "original").iterdir():
        assert (tmp_path / "model" / file.name).read_bytes() == file.read_bytes()
    loaded = AutoModelForCausalLM.from_pretrained(tmp_path / "model", use_kernels=False)
    assert torch.equal(loaded(TOKENS).logits, original(TOKENS).logits)


def test_a_state_dict_resumes_and_an_original_one_starts_afresh():
    model, resumed, fresh = (models.prepare_training(tiny("gpt_oss"), **DELAYED) for _ in range(3))
    gradients(model), update_scales(model)
    resumed.load_state_dict(model.state_dict())
    for each in (resumed, pickle.loads(pickle.dumps(model))):
        assert same_state(each, model)
        assert not same_state(each, fresh)
    resumed.load_state_dict(tiny("gpt_oss").state_dict())
    assert same_state(resumed, fresh)
    on_meta = models.prepare_training(tiny("gpt_oss").to("meta"), **DELAYED)
    on_meta.load_state_dict(tiny("gpt_oss").state_dict(), assign=True)
    assert same_state(on_meta, fresh)


@pytest.mark.parametrize("reentrant", [False, True])
def test_gradient_checkpointing_changes_no_bit(reentrant):
    plain, saving = (models.prepare_training(tiny("mixtral"), **DELAYED) for _ in range(2))
    saving.gradient_checkpointing_enable({"use_reentrant": reentrant})
    for _ in range(2):
        assert_same_tensors((*gradients(saving), update_scales(saving)), (*gradients(plain), update_scales(plain)))


def test_a_bias_gradient_is_summed_in_float32():
    experts = first_experts(models.prepare_training(tiny("gpt_oss", torch.bfloat16)))
    ones = torch.ones(1024, HIDDEN, dtype=torch.bfloat16)
    y = experts(ones, torch.zeros(1024, 1, dtype=torch.int64), ones[:, :1])
    y.sum().backward()
    assert y.dtype == torch.bfloat16
    assert experts.down_proj_bias.grad[:, 0].tolist() == [1024, 0, 0, 0]


def test_autocast_keeps_the_dtypes_around_the_experts():
    experts = first_experts(models.prepare_training(tiny("gpt_oss", swiglu_limit=7.0)))
    with torch.autocast("cpu"):
        found = results(experts)
    assert {each.dtype for each in found} == {torch.float32}
    assert 0 < max(errors(found, results(experts))) < 0.05


def test_choices_of_other_ranks_experts_count_for_nothing():
    experts, (hidden, index, weights) = first_experts(models.prepare_training(tiny("gpt_oss"))), routed()
    index[:, 1] = EXPERTS
    alone = weights[:, :1].detach().requires_grad_()
    found, wanted = (results(experts, inputs=(hidden, *each)) for each in [(index, weights), (index[:, :1], alone)])
    torch.testing.assert_close(found, (*wanted[:2], torch.nn.functional.pad(wanted[2], (0, 1)), *wanted[3:]))


@pytest.mark.slow
def test_the_experts_compile_to_one_graph():
    plain, traced = (first_experts(models.prepare_training(tiny("gpt_oss").train(), **DELAYED)) for _ in range(2))
    graph = compiled(traced, "eager")
    with torch._dynamo.config.patch(recompile_limit=1):
        for experts in (EXPERTS, 3):
            assert_same_tensors(results(traced, graph, routed(experts)), results(plain, inputs=routed(experts)))
            assert torch.equal(update_scales(traced), update_scales(plain))


def test_on_an_npu_the_forward_pass_never_waits(npu):
    experts = first_experts(models.prepare_training(tiny("gpt_oss").train(), **DELAYED))
    wanted, inputs = experts(*routed()), [each.detach().to("npu") for each in routed()]
    experts.to("npu")
    with npu.forbidding_sync():
        found = experts(*inputs)
    assert errors([found.detach().cpu()], [wanted])[0] < 1e-3


def test_an_older_soc_is_refused_at_once(tmp_path):
    installed = npu_stand_in.installed(tmp_path, "Ascend910B3", ["ascend910b"])
    with installed, pytest.raises(aq.UnsupportedError, match="ascend910b cannot train with the recipe 'mxfp8'"):
        models.prepare_training(first_experts(tiny("mixtral")).to("npu"))


def last_in_float64(model):
    model.model.layers[1].mlp.experts.double()


def last_prepared(model):
    models.prepare_training(model.model.layers[1])


@pytest.mark.parametrize(
    ("family", "change", "options", "error", "message"),
    [
        ("mixtral", None, {"recipe": "w8a8"}, ValueError, "recipe is 'w8a8'"),
        ("mixtral", None, DELAYED | {"history": 0}, ValueError, "history is 0"),
        ("mixtral", last_in_float64, {}, TypeError, r"layers\.1\.mlp\.experts \(MixtralExperts\) has dtype float64"),
        ("mixtral", last_prepared, {}, ValueError, r"layers\.1\.mlp\.experts .* already converted"),
        ("llama", None, {}, aq.UnsupportedError, "LlamaForCausalLM has no experts"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(family, change, options, error, message):
    model = tiny(family)
    if change:
        change(model)
    before = repr(model), [getattr(each, "config", None) for each in model.modules()]
    with pytest.raises(error, match=message):
        models.prepare_training(model, **options)
    assert repr(model) == before[0]
    assert all(getattr(each, "config", None) is was for each, was in zip(model.modules(), before[1], strict=True))
