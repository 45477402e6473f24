"""Quantization operators for mixture-of-experts models, on Ascend NPUs and on the CPU."""

from . import emulator, npu, oracle
from .emulator.run import emulate
from .errors import LaunchError, UnsupportedError
from .ops.add import add
from .ops.fill import fill
from .ops.group_quant import group_quant
from .ops.grouped_quant_max import grouped_quant_max
from .ops.histogram_v2 import histc, histogram_v2
from .ops.min_max import min_max

__version__ = "0.1.0"

__all__ = [
    "LaunchError",
    "UnsupportedError",
    "add",
    "emulate",
    "emulator",
    "fill",
    "group_quant",
    "grouped_quant_max",
    "histc",
    "histogram_v2",
    "min_max",
    "npu",
    "oracle",
]
