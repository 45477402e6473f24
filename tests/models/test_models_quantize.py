"""models.quantize: its results, what it refuses, and what users do with the model next."""

import copy
import weakref

import pytest
import torch
from torch import nn

import ascquant as aq
import npu_stand_in
from ascquant import models
from ascquant.models.experts import find_experts
from ascquant.models.quantized import install
from ascquant.models.schemes import SCHEMES
from tiny_models import EXPERTS, FAMILIES, HIDDEN, TOKENS, tiny
from torch_helpers import assert_compiles, assert_same_tensors

ERRORS = {"w8a8": 0.025, "fp8": 0.08, "mxfp8": 0.08}  # four operands are rounded, each by about 0.7% or 2.7%
each_scheme = pytest.mark.parametrize("scheme", SCHEMES)


@pytest.fixture(autouse=True)
def _no_gradients():
    with torch.no_grad():
        yield


def layer(model):
    return find_experts(model)[-1].module


def routed(tokens=50, dtype=torch.float32):
    """What a layer's experts are called with. The last expert gets no token."""
    torch.manual_seed(1)
    weights, chosen = torch.rand(tokens, EXPERTS - 1).topk(2)
    return torch.randn(tokens, HIDDEN, dtype=dtype), chosen, weights.to(dtype)


def error(result, expected):
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    return ((result.float() - expected.float()).norm() / expected.float().norm()).item()


def state(model):
    return tuple(each.cpu().clone() for each in model.state_dict().values())


@each_scheme
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("family", FAMILIES)
def test_the_experts_give_what_they_gave_but_for_rounding(family, dtype, scheme):
    model, inputs = tiny(family, dtype), routed(dtype=dtype)
    expected, logits = layer(model)(*inputs), model(TOKENS).logits
    assert models.quantize(model, scheme) is model
    assert ERRORS[scheme] / 5 < error(layer(model)(*inputs), expected) < ERRORS[scheme]
    by_token = sorted(map(error, model(TOKENS).logits.flatten(0, 1), logits.flatten(0, 1)))
    assert 0 < by_token[len(by_token) // 2] < 2 * ERRORS[scheme]  # a few tokens are routed elsewhere


def test_a_norm_after_the_experts_is_kept():
    experts = layer(tiny("mixtral"))
    experts.has_post_expert_norm = True
    experts._apply_post_expert_norm = lambda rows, ids: nn.functional.normalize(rows) * (1 + ids[:, None])
    expected = experts(*routed())
    assert error(models.quantize(experts, "w8a8")(*routed()), expected) < ERRORS["w8a8"]


@each_scheme
def test_memory_halves_layer_by_layer(scheme):
    model = tiny("gpt_oss", torch.bfloat16)
    first, last = (each.module for each in find_experts(model))
    before, weight, freed = last.gate_up_proj.nbytes + last.down_proj.nbytes, weakref.ref(first.down_proj), []
    with nn.modules.module.register_module_module_registration_hook(lambda *_: freed.append(weight() is None)):
        models.quantize(model, scheme)
    assert freed == [False, True]
    assert [name for name, _ in last.named_parameters()] == ["gate_up_proj_bias", "down_proj_bias"]
    assert 0.5 < sum(each.untyped_storage().nbytes() for each in last.buffers()) / before < 0.53


@each_scheme
def test_other_ranks_experts_and_an_empty_batch_give_zeros(scheme):
    experts, (hidden, chosen, weights) = layer(models.quantize(tiny("gpt_oss"), scheme)), routed()
    expected = experts(hidden, chosen, weights * (chosen != 1))
    for sentinel in (EXPERTS, EXPERTS + 9, -1):
        assert torch.equal(experts(hidden, chosen.masked_fill(chosen == 1, sentinel), weights), expected)
    assert not experts(hidden, torch.full_like(chosen, EXPERTS), weights).any()
    assert experts(*routed(0)).shape == (0, HIDDEN)


@each_scheme
def test_an_overflow_shows_in_its_own_token(scheme):
    hidden, *routing = routed()
    hidden[7, 3] = torch.inf
    result = layer(models.quantize(tiny("gpt_oss"), scheme))(hidden, *routing)
    assert result.isnan().any(1).nonzero().tolist() == [[7]]


DEVICES = {"ascend910b": "Ascend910B3", "ascend950": "Ascend950PR_9599", "ascend310p": "Ascend310P3"}


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16], ids=str)
@pytest.mark.parametrize(("soc", "scheme"), [("ascend910b", "w8a8"), *[("ascend950", each) for each in SCHEMES]])
def test_an_npu_gives_the_hosts_result_and_is_not_waited_for(tmp_path, soc, scheme, dtype):
    hidden, chosen, weights = routed(dtype=dtype)
    inputs = hidden, chosen.masked_fill(chosen == 1, EXPERTS), weights
    on_host = models.quantize(layer(tiny("gpt_oss", dtype)), scheme)
    with npu_stand_in.installed(tmp_path, DEVICES[soc], [soc]) as npu:
        converted, on_device = (
            models.quantize(layer(tiny("gpt_oss", dtype)).to("npu"), scheme),
            [each.to("npu") for each in inputs],
        )
        for experts in (converted, copy.deepcopy(on_host).to("npu")):
            with npu.forbidding_sync():
                result = experts(*on_device)
            assert error(result.cpu(), on_host(*inputs)) < 0.002
        assert_same_tensors(state(converted), state(on_host))


