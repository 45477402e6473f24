"""Importing this registers each operator as torch.ops.ascquant.<name>."""

from . import (
    add,
    cast,
    count_tokens,
    fill,
    group_quant,
    grouped_amax,
    grouped_dequant,
    grouped_quant_max,
    histogram_v2,
    min_max,
    precise,
    scale_from_amax,
)

__all__ = [
    "add",
    "cast",
    "count_tokens",
    "fill",
    "group_quant",
    "grouped_amax",
    "grouped_dequant",
    "grouped_quant_max",
    "histogram_v2",
    "min_max",
    "precise",
    "scale_from_amax",
]
