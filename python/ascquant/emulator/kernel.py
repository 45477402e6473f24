"""Anyone's AscendC kernel on the checked emulator."""

import os
from collections.abc import Iterable, Mapping
from ctypes import c_char_p, c_int32, c_uint32, c_uint64, c_void_p
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from .._core.call import whole_number
from .._runtime import target
from .._runtime.aclnn import bind
from .arguments import regions_of, table_of
from .compiler import compile_library, describe_types
from .layout import Tiling, fill, structs_read
from .sanitizer import checking, record_launch
from .scan import number
from .socs import find_soc
from .source import Source, TilingKey
from .template_keys import Value
from .timing import Launch

MAX_BLOCKS = 65535
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class _Compiled:
    """One build of a source."""

    def __init__(self, source: Source, key: int | None) -> None:
        self._inputs = source.text(key), source.soc, source.options
        self.library = compile_library(*self._inputs)
        self.parameters = bind(self.library.handle, "aqEmulatorParameters", c_char_p, [])().decode().split()

    @cached_property
    def structs(self) -> list[tuple[str, np.dtype[Any]]]:
        text, soc, options = self._inputs
        return structs_read(describe_types(f"#define AQ_DESCRIBES_TILING\n{text}", soc, options))

    def bytes_of(self, tiling: Tiling, word: str) -> bytes:
        # A kernel may read a larger struct first, whatever its key. The device's buffer has room for that.
        room = max((dtype.itemsize for _, dtype in self.structs), default=0) if word == "pointer" else 0
        return fill(tiling, self.structs).ljust(room, b"\0")


class Kernel:
    """A compiled kernel. `build` makes one."""

    def __init__(self, source: Source, tiling_key: TilingKey | None, auto_sync: bool) -> None:
        self._source, self._auto_sync = source, auto_sync
        self._runtime = target.cpu().library
        self._compiled = cache(lambda key: _Compiled(source, key))
        self._by_key = source.needs_key or tiling_key is not None
        only = next(iter(source.keys)) if source.needs_key and len(source.keys) == 1 else 0
        self._key = only if tiling_key is None else source.number_of(tiling_key)
        first = min(source.keys, default=0) if tiling_key is None else self._key
        self._compiled(first if self._by_key else None)

    @property
    def tiling_keys(self) -> dict[int, dict[str, Value]]:
        """The keys that the source names. A template tiling key comes with the values of its parameters."""
        return {key: dict(values) for key, values in self._source.keys.items()}

    def __call__(
        self,
        *arguments: object,
        blocks: int = 1,
        tiling_key: TilingKey | None = None,
        timeout: float | None = None,
        hazards: bool = True,
    ) -> Launch:
        """Launches the kernel. Arrays become pointers, and change only if no rule is broken.

        `tiling_key` defaults to that of `build`, or else to 0. A key that needs its own build gets it on first use.
        `timeout` is in seconds of processor time. The default is 10, and 5 more for each megabyte of arguments.
        Without `hazards`, missing synchronisation and races are not reported, and the modelled time is the same.
        """
        entry, soc = self._source.entry, self._source.soc
        key = self._key if tiling_key is None else self._source.number_of(tiling_key)
        compiled = self._compiled(key if self._by_key else None)
        words = compiled.parameters
        if len(arguments) != len(words):
            raise TypeError(f"{entry} takes {len(words)} arguments, and was given {len(arguments)}")
        if timeout is not None and not timeout > 0:
            raise ValueError(f"timeout is {timeout}; it must be positive")
        blocks = whole_number("blocks", blocks, MAX_BLOCKS)
        pairs = zip(arguments, words, strict=True)
        values = [compiled.bytes_of(value, word) if isinstance(value, Tiling) else value for value, word in pairs]
        table = table_of(regions := regions_of(words, values))
        if not self._by_key:
            self._source.require_among(key, list(self._source.keys))
        launch = bind(self._runtime.handle, "aqEmulatorLaunch", c_int32, [c_void_p, c_uint32, c_uint32, c_uint64])
        with checking(compiled.library, soc, self._auto_sync, bool(hazards), timeout or 0) as report:
            self._runtime.check(launch(table, len(regions), blocks, key), launch)
        return record_launch(entry, report, soc, compiled.library)


def _existing(paths: Paths) -> list[Path]:
    return [Path(each).resolve(strict=True) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def build(
    source: str | os.PathLike[str],
    entry: str,
    soc: str = "ascend950",
    defines: Mapping[str, object] | None = None,
    *,
    include_dirs: Paths = (),
    tiling_headers: Paths = (),
    tiling_key: TilingKey | None = None,
    cores: int | None = None,
    auto_sync: bool = True,
) -> Kernel:
    """Compiles an AscendC kernel for the checked emulator, or finds it in the cache.

    Args:
        source: the kernel's file.
        entry: its `__global__` function. A template takes its arguments from here, or else from the tiling key.
        defines: macros, such as DTYPE_X.
        tiling_headers: the host's headers that declare the tiling structs with BEGIN_TILING_DATA_DEF.
        tiling_key: compiles only this key, as CANN does, and makes it the default of a call.
        cores: replaces the SoC's number of vector cores.
        auto_sync: whether CANN's compiler would add the synchronisation that it can, as it does by default.
    """
    chosen = find_soc(soc, cores)
    (path,), folders, headers = _existing(source), _existing(include_dirs), _existing(tiling_headers)
    macros = {name: int(value) if isinstance(value, bool) else value for name, value in (defines or {}).items()}
    as_in_cann = number(str(macros.pop("TILING_KEY_VAR", None)))
    key = as_in_cann if tiling_key is None else tiling_key
    return Kernel(Source(path, entry, chosen, macros, folders, headers), key, auto_sync)
