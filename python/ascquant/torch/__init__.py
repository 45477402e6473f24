"""Importing this registers each operator as torch.ops.ascquant.<name>."""

from . import add, fill, group_quant, grouped_quant_max, histogram_v2, min_max

__all__ = ["add", "fill", "group_quant", "grouped_quant_max", "histogram_v2", "min_max"]
