"""The folder beside the destination in which a checkpoint is put together. The destination appears in one rename.

A finished shard is named by a digest of all that it was made from. So no run can take another job's shard for its own.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from .folder import CheckpointError, naming, read_json


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Staging:
    def __init__(self, destination: Path) -> None:
        self.destination = Path(os.path.realpath(destination))
        self.path = Path(f"{self.destination}.ascquant-partial")
        self._lock, self._model = self.path / "lock", self.path / "model"
        self.require_free()

    def require_free(self) -> None:
        destination = self.destination
        with naming("write", destination):
            if self.path.is_symlink():
                raise CheckpointError(f"{self.path} is a link; remove it")
            if not os.path.lexists(destination):
                return
            if not destination.is_dir() or any(destination.iterdir()):
                raise CheckpointError(f"{destination} already exists, and is never overwritten")
            if destination.is_mount() or destination == Path.cwd():
                raise CheckpointError(f"{destination} cannot be replaced; name a new folder inside it")

    def require_apart_from(self, source: Path) -> None:
        with naming("write", self.destination):
            if any(each.exists() and each.samefile(source) for each in self.destination.parents):
                raise CheckpointError(f"{self.destination} is inside the source, which is never changed")
            if self.path.exists() and any(each.samefile(self.path) for each in (source, *source.resolve().parents)):
                raise CheckpointError(f"the source is inside {self.path}, which this command needs for itself")

    @contextmanager
    def owned(self) -> Iterator[None]:
        """For one rank of one run. The system releases the lock of a process that is killed."""
        lock = FileLock(self._lock, blocking=False)
        with naming("write", self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout:
                raise CheckpointError(f"another run is writing {self.destination}") from None
        try:
            self.require_free()
            with naming("write", self.path), suppress(FileNotFoundError):
                shutil.copymode(self.destination, self.path)  # a private folder's contents stay private
            yield
        finally:
            if not any(self.path.glob("*.safetensors")):
                shutil.rmtree(self.path, ignore_errors=True)
            lock.release()

    def shard(self, key: str) -> Path:
        return self.path / f"{key}.safetensors"

    def _stamp(self, key: str) -> list[int]:
        status = self.shard(key).stat()
        return [status.st_size, status.st_mtime_ns]

    def remember(self, key: str, result: Any) -> None:
        with naming("write", record := self.path / f"{key}.json"):
            record.write_text(json.dumps({"stamp": self._stamp(key), "result": result}))

    def recall(self, key: str) -> Any:
        """What was remembered of a shard that is finished and untouched, or else None."""
        with suppress(CheckpointError, OSError):
            record = read_json(self.path / f"{key}.json")
            return record.get("result") if record.get("stamp") == self._stamp(key) else None
        return None

    def keep_only(self, keys: set[str]) -> int:
        """Returns the number of finished shards that it has removed."""
        with naming("write", self.path):
            stale = [each for each in self.path.iterdir() if each.stem not in keys and each != self._lock]
            for path in stale:
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
            self._model.mkdir()
        return sum(path.suffix == ".safetensors" for path in stale)

    def copy(self, source: Path, name: Path) -> None:
        with naming("copy", f"{source} to {self._model / name}"):
            (self._model / name).parent.mkdir(parents=True, exist_ok=True)
            _sync(shutil.copyfile(source, self._model / name))

    def publish(self, documents: dict[str, Any], shards: dict[str, str]) -> None:
        """Adds JSON files and the shards, by their final names, to what was copied."""
        for name, document in documents.items():
            with naming("write", path := self._model / name):
                path.write_text(json.dumps(document, indent=2) + "\n")
                _sync(path)
        self.require_free()
        with naming("write", self.destination):
            for name, key in shards.items():
                self.shard(key).rename(self._model / name)
            try:
                _sync(self._model)
                if self.destination.exists():
                    shutil.copymode(self.destination, self._model)
                self._model.rename(self.destination)  # it fails on anything but an empty folder
            except BaseException:
                for name, key in shards.items():
                    (self._model / name).rename(self.shard(key))
                raise
