"""What every operator must compute, in plain NumPy. It shares only its argument checks with the operators."""

from .group_quant import group_quant
from .grouped_quant_max import grouped_quant_max

__all__ = ["group_quant", "grouped_quant_max"]
