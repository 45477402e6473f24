"""Small checkpoints on disk, and `ascquant quantize` run on them."""

import json
import multiprocessing
from pathlib import Path

import torch
from click.testing import CliRunner
from safetensors.torch import load_file, save_file

from ascquant.cli import main
from tiny_models import FAMILIES, TOKENS, tiny

INDEX = "model.safetensors.index.json"


def saved(family="qwen3_moe", folder="source", dtype=torch.bfloat16, width=128, changes=None, **options):
    """Returns the model, which it has saved in several shards."""
    sizes = {"intermediate_size": width} | {key: width for key in FAMILIES.get(family, ()) if "intermediate" in key}
    model = tiny(family, dtype, **sizes | (changes or {}))
    model.save_pretrained(folder, **{"max_shard_size": "150KB"} | options)
    return model


def tensors_of(folder):
    return {name: each for path in sorted(Path(folder).glob("*.safetensors")) for name, each in load_file(path).items()}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def read(path):
    return json.loads(Path(path).read_text())


def update(path, **changes):
    Path(path).write_text(json.dumps(read(path) | changes))


def rewrite(tensors, folder="source", shards=3):
    """Deals the tensors out, so that neighbours lie in different shards."""
    tensors = {name: each.contiguous().clone() for name, each in tensors.items()}
    for path in Path(folder).glob("*.safetensors"):
        path.unlink()
    listed = {name: f"part{number % shards}.safetensors" for number, name in enumerate(sorted(tensors))}
    for shard in set(listed.values()):
        save_file({name: tensors[name] for name in listed if listed[name] == shard}, Path(folder, shard))
    Path(folder, INDEX).write_text(json.dumps({"metadata": {}, "weight_map": listed}))


def run(scheme="w8a8", *options, source="source", destination="out"):
    arguments = ["quantize", str(source), str(destination), "--scheme", scheme, *options]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def export(*arguments, **paths):
    result = run(*arguments, **paths)
    assert result.exit_code == 0, result.stderr
    return result


def refusal(*arguments, **paths):
    result = run(*arguments, **paths)
    assert (result.exit_code, result.stdout) == (2, "")
    assert not Path("out").exists()
    return result.stderr


def logits(model):
    with torch.no_grad():
        return model(TOKENS).logits


def in_processes(*jobs):
    """Each job's result, or None if its process died. A fork spares the seconds that the imports take."""
    context = multiprocessing.get_context("fork")

    def work(job, pipe):
        torch.set_num_threads(1)
        pipe.send(job())

    pipes = [context.Pipe(duplex=False) for _ in jobs]
    children = [context.Process(target=work, args=(job, pipe[1])) for job, pipe in zip(jobs, pipes, strict=True)]
    try:
        for child in children:
            child.start()
        for child in children:
            child.join(120)
            assert not child.is_alive()
    finally:
        for child in children:
            child.kill()
    return [reader.recv() if reader.poll() else None for reader, _ in pipes]
