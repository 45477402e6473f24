"""Converts a checkpoint shard by shard."""

import hashlib
from collections.abc import Callable
from contextlib import nullcontext
from math import sqrt
from pathlib import Path
from typing import Any, NamedTuple

import torch

from ..._core import __version__
from ..schemes import Scheme, find_scheme
from . import serving
from .folder import CONFIG, INDEX, MANIFEST, SINGLE, CheckpointError, Folder, Spec, locate, naming
from .ranks import Ranks
from .shard import write_shard
from .skeleton import STORAGE_KEYS, without
from .staging import Staging
from .steps import Errors, Pieces, Step, plan

VERSION = 1  # of the checkpoint's layout, and of the shards that are kept for resuming
UNQUANTIZED = "bfloat16"
SHARD_BYTES = 5 * 10**9  # bounds the work that a kill loses, and lets ranks share a source of one large file


class Shard(NamedTuple):
    name: str
    steps: list[Step]
    specs: dict[str, Spec]

    @property
    def nbytes(self) -> int:
        return sum(spec.nbytes for spec in self.specs.values())


class Report(NamedTuple):
    source_bytes: int
    result_bytes: int
    errors: dict[str, float]  # of each quantized layer: the error's norm over the weights' norm
    left_out: list[Path]


def _divide(folder: Folder, steps: list[Step]) -> list[Shard]:
    """A shard for each of the source's, or several for a large one."""
    groups: list[tuple[list[Step], dict[str, Spec]]] = []
    size, origin = 0, None
    for step in steps:
        specs = step.specs()
        added, found_in = sum(spec.nbytes for spec in specs.values()), folder.shard_of[step.weight.stored[0]]
        if found_in != origin or size + added > SHARD_BYTES:
            groups.append(([], {}))
            size, origin = 0, found_in
        groups[-1][0].append(step)
        groups[-1][1].update(specs)
        size += added
    names = [f"model-{number + 1:05}-of-{len(groups):05}.safetensors" for number in range(len(groups))]
    return [Shard(SINGLE if len(groups) == 1 else name, *group) for name, group in zip(names, groups, strict=True)]


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:32]


def _sources(folder: Folder, shard: Shard) -> list[str]:
    return sorted({folder.shard_of[name] for step in shard.steps for name in step.weight.stored})


def _key(folder: Folder, shard: Shard) -> str:
    stamps = [((folder.path / name).resolve(), folder.stamps[name]) for name in _sources(folder, shard)]
    return f"v{VERSION}-{_digest(__version__, shard.steps, stamps)}"


def _in_bfloat16(config: dict[str, Any]) -> dict[str, Any]:
    parts = {
        key: _in_bfloat16(value)
        for key, value in config.items()
        if key.endswith("_config") and value and isinstance(value, dict)
    }
    return config | parts | {key: UNQUANTIZED for key in ("dtype", "torch_dtype") if key in config}


def _config(folder: Folder, scheme: Scheme | None, is_misread: bool) -> dict[str, Any]:
    config: dict[str, Any] = without(folder.config, STORAGE_KEYS)
    if is_misread:
        # Only from_pretrained reads this key. It raises, and quotes the value, if that is no safetensors file's name.
        config["transformers_weights"] = "none that from_pretrained can read; use vLLM or ascquant.models.load"
    if scheme is None:
        return _in_bfloat16(config) | {"dtype": UNQUANTIZED}
    return config | {"quantization_config": serving.quantization_config(scheme)}


def _convert(folder: Folder, shard: Shard, path: Path, device: torch.device, advance: Callable[[int], None]) -> Errors:
    errors: Errors = {}

    def pieces() -> Pieces:
        for step in shard.steps:
            for name, piece in step.run(folder, device, errors):
                yield name, piece
                advance(piece.nbytes)

    with naming("write", f"{shard.name} in {path.parent}"):
        write_shard(path, shard.specs, pieces())
    return errors


