"""What `ascquant quantize` writes, as others read it and as `models.load` does."""

import re
from fnmatch import fnmatch
from pathlib import Path

import pytest
import torch
from compressed_tensors.compressors import BaseCompressor
from compressed_tensors.quantization import QuantizationConfig, preset_name_to_scheme
from compressed_tensors.utils.match import match_name
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText

import ascquant as aq
from ascquant import models
from checking import in_scratch_folder  # noqa: F401
from checkpoints import INDEX, contents, export, logits, read, refusal, rewrite, saved, tensors_of, update
from tiny_models import COMMON, EXPERTS, FAMILIES, HIDDEN

SCHEMES = ["w8a8", "fp8", "mxfp8"]
# What vllm-ascend's methods allocate for codes and descales, and the inputs to a descale.
STORED = {
    "w8a8": (torch.int8, torch.bfloat16, None),
    "fp8": (torch.float8_e4m3fn, torch.float32, None),
    "mxfp8": (torch.float8_e4m3fn, torch.uint8, 32),
}
# The names that vLLM's code for each family looks for: the layer, then gate, up and down.
SERVED = {
    "qwen3_moe": ("mlp.experts", "gate_proj", "up_proj", "down_proj"),
    "deepseek_v3": ("mlp.experts", "gate_proj", "up_proj", "down_proj"),
    "mixtral": ("block_sparse_moe.experts", "w1", "w3", "w2"),
    "granitemoe": ("block_sparse_moe.experts", "w1", "w3", "w2"),
}
# vLLM's names for modules that ask for a quantization method, and must get none.
OTHER_MODULES = ["lm_head", "model.embed_tokens", "model.layers.61.shared_head.head", "visual.blocks.0.attn.qkv"] + [
    f"model.layers.1.{name}"
    for name in (
        *("self_attn.qkv_proj", "self_attn.fused_qkv_a_proj", "self_attn.kv_b_proj", "mlp.gate", "mlp.gate_up_proj"),
        *("mlp.shared_experts.down_proj", "mlp.shared_experts", "mlp.router_weights"),
    )
]


def assert_loads_as_converted(scheme, source="source", kind=AutoModelForCausalLM, **options):
    loaded = models.load("out", **options)
    converted = models.quantize(kind.from_pretrained(source, **options), scheme)
    assert type(loaded) is type(converted)
    assert not loaded.training
    assert torch.equal(logits(loaded), logits(converted))


