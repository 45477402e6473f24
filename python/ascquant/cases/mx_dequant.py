from typing import ClassVar

from .common import blocks
from .common.workload import Workload


class MxDequantCases(blocks.DequantizerCases):
    leans_on = ("dynamic_quant",)
    MODES = blocks.MX_MODES
    timed: ClassVar = {"last-axis": ("float8_e4m3fn", (1, 32))}
    small = Workload("mx_dequant", 8, 2048, dtype="float8_e4m3fn")
