from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from .. import npu
from .._core.memory import Array
from .common import blocks
from .common.benchmark import COMPILED, Benchmark, NpuBenchmark, tensors
from .common.entry import Entry
from .common.workload import Workload


def _by_torch(torch: Any, x: Array, height: int) -> tuple[Array, Array]:
    tiles = x.float().reshape(len(x) // height, height, -1, 128)
    return blocks.quantized_by_torch(torch, tiles, (1, 3), "float8_e4m3fn")


class DynamicBlockQuantCases(blocks.QuantizerCases):
    MODES = blocks.BLOCK_MODES
    rules: ClassVar = {"": {}, "-power-of-two": {"power_of_two": True}}
    small = Workload("dynamic_block_quant", 8, 2048)

    def translate(self, entry: Entry) -> Entry:
        attributes = dict(entry.attributes)
        block = attributes.pop("row_block_size", 1), attributes.pop("col_block_size", 128)
        return super().translate(replace(entry, attributes=attributes | {"block": block}))

    def benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[Benchmark]:
        (x,) = tensors(Workload(self.op.name, blocks.whole_blocks(rows), blocks.whole_blocks(columns)).x())
        for name, mode in self.MODES.items():
            ours = partial(self.function, x, **mode)
            benchmark = Benchmark(f"bfloat16 to float8_e4m3fn, {name}", 3 * x.nbytes // 2, ours)
            yield benchmark.beside(COMPILED, None, _by_torch, x, mode["block"][0])

    def npu_benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[NpuBenchmark]:
        x = npu.to_device(Workload(self.op.name, rows, columns).x())
        theirs = partial(blocks.torch_npu_function, "npu_dynamic_block_quant", x)
        yield NpuBenchmark("bfloat16 to int8, 1x128", 3, partial(self.function, x, dst_type="int8"), theirs)
