"""Quantization operators for mixture-of-experts models, on Ascend NPUs and on the CPU."""

from . import emulator, npu, oracle
from ._core import __version__
from ._core.errors import LaunchError, UnsupportedError
from .emulator.perturbation import perturb
from .emulator.run import emulate
from .ops.add import add
from .ops.block_dequant import block_dequant
from .ops.cast import cast
from .ops.count_tokens import count_tokens
from .ops.dynamic_block_quant import dynamic_block_quant
from .ops.dynamic_mx_quant import dynamic_mx_quant
from .ops.dynamic_quant import dynamic_quant
from .ops.fill import fill
from .ops.group_quant import group_quant
from .ops.grouped_amax import grouped_amax
from .ops.grouped_dequant import grouped_dequant
from .ops.grouped_quant_max import grouped_quant_max
from .ops.histogram_v2 import histc, histogram_v2
from .ops.min_max import min_max
from .ops.mx_dequant import mx_dequant
from .ops.precise import div, exp, ln, log, log2, log10, reciprocal, rsqrt, sqrt
from .ops.scale_from_amax import scale_from_amax
from .ops.swiglu_quant import swiglu_quant

__all__ = [
    "LaunchError", "UnsupportedError", "__version__", "add", "block_dequant", "cast", "count_tokens", "div",
    "dynamic_block_quant", "dynamic_mx_quant", "dynamic_quant", "emulate", "emulator", "exp", "fill", "group_quant",
    "grouped_amax", "grouped_dequant", "grouped_quant_max", "histc", "histogram_v2", "ln", "log", "log2", "log10",
    "min_max", "mx_dequant", "npu", "oracle", "perturb", "reciprocal", "rsqrt", "scale_from_amax", "sqrt",
    "swiglu_quant",
]  # fmt: skip
