import os
import re
import runpy
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
import numpy as np

from .._core.errors import UnsupportedError
from .._core.groups import MAX_GROUPS
from ..bench.profile import describe, profiled
from ..bench.roof import roof_us
from ..cases.common.workload import CODE_TYPES, INPUT_TYPES, ROUTINGS, Workload
from ..emulator import SOCS, Launch, SanitizerError, Workspace, build
from ..emulator.lines import Line
from ..emulator.run import emulate
from ..emulator.socs import MAX_CORES, Soc
from ..emulator.trace import record
from .common import POSITIVE, REPORT_PATH, CannotRun, prepare_outputs, reporting_failures, write_json

REPORT_VERSION = 1


def read_argument(text: str) -> object:
    if array := re.fullmatch(r"(\w+)\[(\d+)\]", text):
        return Workspace(int(array[2])) if array[1] == "workspace" else np.zeros(int(array[2]), array[1])
    if text.endswith(".npy"):
        return np.load(text)
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    raise ValueError(f"the argument {text!r} is none of a number, DTYPE[COUNT], workspace[BYTES] and FILE.npy")


def run_script(path: Path, arguments: tuple[str, ...]) -> None:
    before = sys.argv, sys.path
    sys.argv, sys.path = [str(path), *arguments], [str(path.parent), *sys.path]
    try:
        runpy.run_path(str(path), run_name="__main__")
    except SystemExit as end:
        if end.code:
            raise CannotRun(f"{path} exits with {end.code!r}") from None
    finally:
        sys.argv, sys.path = before


def show(launch: Launch, soc: Soc, roof: float) -> None:
    timing, total = launch.timing, launch.modelled_us
    click.echo(f"\n{launch.op} on {soc.name}, {launch.blocks} blocks: modelled, not measured")
    if not timing.calibrated:
        click.echo("  This SoC's model is uncalibrated: no measurement of it is published.")
    moved = f"{timing.bytes_read:,} bytes in and {timing.bytes_written:,} out"
    click.echo(f"  modelled time {total:12.2f} us")
    click.echo(f"  modelled roof {roof:12.2f} us, for a plain copy of {moved}")
    click.echo(f"  share of roof {roof / total:12.1%}")
    click.echo(f"  bottleneck    {timing.bottleneck:>12}")
    click.echo(f"\n  {'':<16}{'busy, us':>10}{'load':>8}{'on the critical path, us':>27}")
    for name in {**timing.critical_path_us, **timing.busy_us}:
        busy, path = timing.busy_us.get(name), timing.critical_path_us.get(name)
        load = "" if busy is None else f"{busy:10.2f}{busy / total:8.1%}"
        click.echo(f"  {name:<16}{load:18}{'' if path is None else f'{path:27.2f}'}".rstrip())
    click.echo(f"\n  Bank conflicts take {timing.bank_conflict_us:.2f} us of the vector pipe's time.")
    click.echo(f"  L2 reads {timing.l2_miss_bytes:,} bytes from GM, and writes {timing.l2_write_back_bytes:,}.")


def source_text(file: Path, line: int) -> str:
    """Empty if the file is gone, as a script's temporary one may be. Comments may be in any encoding."""
    with suppress(OSError, IndexError):
        text = file.read_bytes().splitlines()[line - 1].decode(errors="replace")
        return "".join(filter(str.isprintable, text)).strip()
    return ""


def show_lines(lines: list[Line], total: float, count: int) -> None:
    """Those with most of the critical path. Lines that are off it follow, with the busiest first."""
    click.echo(f"\n  {'on the critical path, us':>24}{'share':>8}{'busy, us':>10}  {'mostly':<16}source line")
    for each in lines[:count]:
        path, busy = sum(each.critical_path_us.values()), sum(each.busy_us.values())
        by_pipe = each.critical_path_us or each.busy_us
        source = "the end of a block"
        if each.file and each.line:
            source = f"{Path(each.file).name}:{each.line}  {source_text(Path(each.file), each.line)[:60]}"
        click.echo(
            f"  {path:24.2f}{path / total:8.1%}{busy:10.2f}  {max(by_pipe, key=by_pipe.__getitem__):<16}{source}"
        )
        if each.called_from:
            click.echo(f"{'':64}from {', '.join(Path(caller).name for caller in each.called_from[:3])}")
    if rest := lines[count:]:
        path = sum(sum(each.critical_path_us.values()) for each in rest)
        click.echo(f"  {path:24.2f}{path / total:8.1%}{'':28}{len(rest)} more: see --lines")


def figures_of(launch: Launch, soc: Soc, roof: float, lines: list[Line]) -> dict[str, Any]:
    figures = {"modelled_us": launch.modelled_us, "modelled_roof_us": roof, "bottleneck": launch.timing.bottleneck}
    detail = {**asdict(launch.timing), "lines": [asdict(each) for each in lines]}
    return {"op": launch.op, "soc": soc.name, "blocks": launch.blocks, **figures, **detail}


