from collections.abc import Iterator
from functools import partial
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .._core.dtypes import COMPLEX32, DType
from .._core.memory import NUMPY
from .._core.registry import Row
from .common import values
from .common.assumption import NEWEST, OLDEST, Assumption
from .common.base import Cases
from .common.benchmark import Benchmark, against_torch, torch_function
from .common.call import Arguments, Builder, Host, Options, Rng
from .common.workload import Workload

ARITHMETIC = "op_kernel/ops/add/add.h"
# One for each way in which a tile is put together. The last has several tiles for each index of its outer dimensions.
BROADCASTS: dict[str, tuple[values.Shape, values.Shape]] = {
    "scalar": ((20011,), ()),
    "row": ((131,), (301, 131)),
    "aligned-row": ((101, 256), (256,)),
    "short-column": ((3001, 7), (3001, 1)),
    "aligned-column": ((101, 1), (101, 256)),
    "long-column": ((37, 601), (37, 1)),
    "short-inner": ((101, 1, 3), (1, 67, 3)),
    "alternating": ((3, 1, 5, 1, 3, 1, 7, 1), (1, 2, 1, 3, 1, 5, 1, 3)),
    "long-rows": ((2, 1, 17001), (2, 17001)),
}


def _stored(reals: Host, dtype: DType) -> Host:
    """Gives complex32 its imaginary parts: the same values, in reverse."""
    return np.stack([reals, np.flip(reals)], -1) if dtype is COMPLEX32 else reals


def _drawn(rng: Rng, shape: values.Shape, dtype: DType) -> Host:
    return values.wide(rng, NUMPY.stored_shape(shape, dtype), dtype.storage)


def broadcast(row: Row, shapes: tuple[values.Shape, values.Shape], rng: Rng) -> Arguments:
    return Arguments({"x1": _drawn(rng, shapes[0], row[0]), "x2": _drawn(rng, shapes[1], row[1])}, {})


def special_pairs(row: Row, _: Rng) -> Arguments:
    """Overflow, inf - inf, signed zeros and subnormals, and bool bytes other than 0 and 1."""
    x1, x2 = (
        np.array([0, 1, 2, 127, 128, 255], np.uint8).view(np.bool_)
        if dtype.storage.kind == "b"
        else _stored(values.specials(dtype.storage), dtype)
        for dtype in row[:2]
    )
    return Arguments({"x1": x1[:, None], "x2": x2}, {})


def _probe(dtype: str, x1: ArrayLike, x2: ArrayLike) -> Arguments:
    return Arguments({"x1": np.array(x1, dtype), "x2": np.array(x2, dtype)}, {})


class AddCases(Cases):
    aliases = ("add_v2", "add_v3", "adds")
    spellings: ClassVar = {"other": "x2", "value": "x2"}
    neutral: ClassVar = {"alpha": 1}
    small = Workload("add", 8, 2048, dtype="float32")
    no_built_in = "torch_npu has no function of its own for CANN's Add"

    def type_options(self, source: str, result: str) -> Options:
        return {"src_type": source} if source == COMPLEX32.name else {}

    def arguments(self, rng: Rng, row: Row, x: Host, exhaustive: bool) -> Arguments:
        return Arguments({"x1": _stored(x, row[0]), "x2": _drawn(rng, x.shape, row[1])}, {})

    def own_cases(self, row: Row) -> dict[str, Builder]:
        cases: dict[str, Builder] = {name: partial(broadcast, row, shapes) for name, shapes in BROADCASTS.items()}
        return cases | {"special-pairs": partial(special_pairs, row)}

    def benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[Benchmark]:
        whole = (rows, columns)
        jobs: list[tuple[str, str, values.Shape, values.Shape]] = [
            *((dtype, "equal shapes", whole, whole) for dtype in ("float32", "float16", "bfloat16", "int32", "int8")),
            ("bfloat16", "a scalar", whole, ()),
            ("bfloat16", "a row", whole, (columns,)),
            ("bfloat16", "a column", whole, (rows, 1)),
            ("bfloat16", "an inner dimension of 3", (rows, 1, 3), (columns // 3, 3)),
        ]
        for dtype, kind, *shapes in jobs:
            inputs = [np.resize(np.arange(1, 4000).astype(dtype), shape) for shape in shapes]
            name, also_out = f"{dtype}, {kind}", dtype.startswith("float")
            yield from against_torch(name, self.function, torch_function("add"), inputs, also_out=also_out)

    def assumptions(self) -> Iterator[Assumption]:
        # fmt: off
        yield Assumption("add-keeps-subnormals", ARITHMETIC,
            _probe("float16", [2.0**-24, 2.0**-14], [2.0**-24, -(2.0**-24)]),
            claim="the half Add keeps subnormal operands and sums")
        yield Assumption("add-overflows", "op_kernel/pipeline/control.h",
            _probe("float16", [65504, np.inf, np.inf, np.nan], [16, 1, -np.inf, 1]),
            claim="the half Add gives inf and NaN: with CTRL[48] set, or on the ascend310p by itself")
        yield Assumption("add-wraps", ARITHMETIC, _probe("int16", [32767, -32768], [1, -1]),
            claim="a kernel starts with integer Add wrapping")
        yield Assumption("unaligned-stores", "op_kernel/arch35/expand.h",
            _probe("int32", np.arange(3 * 37).reshape(3, 1, 37), np.zeros((5, 1))), NEWEST,
            claim="StoreUnAlign and StoreUnAlignPost change no other byte of the blocks in which they start and end")
        yield Assumption("overlapping-copies", "op_kernel/pipeline/broadcast.h",
            _probe("uint8", np.arange(9)[:, None], np.arange(8191) % 199), OLDEST,
            claim="DataCopy writes to any byte of GM, and cores whose copies share a block lose nothing")
