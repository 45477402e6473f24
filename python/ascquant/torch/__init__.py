"""Importing this registers each operator as torch.ops.ascquant.<name>."""

from . import fill, group_quant, grouped_quant_max, histogram_v2, min_max

__all__ = ["fill", "group_quant", "grouped_quant_max", "histogram_v2", "min_max"]
