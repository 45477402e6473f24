"""What every operator must compute, in plain NumPy. It shares only its argument checks with the operators."""

from .grouped_quant_max import grouped_quant_max

__all__ = ["grouped_quant_max"]
