from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

import ascquant

from .._core import dtypes
from .._core.dtypes import FLOAT32
from .._core.memory import Array
from .._core.registry import Row
from .common import values
from .common.assumption import MIDDLE, NEWEST, OLDEST, Assumption
from .common.base import Cases, on_npu
from .common.benchmark import Benchmark, NpuBenchmark, tensors
from .common.call import Arguments, Builder, Host, Options, Rng, typed
from .common.entry import Entry
from .common.workload import Workload

KERNEL = "op_kernel/ops/histogram/arch35.h"
COUNTS = "op_kernel/ops/histogram/atomic_counts.h"
RENDEZVOUS = "op_kernel/pipeline/rendezvous.h"
BINNING = "op_kernel/ops/histogram/bins.h"
SEVERAL_CORES = 70001  # elements
# One for each way of counting: one page, several, the scalar unit, y itself, and the scalar unit's own bin numbers.
BINS = {"one-bin": 1, "one-page": 41, "pages": 2048, "many-bins": 9001, "beyond-ub": 40009, "very-many-bins": 70001}


def _call(row: Row, x: Host, low: Any, high: Any, **options: Any) -> Arguments:
    return typed("histogram_v2", row, x, [low], [high], **options)


def _is_integer(row: Row) -> bool:
    return row[0].storage.kind in "iu"


