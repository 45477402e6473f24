"""The checkpoints that `ascquant quantize` reads, and those that it refuses."""

import os
import shutil
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForCausalLM
from transformers.integrations.mxfp4 import convert_moe_packed_tensors

import npu_stand_in
from ascquant import models
from checking import in_scratch_folder  # noqa: F401
from checkpoints import INDEX, contents, export, logits, read, refusal, rewrite, saved, tensors_of, update
from helpers import python

BLOCK_FP8 = {"quant_method": "fp8", "fmt": "e4m3", "activation_scheme": "dynamic", "weight_block_size": [128, 128]}
UP, QUERY = "model.layers.1.mlp.experts.2.up_proj.weight", "model.layers.0.self_attn.q_proj.weight"


def replace_with(config, encode):
    """Makes "source" quantized, and "plain" the bfloat16 checkpoint that it stands for."""
    stored, plain = {}, tensors_of("source")
    for name, weight in plain.items():
        parts, plain[name] = encode(name, weight) or ({name: weight}, weight)
        stored |= parts
    shutil.copytree("source", "plain")
    rewrite(plain, "plain")
    rewrite(stored)
    update("source/config.json", quantization_config=config)


def block_fp8(descale_dtype=torch.float32, family="deepseek_v3", width=160, **options):
    def encode(name, weight):
        if "_proj" not in name or weight.ndim < 2:
            return None
        *experts, rows, columns = weight.shape
        codes = (torch.randn(weight.shape) * 60).clamp(-448, 448).to(torch.float8_e4m3fn)
        descale = (torch.rand(*experts, -(-rows // 128), -(-columns // 128)) / 500 + 1e-4).to(descale_dtype)
        spread = descale.float().repeat_interleave(128, -2).repeat_interleave(128, -1)[..., :rows, :columns]
        return {name: codes, f"{name}_scale_inv": descale}, (codes.float() * spread).bfloat16()

    saved(family, width=width, **options)
    replace_with(BLOCK_FP8, encode)


def mxfp4(width=96, **options):
    def encode(name, weight):
        if weight.ndim != 3:
            return None
        experts, inputs, outputs = weight.shape
        blocks = torch.randint(256, (experts, outputs, inputs // 32, 16), dtype=torch.uint8)
        scales = torch.randint(118, 124, blocks.shape[:-1], dtype=torch.uint8)
        return {f"{name}_blocks": blocks, f"{name}_scales": scales}, convert_moe_packed_tensors(blocks, scales)

    saved("gpt_oss", width=width, **options)
    replace_with({"quant_method": "mxfp4", "modules_to_not_convert": ["lm_head"]}, encode)


LARGE = {"hidden_size": 1088, "num_hidden_layers": 1, "num_experts": 2, "num_local_experts": 2, "head_dim": 16}
SOURCES = {
    "fp8": block_fp8,
    "fp8 with bfloat16 descales": lambda: block_fp8(torch.bfloat16),
    "fp8 with e8m0 descales": lambda: block_fp8(torch.float8_e8m0fnu),
    "fp8, fused and in bands": lambda: block_fp8(
        family="qwen3_moe", width=640, changes=LARGE, save_original_format=False
    ),
    "mxfp4": mxfp4,
    "mxfp4 in bands": lambda: mxfp4(1120, changes=LARGE),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_a_quantized_source_gives_what_its_values_would(kind):
    SOURCES[kind]()
    export("bfloat16")
    torch.testing.assert_close(tensors_of("out"), tensors_of("plain"), rtol=0, atol=0)
    assert read("out/config.json") == read("plain/config.json")
    for scheme in "w8a8", "mxfp8":
        export(scheme, *["--no-vllm"] * (scheme == "mxfp8"), destination=scheme)
        converted = models.quantize(AutoModelForCausalLM.from_pretrained("plain"), scheme)
        assert torch.equal(logits(models.load(scheme)), logits(converted))


@pytest.mark.parametrize("scheme", ["w8a8", "bfloat16"])
@pytest.mark.parametrize("kind", ["fp8", "mxfp4"])
def test_an_ascend910b_reads_them(kind, scheme, tmp_path):
    SOURCES[kind]()
    export(scheme, destination="expected")
    with npu_stand_in.installed(tmp_path, "Ascend910B3", ["ascend910b"]) as npu:
        export(scheme)
        assert npu.launches
    assert contents("out") == contents("expected")


def changed(**changes):
    return lambda: update("source/config.json", **changes)


def holding(changes):
    return lambda: rewrite({name: each for name, each in (tensors_of("source") | changes).items() if each is not None})


def placing(shard):
    return lambda: update(f"source/{INDEX}", weight_map=read(f"source/{INDEX}")["weight_map"] | {UP: shard})


def with_one(value, *shape):
    return torch.ones(shape, dtype=torch.bfloat16).put_(torch.tensor([-2]), torch.tensor([value]).bfloat16())


def only_pickles():
    Path("source", INDEX).unlink()
    for path in Path("source").glob("*.safetensors"):
        path.rename(path.with_suffix(".bin"))


SHARD = Path("source/part1.safetensors")
CODES = torch.ones(128, 64).to(torch.float8_e4m3fn)
FAULTS = {
    "cannot read source/part1.safetensors: No such file": SHARD.unlink,
    "part1.safetensors is truncated": lambda: os.truncate(SHARD, SHARD.stat().st_size - 1),
    "part1.safetensors is truncated, damaged": lambda: SHARD.write_text("version https://git-lfs.github.com/spec/v1"),
    f"nor {INDEX}, only part0.safetensors": Path("source", INDEX).unlink,
    "only part0.bin. Only safetensors files are read": only_pickles,
    f"{INDEX} is not valid JSON": lambda: Path("source", INDEX).write_text("{"),
    f"{INDEX} has no weight_map": lambda: update(f"source/{INDEX}", weight_map=[]),
    f"places {UP} in ../other.safetensors": placing("../other.safetensors"),
    f"places {UP} in /other.safetensors": placing("/other.safetensors"),
    "lacks ghost": lambda: update(f"source/{INDEX}", weight_map={"ghost": SHARD.name}),
    "cannot read source/config.json": Path("source/config.json").unlink,
    "config.json must hold a JSON object": lambda: Path("source/config.json").write_text("[]"),
    "config.json describes no valid Qwen3MoeForCausalLM": changed(hidden_size="wide"),
    "the model ['NewModel'], which transformers": changed(architectures=["NewModel"]),
    "the model ['pipeline'], which transformers": changed(architectures=["pipeline"]),
    "Qwen3ForCausalLM has no experts": changed(architectures=["Qwen3ForCausalLM"], head_dim=32),
    "has a gate with GELU": changed(hidden_act="gelu"),
    "the quantization gptq; only floats": changed(quantization_config={"quant_method": "gptq"}),
    "the quantization awq": changed(text_config={"quantization_config": {"quant_method": "awq"}}),
    "fp8 with weight_block_size=None": changed(quantization_config={"quant_method": "fp8"}),
    "weight_block_size=[64, 64]": changed(quantization_config=BLOCK_FP8 | {"weight_block_size": [64, 64]}),
    f"{UP}, int8 of shape [128, 64], belongs to an unknown format": holding({UP: CODES.view(torch.int8)}),
    f"there is no {UP}_scale_inv": holding({UP: CODES}),
    "it must be float32 of shape [1, 1]": holding({UP: CODES, f"{UP}_scale_inv": torch.ones(2, 1)}),
    f"{UP} has shape [64, 128]; by config.json it must be [128, 64]": holding({UP: torch.ones(64, 128)}),
    f"{UP} is float64": holding({UP: torch.ones(128, 64).double()}),
    "lacks the up projection of model.layers.1.mlp.experts.2": holding({UP: None}),
    "is one expert too many": holding({UP.replace(".2.", ".4."): torch.ones(128, 64)}),
    f"{UP} in source/part": holding({UP: with_one(torch.nan, 128, 64)}),
    f"{QUERY} in source/part": holding({QUERY: with_one(-torch.inf, 64, 64)}),
    "model.norm.weight in source/part": holding({"model.norm.weight": with_one(torch.nan, 64)}),
    f"or {UP}_scale_inv in source/part": holding({UP: CODES, f"{UP}_scale_inv": torch.full((1, 1), torch.inf)}),
    r"[red]\x1b[2J in source/part": holding({"[red]\x1b[2J": with_one(torch.nan, 2)}),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(message):
    saved()
    rewrite(tensors_of("source"))
    FAULTS[message]()
    assert message in refusal()


@pytest.mark.parametrize("scheme", ["fp8", "mxfp8", "bfloat16"])
def test_every_scheme_refuses_inf(scheme):
    saved()
    holding({UP: with_one(torch.inf, 128, 64)})()
    assert "holds NaN or inf" in refusal(scheme)


def test_a_source_must_be_a_folder():
    Path("file").touch()
    assert "file is a file" in refusal(source="file")
    assert "there is no folder ./absent" in refusal(source="./absent")


def test_no_code_is_run():
    saved()
    Path("source/custom_generate").mkdir()
    for name in "remote.py", "custom_generate/generate.py":
        Path("source", name).write_text(f"open({str(Path('ran').absolute())!r}, 'w')")
    auto_map = {"AutoConfig": "remote.Config", "AutoModelForCausalLM": "remote.Model"}
    update("source/config.json", auto_map=auto_map, attn_implementation="absent", _experts_implementation="absent")
    export()
    assert logits(models.load("out")).isfinite().all()
    assert not Path("ran").exists()


def test_side_files_are_kept_from_a_snapshot_of_links():
    saved(folder="blobs")
    kept = ["tokenizer.json", "LICENSE", "additional_chat_templates/tools.jinja"]
    stale = ["consolidated.safetensors", "pytorch_model.bin", "pytorch_model.bin.index.json", "hf_quant_config.json"]
    stale += ["quant_model_description.json", "original/model.safetensors", "original/params.json", ".git/config"]
    for name in [path.name for path in Path("blobs").iterdir()] + kept + stale:
        if not (blob := Path("blobs", name.replace("/", "-"))).exists():
            blob.write_text(name)
        Path("source", name).parent.mkdir(parents=True, exist_ok=True)
        Path("source", name).symlink_to(blob.absolute())
    Path("private").write_text("not the checkpoint's")
    Path("source/notes.txt").symlink_to("../private")
    before = contents("blobs")
    assert "hf_quant_config.json, notes.txt, original, " in export().stdout
    found = {name: data for name, data in contents("out").items() if not name.startswith("model")}
    assert set(found) == {*kept, "ascquant_checkpoint.json", "config.json", "generation_config.json"}
    assert all(found[name] == name.encode() and not Path("out", name).is_symlink() for name in kept)
    assert contents("blobs") == before


def test_without_the_extra_it_says_what_to_install():
    script = """if True:
        import sys
        from ascquant.cli import main
        main(["quantize", "--help"], standalone_mode=False)
        assert not {"torch", "transformers"} & set(sys.modules)
        sys.modules["torch"] = None
        main(["quantize", "a", "b", "--scheme=w8a8"])
    """
    result = python("-c", script)
    assert result.returncode == 2
    assert "pip install 'ascquant[models]'" in result.stderr