def _relative(results: list[Errors]) -> dict[str, float]:
    """A layer may lie in several shards."""
    sums: Errors = {}
    for layer, (error, weight) in (item for result in results for item in result.items()):
        before = sums.get(layer, [0.0, 0.0])
        sums[layer] = [before[0] + error, before[1] + weight]
    return {layer: sqrt(error / weight) if weight else 0.0 for layer, (error, weight) in sorted(sums.items())}


class Export:
    """Making one checks all that the config and the shards' headers can show, and writes nothing."""

    def __init__(self, source: str | Path, destination: Path, scheme: str, ranks: Ranks, for_vllm: bool = True) -> None:
        self.staging, self.ranks, self.scheme = Staging(destination), ranks, scheme
        chosen = None if scheme == UNQUANTIZED else find_scheme(scheme)
        self.folder = Folder(locate(source))
        self.staging.require_apart_from(self.folder.path)
        steps, is_misread, self.caveat = plan(self.folder, chosen, for_vllm)
        self.shards = _divide(self.folder, steps)
        self.share = self.shards[ranks.own :: ranks.total]
        self.config = _config(self.folder, chosen, is_misread)

    def run(self, device: torch.device, say: Callable[[str], None], advance: Callable[[int], None]) -> Report | None:
        """Returns a report on the first rank. `advance` is told the bytes of this rank's share as they are done."""
        staging, ranks, is_first = self.staging, self.ranks, self.ranks.own == 0
        if len(set(ranks.gather(_digest(self.shards, staging.destination)))) > 1:
            raise CheckpointError("the ranks do not all have the same source, destination and scheme")
        own_keys = {shard.name: _key(self.folder, shard) for shard in self.share}
        keys = dict(sorted(item for each in ranks.gather(own_keys) for item in each.items()))
        with staging.owned() if is_first else nullcontext():
            left_out = self._prepare(set(keys.values()), say) if is_first else []
            ranks.gather(None)
            if not staging.path.is_dir():
                raise CheckpointError(f"rank {ranks.own} cannot see {staging.path}; the ranks need one file system")
            results = {shard.name: self._produce(shard, keys[shard.name], device, say, advance) for shard in self.share}
            for name, stamp in self.folder.stamps.items():
                if self.folder.stamp(name) != stamp:
                    raise CheckpointError(f"{self.folder.path / name} has changed during the run; run it again")
            results = {name: result for each in ranks.gather(results) for name, result in each.items()}
            errors = _relative([results[name] for name in keys])
            if not is_first:
                return None
            staging.publish(self._documents(errors), keys)
        source_bytes = sum(size for size, _, _ in self.folder.stamps.values())
        result_bytes = sum((staging.destination / name).stat().st_size for name in keys)
        return Report(source_bytes, result_bytes, errors, left_out)

    def _prepare(self, keys: set[str], say: Callable[[str], None]) -> list[Path]:
        if removed := self.staging.keep_only(keys):
            say(f"Discarded {removed} of an earlier run's shards, which had another scheme or source.")
        kept, left_out = self.folder.side_files()
        for name in kept:
            self.staging.copy(self.folder.path / name, name)
        return left_out

    def _produce(
        self, shard: Shard, key: str, device: torch.device, say: Callable[[str], None], advance: Callable[[int], None]
    ) -> Errors:
        errors: Errors | None = self.staging.recall(key)
        if errors is None:
            errors = _convert(self.folder, shard, self.staging.shard(key), device, advance)
            self.staging.remember(key, errors)
            say(f"{shard.name}: written")
        else:
            advance(shard.nbytes)
            say(f"{shard.name}: resumed from an earlier run")
        return errors

    def _documents(self, errors: dict[str, float]) -> dict[str, Any]:
        documents: dict[str, Any] = {MANIFEST: {"version": VERSION, "scheme": self.scheme, "errors": errors}}
        if len(self.shards) > 1:
            listed = dict(sorted((name, shard.name) for shard in self.shards for name in shard.specs))
            documents[INDEX] = {
                "metadata": {"total_size": sum(each.nbytes for each in self.shards)},
                "weight_map": listed,
            }
        return documents | {CONFIG: self.config}
