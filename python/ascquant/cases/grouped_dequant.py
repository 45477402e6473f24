from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import ascquant

from .._core.dtypes import FLOAT8_E5M2
from .._core.memory import Array
from .._core.registry import Row
from .common import values
from .common.assumption import Assumption
from .common.benchmark import LOOP, Benchmark, tensors
from .common.call import Arguments, Builder, Host, Options, Rng, typed
from .common.grouped import GroupedCases, activations, group_ends, group_of, many_groups
from .common.values import show_element
from .common.workload import Workload

EVERY_BYTE = np.arange(256, dtype=np.uint8)


def _call(row: Row, y: Host, scale: Host, entries: object, **options: object) -> Arguments:
    return typed("grouped_dequant", row, y.view(row[0].storage), scale, entries, **options)


def _scales(rng: Rng, row: Row, y: Host, groups: int, by_column: bool) -> Host:
    shape = (groups, y.shape[1] * row[0].packing) if by_column else (groups,)
    scales: Host = np.exp2(rng.uniform(-4, 9, shape)) * rng.choice([1, 1, -1], shape)
    return scales


def _routed(row: Row, by_column: bool, shape: values.Shape, entries: list[int], rng: Rng, **options: Any) -> Arguments:
    y = rng.integers(0, 256, shape, np.uint8)
    return _call(row, y, _scales(rng, row, y, len(entries), by_column), entries, **options)


def _special_scales(row: Row, by_column: bool, rng: Rng) -> Arguments:
    """Every byte under the special scales, and under some that are at and beyond the ends of the moderate ones."""
    powers = np.exp2([-130, -112, -101, -100, 99, 100, 110, 120, 127])[:, None] * [1, -1.37, 2 - 2**-23]
    with np.errstate(all="ignore"):
        scale = np.concatenate([values.specials(row[1].storage), powers.reshape(-1).astype(row[1].storage)])
    if by_column:
        return _call(row, EVERY_BYTE[:, None].repeat(len(scale), 1), scale.repeat(row[0].packing)[None], [256])
    return _call(row, np.tile(EVERY_BYTE, (len(scale), 1)), scale, np.arange(len(scale)) + 1)


def nearly_ties() -> dict[str, Host]:
    """Each positive int8 under the scales that put its quotient nearest to a tie, and under two beside it."""
    codes = np.arange(1, 128)
    # A tie is an odd number of 25 bits. Times the scale's 24, it must come close to the code.
    ties = np.random.default_rng(0).integers(1 << 23, 1 << 24, (len(codes), 4096)) * 2 + 1
    dividends = codes[:, None] << 48 - np.frexp(codes)[1][:, None].astype(np.int64)
    scales = (dividends / ties).astype(np.float32).astype(np.float64)
    nearest = np.take_along_axis(scales, np.abs(dividends - scales * ties).argsort()[:, :158], 1)
    beside = codes[:, None] * np.array([1 - 2.0**-23, 1 + 2.0**-23])
    scale = np.concatenate([nearest, beside], axis=1).astype(np.float32)
    return {"y": codes.astype(np.int8)[:, None].repeat(scale.shape[1], 1), "scale": scale, "group_list": codes}


def _special_quotients() -> dict[str, Host]:
    y = np.array([[0x00, 0x80, 0x7C, 0xFC, 0x7F, 0x7B]] * 2, np.uint8).view(FLOAT8_E5M2.storage)
    return {"y": y, "scale": np.array([3, -3], np.float32), "group_list": np.array([1, 2])}


def _by_loop(torch: Any, y: Array, scale: Array, ends: Array) -> Array:
    x = torch.empty_like(y, dtype=torch.bfloat16)
    for part, codes, divisor in zip(x.tensor_split(ends[:-1]), y.tensor_split(ends[:-1]), scale, strict=True):
        part.copy_(codes.float().div_(divisor))
    return x


class GroupedDequantCases(GroupedCases):
    leans_on = ("cast", "histogram_v2")

    def arguments(self, rng: Rng, row: Row, x: Host, exhaustive: bool) -> Arguments:
        y = np.tile(x, (7, 1)) if exhaustive else x
        ends = group_ends(rng, len(y), row[2].storage)
        return _call(row, y, _scales(rng, row, y, len(ends), y.ndim == 2 and not exhaustive), ends)

    def own_cases(self, row: Row) -> dict[str, Builder]:
        cases: dict[str, Builder] = {}
        for kind, by_column in (("per-group", False), ("per-channel", True)):
            routed = partial(_routed, row, by_column)
            cases |= {
                f"{kind}/empty-groups": partial(routed, (71, 259), [0, 0, 1, 1, 60, 63, 71, 71]),
                f"{kind}/counts": partial(routed, (701, 33), [1, 0, 599, 3, 98], group_list_type="counts"),
                f"{kind}/padded": partial(routed, (101, 131), [5, 40], padded=True),
                f"{kind}/long-rows": partial(routed, (3, 17011), [1, 3]),
                f"{kind}/many-groups": partial(many_groups, routed, (2501, 3), 2100),
                f"{kind}/special-scales": partial(_special_scales, row, by_column),
            }
        return cases

    def cause(self, arguments: Arguments, port: str, shape: values.Shape, index: values.Shape) -> str:
        y, scale, _ = arguments.inputs.values()
        if (group := group_of(arguments, index[0])) is None:
            return "a padding row"
        stored, at = (*index[:-1], index[-1] * y.shape[-1] // shape[-1]), (group, index[-1])[: scale.ndim]
        return f"y{list(stored)} = {show_element(y, stored)}, scale{list(at)} = {show_element(scale, at)}"

    def type_options(self, source: str, result: str) -> Options:
        return {name: value for name, value in (("src_type", source), ("dtype", result)) if value}

    def call(self, workload: Workload) -> "partial[Any]":
        inputs = workload.x(), workload.scale(), workload.ends()
        return partial(self.function, *inputs, padded=workload.padded, dtype=workload.dst_type or "float32")

    def benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[Benchmark]:
        x, scale, ends = activations(rows, columns, groups, 448)
        y, _ = ascquant.grouped_quant_max(x, scale, ends, dst_type="float8_e4m3fn")
        by_column = scale[:, None] * np.linspace(0.5, 1, columns, dtype=np.float32)
        for name, inputs in (
            ("float8_e4m3fn to bfloat16, per group", tensors(y, scale, ends)),
            ("int8 to bfloat16, per channel", tensors(y.view(np.int8), by_column, ends)),
        ):
            ours = partial(self.function, *inputs, dtype="bfloat16")
            yield Benchmark(name, 3 * y.size, ours).beside(LOOP, 1, _by_loop, *inputs)

    def assumptions(self) -> Iterator[Assumption]:
        # fmt: off
        yield Assumption("divide-within-a-step", "op_kernel/arch*/dequantize.h", Arguments(nearly_ties(), {}),
            claim="float32 Div is at most 1 ULP from the nearest quotient, and the ascend950's 0ULP mode "
                  "gives the nearest")
        yield Assumption("special-quotients", "op_kernel/arch*/dequantize.h", Arguments(_special_quotients(), {}),
            claim="Div keeps a dividend's zero, inf or NaN, with the quotient's sign")
