from collections.abc import Iterator
from functools import cache, partial
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

from .._core import dtypes
from .._core.dtypes import BOOL, BY_NAME, COMPLEX32, FLOAT64, DType
from .._core.memory import Array
from .._core.registry import Row
from .common import values
from .common.assumption import MIDDLE, NEWEST, OLDEST, Assumption
from .common.base import Cases, on_npu
from .common.benchmark import Benchmark, NpuBenchmark, against_torch
from .common.call import Arguments, Builder, Host, Rng
from .common.entry import Entry
from .common.values import show_element
from .common.workload import Workload

REGISTERS = "op_kernel/arch35/codecs.h"
TENSORS = "op_kernel/arch22/codecs.h"
TIMED = {  # the pairs that models use most
    "float32": ("float16", "bfloat16", "int32", "float8_e4m3fn"),
    "float16": ("float32",),
    "bfloat16": ("float32", "float8_e4m3fn", "float8_e5m2"),
    "int64": ("int32",),
    "int8": ("float16",),
    "float64": ("float32",),
    "float8_e4m3fn": ("bfloat16",),
}
RANDOM = 4096  # elements


def _around(bits: Host) -> Host:
    """Each pattern, and its neighbours on both sides. Unsigned integers wrap."""
    one = bits.dtype.type(1)
    return np.concatenate([bits - one, bits, bits + one])


@cache
def _float_boundaries(storage: values.Storage) -> Host:
    """In every binade that matters, a tie after each bit of the fraction, above an even, an odd and a last code."""
    info, unsigned = np.finfo(storage), np.dtype(f"u{storage.itemsize}")
    bias, last = info.maxexp - 1, 2 * info.maxexp - 1
    fields = {0, 1, last - 1, last, *range(max(bias - 152, 0), bias - 123), *range(bias - 27, bias + 35)}
    fields |= {bias + exponent for exponent in (51, 52, 53, 62, 63, 64, 65, 126, 127, 128) if exponent <= bias}
    ties = [1 << bit for bit in range(info.nmant)]
    fractions = {0, *ties, *[3 * tie % 2**info.nmant for tie in ties], *[2**info.nmant - tie for tie in ties]}
    fractions |= {sixteenths << info.nmant - 4 for sixteenths in range(16)}  # every tie of the 8-bit and 4-bit floats
    positive = _around(np.array([field << info.nmant | each for field in fields for each in fractions], unsigned))
    return np.unique(np.concatenate([positive, positive ^ unsigned.type(1 << info.bits - 1)])).view(storage)


@cache
def _integer_boundaries(storage: values.Storage) -> Host:
    """The same for each length of an integer."""
    width = 8 * storage.itemsize
    ties = [(1 << top, 1 << bit) for top in range(width) for bit in range(top)]
    positive = {0, *[each for top, tie in ties for each in (top, top + tie, top | 3 * tie, 2 * top - tie)]}
    patterns = _around(np.array(sorted(positive), f"u{storage.itemsize}"))
    return np.unique(np.concatenate([patterns, -patterns])).view(storage)


def hard_inputs(source: DType, rng: Rng) -> Host:
    """An even number of elements: every one of up to 16 bits, and otherwise rounding boundaries and random bits."""
    storage = source.storage
    if source is COMPLEX32 or storage.kind == "c":
        part = BY_NAME[f"float{16 if source is COMPLEX32 else 4 * storage.itemsize}"]
        reals = hard_inputs(part, rng)
        zeros = np.array([[0, 0, -0.0, -0.0, 1, 0], [0, -0.0, 0, -0.0, 0, 1]], reals.dtype)
        pairs = np.stack([np.append(reals, zeros[0]), np.append(rng.permutation(reals), zeros[1])], -1)
        return pairs if source is COMPLEX32 else pairs.view(storage)[:, 0]
    if storage.itemsize <= 2:
        return np.arange(1 << 8 * storage.itemsize).astype(f"u{storage.itemsize}").view(storage)
    boundaries = _float_boundaries(storage) if storage.kind == "f" else _integer_boundaries(storage)
    noise = np.frombuffer(rng.bytes((RANDOM + boundaries.size % 2) * storage.itemsize), storage)
    return np.concatenate([boundaries, noise, values.wide(rng, (RANDOM,), storage)])


