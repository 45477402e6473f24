"""Loads a compiled kernel library, and reads it with binutils."""

import re
import struct
from collections.abc import Iterable, Sequence
from ctypes import CDLL
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from .._core.registry import library_folder
from .._runtime import target
from .programs import CompileError, run_tool, scratch_folder

# Arithmetic, comparisons and conversions of doubles, on x86-64 and on aarch64. Moving one is allowed.
DOUBLE_INSTRUCTION = re.compile(
    r"^ *([0-9a-f]+):\s+(?:v?(?:add|sub|mul|div|sqrt|min|max|u?comi|cmp\w*)[sp]d\s|v?cvt\w*[sp]d"
    r"|(?:fn?m?(?:add|sub|mul)|f(?:div|neg|abs|sqrt|cmpe?|cvt\w*)|[su]cvtf)\s.*\bd\d+\b)",
    re.MULTILINE,
)


# The kernel's own functions are those outside the emulator's and the standard library's namespaces.
FUNCTION = re.compile(r"^[0-9a-f]+ <(.+)>:$", re.MULTILINE)
NOT_THE_KERNEL = re.compile(r"_Z+N?[KRO]*(?:5aqemu|7AscendC|S[tabsiod]|9__gnu_cxx)|__tsan_|__sanitizer_|aqEmulator")
BLOCK_START = re.compile(r"<__sanitizer_cov_trace_pc(?:@plt)?>\n *([0-9a-f]+):")
FLOAT_OPERATION = re.compile(
    r":\s+(?:v?(?:(?:add|sub|mul|min|max|u?comi|cmp\w*)ss|cvt\w+)|f(?:add|sub|mul|min\w*|max\w*|c?cmpe?|cvt\w*)|[su]cvtf)\s"
)
DIVIDE = re.compile(r":\s+(?:i?div[bwlq]?|v?(?:div|sqrt)ss|[fsu]div|fsqrt)\s")
BASIC_BLOCK = struct.Struct("=IHH")  # mirrors emulator/runtime/core/settings.h


class Binary(NamedTuple):
    """A kernel library that this process has loaded."""

    handle: CDLL
    name: bytes  # dlopen finds it by this, although the file is gone
    image: bytes
    blocks: bytes  # a BASIC_BLOCK for each of its basic blocks


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@cache
def load(image: bytes, blocks: bytes) -> Binary:
    """From a private copy, since a mapped file that is cut short kills the process."""
    target.cpu()  # the kernel library links it
    with scratch_folder() as folder:
        (path := folder / "kernel.so").write_bytes(image)
        return Binary(CDLL(str(path)), bytes(path), image, blocks)


def _is_kernel_source(file: Path) -> bool:
    """g++ names some files through links, and others not."""
    ours = any(file.resolve().is_relative_to((library_folder() / name).resolve()) for name in ("kernels", "emulator"))
    return not (ours or file.name == "aq_entry.cpp" or "c++" in file.parts)


def source_places(library: Path, addresses: Iterable[int], *, callers: bool) -> dict[int, list[Place]]:
    """The kernel's own line at each of these instructions. `callers` adds those that it was inlined into."""
    places: dict[int, list[Place]] = {address: [] for address in addresses}
    command: list[str | Path] = ["addr2line", "--addresses", *["--inlines"] * callers, "--exe", library]
    is_kernel_source = cache(_is_kernel_source)
    for text in run_tool([*command, *map(hex, places)]).splitlines() if places else ():
        file, colon, line = text.split(" (discriminator")[0].rpartition(":")
        if not colon:
            found = places[int(text, 16)]
        elif line.isdigit() and int(line) > 0 and is_kernel_source(Path(file)):
            found.append(Place(file, int(line)))
    return places


def source_stacks(library: Binary, backtraces: Sequence[Sequence[int]]) -> list[list[Place]]:
    """The kernel's own lines in each list of return addresses, innermost first."""
    # A return address is just after its call.
    calls = [[at - 1 for at in frames if at] for frames in backtraces]
    with scratch_folder() as folder:
        (path := folder / "kernel.so").write_bytes(library.image)
        places = source_places(path, chain(*calls), callers=True)
    return [[place for at in frames for place in places[at]] for frames in calls]


def basic_blocks(listing: str) -> bytes:
    """The float operations and the divides in each basic block of the kernel's own code, for the timing model."""
    table = bytearray()
    functions = FUNCTION.split(listing)[1:]
    for name, body in zip(functions[::2], functions[1::2], strict=True):
        blocks = [] if NOT_THE_KERNEL.match(name) else BLOCK_START.split(body)[1:]
        for address, code in zip(blocks[::2], blocks[1::2], strict=True):
            counts = (min(len(kind.findall(f":{code}")), 2**16 - 1) for kind in (FLOAT_OPERATION, DIVIDE))
            table += BASIC_BLOCK.pack(int(address, 16), *counts)
    return bytes(table)


def refuse_double_arithmetic(library: Path, listing: str) -> None:
    """No compiler option forbids it, so this looks at the instructions."""
    addresses = [int(address, 16) for address in DOUBLE_INSTRUCTION.findall(listing)]
    if places := dict.fromkeys(chain(*source_places(library, addresses, callers=False).values())):
        raise CompileError("\n".join(f"{place}: error: the AI Core has no double arithmetic" for place in places))
