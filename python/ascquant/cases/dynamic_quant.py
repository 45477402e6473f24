from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import npu
from .._core.memory import Array
from .._core.registry import Row
from .common import blocks
from .common.assumption import MIDDLE, Assumption
from .common.benchmark import COMPILED, Benchmark, NpuBenchmark, tensors
from .common.call import Arguments, Host, Options
from .common.workload import Workload

FEW_ROWS = 24  # the older SoCs find the descales of so many on the scalar unit


def _probe(x: ArrayLike) -> Arguments:
    return Arguments({"x": np.array(x, np.float32)}, {"dst_type": "int8"})


def _on_ties() -> Host:
    """Each row's products are so near to ties that a reciprocal which is one step off changes some codes."""
    amax = np.linspace(1, 2, 64)[:, None]
    return np.hstack([amax, amax / 127 * np.arange(0.5, 127)])


def _by_torch(torch: Any, x: Array, codes: str) -> tuple[Array, Array]:
    return blocks.quantized_by_torch(torch, x.float(), (-1,), codes)


class DynamicQuantCases(blocks.QuantizerCases):
    MODES: ClassVar = {"token": {}}
    small = Workload("dynamic_quant", 8, 2048)

    def modes(self, row: Row) -> dict[str, Options]:
        return {"token": {"dst_type": row[1].name, "descale_dtype": row[2].name}}

    def benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[Benchmark]:
        (x,) = tensors(Workload(self.op.name, rows, columns).x())
        for codes in ("int8", "float8_e4m3fn"):
            benchmark = Benchmark(f"bfloat16 to {codes}", 3 * rows * columns, partial(self.function, x, dst_type=codes))
            yield benchmark.beside(COMPILED, 1.5, _by_torch, x, codes)

    def npu_benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[NpuBenchmark]:
        x = npu.to_device(Workload(self.op.name, rows, columns).x())
        theirs = partial(blocks.torch_npu_function, "npu_dynamic_quant", x)
        yield NpuBenchmark("bfloat16 to int8", 3, partial(self.function, x), theirs)

    def assumptions(self) -> Iterator[Assumption]:
        # fmt: off
        yield Assumption("infinite-amax", blocks.KERNELS + "descales.h",
            _probe([[1, np.inf], [-np.nan, 1], [127.0, 1]] * FEW_ROWS), ports=("descale",),
            claim="a row's reduction keeps inf, and on the older SoCs Axpy makes NaN of zero times inf")
        yield Assumption("nan-factor", blocks.KERNELS + "products.h", _probe([[-1, 0, 1, np.inf]]), ports=("y",),
            claim="Mul by NaN gives NaN, which the casts to int8 turn into code 0")
        yield Assumption("nearest-reciprocal", blocks.KERNELS + "descales.h", _probe(_on_ties()),
            op="dynamic_block_quant",  # whose descales stay on the vector unit, however few a core has
            claim="the ascend950's 0ULP Div gives a descale's nearest reciprocal, and the older SoCs' Div is "
                  "within the 1 ULP that they correct with int32 products that wrap")
        yield Assumption("scalar-descales", blocks.KERNELS + "descales.h", _probe(_on_ties()[-FEW_ROWS:]), MIDDLE,
            claim="the scalar unit rounds a product of floats to nearest even")