def decompressed(scheme, tensors, name):
    if scheme == "mxfp8":
        kind, group = "mxfp8-quantized", preset_name_to_scheme("MXFP8", ["Linear"])
    else:
        config = QuantizationConfig.model_validate(read("out/config.json")["quantization_config"])
        kind, (group,) = config.format, config.config_groups.values()
        assert BaseCompressor.get_value_from_registry(kind).can_compress(torch.nn.Linear, group)
    state = {"weight": tensors[name], "weight_scale": tensors[f"{name}_scale"]}
    return BaseCompressor.get_value_from_registry(kind).decompress(state, group)["weight"].float()


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("family", SERVED)
def test_compressed_tensors_finds_the_weights_under_vllms_names(family, scheme):
    model, (layer, *matrices) = saved(family), SERVED[family]
    printed = export(scheme).stdout
    tensors, (codes, descales, block), errors = tensors_of("out"), STORED[scheme], {}
    assert set(read(f"out/{INDEX}")["weight_map"]) == set(tensors)
    for path, module in model.named_modules():
        if path.endswith(".experts"):
            prefix, pairs = f"model.layers.{path.split('.')[2]}.{layer}", []
            for expert in range(EXPERTS):
                weights = *module.gate_up_proj.data[expert].chunk(2), module.down_proj.data[expert]
                for matrix, weight in zip(matrices, weights, strict=True):
                    name, (rows, columns) = f"{prefix}.{expert}.{matrix}.weight", weight.shape
                    found = decompressed(scheme, tensors, name)
                    assert (found - weight).norm() < (0.01 if scheme == "w8a8" else 0.03) * weight.norm()
                    pairs.append(torch.stack([found - weight, weight]).flatten(1))
                    stored = [(each.dtype, each.shape) for each in map(tensors.pop, [name, f"{name}_scale"])]
                    assert stored == [(codes, (rows, columns)), (descales, (rows, columns // (block or columns)))]
            error, size = torch.cat(pairs, 1).norm(dim=1)
            errors[prefix] = float(error / size)
    reported = read("out/ascquant_checkpoint.json")["errors"]
    assert reported == pytest.approx(errors, rel=0.1)
    assert f"{max(reported.values()):.2%}  {max(reported, key=reported.get)}" in printed.split("weights:\n")[1]
    others = {name: each for name, each in tensors_of("source").items() if not re.search(r"\.experts\.|put_lin", name)}
    torch.testing.assert_close(tensors, others, rtol=0, atol=0)


@pytest.mark.parametrize(("scheme", "kind"), [("w8a8", "int"), ("fp8", "float")])
def test_the_config_selects_vllm_ascends_dynamic_method_for_the_experts_alone(scheme, kind):
    saved("mixtral")
    export(scheme)
    written = read("out/config.json")
    config = QuantizationConfig.model_validate(written.pop("quantization_config"))
    assert written == read("source/config.json")
    assert (config.quant_method, config.format) == ("compressed-tensors", f"{kind}-quantized")
    (group,) = config.config_groups.values()
    found = [(e.num_bits, e.type, e.symmetric, e.strategy, e.dynamic) for e in (group.weights, group.input_activations)]
    assert found == [(8, kind, True, "channel", False), (8, kind, True, "token", True)]
    asked = [f"model.layers.1.block_sparse_moe.experts.{name}" for name in ("0.gate_proj", "13.w2")]
    for patterns, wanted in (group.targets, asked), (config.ignore, OTHER_MODULES):
        assert [name for name in asked + OTHER_MODULES if any(match_name(name, each) for each in patterns)] == wanted


def test_the_mxfp8_config_excludes_all_but_the_experts():
    saved()
    export("mxfp8")
    config = read("out/config.json")["quantization_config"]
    assert (config["quant_method"], config["quant_algo"]) == ("modelopt", "MXFP8")
    modules = ["model.layers.1.mlp.experts", *OTHER_MODULES]
    excluded = [name for name in modules if any(each in name or fnmatch(name, each) for each in config["ignore"])]
    assert excluded == OTHER_MODULES


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("family", FAMILIES)
def test_the_loaded_model_is_the_one_converted_in_place(family, scheme):
    saved(family)
    export(scheme)
    assert_loads_as_converted(scheme)


@pytest.mark.parametrize(
    ("stored", "loaded"), [(torch.float32, None), (torch.float16, None), (torch.bfloat16, torch.float32)], ids=str
)
def test_other_dtypes_and_a_single_file(stored, loaded):
    saved("granitemoe", dtype=stored, changes={"tie_word_embeddings": True}, max_shard_size="1GB")
    export()
    assert sorted(contents("out")) == [
        "ascquant_checkpoint.json",
        "config.json",
        "generation_config.json",
        "model.safetensors",
    ]
    assert_loads_as_converted("w8a8", dtype=loaded)


@pytest.mark.parametrize("family", ["mixtral", "gpt_oss", "granitemoe"])
def test_weights_of_several_bands(family):
    """A band ends inside the gates, and the next one holds both gates and ups."""
    sizes = {"hidden_size": 1088, "num_hidden_layers": 1, "num_local_experts": 2, "head_dim": 16}
    saved(family, width=1216, changes=sizes)
    export("mxfp8")
    assert_loads_as_converted("mxfp8")


@pytest.mark.parametrize("family", SERVED)
def test_transformers_own_names_become_those_that_vllm_knows(family):
    saved(family).save_pretrained("fused", save_original_format=False)
    export("w8a8", destination="expected")
    export("w8a8", source="fused")
    torch.testing.assert_close(tensors_of("out"), tensors_of("expected"), rtol=0, atol=0)


def test_a_multimodal_model_with_transposed_experts():
    text = COMMON | {"num_experts": EXPERTS, "moe_intermediate_size": 48, "head_dim": 32}
    text["rope_parameters"] = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [8, 4, 4]}
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": HIDDEN}
    config = AutoConfig.for_model("qwen3_vl_moe", text_config=text, vision_config=vision)
    model = AutoModelForImageTextToText.from_config(config, dtype=torch.bfloat16)
    model.save_pretrained("source")
    rewrite({name: each.mT if ".experts." in name else each for name, each in model.state_dict().items()})
    export()
    assert tensors_of("out")["model.language_model.layers.1.mlp.experts.3.up_proj.weight"].shape == (48, HIDDEN)
    assert_loads_as_converted("w8a8", kind=AutoModelForImageTextToText)


def test_granite_hybrid_stays_fused():
    saved("granitemoehybrid", changes={"num_local_experts": EXPERTS, "layer_types": ["attention"] * 2})
    export()
    assert tensors_of("out")["model.layers.0.block_sparse_moe.input_linear.weight_scale"].shape == (EXPERTS, 256, 1)
    assert_loads_as_converted("w8a8")


@pytest.mark.parametrize(("family", "original"), [("deepseek_v3", True), ("qwen3_moe", False)])
def test_the_experts_of_an_extra_prediction_layer_are_quantized_too(family, original):
    saved(family, save_original_format=original)
    tensors = tensors_of("source")
    rewrite(tensors | {name.replace("layers.1.", "layers.2."): each for name, each in tensors.items()})
    export()
    tensors = tensors_of("out")
    assert "model.layers.2.mlp.experts.3.up_proj.weight_scale" in tensors
    assert all(torch.equal(each, tensors[name.replace("layers.2.", "layers.1.")]) for name, each in tensors.items())
    assert_loads_as_converted("w8a8")


def test_what_vllm_ascend_might_misread_is_written_only_on_request():
    saved("mixtral", width=96)
    assert re.search("could not load the result: model.layers.0.mlp.experts .*64 and 96, and MXFP8", refusal("mxfp8"))
    export("mxfp8", "--no-vllm")
    assert_loads_as_converted("mxfp8")


@pytest.mark.parametrize("family", ["gpt_oss", "mixtral"])
def test_it_says_that_vllm_ascend_takes_no_biases(family):
    saved(family)
    assert ("These experts have biases" in export("w8a8").stderr) == (family == "gpt_oss")


def test_bfloat16_rounds_what_transformers_would():
    model = saved("deepseek_v3", dtype=torch.float32)
    model.model.layers[1].mlp.gate.e_score_correction_bias.normal_()
    model.save_pretrained("float32")
    export("bfloat16", source="float32")
    expected = AutoModelForCausalLM.from_pretrained("float32", dtype=torch.bfloat16).state_dict()
    assert {each.dtype for name, each in tensors_of("out").items() if ".gate." not in name} == {torch.bfloat16}
    for loaded in AutoModelForCausalLM.from_pretrained("out"), models.load("out"):
        torch.testing.assert_close(loaded.state_dict(), expected, rtol=0, atol=0)


@pytest.mark.parametrize(("family", "scheme"), [("granitemoe", "fp8"), ("granitemoe", "w8a8"), ("mixtral", "mxfp8")])
def test_from_pretrained_raises_where_it_would_misread(family, scheme):
    saved(family)
    export(scheme)
    with pytest.raises(ValueError, match=r"use vLLM or ascquant\.models\.load"):
        AutoModelForCausalLM.from_pretrained("out")


def test_from_pretrained_dequantizes_fp8():
    expected = saved("mixtral").model.layers[1].mlp.experts.gate_up_proj
    export("fp8")
    found = AutoModelForCausalLM.from_pretrained("out").model.layers[1].mlp.experts.gate_up_proj
    assert 0 < (found - expected).norm() < 0.03 * expected.norm()


def test_other_tensors_keep_their_bits():
    saved()
    odd = {"empty": torch.ones(0, 3), "bound": torch.tensor(-torch.inf), "large": torch.full((3, 1), 6e4).half()}
    odd |= {"mask": torch.tensor([True, False, True]), "ids": torch.arange(6).view(2, 3), "filter": torch.ones(2, 1, 4)}
    rewrite(tensors_of("source") | odd)
    export()
    torch.testing.assert_close({name: tensors_of("out")[name] for name in odd}, odd, rtol=0, atol=0)


def test_load_never_holds_experts_as_floats():
    saved("mixtral", width=512)
    export()
    largest = [0]

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), options=None):
            result = function(*arguments, **options or {})
            if isinstance(result, torch.Tensor) and not result.is_meta and result.dtype == torch.bfloat16:
                largest.append(min(result.nbytes, result.untyped_storage().nbytes()))
            return result

    with pytest.MonkeyPatch.context() as patch, Watch():
        patch.setenv("HF_DEACTIVATE_ASYNC_LOAD", "1")  # a mode sees only its own thread
        models.load("out")
    assert 0 < max(largest) < 512 * HIDDEN * 2


