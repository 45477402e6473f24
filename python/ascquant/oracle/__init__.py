"""What every operator must compute, in plain NumPy. It shares only its argument checks with the operators."""

from .add import add
from .fill import fill
from .group_quant import group_quant
from .grouped_quant_max import grouped_quant_max
from .histogram_v2 import histc, histogram_v2
from .min_max import min_max

__all__ = ["add", "fill", "group_quant", "grouped_quant_max", "histc", "histogram_v2", "min_max"]
