from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import npu
from .._core import dtypes
from .._core.dtypes import FLOAT32, INT4, INT8, DType
from .._core.memory import Array
from .._core.registry import Row
from .common import values
from .common.assumption import BINDING, NEWEST, Assumption
from .common.benchmark import COMPILED, LOOP, Benchmark, NpuBenchmark, tensors
from .common.call import Arguments, Builder, BuiltIn, Host, Options, Rng, typed
from .common.entry import Entry
from .common.grouped import GroupedCases, activations, ends_of, group_ends, group_of, many_groups
from .common.values import show_element
from .common.workload import Workload
from .grouped_quant_max import EXACT, WIDTH, cycle, floats, rows_of

INTEGERS_950 = "op_kernel/arch35/quantize.h"
INTEGERS_910B = "op_kernel/arch22/saturating.h"
WORD_NIBBLES = 8


def _call(row: Row, x: Host, scale: Host, entries: object, offset: float | None, **options: object) -> Arguments:
    """For int4, an odd last column is repeated."""
    if x.shape[1] % row[4].packing:
        x, scale = (np.concatenate([array, array[:, -1:]], axis=1) for array in (x, scale))
    return typed("group_quant", row, x, scale, entries, None if offset is None else [offset], **options)


def _scales(rng: Rng, groups: int, columns: int) -> Host:
    return rng.uniform(-2, 2, (groups, columns))


def _routed(row: Row, shape: values.Shape, entries: list[int], rng: Rng, **options: object) -> Arguments:
    """Most results are in range, so that a wrong scale shows."""
    limit = 8 if row[4] is INT4 else 128
    x = values.uniform(rng, shape, row[0].storage, (-0.7 * limit, 0.7 * limit))
    return _call(row, x, _scales(rng, len(entries), shape[1]), entries, None, **options)


def _special_scales(row: Row, _: Rng) -> Arguments:
    """Every special x under every special scale."""
    x, scale = np.meshgrid(values.specials(row[0].storage), values.specials(row[1].storage))
    return _call(row, x, scale, np.arange(len(x)) + 1, 0.5)


def _dst_type(options: Options) -> DType:
    return dtypes.parse("dst_type", options.get("dst_type", "int8"), (INT8, INT4))


def _probe(
    x: Host, scale: ArrayLike = 1, ends: Sequence[int] = (), offset: float | None = None, result: DType = INT8
) -> Arguments:
    """By default, each row is a group. `scale` is repeated to fill a row for each."""
    ends, row = ends or range(1, len(x) + 1), (FLOAT32, FLOAT32, dtypes.INT64, FLOAT32, result)
    return _call(row, x, np.resize(scale, (len(ends), x.shape[1])), ends, offset, dst_type=result.name)


def _packed(torch: Any, y: Array, limit: int) -> Array:
    return y if limit == 128 else (y[:, ::2] & 15 | y[:, 1::2] << 4).view(torch.uint8)


def _by_loop(torch: Any, limit: int, x: Array, scale: Array, ends: Array, offset: Array) -> Array:
    y = torch.empty_like(x, dtype=torch.int8)
    for group, (first, last) in enumerate(pairwise([0, *ends.tolist()])):
        y[first:last] = x[first:last].float().mul_(scale[group]).add_(offset).round_().clamp_(-limit, limit - 1)
    return _packed(torch, y, limit)


def _by_rows(torch: Any, limit: int, x: Array, scale: Array, ends: Array, offset: Array) -> Array:
    """Without a loop over groups, so that the compiler can make one pass over x."""
    group = torch.bucketize(torch.arange(len(x)), ends, right=True)
    return _packed(torch, (x.float() * scale[group] + offset).round().clamp(-limit, limit - 1).to(torch.int8), limit)