def test_load_keeps_the_generation_config_and_guards_against_saving():
    saved()
    update("source/generation_config.json", max_new_tokens=3)
    export()
    model = models.load(Path("out"))
    assert model.generate(torch.tensor([[5, 6]])).shape == (1, 5)
    with pytest.raises(aq.UnsupportedError, match="save_pretrained cannot"):
        model.save_pretrained("again")


UP = "model.layers.1.mlp.experts.2.up_proj.weight"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model.norm.weight": None}, "lacks model.norm.weight"),
        ({"model.norm.weight": torch.ones(3)}, "model.norm.weight, or has it in another shape"),
        ({UP: None}, "lacks the up projection of model.layers.1.mlp.experts.2"),
        ({f"{UP}_scale": None}, f"lacks {UP}_scale"),
        ({f"{UP}_scale": torch.ones(128, 1)}, f"{UP}_scale is float32 .* must be bfloat16"),
        ({"version": 2}, "has version 2, and this ascquant reads version 1"),
        ({"scheme": "fp8"}, "is int8 .* must be float8_e4m3fn"),
        ({"scheme": ["w4"]}, "unknown scheme"),
    ],
    ids=range(8),
)
def test_load_refuses_a_damaged_checkpoint(changes, message):
    saved()
    export()
    if changes.keys() & {"version", "scheme"}:
        update("out/ascquant_checkpoint.json", **changes)
    else:
        rewrite({name: each for name, each in (tensors_of("out") | changes).items() if each is not None}, "out")
    with pytest.raises(ValueError, match=message):
        models.load("out")


def test_load_refuses_another_tools_checkpoint():
    saved()
    with pytest.raises(ValueError, match=r"source has no ascquant_checkpoint\.json"):
        models.load("source")


@pytest.mark.parametrize("scheme", SCHEMES)
def test_an_npu_writes_the_same_checkpoint_and_loads_it(scheme, npu):
    saved("gpt_oss")
    export(scheme, "--device=cpu", destination="expected")
    assert not npu.launches
    assert "on npu:0" in export(scheme).stderr
    assert npu.launches
    assert contents("out") == contents("expected")
    found, expected = models.load("out", device="npu").state_dict(), models.load("out").state_dict()
    assert {each.device.type for each in found.values()} == {"npu"}
    assert all(torch.equal(*(e[name].cpu().view(-1).view(torch.uint8) for e in (found, expected))) for name in expected)