@pytest.mark.parametrize(("soc", "scheme"), [("ascend910b", "fp8"), ("ascend910b", "mxfp8"), ("ascend310p", "w8a8")])
def test_a_scheme_that_the_soc_cannot_multiply_is_refused(tmp_path, soc, scheme):
    moved = models.quantize(layer(tiny("mixtral")), scheme)
    with npu_stand_in.installed(tmp_path, DEVICES[soc], [soc]):
        with pytest.raises(aq.UnsupportedError, match=f"{soc} .*'w8a8'"):
            models.quantize(layer(tiny("mixtral")).to("npu"), scheme)
        with pytest.raises(aq.UnsupportedError, match=f"{soc} .*'w8a8'"):
            moved.to("npu")(*[each.to("npu") for each in routed()])


class OwnForward(type(layer(tiny("mixtral")))):
    def forward(self, *inputs):
        return 2 * super().forward(*inputs)


def limit_after_the_activation(rows):
    gate, up = rows.chunk(2, -1)
    return nn.functional.silu(gate).clamp(max=7) * up.clamp(-7, 7)


@pytest.mark.parametrize(
    ("spoil", "exception", "message"),
    [
        (lambda m: setattr(m, "act_fn", nn.GELU("tanh")), aq.UnsupportedError, "has a gate with GELU"),
        (lambda m: setattr(m, "act_fn", nn.PReLU()), aq.UnsupportedError, "has a gate with PReLU"),
        (lambda m: setattr(m, "_apply_gate", limit_after_the_activation), aq.UnsupportedError, "does not compute"),
        (lambda m: setattr(m, "is_concatenated", False), aq.UnsupportedError, "does not compute"),
        (lambda m: setattr(m, "__class__", OwnForward), aq.UnsupportedError, "do not use .* OwnForward"),
        (lambda m: m.down_proj[2, 5].fill_(torch.nan), ValueError, "down_proj of .* NaN or inf, first in expert 2"),
        (lambda m: m.gate_up_proj[0, 0].fill_(-torch.inf), ValueError, "gate_up_proj of .* NaN or inf"),
        (lambda m: m.to("meta"), ValueError, "meta device, or offloaded"),
        (lambda m: m.to(torch.float8_e4m3fn), TypeError, "has dtype float8_e4m3fn"),
        (lambda m: models.quantize(m, "fp8"), ValueError, "already converted"),
    ],
)
def test_a_layer_that_cannot_be_converted_is_named_before_any_changes(spoil, exception, message):
    model = tiny("mixtral")
    spoil(layer(model))
    before = list(model.state_dict())
    with pytest.raises(exception, match=message) as raised:
        models.quantize(model, "w8a8")
    assert "model.layers.1.mlp.experts" in str(raised.value)
    assert list(model.state_dict()) == before


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        ("llama", {}, "LlamaForCausalLM has no experts"),
        ("llama4_text", {"num_local_experts": 2, "intermediate_size_mlp": 8}, "do not use .*Llama4TextExperts"),
        (
            "nemotron_h",
            {"layers_block_type": ["moe"] * 2, "moe_intermediate_size": 8},
            r"NemotronHExperts\) has no gate",
        ),
    ],
)
def test_other_kinds_of_model_are_refused(family, options, message):
    with pytest.raises(aq.UnsupportedError, match=message):
        models.quantize(tiny(family, **options), "w8a8")


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="scheme is 'int8'; it must be 'w8a8', 'fp8' or 'mxfp8'"):
        models.quantize(tiny("mixtral"), "int8")
    with pytest.raises(TypeError, match="model is a str"):
        models.quantize("a/name", "w8a8")


