"""Prints the measured table. Each function gives its part of the JSON report, with `met` wherever there is a target."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from typing import Any

import click

from ..bench import Contest, measure
from ..bench.scaling import Limit
from ..bench.timing import OURS
from .modelled import VERDICTS

Json = dict[str, Any]


def show_contests(
    op: str, contests: Iterable[Contest], repeats: int, target: Callable[[str, str, str], float | None] | None
) -> Iterator[Json]:
    for contest in contests:
        result = measure(contest, repeats)
        wanted = {peer: least for peer in contest.peers if target and (least := target(op, result.name, peer))}
        met = {peer: result.speedup(peer) >= least for peer, least in wanted.items()}
        click.echo(f"\n{op}: {result.name}")
        for name, seconds in result.seconds.items():
            line = f"  {name:<28}{seconds * 1e3:10.3f} ms{result.bytes_moved / seconds / 1e9:8.1f} GB/s"
            line += f"{result.speedup(name):8.2f} x our time" * (name != OURS)
            click.echo(line + (f" (target: {wanted[name]:.2g})  {VERDICTS[met[name]]}" if name in met else ""))
        for name, reason in result.absent.items():
            click.echo(f"  {name:<28}not measured: {reason}")
        yield {**asdict(result), "op": op, "targets": wanted, "met": all(met.values()) if met else None}


def show_limits(op: str, limits: Iterable[Limit]) -> Iterator[Json]:
    for limit in limits:
        met = None if limit.most is None else limit.figure <= limit.most
        line = f"  {limit.name:<36}{limit.figure:6.1f} {limit.unit}"
        click.echo(line if met is None else f"{line} (at most {limit.most:.3g})  {VERDICTS[met]}")
        yield {**limit._asdict(), "op": op, "met": met}
