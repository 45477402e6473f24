import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import npu
from .._core import dtypes
from .._core.dtypes import BFLOAT16, FLOAT8_E4M3FN, FLOAT16, FLOAT32, HIFLOAT8, DType
from .._core.memory import Array
from .._core.registry import Row, operators
from ..ops.grouped_quant_max import round_modes
from .common import values
from .common.assumption import BINDING, MIDDLE, NEWEST, Assumption
from .common.benchmark import COMPILED, LOOP, WITH_OUT, Benchmark, NpuBenchmark, tensors
from .common.call import Arguments, Builder, BuiltIn, Host, Options, Rng, Unreadable, typed
from .common.entry import Entry, Stated, Tensor
from .common.grouped import GroupedCases, activations, ends_of, group_ends, group_of, many_groups
from .common.values import show_element
from .common.workload import Workload

KERNEL = "op_kernel/arch35/quantize.h"
AMAX = "op_kernel/pipeline/amax_window.h"
CLEARING = "op_kernel/pipeline/clearing.h"
REGISTERS = "op_kernel/pipeline/control.h"
SPLIT = "op_host/common/split.h"
SOFT_FLOAT8 = "op_kernel/arch22/float8.h"
ORACLE = "python/ascquant/oracle/float8.py"
AMAX_ONLY = ("amax",)
COPY, OWN_E4M3FN = "Tensor.copy_, as many bytes", "ascquant, to float8_e4m3fn"
WIDTH = 128  # elements: whole registers of every input type
EXACT = np.array([1, -2, 3, -4, 5, -6, 7, -8, 9, -10, 11, -12, 13])  # in every format; 13 is prime to any register
BUILT_IN_GROUPS = 384
OP = operators()["grouped_quant_max"]

_call = partial(typed, OP.name)


def _scales(rng: Rng, groups: int) -> Host:
    return np.exp2(rng.uniform(-3, 6, groups))


def _routed(row: Row, shape: values.Shape, entries: list[int], rng: Rng, **options: object) -> Arguments:
    arguments = _call(row, values.wide(rng, shape, row[0].storage), _scales(rng, len(entries)), entries, **options)
    arguments.inputs["x"][ends_of(arguments)[-1] :] = np.nan  # padding must stay out of amax
    return arguments


def _special_scales(row: Row, _: Rng) -> Arguments:
    """Every special x under every special scale, each pair in a group of its own."""
    x, scale = values.specials(row[0].storage), values.specials(row[1].storage)
    return _call(row, np.tile(x, len(scale))[:, None], scale.repeat(len(x)), np.arange(len(x) * len(scale)) + 1)


def _dst_type(options: Options) -> DType:
    return dtypes.parse("dst_type", options.get("dst_type", "float8_e5m2"), OP.dtypes["y"])


def rows_of(*rows: ArrayLike, width: int = WIDTH) -> Host:
    return np.array([np.resize(row, width) for row in rows])


def floats(*patterns: int) -> Host:
    return np.array(patterns, np.uint32).view(np.float32)


def cycle(rows: int, width: int) -> Host:
    return np.resize(EXACT, (rows, width))


def _peaks(rows: int, width: int) -> Host:
    """Neighbouring rows differ in their largest magnitude."""
    return np.resize(EXACT, rows)[:, None].repeat(width, axis=1)


def _probe(
    x: Host,
    scale: ArrayLike = 1,
    ends: Sequence[int] = (),
    source: DType = FLOAT32,
    result: DType = FLOAT8_E4M3FN,
    round_mode: str | None = None,
) -> Arguments:
    """By default, each row is a group."""
    ends, row = ends or range(1, len(x) + 1), (source, FLOAT32, dtypes.INT64)
    return _call(row, x, np.resize(scale, len(ends)), ends, dst_type=result.name, round_mode=round_mode)


def _by_loop(torch: Any, x: Array, scale: Array, ends: Array) -> object:
    y, amax = torch.empty_like(x, dtype=torch.float8_e4m3fn), x.new_zeros(len(ends))
    for group, (first, last) in enumerate(pairwise([0, *ends.tolist()])):
        if last > first:
            amax[group] = x[first:last].abs().amax()
            y[first:last] = (x[first:last].float() * scale[group]).clamp_(-448, 448)
    return y, amax


