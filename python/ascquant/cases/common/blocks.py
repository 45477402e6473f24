"""What the cases of the dynamic quantizers and their dequantizers share."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

from ... import oracle
from ..._core.dtypes import BY_NAME, FLOAT8_E8M0, DType
from ..._core.memory import Array
from ..._core.registry import Row
from ...ops._blocks import MX_BLOCK, MX_RANK, descale_shape, mx_descale_shape
from ...ops.grouped_quant_max import round_modes
from ...oracle import _codes
from ...oracle._blocks import TARGETS
from . import values
from .benchmark import EAGER, Benchmark, tensors
from .call import Arguments, Builder, Host, Options, Rng, Unusable, typed
from .entry import Entry, dtype_name
from .grouped import GroupedCases, group_ends, many_groups
from .values import Shape
from .workload import Workload

KERNELS = "op_kernel/ops/dynamic/arch*/"
BLOCK_MODES: dict[str, Options] = {"1x128": {"block": (1, 128)}, "128x128": {"block": (128, 128)}}
MX_MODES: dict[str, Options] = {
    "groups": {"axis": -2, "group_list_type": "cumsum"},
    "last-axis": {"axis": -1},
    "down-rows": {"axis": -2},
}
# Around the sizes of blocks, and then rows that no UB holds.
SHAPES = [(70, 1), (31, 33), (33, 31), (63, 65), (65, 63), (127, 129), (129, 127), (128, 256), (2, 3, 70, 66), (3, 0)]
SHAPES += [(3, 9001), (2, 70001)]
GROUPS: dict[str, tuple[Shape, list[int], Options]] = {
    "empty-groups": ((260, 67), [0, 0, 1, 1, 33, 97, 97, 225, 260, 260], {}),
    "counts": ((301, 35), [31, 0, 65, 128, 77], {"group_list_type": "counts"}),
    "padded": ((333, 131), [5, 70], {"padded": True}),
    "only-padding": ((70, 9), [0], {"padded": True}),
}


def varied(rng: Rng, shape: Shape, dtype: values.Storage) -> Host:
    """Neighbouring blocks of any kind differ in size, so that a descale in the wrong place shows."""
    exponents = [rng.integers(-6, 7, size // 16 + 1).repeat(16)[:size] for size in shape[-2:]]
    x = np.ldexp(rng.standard_normal(shape), exponents[0][:, None] + exponents[1]) * rng.uniform(0.2, 2, (shape[-2], 1))
    return np.asarray(x.astype(dtype))


def _magnitudes(rng: Rng, dtype: values.Storage, target: int) -> Host:
    """Blocks whose amax is on and beside each power of two and each multiple of `target` by one."""
    centres = np.outer([1, target], np.exp2(np.arange(-160.0, 129))).astype(dtype).reshape(-1)
    near = values.bits(centres)[:, None].astype(np.int64) + np.array([-1, 0, 1])
    amax = np.unique(near.clip(0)).astype(values.bits(centres).dtype).view(dtype).astype(np.float64)
    shares = rng.uniform(-1, 1, (len(amax), MX_BLOCK)) ** 3
    shares[np.arange(len(amax)), rng.integers(0, MX_BLOCK, len(amax))] = rng.choice([-1, 1], len(amax))
    return np.asarray((amax[:, None] * shares).astype(dtype))


def _ties(dtype: values.Storage, codes: DType) -> Host:
    """Blocks with a descale of about 1, which hold each midpoint between two codes and its neighbours."""
    every = np.unique(np.abs(_codes.decode(np.arange(256 if codes.packing == 1 else 16, dtype=np.uint8), codes)))
    every = every[every <= (target := TARGETS[codes.name])]
    midpoints = values.bits(((every[1:] + every[:-1]) / 2).astype(dtype))
    near = np.concatenate([midpoints - 1, midpoints, midpoints + 1]).view(dtype)
    blocks = np.resize(np.append(near, -near), (len(near) // 15 + 1, MX_BLOCK - 1))
    return np.insert(blocks, 0, target, axis=1)


def hard_blocks(rng: Rng, dtype: values.Storage, codes: DType) -> Host:
    """A block of 32 in each row: every magnitude, ties, and then NaN or inf in each place, with plain rows between."""
    marked = rng.standard_normal((2 * MX_BLOCK, MX_BLOCK))
    np.fill_diagonal(marked[::2], [np.nan, np.inf, -np.nan, -np.inf])
    with np.errstate(all="ignore"):
        return np.concatenate([_magnitudes(rng, dtype, TARGETS[codes.name]), _ties(dtype, codes), marked.astype(dtype)])


def packable(x: Host, codes: DType) -> Host:
    """For a 4-bit type, an odd last column is repeated."""
    return np.concatenate([x, x[..., -1:]], axis=-1) if x.shape[-1] % codes.packing else x


class BlockCases(GroupedCases):
    """A mode is a kind of block. One with a `group_list_type` has a group list."""

    leans_on: tuple[str, ...] = ("grouped_dequant",)
    detail = ""
    neutral: ClassVar = {"min_scale": 0, "blocksize": 32, "block_size": 32, "dst_type_max": 0, "max_low_bound": 0}
    MODES: ClassVar[dict[str, Options]]

    def modes(self, row: Row) -> dict[str, Options]:
        """Rows that differ only in the list's dtype have the same kernel, so all but the first run only with a list."""
        types = self.type_options(row[0].name, row[len(self.op.inputs)].name)
        repeats = self.op.optional and row[len(self.op.inputs) - 1] is not self.op.dtypes["group_list"][0]
        return {name: types | mode for name, mode in self.MODES.items() if "group_list_type" in mode or not repeats}

    def around(self, rng: Rng, row: Row, x: Host, entries: object, **options: object) -> Arguments:
        """The call with this first input, and this group list or None."""
        return typed(self.op.name, row, packable(x, row[-2]), *[entries] * len(self.op.optional), **options)

    def first_input(self, rng: Rng, row: Row, shape: Shape) -> Host:
        return varied(rng, shape, row[0].storage)

    def arranged(self, blocks: Host) -> Host:
        """Each row becomes a block of this mode."""
        if self.mode.get("block") == (128, 128):
            return blocks.reshape(len(blocks), -1, min(16, blocks.shape[1]))
        return blocks.T.copy() if self.mode.get("axis") == -2 else blocks

    def arguments(self, rng: Rng, row: Row, x: Host, exhaustive: bool) -> Arguments:
        if exhaustive:
            x = self.arranged(x.reshape(-1, 1 if x.size % MX_BLOCK else MX_BLOCK))
        if "group_list_type" not in self.mode:
            return self.around(rng, row, x[0] if "axis" in self.mode and x.ndim > MX_RANK else x, None)
        x = x.reshape(math.prod(x.shape[:-1]), x.shape[-1])
        return self.around(rng, row, x, group_ends(rng, len(x), np.dtype(np.int64), 1 if exhaustive else None))

    def shaped(self, row: Row, shape: Shape, rng: Rng) -> Arguments:
        return self.arguments(rng, row, self.first_input(rng, row, shape), exhaustive=False)

    def routed(self, row: Row, shape: Shape, entries: list[int], rng: Rng, **options: object) -> Arguments:
        x = self.first_input(rng, row, shape)
        if options.get("padded"):
            values.bits(x)[entries[-1] :] = np.iinfo(values.bits(x).dtype).max  # NaN
        return self.around(rng, row, x, entries, **options)

    def own_cases(self, row: Row) -> dict[str, Builder]:
        """The rows take turns at the shapes, so that each shape meets each dtype of each port."""
        cases: dict[str, Builder] = {"x".join(map(str, each)): partial(self.shaped, row, each) for each in SHAPES}
        if "group_list_type" in self.mode:
            for name, (shape, entries, options) in GROUPS.items():
                cases[name] = partial(self.routed, row, shape, entries, **options)
            cases["many-groups"] = partial(many_groups, partial(self.routed, row), (3001, 6), 2500)
        turn = sum(choices.index(dtype) for choices, dtype in zip(self.op.dtypes.values(), row, strict=True))
        return dict(list(cases.items())[turn % 3 :: 3])

    def translate(self, entry: Entry) -> Entry:
        attributes, ports = dict(entry.attributes), len(self.op.inputs)
        if any(entry.tensors[ports:]):
            raise Unusable(f"it has further inputs, such as smooth scales, which ascquant's {self.op.name} lacks")
        if attributes.pop("quant_mode", "pertoken") != "pertoken":
            raise Unusable("its quant_mode is not 'pertoken'")
        codes = dtype_name(attributes.get("dst_type", entry.result or "int8"))
        rounding = round_modes(BY_NAME[codes])[0]
        if attributes.pop("round_mode", rounding) != rounding:
            raise Unusable(f"its round_mode is not {rounding!r}, and ascquant's {self.op.name} has no round_mode")
        return super().translate(replace(entry, tensors=entry.tensors[:ports], attributes=attributes))

    def workload_mode(self, workload: Workload) -> Options:
        """By default, the first without groups."""
        name = workload.mode or next(name for name in self.MODES if name != "groups")
        if name not in self.MODES:
            raise ValueError(f"the mode is {name!r}; {self.op.name} has {', '.join(self.MODES)}")
        mode = self.MODES[name]
        if name == "groups" or (workload.padded and "group_list_type" in mode):
            return mode | {"group_list": workload.ends(), "padded": workload.padded}
        return mode


