"""Importing this registers each operator as torch.ops.ascquant.<name>."""

from . import grouped_quant_max

__all__ = ["grouped_quant_max"]
