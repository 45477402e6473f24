"""Measured time beside the peers, all in one run."""

from collections.abc import Callable, Iterator

from . import add, cast, fill, group_quant, grouped_quant_max, histogram_v2
from .timing import Contest, Result, measure

BENCHMARKS: dict[str, Callable[[int, int, int], Iterator[Contest]]] = {
    "grouped_quant_max": grouped_quant_max.contests,
    "group_quant": group_quant.contests,
    "histogram_v2": histogram_v2.contests,
    "cast": cast.contests,
    "add": add.contests,
    "fill": fill.contests,
}

__all__ = ["BENCHMARKS", "Contest", "Result", "measure"]