def _hard(row: Row, rng: Rng) -> Arguments:
    return Arguments({"x": hard_inputs(row[0], rng)}, {})


def _types(arguments: Arguments) -> tuple[DType, DType]:
    source = arguments.options.get("src_type") or arguments.inputs["x"].dtype
    target = arguments.options["dst_type"]
    return dtypes.parse("src_type", source, dtypes.ALL), dtypes.parse("dst_type", target, dtypes.ALL)


def _probe(source: str, target: str, *stored: float) -> Arguments:
    x = np.resize(np.array(stored, BY_NAME[source].storage), 256)
    return Arguments({"x": x}, {"dst_type": target, "src_type": source})


def _by_torch(target: str, torch: Any, x: Array, out: Array = None) -> Array:
    return x.to(getattr(torch, target)) if out is None else out.copy_(x)


class CastCases(Cases):
    aliases = ("to", "dtype_cast")
    spellings: ClassVar = {"dtype": "dst_type", "": "dst_type"}
    small = Workload("cast", 8, 2048, dtype="float32", dst_type="float8_e4m3fn")
    no_built_in = "CANN's Cast depends on the saturation mode, and rounds twice in some pairs"

    def arguments(self, rng: Rng, row: Row, x: Host, exhaustive: bool) -> Arguments:
        source, target = row
        if source.packing == 1 and x.shape[-1] % target.packing:
            x = np.concatenate([x, x[..., :1]], -1)
        return Arguments({"x": np.stack([x, np.flip(x)], -1) if source is COMPLEX32 else x}, {})

    def own_cases(self, row: Row) -> dict[str, Builder]:
        """The suite itself tries every input of the other narrow types."""
        if row[0].storage.itemsize <= 2 and row[0] not in (BOOL, COMPLEX32):
            return {}
        return {"ties": partial(_hard, row)}

    def from_list(self, rng: Rng, entry: Entry) -> Arguments:
        """A list gives a packed input's shape in elements."""
        inputs, options = super().from_list(rng, entry)
        if (source := BY_NAME.get(entry.source)) and source.packing > 1:
            inputs = {"x": rng.integers(0, 256, source.stored_shape(inputs["x"].shape), np.uint8)}
        return Arguments(inputs, options)

    def cause(self, arguments: Arguments, port: str, shape: values.Shape, index: values.Shape) -> str:
        (source, target), x = _types(arguments), arguments.inputs["x"]
        # Each array's index, in elements and back.
        first = int(np.ravel_multi_index(index, shape)) * target.packing // (2 if target is COMPLEX32 else 1)
        stored = [at // source.packing for at in range(first, first + target.packing)]
        places = [2 * at + part for at in stored for part in (0, 1)] if source is COMPLEX32 else dict.fromkeys(stored)
        return "x = " + ", ".join(show_element(x.reshape(-1), (at,), source.name) for at in places)

    def unrounded(self, arguments: Arguments) -> Host | None:
        source, target = _types(arguments)
        if source is not dtypes.FLOAT32 or "float" not in target.name or target.packing > 1 or target is FLOAT64:
            return None
        exact: Host = self.oracle(arguments.inputs["x"], FLOAT64.name)
        return exact

    def call(self, workload: Workload) -> "partial[Any]":
        return partial(self.function, workload.x(), dst_type=workload.dst_type or "float32")

    def benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[Benchmark]:
        normal = np.random.default_rng(0).standard_normal((rows, columns), np.float32) * 20
        for source, target in ((source, target) for source, targets in TIMED.items() for target in targets):
            x, to_fp8 = self.function(normal, source), target.startswith("float8")
            name, jobs = f"{source} to {target}", (partial(self.function, dst_type=target), partial(_by_torch, target))
            fresh, *given = against_torch(name, *jobs, [x], 1.5 if to_fp8 else 1, source == "float32")
            if to_fp8:
                fresh.beside("NumPy with ml_dtypes", 1.5, lambda _, x, to: x.astype(to), x, target, module="numpy")
            yield from (fresh, *given)

    def npu_benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[NpuBenchmark]:
        x, e4m3 = on_npu(rows, columns), dtypes.FLOAT8_E4M3FN.code + dtypes.TORCH_NPU_OFFSET
        torch, torch_npu, ours = import_module("torch"), import_module("torch_npu"), partial(self.function, x)
        yield NpuBenchmark("cast to float16", 6, partial(ours, "float16"), partial(x.to, torch.float16))
        yield NpuBenchmark("cast to float8_e4m3fn", 5, partial(ours, e4m3), lambda: torch_npu.npu_dtype_cast(x, e4m3))

    def assumptions(self) -> Iterator[Assumption]:
        # fmt: off
        yield Assumption("casts-overflow", "op_kernel/pipeline/control.h",
            _probe("float32", "float16", 65519, 65520, -1e9, np.inf, np.nan), NEWEST + MIDDLE,
            claim="with NO_SAT, or with the FLOAT saturation flag off, a cast to half gives inf and keeps NaN")
        yield Assumption("casts-give-subnormals", TENSORS,
            _probe("float32", "float16", 2.0**-24, 3 * 2.0**-25, -(2.0**-15)),
            claim="a cast to half rounds to subnormals and does not flush them")
        yield Assumption("float-to-int64-saturates", REGISTERS,
            _probe("float32", "int64", 2.0**63, -1e30, np.inf, np.nan, -(2.0**40)), NEWEST + MIDDLE,
            claim="a cast from float to int64 saturates, and gives 0 for NaN")
        yield Assumption("directed-integer-casts", REGISTERS,
            _probe("int64", "bfloat16", 2**62 + 2**54 + 1, -(2**62 + 3 * 2**54 - 1), 2**24 + 2**16 + 1),
            NEWEST + MIDDLE,
            claim="CAST_FLOOR and CAST_CEIL from int64 give the two neighbouring floats, with no rounding before")
        yield Assumption("shift-by-width", "op_kernel/arch35/float64.h",
            _probe("float64", "int32", 0.75, -0.5, 2.0**-40), NEWEST,
            claim="shifting an unsigned word by exactly 32 gives 0")
        yield Assumption("float4-low-nibble-first", REGISTERS, _probe("float32", "float4_e2m1", 0.5, -6), NEWEST,
            claim="the first of two float4 elements is in a byte's low four bits")
        yield Assumption("mask-lowest-bit-first", "op_kernel/arch35/convert.h",
            _probe("uint1", "float16", 0x01, 0x0E, 0x35),
            claim="as a mask, a byte's lowest bit selects the first element")
        yield Assumption("half-to-int8-wraps", "op_kernel/ops/cast/arch22.h",
            _probe("float16", "int8", 300.5, -129, 65504, np.nan), MIDDLE,
            claim="with the CAST saturation flag off, a cast from half to int8 keeps the low bits, and gives 0 for NaN")
        yield Assumption("int32-to-int16-saturates", "op_kernel/ops/cast/arch22.h",
            _probe("int32", "bool", 0, 2**16, -(2**31)), MIDDLE + OLDEST,
            claim="a cast from int32 to int16 saturates, so that nothing but 0 gives 0")
        yield Assumption("compare-finds-nan", "op_kernel/arch22/float8.h",
            _probe("float32", "float8_e5m2", np.nan, -np.nan, np.inf, -np.inf), MIDDLE,
            claim="Compare finds NaN of either sign unequal to itself, and inf equal")
        yield Assumption("sum-nan-is-quiet", "op_kernel/arch22/codecs.h",
            _probe("float32", "hifloat8", *np.array([0x7F800001, 0xFF800001], "u4").view("f4")), MIDDLE,
            claim="adding 0 to a float32 NaN sets the top bit of its mantissa")
