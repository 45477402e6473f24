from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

from .. import npu
from .._core.dtypes import FLOAT8_E4M3FN, TORCH_NPU_OFFSET
from .._core.memory import Array
from ..ops.dynamic_mx_quant import SCALE_RULES
from .common import blocks
from .common.assumption import BINDING, Assumption
from .common.benchmark import Benchmark, NpuBenchmark, tensors
from .common.call import Arguments, Host, Unusable
from .common.entry import Entry
from .common.workload import Workload

TO_MX = "torchao's to_mx"


def _probe(row: Host, dtype: str = "float32", **options: object) -> Arguments:
    return Arguments({"x": row.astype(dtype)[None]}, options)


def _by_torchao(torchao: Any, x: Array, codes: str, rule: str) -> tuple[Array, Array]:
    mx, dtype = import_module("torchao.prototype.mx_formats.mx_tensor"), getattr(import_module("torch"), codes)
    descale, y = mx.to_mx(x, dtype, 32, mx.ScaleCalculationMode[rule])
    return y, descale


class DynamicMxQuantCases(blocks.QuantizerCases):
    leans_on = ("dynamic_quant",)
    aliases = ("grouped_dynamic_mx_quant",)
    spellings: ClassVar = {"group_index": "group_list"}
    MODES = blocks.MX_MODES
    rules: ClassVar = {f"-{rule}": {"scale_rule": rule} for rule in SCALE_RULES}
    small = Workload("dynamic_mx_quant", 8, 2048)

    def translate(self, entry: Entry) -> Entry:
        attributes = ({"axis": 0} if entry.op in self.aliases else {}) | entry.attributes
        if (algorithm := attributes.pop("scale_alg", 0)) not in range(len(SCALE_RULES)):
            raise Unusable(f"its scale_alg is {algorithm!r}, and ascquant has only 0 and 1")
        return super().translate(replace(entry, attributes=attributes | {"scale_rule": SCALE_RULES[int(algorithm)]}))

    def benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[Benchmark]:
        (x,) = tensors(Workload(self.op.name, rows, blocks.whole_blocks(columns)).x())
        for codes, bits, theirs in (
            ("float8_e4m3fn", 8, ("float8_e4m3fn", "RCEIL")),
            ("float4_e2m1", 4, ("float4_e2m1fn_x2", "FLOOR")),
        ):
            ours = partial(self.function, x, dst_type=codes)
            benchmark = Benchmark(f"bfloat16 to {codes}", x.nbytes * (16 + bits) // 16, ours)
            yield benchmark.beside(TO_MX, 10, _by_torchao, x, *theirs, module="torchao")

    def npu_benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[NpuBenchmark]:
        x, code = npu.to_device(Workload(self.op.name, rows, columns).x()), TORCH_NPU_OFFSET + FLOAT8_E4M3FN.code
        theirs = partial(blocks.torch_npu_function, "npu_dynamic_mx_quant", x, dst_type=code, scale_alg=1)
        yield NpuBenchmark("bfloat16 to float8_e4m3fn", 3, partial(self.function, x), theirs)

    def assumptions(self) -> Iterator[Assumption]:
        powers = np.exp2(np.arange(8)).repeat(32)
        # fmt: off
        yield Assumption("e8m0-in-uint8", BINDING, _probe(powers), needs_npu=True,
            claim="aclnn takes a uint8 tensor's memory as float8_e8m0 when its descriptor says so, also on the "
                  "older SoCs")
        yield Assumption("optional-int32-list", "op_host/common/block_tiles.h",
            Arguments({"x": np.ones((3, 64), np.float32), "group_list": np.array([1, 3], np.int32)}, {"axis": -2}),
            needs_npu=True,
            claim="aclnn passes an optional group list of int32 to tiling as it is, although the OpDef's rows "
                  "have int64")
        yield Assumption("blocks-in-a-register", blocks.KERNELS + "maxima.h", _probe(powers),
            claim="ReduceDataBlock leaves the maximum of each 32 bytes in consecutive lanes, and an E2B load or "
                  "Brcb spreads each word over 32 bytes again")
        yield Assumption("subnormal-blocks", blocks.KERNELS + "products.h",
            _probe(np.arange(64) * 2.0**-133, "bfloat16"),
            claim="the Cast from bfloat16 and Mul keep subnormal operands, so the byte 0 has its codes")
        yield Assumption("float4-saturates", blocks.KERNELS + "products.h",
            _probe(np.repeat([7.5, -7.5, np.nan, 1], 16), dst_type="float4_e2m1"),
            claim="the casts to float4_e2m1 give 6 for anything larger, and code 0 for NaN")