def around_edges(dtype: values.Storage, low: Any, high: Any, bins: int, most: int = 1500) -> Host:
    """The values of a dtype that lie nearest to the edges of bins, and to either side."""
    edges = sorted({*np.linspace(0, bins, most).astype(int).tolist()})
    if dtype.kind in "iu":
        least, largest = np.iinfo(dtype).min, np.iinfo(dtype).max
        nearest = [int(low) + edge * (int(high) - int(low)) // bins for edge in edges]
        return np.array([min(max(each + step, least), largest) for each in nearest for step in (-1, 0, 1)], dtype)
    with np.errstate(over="ignore"):
        codes = values.bits((float(low) + np.array(edges) * (float(high) - float(low)) / bins).astype(dtype))
    neighbours: Host = (codes[:, None] + np.arange(-2, 3)).astype(codes.dtype).view(dtype)
    return neighbours.reshape(-1)


def _edges(row: Row, low: Any, high: Any, bins: int, _: Rng) -> Arguments:
    low, high = np.array([low, high], row[1].storage)
    return _call(row, around_edges(row[0].storage, low, high, bins), low, high, bins=bins)


def _same(row: Row, _: Rng) -> Arguments:
    """More than a 16-bit counter holds, between equal bounds."""
    return _call(row, np.full(70001, 5, row[0].storage), 5, 5, bins=4)


def _probe(x: Host, low: float, high: float, bins: int) -> Arguments:
    return Arguments({"x": x, "min": np.array([low], x.dtype), "max": np.array([high], x.dtype)}, {"bins": bins})


def _centres(count: int, bins: int) -> Host:
    """Far from any edge of unit bins, and unevenly spread."""
    return (np.arange(count) ** 2 % bins + 0.5).astype(np.float32)


def _by_fast_histogram(library: Any, x: Host, bins: int) -> Any:
    """It leaves out the top edge, so that lies a float64 ULP higher."""
    return library.histogram1d(x, bins, (float(x.min()), np.nextafter(float(x.max()), np.inf))).astype(np.int32)


def _by_numpy(numpy: Any, x: Host, bins: int) -> Array:
    return numpy.histogram(x, bins)[0].astype(np.int32)


class HistogramCases(Cases):
    aliases = ("histc",)
    spellings: ClassVar = {"": "bins"}
    profiled_as = ("histc",)
    detail = ", {bins} bins"
    small = Workload("histogram_v2", 8, 2048, dtype="float32")

    def modes(self, row: Row) -> dict[str, Options]:
        return {"": {"y_dtype": row[3].name}}

    def arguments(self, rng: Rng, row: Row, x: Host, exhaustive: bool) -> Arguments:
        if not _is_integer(row):
            return _call(row, x, -3.3, 7.7, bins=1001 if exhaustive else 100)
        limits = np.iinfo(row[0].storage)
        return _call(row, x, limits.min // 3 + 1, limits.max // 2, bins=1001 if exhaustive else 100)

    def own_cases(self, row: Row) -> dict[str, Builder]:
        low, high = (3, 121) if _is_integer(row) else (-0.7, 22.1)
        cases: dict[str, Builder] = {f"edges-{way}": partial(_edges, row, low, high, n) for way, n in BINS.items()}
        ends = values.specials(row[1].storage)
        if _is_integer(row):
            cases["widest-range"] = partial(_edges, row, ends[0], ends[-1], 1000)
        else:
            cases["widest-range"] = partial(_edges, row, -ends[5], ends[5], 1000)
            cases["subnormal-range"] = partial(_edges, row, -ends[1], ends[2], 1000)
        return cases | {"one-value": partial(_same, row)}

    def translate(self, entry: Entry) -> Entry:
        defaults = {"min": 0, "max": 0} if entry.op == "histc" and len(entry.tensors) == 1 else {}
        return super().translate(replace(entry, attributes=defaults | entry.attributes))

    def from_list(self, rng: Rng, entry: Entry) -> Arguments:
        inputs, options = super().from_list(rng, entry)
        if entry.op == "histc" and inputs["min"] == inputs["max"] and (x := inputs["x"]).size:
            inputs |= {"min": np.asarray(x.min()), "max": np.asarray(x.max())}
        return Arguments(inputs, {"y_dtype": entry.result or "int32"} | options)

    def cause(self, arguments: Arguments, port: str, shape: values.Shape, index: values.Shape) -> str:
        low, high = (arguments.inputs[name].reshape(()) for name in ("min", "max"))
        return f"bin {index[0]} of {shape[0]} over [{low}, {high}]"

    def call(self, workload: Workload) -> "partial[Any]":
        if workload.op == "histc":
            return partial(ascquant.histc, workload.x(), workload.bins)
        return partial(self.function, workload.x(), -6, 6, bins=workload.bins)

    def benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[Benchmark]:
        """Over the values' own range, which takes a pass of its own."""
        x = np.random.default_rng(0).standard_normal((rows, columns), np.float32)
        for bins in (100, 2048):
            fresh = Benchmark(f"histc of float32 in {bins} bins", 2 * x.nbytes, partial(ascquant.histc, x, bins))
            fresh.beside("numpy.histogram", 1.5, _by_numpy, x, bins, module="numpy")
            fresh.beside(
                "fast-histogram", 2.5 if bins == 2048 else None, _by_fast_histogram, x, bins, module="fast_histogram"
            )
            yield fresh.beside("torch.histc", 1.5, lambda _, x, bins: x.histc(bins).int(), *tensors(x), bins)

    def npu_benchmarks(self, rows: int, columns: int, groups: int) -> Iterator[NpuBenchmark]:
        x = on_npu(rows, columns)
        for bins in (100, 2048):
            ours = partial(ascquant.histc, x, bins, 0, 4)
            yield NpuBenchmark(f"histc in {bins} bins", 4, ours, partial(x.histc, bins, 0, 4))

    def assumptions(self) -> Iterator[Assumption]:
        # fmt: off
        yield Assumption("histograms-instruction", KERNEL, _probe(_centres(1001, 301), 0, 301, 301), NEWEST,
            claim="Histograms adds each byte that its mask selects to the counter of that number, and no other byte")
        yield Assumption("mask-count", "op_kernel/ops/histogram/arch22.h", _probe(_centres(3001, 31), 0, 31, 31),
            MIDDLE,
            claim="GatherMask reports how many of its elements the mask keeps, and ignores the bits after them")
        yield Assumption("sort-and-merge", "op_kernel/ops/histogram/sorting_counter.h",
            _probe(_centres(3001, 4099), 0, 4099, 4099), MIDDLE,
            claim="Sort32 and MrgSort order float scores and move each index unchanged, also if the four lists "
                  "differ in length, and GatherMask keeps the order")
        yield Assumption("exact-divide", KERNEL,
            _probe(around_edges(FLOAT32.storage, -0.7, 22.1, 1001), -0.7, 22.1, 1001), NEWEST,
            claim="Div with PRECISION_0ULP_FTZ_TRUE is correctly rounded, and MulAddDst rounds once")
        yield Assumption("nan-compares-false", BINNING,
            _probe(np.array([np.nan, 0.5, -np.nan, np.inf, -np.inf], np.float32), 0, 2, 2),
            claim="NaN is neither above nor below a bound, on the vector unit and on the scalar unit")
        yield Assumption("subnormal-bins", BINNING,
            _probe(np.arange(-3, 1003).astype(np.float32) * np.float32(2.0**-149), 0, 999 * 2.0**-149, 7),
            claim="float32 comparisons, sums and products keep subnormals, on the vector unit and on the scalar unit")
        yield Assumption("integers-wrap", BINNING,
            _probe(around_edges(dtypes.INT32.storage, -(10**9), 10**9 + 7, 101), -(10**9), 10**9 + 7, 101),
            NEWEST + MIDDLE,
            claim="the vector unit's int32 products and differences keep their low 32 bits")
        yield Assumption("atomic-add-int32", COUNTS, _probe(_centres(SEVERAL_CORES, 13), 0, 13, 13), NEWEST + MIDDLE,
            claim="an int32 atomic add through DataCopyPad loses nothing between cores, and changes no neighbour")
        yield Assumption("atomic-increments", COUNTS, _probe(_centres(SEVERAL_CORES, 5), 0, 40001, 40001),
            NEWEST + MIDDLE,
            claim="atomic adds of single counts all arrive: the scalar unit's on the ascend950, and 4-byte "
                  "copies before it")
        yield Assumption("init-value", "op_host/histogram_v2.cpp", _probe(_centres(64, 5), 0, 40001, 40001), OLDEST,
            claim="InitValue with SetNeedAtomic clears y, and no byte after it, before the kernel starts")
        yield Assumption("software-sync-all", RENDEZVOUS, _probe(_centres(SEVERAL_CORES, 13), 0, 13, 13), OLDEST,
            claim="the software SyncAll works when every core clears its flags in the same launch")