def test_a_model_with_the_same_config_is_left_alone():
    model = tiny("qwen3_moe")
    other = type(model)(model.config).eval()
    expected = other(TOKENS).logits
    logits = models.quantize(model, "w8a8")(TOKENS).logits
    model.set_experts_implementation("eager")
    assert torch.equal(model(TOKENS).logits, logits)
    torch.testing.assert_close(other(TOKENS).logits, expected)


@each_scheme
def test_casts_leave_the_codes_and_descales_alone(scheme):
    experts = layer(models.quantize(tiny("gpt_oss"), scheme))
    before, expected = state(experts.quantized), experts(*routed())
    for cast in (nn.Module.half, nn.Module.bfloat16, lambda module: module.type(torch.float32)):
        dtype = cast(experts).down_proj_bias.dtype
        assert_same_tensors(state(experts.quantized), before)
        hidden, chosen, weights = routed()
        assert error(experts(hidden.to(dtype), chosen, weights), expected.to(dtype)) < ERRORS[scheme]


@each_scheme
def test_copies_generate_the_same_text(tmp_path, scheme):
    with torch.inference_mode():
        model = models.quantize(tiny("granitemoe"), scheme)
    restored = models.quantize(tiny("granitemoe"), scheme).to("meta").to_empty(device="cpu")
    restored.load_state_dict(model.state_dict())
    restored.model.rotary_emb = model.model.rotary_emb  # its buffers are not saved
    torch.save(model, tmp_path / "whole.pt")
    copies = model, restored, copy.deepcopy(model), torch.load(tmp_path / "whole.pt", weights_only=False)
    texts = [each.generate(TOKENS, max_new_tokens=3, do_sample=False).tolist() for each in copies]
    assert texts == [texts[0]] * 4
    assert texts[0][0][-1] == model(torch.tensor(texts[0])[:, :-1]).logits[0, -1].argmax()


def test_a_state_dict_loads_only_into_its_own_scheme_and_version():
    saved = models.quantize(tiny("mixtral"), "w8a8").state_dict()
    with pytest.raises(ValueError, match="has dtype int8; for this model's scheme, fp8"):
        models.quantize(tiny("mixtral"), "fp8").load_state_dict(saved, strict=False)
    with pytest.raises(RuntimeError, match=r"size mismatch for .*experts\.down_proj"):
        tiny("mixtral").load_state_dict(saved, strict=False)
    saved["model.layers.0.mlp.experts.down_proj"] += 1
    with pytest.raises(ValueError, match="version 2"):
        models.quantize(tiny("mixtral"), "w8a8").load_state_dict(saved)


def test_save_pretrained_refuses_before_it_writes(tmp_path):
    model = copy.deepcopy(models.quantize(tiny("mixtral"), "w8a8"))
    for each in (model, model.model):
        with pytest.raises(aq.UnsupportedError, match="ascquant quantize"):
            each.save_pretrained(tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("family", ["mixtral", "gpt_oss"])
def test_a_model_with_a_converted_part_never_comes_back_with_random_experts(tmp_path, family):
    model = tiny(family)
    models.quantize(model.model.layers[1], "w8a8")
    with pytest.raises((RuntimeError, IndexError)):  # noqa: PT012  (which step fails depends on the family)
        model.save_pretrained(tmp_path)
        type(model).from_pretrained(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["w8a8", "mxfp8"])
def test_one_graph_serves_any_routing(scheme):
    experts = layer(models.quantize(tiny("gpt_oss"), scheme))
    assert_compiles(experts, [routed(50), routed(9)], once=True, dynamic=True)


@pytest.mark.parametrize("compiled", [False, True], ids=["eager", "compiled"])
def test_the_backward_pass_is_refused(compiled):
    experts, (hidden, *routing) = layer(models.quantize(tiny("gpt_oss"), "w8a8")), routed()
    with torch.enable_grad():
        function = torch.compile(experts, fullgraph=True, backend="aot_eager", disable=not compiled)
        loss = (hidden.requires_grad_() + function(hidden, *routing)).sum()
    with pytest.raises(aq.UnsupportedError, match="prepare_training"):
        loss.backward()


@each_scheme
def test_stored_codes_build_the_same_experts(scheme):
    converted, (empty,) = (
        layer(models.quantize(tiny("mixtral"), scheme)),
        find_experts(layer(tiny("mixtral")).to("meta")),
    )
    gate_up, gate_up_descale, *down = converted.quantized.buffers()
    with pytest.raises(ValueError, match=r"the descales for gate_up_proj of .* they must be"):
        install(empty, SCHEMES[scheme], (gate_up, gate_up_descale[..., None]), down)
    install(empty, SCHEMES[scheme], (gate_up, gate_up_descale), down)
    assert torch.equal(empty.module(*routed()), converted(*routed()))