@click.command(context_settings={"show_default": True}, epilog=f"The operators are {', '.join(profiled())}.")
@click.argument("target")
@click.argument("arguments", nargs=-1)
@click.option("--soc", type=click.Choice(list(SOCS)), default="ascend950")
@click.option("--cores", type=click.IntRange(1, MAX_CORES), help="Replaces the SoC's number of vector cores.")
@click.option("--rows", type=POSITIVE, default=4096)
@click.option("--columns", type=POSITIVE, default=4096)
@click.option("--groups", type=click.IntRange(1, MAX_GROUPS), default=32)
@click.option("--routing", type=click.Choice(ROUTINGS), default="even")
@click.option(
    "--dtype",
    type=click.Choice([*(each.name for each in INPUT_TYPES), *CODE_TYPES]),
    help="The default is the first of bfloat16, float32, int32, int8 and float8_e4m3fn that the operator takes.",
)
@click.option("--dst-type", help="The default is the operator's.")
@click.option("--round-mode", help="The default is the operator's.")
@click.option("--bins", type=POSITIVE, default=100, help="For a histogram.")
@click.option("--algo", help="For a math function. The default is the operator's.")
@click.option("--mode", help="A dynamic quantizer's kind of block, such as 128x128 or down-rows.")
@click.option("--entry", help="A kernel's __global__ function. The default is its file's stem.")
@click.option("--blocks", type=POSITIVE, default=1, help="A kernel's number of blocks.")
@click.option("-D", "--define", "defines", multiple=True, metavar="NAME=VALUE", help="A macro for a kernel.")
@click.option("--hazards/--no-hazards", default=True, help="Whether to look for races and missing synchronisation.")
@click.option("--lines", "line_count", type=POSITIVE, default=10, help="How many source lines to show.")
@click.option("--trace", type=REPORT_PATH, help="Write a trace for ui.perfetto.dev to this file.")
@click.option("--json", "json_path", type=REPORT_PATH, help="Write the figures to this file.")
@reporting_failures()
def profile(
    target: str,
    arguments: tuple[str, ...],
    soc: str,
    cores: int | None,
    entry: str | None,
    blocks: int,
    defines: tuple[str, ...],
    hazards: bool,
    line_count: int,
    trace: Path | None,
    json_path: Path | None,
    **shape: Any,
) -> None:
    """Show the modelled device time of each launch, and where it goes.

    \b
    TARGET is one of these:
      an operator, with --rows, --columns, --groups, --routing and the types;
      a Python script and its ARGUMENTS, which may call operators and kernels from aq.emulator.build;
      a kernel's source and its ARGUMENTS: numbers, zeros as DTYPE[COUNT], workspace[BYTES] or FILE.npy.
    """
    path = Path(target)
    prepare_outputs([trace, json_path], map(Path, filter(os.path.isfile, (target, *arguments))))
    if cases := profiled().get(target):
        if arguments:
            raise click.UsageError(f"an operator takes options, not {arguments[0]!r}")
        shape["dtype"] = shape["dtype"] or cases.usual_dtype
        click.echo(describe(workload := Workload(target, **shape)))
    elif not path.is_file():
        raise click.UsageError(f"{target!r} is neither a file nor one of {', '.join(profiled())}")
    # A script's own mistakes keep their traceback.
    mistakes = () if path.suffix == ".py" else (TypeError, ValueError, MemoryError, UnsupportedError)
    try:
        with record(trace) as made, emulate(soc, cores, hazards=hazards):
            if cases:
                cases.call(workload)()
            elif path.suffix == ".py":
                run_script(path, arguments)
            else:
                macros = {name: value if sign else 1 for name, sign, value in (text.partition("=") for text in defines)}
                kernel = build(path, entry or path.stem, soc, macros, cores=cores)
                kernel(*map(read_argument, arguments), blocks=blocks, hazards=hazards)
    except (SanitizerError, *mistakes) as error:
        raise CannotRun(str(error)) from error
    if not made.launches:
        raise CannotRun(f"{target} launches nothing on the checked emulator")
    found = [
        (launch, chip, roof_us([launch], chip.name, chip.cores), lines)
        for (launch, chip), lines in zip(made.launches, made.lines, strict=True)
    ]
    for launch, chip, roof, lines in found:
        show(launch, chip, roof)
        show_lines(lines, launch.modelled_us, line_count)
    if len(found) > 1:
        click.echo(f"\nAll {len(found)} launches: {sum(each[0].modelled_us for each in found):.2f} us, modelled")
    if json_path:
        write_json(json_path, {"version": REPORT_VERSION, "launches": [figures_of(*each) for each in found]})