class GroupQuantCases(GroupedCases):
    small = Workload("group_quant", 8, 2048, 8)

    def arguments(self, rng: Rng, row: Row, x: Host, exhaustive: bool) -> Arguments:
        if exhaustive:
            scale = np.array([[1], [-0.7371]]).repeat(x.shape[1], axis=1)
            return _call(row, np.concatenate([x, x]), scale, [len(x), 2 * len(x)], None)
        x = x.reshape(-1, x.shape[-1])
        ends = group_ends(rng, len(x), row[2].storage)
        return _call(row, x, _scales(rng, len(ends), x.shape[1]), ends, rng.uniform(-3, 3))

    def own_cases(self, row: Row) -> dict[str, Builder]:
        return {
            "empty-groups": partial(_routed, row, (101, 259), [0, 0, 1, 1, 60, 63, 101, 101]),
            "counts": partial(_routed, row, (301, 67), [1, 0, 199, 3, 98], group_list_type="counts"),
            "padded": partial(_routed, row, (201, 131), [5, 70], padded=True),
            "long-rows": partial(_routed, row, (3, 20011), [1, 3]),
            "many-groups": partial(many_groups, partial(_routed, row), (3001, 9), 2500),
            "special-scales": partial(_special_scales, row),
        }

    def from_list(self, rng: Rng, entry: Entry) -> Arguments:
        inputs, options = super().from_list(rng, entry)
        return Arguments(inputs, options | {"dst_type": _dst_type(options).name})

    def cause(self, arguments: Arguments, port: str, shape: values.Shape, index: values.Shape) -> str:
        inputs, packing = arguments.inputs, _dst_type(arguments.options).packing
        if (group := group_of(arguments, index[0])) is None:
            return "a padding row"
        shown = [
            f"{name}[{row}, {column}] = {show_element(inputs[name], (row, column))}"
            for column in range(index[1] * packing, (index[1] + 1) * packing)
            for name, row in (("x", index[0]), ("scale", group))
        ]
        if "offset" in inputs:
            shown.append(f"offset = {show_element(inputs['offset'].reshape(1), (0,))}")
        return ", ".join(shown)

    def built_in(self, arguments: Arguments, soc: str) -> BuiltIn | str:
        inputs, ends = arguments.inputs, ends_of(arguments)
        if ends[-1] < len(inputs["x"]):
            return "CANN's takes no padding rows"
        options: Options = {"offset": inputs["offset"].reshape(1)} if "offset" in inputs else {}
        if _dst_type(arguments.options) is INT4:
            if inputs["x"].shape[1] % WORD_NIBBLES:
                return f"torch_npu packs int4 into int32, so its columns must be a multiple of {WORD_NIBBLES}"
            options["dst_dtype"] = import_module("torch").quint4x2
        groups = ends.astype(inputs["group_index"].dtype)
        return BuiltIn("npu_group_quant", (inputs["x"], inputs["scale"], groups), options, {})

    def call(self, workload: Workload) -> "partial[Any]":
        inputs = workload.x(), workload.scale(workload.columns), workload.ends()
        return partial(self.function, *inputs, padded=workload.padded, **workload.options("dst_type"))

    def benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[Benchmark]:
        for bits, limit in (8, 128), (4, 8):
            x, scale, ends = activations(rows, columns + columns % (8 // bits), groups, limit - 1)
            scale = scale[:, None] * np.random.default_rng(0).uniform(0.5, 1, (groups, x.shape[1])).astype(np.float32)
            inputs = tensors(x, scale, ends, np.array([0.25], np.float32))
            ours = partial(self.function, *inputs, dst_type=f"int{bits}")
            fresh = Benchmark(f"bfloat16 to int{bits}", x.nbytes + x.size * bits // 8 + scale.nbytes, ours)
            yield fresh.beside(LOOP, 5, _by_loop, limit, *inputs).beside(COMPILED, 1.8, _by_rows, limit, *inputs)

    def npu_benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[NpuBenchmark]:
        x, scale, ends = activations(rows, columns, groups, 127)
        inputs = [npu.to_device(each) for each in (x, scale[:, None].repeat(columns, axis=1), ends)]
        ours, torch_npu = partial(self.function, *inputs), import_module("torch_npu")
        yield NpuBenchmark("bfloat16 to int8", 3, ours, lambda: torch_npu.npu_group_quant(*inputs))

    def assumptions(self) -> Iterator[Assumption]:
        # fmt: off
        yield Assumption("absent-input", "python/ascquant/_runtime/aclnn.py", _probe(rows_of(1)),
            claim="aclnn takes a null pointer for an optional input, and the kernel's later arguments keep "
                  "their places")
        yield Assumption("even-and-odd-lanes", INTEGERS_950, _probe(rows_of(EXACT)), NEWEST,
            claim="a de-interleaving load parts even from odd elements, and Cast layouts ZERO and ONE to "
                  "int16 put them back")
        yield Assumption("integer-casts-saturate", INTEGERS_910B,
            _probe(rows_of([128, -129, 65537, -65537, 1e30, np.inf, -np.inf])),
            claim="casts to integers saturate, whatever overflow mode the process is in")
        yield Assumption("nan-to-zero-integer", INTEGERS_910B, _probe(rows_of([np.nan, -np.nan])),
            claim="NaN of either sign gives 0 in the saturating Cast from float, to int16 or on the older SoCs to half")
        yield Assumption("unfused-multiply-add", INTEGERS_950,
            _probe(rows_of(floats(0xC08EEEDC)), scale=floats(0xC0EDD9EB), offset=1.3),
            claim="the compiler does not fuse a Mul and the Adds after it into one rounding")
        yield Assumption("int4-in-uint8", BINDING, _probe(rows_of(1), result=INT4), needs_npu=True,
            claim="aclnn takes a uint8 tensor's memory as int4 when its descriptor says so, with a shape that "
                  "counts nibbles")
        yield Assumption("low-nibble-first", INTEGERS_950, _probe(rows_of(EXACT), result=INT4),
            claim="a Cast to int4 saturates, and puts the even element in the low four bits")
        yield Assumption("padded-row-copies", "op_kernel/arch22/copies.h", _probe(cycle(3, WIDTH + 3), ends=[3]),
            claim="in a copy of several rows, the gap in UB counts from the end of each row's last block")
        yield Assumption("masked-gather", "op_kernel/arch22/scale_rows.h",
            _probe(cycle(40, 3), scale=[1, 2, 3, 4, 5], ends=[5, 38, 40]),
            claim="Gather takes any element as its base, and the lanes that a mask skips keep the previous "
                  "group's scales")
        yield Assumption("scalar-read-is-fresh", "op_kernel/group_quant.cpp", _probe(rows_of(1), offset=7),
            needs_npu=True, delivery="rewritten",
            claim="a scalar read of GM sees what an earlier kernel has just written, and no stale line of the "
                  "data cache")
