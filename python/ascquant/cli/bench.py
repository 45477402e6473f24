from dataclasses import asdict
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import click

from .. import target
from ..bench import BENCHMARKS, Result, measure
from ..groups import MAX_GROUPS
from .common import REPORT_PATH, op_option, reporting_failures, with_progress, write_json

POSITIVE = click.IntRange(min=1)


def show(result: Result) -> None:
    click.echo(f"\n{result.name}")
    for name, seconds in result.seconds.items():
        rate = result.bytes_moved / seconds / 1e9
        click.echo(f"  {name:<24}{seconds * 1e3:10.2f} ms{rate:8.1f} GB/s{result.speedup(name):8.1f} x our time")
    for name, reason in result.absent.items():
        click.echo(f"  {name:<24}not measured: {reason}")


@click.command(context_settings={"show_default": True})
@op_option(BENCHMARKS)
@click.option("--rows", type=POSITIVE, default=8192)
@click.option("--columns", type=POSITIVE, default=4096)
@click.option("--groups", type=click.IntRange(1, MAX_GROUPS), default=32)
@click.option("--repeats", type=POSITIVE, default=9, help="Timed calls of each entrant.")
@click.option("--json", "json_path", type=REPORT_PATH, help="Write the figures to this file.")
@reporting_failures()
def bench(ops: tuple[str, ...], rows: int, columns: int, groups: int, repeats: int, json_path: Path | None) -> None:
    """Time the operators beside PyTorch and NumPy. OMP_NUM_THREADS sets the threads for all."""
    if find_spec("torch"):
        import_module("torch").get_num_threads()  # torch sets OpenMP's thread count on first use
    instruction_set, threads = target.describe_cpu()
    click.echo(f"Measured on the CPU ({instruction_set}, {threads} threads): {rows} x {columns} in {groups} groups")
    contests = [contest for op in dict.fromkeys(ops) for contest in BENCHMARKS[op](rows, columns, groups)]
    results = [measure(contest, repeats) for contest in with_progress(contests, "timing")]
    for result in results:
        show(result)
    if json_path:
        setting = {"device": "cpu", "instruction_set": instruction_set, "threads": threads}
        shape = {"rows": rows, "columns": columns, "groups": groups}
        write_json(json_path, {**setting, **shape, "results": [asdict(result) for result in results]})
