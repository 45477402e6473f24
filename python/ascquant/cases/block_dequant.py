from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from .._core.dtypes import FLOAT8_E4M3FN
from .common import blocks
from .common.assumption import MIDDLE, Assumption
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
        codes = np.arange(256, dtype=np.uint8).view(FLOAT8_E4M3FN.storage)[None]
        yield Assumption("half-decoder", "op_kernel/arch22/float8.h",
            Arguments({"y": codes, "descale": np.ones(1, np.float32)}, {}), MIDDLE,
            claim="the half Muls and Axpy keep subnormals and the sign of zero, and overflow to inf")