class QuantizerCases(BlockCases):
    no_built_in = "CANN's operator rounds in another order, and treats NaN and zero blocks otherwise"
    rules: ClassVar[dict[str, Options]] = {"": {}}  # the ways to choose a descale

    def _hard(self, row: Row, options: Options, rng: Rng) -> Arguments:
        x = self.arranged(hard_blocks(rng, row[0].storage, row[-2]))
        return self.around(rng, row, x, [len(x)] if "group_list_type" in self.mode else None, **options)

    def own_cases(self, row: Row) -> dict[str, Builder]:
        hard = {f"hard-blocks{rule}": partial(self._hard, row, options) for rule, options in self.rules.items()}
        return super().own_cases(row) | hard

    def call(self, workload: Workload) -> "partial[Any]":
        return partial(self.function, workload.x(), **self.workload_mode(workload), **workload.options("dst_type"))


def _by_torch(torch: Any, y: Array, descale: Array, block: Shape) -> Array:
    if descale.dtype == torch.uint8:
        descale = descale.view(torch.float8_e8m0fnu).float()
    blocks = y.float().reshape(-1, block[0], y.shape[1] // block[1], block[1])
    return blocks.mul_(descale.reshape(len(blocks), 1, -1, 1)).bfloat16().reshape(y.shape)


def _descale_shape(mode: Options, shape: Shape, entries: Any) -> Shape:
    if "axis" not in mode:
        return descale_shape(shape, mode["block"])
    return mx_descale_shape(shape, mode["axis"], None if entries is None else len(entries))


class DequantizerCases(BlockCases):
    timed: ClassVar[dict[str, tuple[str, Shape | None]]]  # for each mode that `bench` times, a format and its block

    def type_options(self, source: str, result: str) -> Options:
        return {name: value for name, value in (("src_type", source), ("dtype", result)) if value}

    def around(self, rng: Rng, row: Row, x: Host, entries: object, **options: object) -> Arguments:
        shape = _descale_shape(self.mode, (*x.shape[:-1], x.shape[-1] * row[0].packing), entries)
        descale = rng.integers(112, 134, shape) if row[1] is FLOAT8_E8M0 else np.exp2(rng.uniform(-15, 6, shape))
        return typed(self.op.name, row, x, descale, *[entries] * len(self.op.optional), **options)

    def first_input(self, rng: Rng, row: Row, shape: Shape) -> Host:
        return rng.integers(0, 256, shape, np.uint8).view(row[0].storage)

    def _special(self, row: Row, rng: Rng) -> Arguments:
        """Descales that are special themselves, or whose products are subnormal or overflow."""
        y = self.arranged(self.first_input(rng, row, (600, MX_BLOCK)))
        arguments = self.around(rng, row, y, [len(y)] if "group_list_type" in self.mode else None)
        descale = arguments.inputs["descale"]
        if row[1] is FLOAT8_E8M0:
            descale[...] = rng.integers(0, 256, descale.shape)
        else:
            extremes = np.exp2(rng.uniform([-149, -30, 110], [-110, -10, 127.9], (9, 3))).astype(descale.dtype).ravel()
            descale[...] = rng.choice(np.hstack([extremes, -extremes, values.specials(descale.dtype)]), descale.shape)
        return arguments

    def own_cases(self, row: Row) -> dict[str, Builder]:
        return super().own_cases(row) | {"special-descales": partial(self._special, row)}

    def call(self, workload: Workload) -> "partial[Any]":
        codes, mode = BY_NAME[workload.dtype], self.workload_mode(workload)
        if codes not in self.op.dtypes["y"]:
            raise TypeError(f"{self.op.name} takes {', '.join(each.name for each in self.op.dtypes['y'])}")
        quantizer = oracle.dynamic_mx_quant if "axis" in mode else oracle.dynamic_quant
        sample = quantizer(Workload("", 256, 1024).x(), dst_type=codes.name)[0]
        y = np.resize(sample, codes.stored_shape((workload.rows, workload.columns)))
        shape = _descale_shape(mode, (workload.rows, y.shape[1] * codes.packing), mode.get("group_list"))
        descale = np.resize(np.arange(118, 125, dtype=np.uint8 if "axis" in mode else np.float32), shape)
        return partial(self.function, y, descale, **mode, src_type=codes.name, dtype=workload.dst_type or "float32")

    def benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[Benchmark]:
        rows, columns = whole_blocks(rows), whole_blocks(columns)
        for mode, (codes, block) in self.timed.items():
            job = self.call(Workload(self.op.name, rows, columns, dtype=codes, dst_type="bfloat16", mode=mode))
            inputs = tensors(*job.args)
            ours = partial(job.func, *inputs, **job.keywords)
            benchmark = Benchmark(f"{codes} to bfloat16, {mode}", 3 * rows * columns, ours)
            yield benchmark.beside(EAGER, None, _by_torch, *inputs, block or (1, columns))


def whole_blocks(size: int) -> int:
    """The peers take no short blocks."""
    return -(-size // 128) * 128


def quantized_by_torch(torch: Any, blocks: Array, dims: Shape, codes: str) -> tuple[Array, Array]:
    """The operators' arithmetic for finite float32 blocks, which run along `dims`."""
    descale = blocks.abs().amax(dims, keepdim=True).clamp_min(2.0**-100) * (1 / TARGETS[codes])
    scaled = blocks * descale.reciprocal()
    return (scaled.round() if codes == "int8" else scaled).to(getattr(torch, codes)), descale


def torch_npu_function(name: str, *arguments: object, **options: object) -> Any:
    """Looked up only when it is called, since an older torch_npu lacks it."""
    return getattr(import_module("torch_npu"), name)(*arguments, **options)
