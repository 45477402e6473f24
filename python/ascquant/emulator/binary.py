"""Reads a compiled kernel library with binutils."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..registry import library_folder

# Arithmetic, comparisons and conversions of doubles, on x86-64 and on aarch64. Moving one is allowed.
DOUBLE_INSTRUCTION = re.compile(
    r"^ *([0-9a-f]+):\s+(?:v?(?:add|sub|mul|div|sqrt|min|max|u?comi|cmp\w*)[sp]d\s|v?cvt\w*[sp]d"
    r"|(?:fn?m?(?:add|sub|mul)|f(?:div|neg|abs|sqrt|cmpe?|cvt\w*)|[su]cvtf)\s.*\bd\d+\b)",
    re.MULTILINE,
)


class CompileError(RuntimeError):
    """A kernel does not compile for its SoC. The text is the compiler's."""


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def header_folder() -> Path:
    return library_folder() / "emulator"


def run_tool(command: Sequence[str | Path], folder: Path | None = None) -> str:
    try:
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise CompileError(
            f"the checked emulator needs g++ and binutils, and cannot run {command[0]}: {error}"
        ) from None
    if result.returncode != 0:
        raise CompileError(result.stderr.strip())
    return result.stdout


def _is_kernel_source(file: Path) -> bool:
    generated = file.name == "aq_entry.cpp" or file.is_relative_to(library_folder() / "kernels")
    return not (generated or file.is_relative_to(header_folder()) or "c++" in file.parts)


def source_places(library: Path, addresses: Sequence[int], *, callers: bool) -> list[Place]:
    """The kernel's own lines at these instructions. `callers` adds those that each was inlined into."""
    if not addresses:
        return []
    places = []
    command: list[str | Path] = ["addr2line", *["--inlines"] * callers, "--exe", library, *map(hex, addresses)]
    for text in run_tool(command).splitlines():
        file, _, line = text.split(" (discriminator")[0].rpartition(":")
        if line.isdigit() and int(line) > 0 and _is_kernel_source(Path(file)):
            places.append(Place(file, int(line)))
    return places


def refuse_double_arithmetic(library: Path) -> None:
    """No compiler option forbids it, so this looks at the instructions."""
    listing = run_tool(["objdump", "--disassemble", "--no-show-raw-insn", library])
    addresses = [int(address, 16) for address in DOUBLE_INSTRUCTION.findall(listing)]
    if places := dict.fromkeys(source_places(library, addresses, callers=False)):
        raise CompileError("\n".join(f"{place}: error: the AI Core has no double arithmetic" for place in places))
