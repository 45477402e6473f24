"""What every operator must compute, in plain NumPy. It shares only its argument checks with the operators."""

from .add import add
from .block_dequant import block_dequant
from .cast import cast
from .count_tokens import count_tokens
from .dynamic_block_quant import dynamic_block_quant
from .dynamic_mx_quant import dynamic_mx_quant
from .dynamic_quant import dynamic_quant
from .fill import fill
from .group_quant import group_quant
from .grouped_amax import grouped_amax
from .grouped_dequant import grouped_dequant
from .grouped_quant_max import grouped_quant_max
from .histogram_v2 import histc, histogram_v2
from .min_max import min_max
from .mx_dequant import mx_dequant
from .precise import div, exp, ln, log, log2, log10, reciprocal, rsqrt, sqrt
from .scale_from_amax import scale_from_amax
from .swiglu_quant import swiglu_quant

__all__ = [
    "add", "block_dequant", "cast", "count_tokens", "div", "dynamic_block_quant", "dynamic_mx_quant", "dynamic_quant",
    "exp", "fill", "group_quant", "grouped_amax", "grouped_dequant", "grouped_quant_max", "histc", "histogram_v2", "ln",
    "log", "log2", "log10", "min_max", "mx_dequant", "reciprocal", "rsqrt", "scale_from_amax", "sqrt", "swiglu_quant",
]  # fmt: skip