def _by_rows(torch: Any, x: Array, scale: Array, ends: Array) -> object:
    """Without a loop over groups, so that the compiler can fuse it into one pass over x."""
    group, wide = torch.bucketize(torch.arange(len(x)), ends, right=True), x.float()
    y = (wide * scale[group, None]).clamp(-448, 448).to(torch.float8_e4m3fn)
    return y, torch.zeros_like(scale).scatter_reduce(0, group, wide.abs().amax(1), "amax").to(x.dtype)


def _by_numpy(en_dtypes: Any, x: Host, scale: Host, ends: Host) -> object:
    y, amax = np.empty(x.shape, en_dtypes.hifloat8), np.zeros(len(ends), x.dtype)
    for group, (first, last) in enumerate(pairwise([0, *ends])):
        wide = x[first:last].astype(np.float32)
        amax[group] = np.abs(wide).max(initial=0)
        wide *= scale[group]
        y[first:last] = np.clip(wide, -32768, 32768, out=wide)
    return y, amax


class GroupedQuantMaxCases(GroupedCases):
    leans_on = ()
    small = Workload("grouped_quant_max", 8, 2048, 8)
    aliases = ("quant_max",)

    def modes(self, row: Row) -> dict[str, Options]:
        return {mode: {"dst_type": row[3].name, "round_mode": mode} for mode in round_modes(row[3])}

    def arguments(self, rng: Rng, row: Row, x: Host, exhaustive: bool) -> Arguments:
        if exhaustive:
            scales = [1, 0.7371, -3e-5]
            return _call(row, np.concatenate([x] * len(scales)), scales, len(x) * np.arange(1, len(scales) + 1))
        ends = group_ends(rng, len(x), row[2].storage)
        return _call(row, x, _scales(rng, len(ends)), ends)

    def own_cases(self, row: Row) -> dict[str, Builder]:
        return {
            "empty-groups": partial(_routed, row, (301, 67), [0, 0, 1, 1, 200, 203, 301, 301]),
            "counts": partial(_routed, row, (301, 67), [1, 0, 199, 3, 98], group_list_type="counts"),
            "padded": partial(_routed, row, (701, 67), [5, 130], padded=True),
            "many-groups": partial(many_groups, partial(_routed, row), (3001, 9), 2500),
            "special-scales": partial(_special_scales, row),
        }

    def translate(self, entry: Entry) -> Entry:
        """QuantMax has one group, and x becomes its single row."""
        if entry.op != "quant_max":
            return super().translate(entry)
        if len(entry.tensors) != 2 or not (x := entry.tensors[0]) or not (scale := entry.tensors[1]):
            raise Unreadable(f"it has {sum(map(bool, entry.tensors))} inputs, and quant_max takes x, scale")
        y, *others = entry.outputs or [Stated()]
        if not y.fits(x.shape):
            raise Unreadable(f"it expects y of shape {y.shape}, but quant_max gives {x.shape}")
        tensors = x._replace(shape=(1, math.prod(x.shape))), scale._replace(shape=(math.prod(scale.shape),))
        ends = Tensor((1,), "int64", (1, 1))
        return super().translate(replace(entry, tensors=(*tensors, ends), outputs=(Stated(y.dtype), *others)))

    def from_list(self, rng: Rng, entry: Entry) -> Arguments:
        inputs, options = super().from_list(rng, entry)
        return Arguments(inputs, options | {"dst_type": _dst_type(options).name})

    def cause(self, arguments: Arguments, port: str, shape: values.Shape, index: values.Shape) -> str:
        ends, x = ends_of(arguments), arguments.inputs["x"]
        if port == "amax":
            first = ends[index[0] - 1] if index[0] else 0
            return f"x[{first}:{ends[index[0]]}]"
        if (group := group_of(arguments, index[0])) is None:
            return f"x = {show_element(x, index)}, in a padding row"
        return f"x = {show_element(x, index)}, scale[{group}] = {show_element(arguments.inputs['scale'], (group,))}"

    def unrounded(self, arguments: Arguments) -> Host:
        x = arguments.inputs["x"]
        scales = arguments.inputs["scale"].repeat(np.diff(ends_of(arguments), prepend=0) * math.prod(x.shape[1:]))
        product: Host = x.astype(np.float64) * scales.reshape(x.shape)
        return product

    def built_in(self, arguments: Arguments, soc: str) -> BuiltIn | str:
        x, ends = arguments.inputs["x"], ends_of(arguments)
        if soc != "ascend950":
            return f"CANN has no GroupedQuantMax on the {soc}"
        if len(ends) > BUILT_IN_GROUPS:
            return f"CANN's takes at most {BUILT_IN_GROUPS} groups"
        if ends[-1] < len(x):
            return "CANN's takes no padding rows"
        if x.size == 0:
            return "CANN's leaves amax unwritten for an empty x"
        dtype = _dst_type(arguments.options)
        mode = arguments.options.get("round_mode") or round_modes(dtype)[0]
        options = {"round_mode": mode, "dst_dtype": dtype.code + dtypes.TORCH_NPU_OFFSET, "group_list": ends}
        deliberate = {}
        if x.itemsize == 2:
            with np.errstate(invalid="ignore"):
                overflowed = np.array([not np.isfinite(group).all() for group in np.split(x, ends[:-1])])
            deliberate["amax"] = overflowed, "our 16-bit amax keeps inf and NaN"
        return BuiltIn("npu_quant_max", (x, arguments.inputs["scale"]), options, deliberate)

    def call(self, workload: Workload) -> "partial[Any]":
        inputs, options = (workload.x(), workload.scale(), workload.ends()), workload.options("dst_type", "round_mode")
        return partial(self.function, *inputs, padded=workload.padded, **options)

    def benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[Benchmark]:
        arrays, moved = activations(rows, columns, groups, 448), 3 * rows * columns
        name, ours = "bfloat16 to float8_e4m3fn", partial(self.function, dst_type="float8_e4m3fn")
        inputs = tensors(*arrays)
        fresh = Benchmark(name, moved, partial(ours, *inputs))
        yield fresh.beside(LOOP, 6, _by_loop, *inputs).beside(COMPILED, 1.5, _by_rows, *inputs)
        given = Benchmark(name + WITH_OUT, moved, partial(ours, *arrays, out=ours(*arrays)))
        yield given.beside(COPY, 0.8, lambda _, x, y: y.copy_(x), *tensors(*np.ones((2, moved // 2), np.uint8)))
        arrays = activations(rows, columns, groups, 15)
        fresh = Benchmark("bfloat16 to hifloat8", moved, partial(ours, *arrays, dst_type="hifloat8"))
        fresh.beside(OWN_E4M3FN, 0.6, lambda _: ours(*arrays), module="numpy")
        yield fresh.beside("NumPy with en_dtypes", 20, _by_numpy, *arrays, module="en_dtypes")

    def npu_benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[NpuBenchmark]:
        x, scale, ends = map(npu.to_device, activations(rows, columns, groups, 127))
        torch_npu, e4m3fn = import_module("torch_npu"), FLOAT8_E4M3FN.code + dtypes.TORCH_NPU_OFFSET
        ours = partial(self.function, x, scale, ends, dst_type=e4m3fn)
        options = {"dst_dtype": e4m3fn, "group_list": ends}
        yield NpuBenchmark("bfloat16 to float8_e4m3fn", 3, ours, lambda: torch_npu.npu_quant_max(x, scale, **options))

    def assumptions(self) -> Iterator[Assumption]:
        """Each looks at one output: y, unless it says otherwise."""
        return (replace(each, ports=each.ports or ("y",)) for each in _assumptions())


def _assumptions() -> Iterator[Assumption]:
    # fmt: off
    yield Assumption("fp8-tensors-on-910b", BINDING, _probe(rows_of(1)), MIDDLE, needs_npu=True,
        claim="torch_npu and aclnn accept an FP8 tensor on a chip that has no FP8 instructions")
    yield Assumption("token-workspace", SPLIT, _probe(rows_of(1)),
        claim="a kernel of the type that SyncAll needs starts with a workspace of 32 bytes")
    yield Assumption("hifloat8-in-uint8", BINDING, _probe(rows_of(1), result=HIFLOAT8), needs_npu=True,
        claim="aclnn takes a uint8 tensor's memory as hifloat8 when its descriptor says so")
    yield Assumption("empty-x", SPLIT, _probe(np.empty((0, WIDTH)), ends=[0, 0]), ports=AMAX_ONLY,
        claim="aclnn launches the kernel although x is empty, so that amax is cleared")
    yield Assumption("packing-store", KERNEL, _probe(rows_of(EXACT)), NEWEST,
        claim="Cast layout ZERO leaves a code in its lane's lowest byte, and a packing store keeps those "
              "bytes in order")
    yield Assumption("cast-layout-two", KERNEL, _probe(rows_of(EXACT.repeat(2)), source=FLOAT16), NEWEST,
        claim="Cast layout TWO puts a code in its lane's third byte, and a narrowing Cast zeroes the other three")
    yield Assumption("cast-layout-one", KERNEL, _probe(rows_of(EXACT), source=FLOAT16), NEWEST,
        claim="Cast layouts ZERO and ONE widen the even and the odd 16-bit elements")
    yield Assumption("masked-store", KERNEL, _probe(cycle(WIDTH, 1), scale=[1, 2, 4], ends=[5, 38, WIDTH]), NEWEST,
        claim="a store whose mask skips the first lanes writes the others at their own offsets, and no other byte")
    yield Assumption("clear-then-merge", CLEARING, _probe(rows_of(3)), ports=AMAX_ONLY,
        claim="on one core, a barrier on MTE3 keeps the copy that clears amax ahead of the atomic copy")
    yield Assumption("masked-lanes-are-zero", KERNEL, _probe(rows_of(9, 1, 7, 2, width=16)), NEWEST, ports=AMAX_ONLY,
        claim="And gives 0 in the lanes that its mask skips, so a neighbouring group stays out of amax")
    yield Assumption("vector-function-order", KERNEL,
        _probe(np.arange(3 * WIDTH, 0, -1)[:, None], ends=[3, 3 * WIDTH - 3, 3 * WIDTH]), NEWEST, ports=AMAX_ONLY,
        claim="a vector function loads what the one before it stored, although PipeBarrier<PIPE_V> compiles to nothing")
    yield Assumption("sync-all", CLEARING, _probe(_peaks(4096, 128)), ports=AMAX_ONLY,
        claim="after a cross-core flag, every core's copy that clears amax has reached memory, with nothing "
              "in the workspace")
    yield Assumption("atomic-max-int32", AMAX, _probe(_peaks(131, 1024)), ports=AMAX_ONLY,
        claim="an int32 atomic max through DataCopyPad works at any 4-byte address, and changes no neighbour")
    yield Assumption("atomic-max-int16", AMAX, _probe(_peaks(131, 1024), source=FLOAT16), ports=AMAX_ONLY,
        claim="an int16 atomic max through DataCopyPad works at any 2-byte address, and changes no neighbour")
    yield Assumption("relu-casts-saturate", SOFT_FLOAT8, _probe(rows_of([449, 480, 1e4])), MIDDLE,
        claim="AddReluCast from int16 to int8 gives 127 for any larger result")
    yield Assumption("int16-muls-wraps", SOFT_FLOAT8, _probe(rows_of(EXACT)), MIDDLE,
        claim="SubReluCast saturates likewise, and the int16 Muls wraps, since a kernel starts with CTRL[53] clear")
    yield Assumption("half-rounds-to-odd", SOFT_FLOAT8,
        _probe(np.array([[1, 1 + 2.0**-23, -1 - 2.0**-23, -0.0]]).T * [2.0**-10, 5 * 2.0**-10, 1.0625, 432]), MIDDLE,
        claim="the Cast from float to half with CAST_ODD marks any dropped bit, and keeps subnormals and -0")
    yield Assumption("half-cast-saturates", SOFT_FLOAT8, _probe(rows_of([np.nan, -np.nan, np.inf, -np.inf])), MIDDLE,
        claim="with the FLOAT saturation flag on, that Cast gives +0 for NaN of either sign, and the largest "
              "half for inf")
    yield Assumption("ctrl-60-saturation", REGISTERS, _probe(rows_of([1e6, -1e6, np.inf, -np.inf])), NEWEST,
        claim="with CTRL[60] cleared, a CastTrait's SAT decides, whatever overflow mode the process is in")
    yield Assumption("ctrl-48-inherited", REGISTERS, _probe(rows_of([np.inf, -np.inf]), scale=2.0**-10, source=FLOAT16),
        claim="CTRL[48], whether a kernel inherits or clears it, does not make the half-to-float Cast saturate inf")
    yield Assumption("nan-to-zero-fp8", REGISTERS, _probe(rows_of([np.nan, -np.nan])), NEWEST,
        claim="a kernel starts with CTRL[50] clear, so a saturating Cast to FP8 turns NaN of either sign into code 0")
    yield Assumption("nan-to-zero-hifloat8", KERNEL, _probe(rows_of([np.nan, -np.nan]), result=HIFLOAT8), NEWEST,
        claim="a saturating Cast to hifloat8 turns NaN of either sign into code 0")
    yield Assumption("subnormal-mul", KERNEL,
        _probe(rows_of(EXACT * 2.0**-131, [2.0**127, -(2.0**126)]), scale=[2.0**127, 2.0**-130]),
        claim="Mul keeps a subnormal float32 operand")
    yield Assumption("subnormal-half-cast", KERNEL, _probe(rows_of(EXACT * 2.0**-24), scale=2.0**24, source=FLOAT16),
        claim="the half-to-float Cast keeps subnormals")
    yield Assumption("subnormal-bfloat16-cast", KERNEL,
        _probe(rows_of(EXACT * 2.0**-131), scale=2.0**127, source=BFLOAT16),
        claim="the bfloat16-to-float Cast keeps subnormals")
    yield Assumption("hifloat8-underflow", ORACLE,
        _probe(rows_of([2.0**-23, -(2.0**-23), 1.5 * 2.0**-23, 0.99 * 2.0**-23, -(2.0**-24), -0.0]), result=HIFLOAT8),
        NEWEST,
        claim="in hifloat8, magnitudes from 2^-23 round up to code 1, and smaller ones and -0 give code 0")
    yield Assumption("hybrid-threshold", ORACLE,
        _probe(rows_of(floats(0x3F880000, 0x3F840001, 0x41800001, 0x41903FFF, 0x41840001, 0x3C840001, 0x44203FFF)),
            result=HIFLOAT8, round_mode="hybrid"), NEWEST,
        claim="hybrid rounds to nearest for exponents -3 to 3, and elsewhere compares 14 dropped bits with "
              "the lowest 14")
    yield Assumption("hybrid-moves-exact-values", ORACLE,
        _probe(rows_of([16, -16, 0.0625, 256]), result=HIFLOAT8, round_mode="hybrid"), NEWEST,
        claim="hybrid steps up when the two fields are equal, so that 16 becomes 20")
    yield Assumption("hybrid-subnormal-step", ORACLE,
        _probe(rows_of(1.25 * np.exp2(np.arange(-22, -15))), result=HIFLOAT8, round_mode="hybrid"), NEWEST,
        claim="hybrid steps a subnormal up to the next power of two, although CANN's pseudo-code leaves its "
              "code unchanged")
    yield Assumption("product-nan-is-quiet", "op_kernel/arch22/hifloat8.h",
        _probe(np.resize(floats(0x7F800001, 0xFF800001, 0x7FC00000), (1, WIDTH)), result=HIFLOAT8), MIDDLE,
        claim="a float32 product that is NaN has the top bit of its mantissa set, also if an operand's is clear")
    yield Assumption("masked-offsets", "op_kernel/arch22/hifloat8.h",
        _probe(np.resize(EXACT, (1, 16384 + 3)), result=HIFLOAT8), MIDDLE,
        claim="Gather does not follow the offsets in the lanes that its count leaves out")
    yield Assumption("reduction-keeps-magnitudes", "op_kernel/arch22/maxima.h",
        _probe(rows_of(EXACT * 2.0**-149, [1, np.inf], *np.where(np.eye(64)[[0, 37, 63]], np.nan, 1))), MIDDLE,
        ports=AMAX_ONLY,
        claim="the float ReduceRepeat finds the largest of subnormals, keeps inf, and gives a positive NaN for NaN")
    yield Assumption("l2-bypass", "op_kernel/arch22/copies.h", _probe(cycle(4, 1024)), needs_npu=True,
        delivery="rewritten",
        claim="a read that bypasses L2 sees what an earlier kernel has just written")
    yield Assumption("task-queue-order", BINDING, _probe(cycle(4, 1024)), needs_npu=True, delivery="queued",
        claim="through torch_npu's task queue, or after draining it, our launch keeps its place among torch's own")
