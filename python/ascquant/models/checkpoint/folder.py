"""Reads a checkpoint's folder: its config, its shards and its other files."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import torch
from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]
from safetensors import SafetensorError, safe_open

CONFIG, SINGLE, INDEX = "config.json", "model.safetensors", "model.safetensors.index.json"
MANIFEST = "ascquant_checkpoint.json"
PICKLES = ("*.bin", "*.pt", "*.pth", "*.ckpt", "*.pkl")
WEIGHTS = (*PICKLES, "*.safetensors", "*.gguf", "*.h5", "*.msgpack", "*.onnx", "*.onnx_data", "*.ot", "*.distcp")
# They describe the source's weights. vllm-ascend would believe a quant_model_description.json over config.json.
STALE = (*WEIGHTS, "*.index.json", "*quant*config.json", "quant_model_description*.json", "recipe.yaml", MANIFEST)
DTYPES = {
    "F64": torch.float64,
    "F32": torch.float32,
    "F16": torch.float16,
    "BF16": torch.bfloat16,
    "F8_E4M3": torch.float8_e4m3fn,
    "F8_E5M2": torch.float8_e5m2,
    "F8_E8M0": torch.float8_e8m0fnu,
    "I64": torch.int64,
    "I32": torch.int32,
    "I16": torch.int16,
    "I8": torch.int8,
    "U8": torch.uint8,
    "BOOL": torch.bool,
}
# The pages of a mapped file count as the process's memory until it is closed.
MAPPED_BYTES = 64 << 20


class CheckpointError(ValueError):
    """A checkpoint cannot be read, converted or written. The message names the file or tensor."""


class Spec(NamedTuple):
    dtype: torch.dtype
    shape: tuple[int, ...]

    @property
    def nbytes(self) -> int:
        return prod(self.shape) * self.dtype.itemsize

    def __str__(self) -> str:
        return f"{str(self.dtype).removeprefix('torch.')} of shape {list(self.shape)}"


@contextmanager
def naming(action: str, path: Path | str) -> Iterator[None]:
    try:
        yield
    except (OSError, SafetensorError) as error:
        raise CheckpointError(f"cannot {action} {path}: {getattr(error, 'strerror', None) or error}") from error


def read_json(path: Path) -> dict[str, Any]:
    with naming("read", path):
        data = path.read_bytes()
    try:
        value = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise CheckpointError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise CheckpointError(f"{path} must hold a JSON object")
    return value


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def locate(name: str | Path) -> Path:
    """A folder, or else the download of that repository of the hub."""
    path = Path(name)
    with naming("read", path):
        if path.is_dir():
            return path
        if path.exists():
            raise CheckpointError(f"{path} is a file; name the checkpoint's folder")
    try:
        validate_repo_id(str(name))
    except HFValidationError:
        raise CheckpointError(f"there is no folder {name}") from None
    # Many repositories hold their weights twice, in another format or in a subfolder.
    unwanted = [*(pattern for pattern in WEIGHTS if pattern != "*.safetensors"), "*/*.safetensors", "consolidated*"]
    try:
        return Path(snapshot_download(str(name), ignore_patterns=unwanted))
    except Exception as error:  # the HTTP library's errors have no base in common with the hub's
        raise CheckpointError(f"there is no folder {name}, and the hub did not give it: {error}") from error


class Folder:
    """Opening it checks that every shard is there and whole. `specs` and `shard_of` are in the order of the bytes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = read_json(path / CONFIG)
        self.specs: dict[str, Spec] = {}
        self.shard_of: dict[str, str] = {}
        self._opened: dict[str, Any] = {}
        self._mapped = 0
        listed = {} if (path / SINGLE).exists() else self._read_index()
        self.stamps = {shard: self.stamp(shard) for shard in sorted(set(listed.values())) or [SINGLE]}
        for shard in self.stamps:
            self._read_header(shard, listed)
        for name, shard in listed.items():
            if self.shard_of.get(name) != shard:
                raise CheckpointError(f"{path / shard} lacks {name}, which {INDEX} places there")
        if not self.specs:
            raise CheckpointError(f"{path / SINGLE} holds no tensors")

    def _read_index(self) -> dict[str, str]:
        if not (index := self.path / INDEX).exists():
            files = sorted(each.name for each in self.path.iterdir() if _matches(each.name, WEIGHTS))
            shards = [name for name in files if name.endswith(".safetensors")]
            found = f", only {(shards or files)[0]}" if files else ""
            advice = "" if shards else ". Only safetensors files are read, since loading a pickle can run code"
            raise CheckpointError(f"{self.path} has neither {SINGLE} nor {INDEX}{found}{advice}")
        listed = read_json(index).get("weight_map")
        if not isinstance(listed, dict) or not listed:
            raise CheckpointError(f"{index} has no weight_map")
        for name, shard in listed.items():
            if not isinstance(shard, str) or not re.fullmatch(r"[^/\0]+\.safetensors", shard):
                raise CheckpointError(f"{index} places {name} in {shard}, which is no safetensors file of that folder")
        return listed

    def _read_header(self, shard: str, listed: dict[str, str]) -> None:
        try:
            file: Any = safe_open(self.path / shard, "pt")
        except (OSError, SafetensorError) as error:
            raise CheckpointError(f"{self.path / shard} is truncated, damaged or unreadable: {error}") from error
        for name in file.offset_keys():
            if listed.get(name, shard) != shard:
                continue
            stored = file.get_slice(name)
            if stored.get_dtype() not in DTYPES:
                raise CheckpointError(f"{name} in {shard} has the dtype {stored.get_dtype()}, which is not supported")
            if name in self.specs:
                raise CheckpointError(f"{name} is in both {self.shard_of[name]} and {shard}, and not in {INDEX}")
            self.specs[name] = Spec(DTYPES[stored.get_dtype()], tuple(stored.get_shape()))
            self.shard_of[name] = shard

    def stamp(self, shard: str) -> tuple[int, int, int]:
        """The shard's size and times. Unlike the time of modification, the time of change cannot be set back."""
        with naming("read", self.path / shard):
            status = (self.path / shard).stat()
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def tensor(self, name: str) -> torch.Tensor:
        """A view of the mapped file, whose pages are read as they are used."""
        if self._mapped > MAPPED_BYTES:
            self._opened, self._mapped = {}, 0
        self._mapped += self.specs[name].nbytes
        shard = self.shard_of[name]
        with naming("read", self.path / shard):
            if shard not in self._opened:
                self._opened[shard] = safe_open(self.path / shard, "pt")
            tensor: torch.Tensor = self._opened[shard].get_tensor(name)
        return tensor

    def side_files(self) -> tuple[list[Path], list[Path]]:
        """The files that a converted checkpoint keeps, and those that it leaves out, as relative paths."""
        # A snapshot's files are links into one folder of the hub's cache. Other links could lead to private files.
        homes = {(self.path / name).resolve().parent for name in self.stamps}
        kept, left = [], []
        waiting = sorted(each for each in self.path.iterdir() if each.name not in (CONFIG, INDEX, *self.stamps))
        while waiting:
            path = waiting.pop(0)
            if path.name.startswith(".") or path.name == "__pycache__":
                continue
            target = path.resolve() if path.exists() else path
            is_own = target.parent in homes or target.is_relative_to(self.path.resolve())
            if path.is_file() and is_own and not _matches(path.name, STALE):
                kept.append(path.relative_to(self.path))
            elif path.is_dir() and not path.is_symlink() and not self._is_another_model(path):
                waiting += sorted(path.iterdir())
            else:
                left.append(path.relative_to(self.path))
        return kept, left

    @staticmethod
    def _is_another_model(folder: Path) -> bool:
        return any(each.name == CONFIG or _matches(each.name, WEIGHTS) for each in folder.iterdir())
