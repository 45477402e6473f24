"""Compiles kernels for the checked mode, into a cache."""

import json
import os
import shlex
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .._core.registry import library_folder
from .binary import Binary, basic_blocks, load, refuse_double_arithmetic
from .cache import contents, digest, fetch, store
from .missing import explained, forward_headers
from .programs import CompileError, run_tool, scratch_folder
from .socs import Soc

FLAGS = (
    *("-std=c++17", "-O1", "-g1", "-fPIC", "-fvisibility=hidden", "-DAQ_CHECKED=1"),
    # The device never fuses a multiply and an add, and kernels reinterpret registers and UB freely.
    *("-ffp-contract=off", "-fno-strict-aliasing"),
    *("-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-Werror=return-type", "-Werror=double-promotion"),
    # The sanitizer follows frame pointers to a kernel's lines, so no call may be merged or turned into a jump.
    *("-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"),
    # Only for its calls before each load and store: see emulator/kernel/library.h.
    "-fsanitize=thread",
    # Likewise, for its call in each basic block.
    "-fsanitize-coverage=trace-pc",
)
CRASH = (
    "error: g++ crashed. Version 12 does so when a template takes a reference to a `static constexpr` variable of a "
    "function template. Move that variable out of the function, or set CXX to g++ 13 or newer."
)

_scans: dict[str, bytes] = {}


class Step(NamedTuple):
    """One use of the compiler. `finish` turns its output into a product for each suffix, which the cache keeps."""

    name: str
    finish: Callable[[list[str], Path], Sequence[bytes]]
    suffixes: tuple[str, ...]
    fetch: Callable[[str], bytes | None] = fetch
    store: Callable[[str, bytes], None] = store


@cache
def _toolchain(compiler: str) -> str:
    """All that a kernel library depends on, apart from its own sources."""
    try:
        # These macros name the compiler's version and target, and only a C++ compiler prints them.
        macros = run_tool([*shlex.split(compiler), "-dM", "-E", "-xc++", os.devnull])
        if "__GNUG__" not in macros:
            raise CompileError("it does not compile C++")
    except (CompileError, ValueError) as error:
        raise CompileError(f"the checked emulator needs g++, and cannot use {compiler!r} as CXX: {error}") from None
    headers = sorted((library_folder() / "emulator").rglob("*.h"))
    return digest(compiler, sorted(macros.splitlines()), FLAGS, headers, contents(headers))


def _run_compiler(command: list[str], soc: Soc, entry: Path) -> None:
    """Its output, of whatever kind, goes to the entry's name with .o."""
    work, name = entry.parent, entry.stem

    def errors(*more: str) -> str:
        try:
            run_tool([*command, *more, "-MMD", "-MF", f"{name}.d", entry.name, "-o", f"{name}.o"], work)
        except CompileError as error:
            return str(error)
        return ""

    if "fatal error" in (text := errors()):
        # CANN has hundreds of headers, so they are made when they are missed.
        forward_headers(run_tool([*command, "-M", "-MG", entry.name], work).split(), work / "cann")
        text = errors()
    # CANN's compiler is a clang, whose C++17 allows calls that g++ allows only in C++20. There the emulator also takes
    # its configs by value, which g++ 12 does not crash on.
    if "error: " in text and "static assertion" not in text and not explained(text, soc.architecture):
        text = errors("-std=c++20")
    if "internal compiler error" in text:
        raise CompileError(f"{CRASH}\n{text}")
    if text:
        raise CompileError(explained(text, soc.architecture) or text)


def _make(
    compiler: list[str], source: str, soc: Soc, options: Sequence[str], step: Step
) -> tuple[Sequence[bytes], list[str] | None]:
    """The products, and the files that the source includes, or None if one of them changed meanwhile."""
    with scratch_folder() as work:
        (entry := work / f"{step.name}.cpp").write_text(source, encoding="utf-8")
        _run_compiler([*compiler, *FLAGS, *options, "-isystem", "cann"], soc, entry)
        products = step.finish(compiler, output := entry.with_suffix(".o"))
        rule = entry.with_suffix(".d").read_text(encoding="utf-8")
        # After the target and the entry file. The emulator's headers are not listed.
        paths = shlex.split(rule.replace("\\\n", " ").replace("'", r"\'").replace("$$", "$"))[2:]
        start, end = entry.stat().st_ctime_ns, output.stat().st_ctime_ns
        edited = any(start < path.stat().st_ctime_ns <= end for path in map(Path, paths) if path.exists())
        return products, None if edited else paths


def _cached(source: str, soc: Soc, options: Sequence[str], step: Step) -> Sequence[bytes]:
    """Compiles this text, unless the cache has it with the present contents of every file that it includes."""
    compiler = os.environ.get("CXX", "").strip() or "g++"
    options = [f"-D__NPU_ARCH__={soc.architecture}", f"-isystem{library_folder() / 'emulator/include'}", *options]
    key = digest(_toolchain(compiler), source, options)

    def name(paths: list[str]) -> str:
        return f"{key}/{digest(paths, contents(paths))}"

    if included := step.fetch(f"{key}/included"):
        stem = name(json.loads(included))
        found = [product for suffix in step.suffixes if (product := step.fetch(stem + suffix)) is not None]
        if len(found) == len(step.suffixes):
            return found
    products, paths = _make(shlex.split(compiler), source, soc, options, step)
    if paths is not None:
        stem = name(paths)
        for suffix, product in zip(step.suffixes, products, strict=True):
            step.store(stem + suffix, product)
        step.store(f"{key}/included", json.dumps(paths).encode())
    return products


def compile_library(source: str, soc: Soc, options: Sequence[str]) -> Binary:
    def link(compiler: list[str], output: Path) -> tuple[bytes, bytes]:
        library, runtime = output.with_suffix(".so"), library_folder() / "libascquant_emulator.so"
        run_tool([*compiler, "-shared", "-Wl,--no-undefined", output.name, runtime, "-o", library.name], output.parent)
        listing = run_tool(["objdump", "--disassemble", "--no-show-raw-insn", library])
        refuse_double_arithmetic(library, listing)
        return library.read_bytes(), basic_blocks(listing)

    return load(*_cached(source, soc, [*options, "-c"], Step("aq_entry", link, (".so", ".blocks"))))


def preprocess(source: str, soc: Soc, options: Sequence[str]) -> str:
    """The text keeps a #define for each macro that was expanded. It takes milliseconds, so it is not kept on disk."""
    step = Step("aq_scan", lambda _, output: [output.read_bytes()], (".ii",), _scans.get, _scans.__setitem__)
    return _cached(source, soc, [*options, "-E", "-P", "-dU"], step)[0].decode(errors="replace")


def describe_types(source: str, soc: Soc, options: Sequence[str]) -> str:
    """The debug information of this text, as readelf prints it."""
    step = Step(
        "aq_types", lambda _, output: [run_tool(["readelf", "--debug-dump=info", output]).encode()], (".dwarf",)
    )
    return _cached(source, soc, [*options, "-c", "-O0", "-g2"], step)[0].decode()
