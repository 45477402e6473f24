from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from .common import blocks
from .common.assumption import Assumption
from .common.call import Arguments
from .common.workload import Workload


class BlockDequantCases(blocks.DequantizerCases):
    leans_on = ("dynamic_quant",)
    MODES: ClassVar = {"token": {"block": None}} | blocks.BLOCK_MODES
    timed: ClassVar = {"token": ("int8", None), "128x128": ("float8_e4m3fn", (128, 128))}
    small = Workload("block_dequant", 8, 2048, dtype="int8")

    def assumptions(self) -> Iterator[Assumption]:
        y, descale = np.tile(np.arange(64, dtype=np.int8), (2, 1)), np.array([2.0**-133, 1.37 * 2.0**-130], np.float32)
        # fmt: off
        yield Assumption("subnormal-products", blocks.KERNELS + "products.h",
            Arguments({"y": y, "descale": descale}, {"dtype": "bfloat16"}),
            claim="Mul takes a subnormal descale and gives subnormal products, which the Cast to bfloat16 keeps")
