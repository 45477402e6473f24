"""Prints the modelled table."""

from collections.abc import Sequence

import click

from ..bench.modelled import Case, Row

VERDICTS = {True: "met", False: "MISSED", None: "reported"}


def show_modelled(cases: Sequence[Case]) -> list[Row]:
    """Each row appears as soon as it has run."""
    rows: list[Row] = []
    width = max((len(str(case.workload)) for case in cases), default=0)
    for case in cases:
        if not rows or (rows[-1].soc, rows[-1].section) != (case.soc, case.section):
            click.echo(f"\nModelled, not measured: {case.soc}, {case.section}")
        rows.append(row := case.run())
        figure = f"{row.figure} (target: {row.target})"
        click.echo(
            f"  {row.workload:<{width}}{row.modelled_us:9.2f} us  {figure:<42} {VERDICTS[row.met]:<10}{row.bottleneck}"
        )
    return rows
