from dataclasses import asdict
from pathlib import Path

import click

from .. import target
from ..check import built_in_cases, run_case
from ..registry import operators
from .common import REPORT_PATH, op_option, reporting_failures, with_progress, write_json


@click.command()
@click.option("--device", type=click.Choice(["auto", "cpu"]), default="auto", help="Where the operators run.")
@op_option(operators())
@click.option("--json", "json_path", type=REPORT_PATH, help="Write the report to this file.")
@reporting_failures()
def check(device: str, ops: tuple[str, ...], json_path: Path | None) -> None:
    """Compare the operators with the NumPy oracle, bit for bit.

    Exits with 0 if all cases pass, 1 on a mismatch, and 2 if it could not run.
    """
    soc = target.cpu().soc
    cases = [case for op in dict.fromkeys(ops) for case in built_in_cases(op, soc)]
    outcomes = [run_case(case) for case in with_progress(cases, "checking")]
    failures = [outcome for outcome in outcomes if outcome.status == "failed"]
    for outcome in failures:
        click.echo(f"FAILED {outcome.op} {outcome.name}: {outcome.reason}")
    click.echo(f"cpu ({soc}): {len(outcomes) - len(failures)} passed, {len(failures)} failed")
    if json_path:
        write_json(json_path, {"device": "cpu", "soc": soc, "cases": [asdict(outcome) for outcome in outcomes]})
    raise SystemExit(1 if failures else 0)
