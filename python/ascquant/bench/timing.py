"""Times a benchmark."""

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CDLL
from dataclasses import dataclass
from importlib import import_module
from random import Random
from statistics import median
from time import perf_counter

from .._core.errors import UnsupportedError
from ..cases import Cases
from ..cases.common.benchmark import Benchmark

OURS, BUILT_IN = "ascquant", "CANN's built-in"
STANDARD = ROWS, COLUMNS, GROUPS = 8192, 4096, 32  # the shape at which the targets hold
NPU_BATCH = 20  # launches between two waits for the device, so that the host's own time hides behind them
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX = -1, -3, -4  # the parameters of glibc's mallopt


@dataclass
class Result:
    name: str
    bytes_moved: int
    seconds: dict[str, float]  # medians, ours first
    absent: dict[str, str]

    def speedup(self, peer: str) -> float:
        return self.seconds[peer] / self.seconds[OURS]


@contextmanager
def warm_allocator() -> Iterator[None]:
    """malloc keeps the pages that are freed, as a server's allocator does. NumPy and torch both allocate through it.

    Otherwise a large result is mapped anew for each call, and the time goes into page faults.
    """
    libc = CDLL(None)
    libc.mallopt(_M_MMAP_MAX, 0)
    libc.mallopt(_M_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        # glibc stops adapting its thresholds once one is set, so they get the values that it would adapt to.
        for parameter, value in (_M_MMAP_MAX, 65536), (_M_MMAP_THRESHOLD, 32 << 20), (_M_TRIM_THRESHOLD, 64 << 20):
            libc.mallopt(parameter, value)
        libc.malloc_trim(0)


@warm_allocator()
def measure(benchmark: Benchmark, repeats: int) -> Result:
    """Ours and the peers take turns, so that a change in the machine's load reaches them all.

    Their order is shuffled. In a fixed one, the same one would always inherit the pages that another has freed.
    """
    jobs = {OURS: benchmark.ours, **benchmark.peers}
    times: dict[str, list[float]] = {name: [] for name in jobs}
    order = Random(0)
    for _ in range(1 + repeats):
        for name in order.sample(list(jobs), len(jobs)):
            start = perf_counter()
            for _ in range(benchmark.calls):
                jobs[name]()
            benchmark.wait()
            times[name].append((perf_counter() - start) / benchmark.calls)
    # The first round compiles and warms up.
    seconds = {name: median(samples[1:]) for name, samples in times.items()}
    return Result(benchmark.name, benchmark.bytes_moved, seconds, benchmark.absent)


def on_the_npu(cases: Cases, rows: int, columns: int, groups: int) -> Iterator[Benchmark]:
    """Leaves out what this SoC or package lacks of ours. A built-in that fails is reported with its reason."""
    wait = import_module("torch_npu").npu.synchronize
    for name, bytes_each, ours, theirs in cases.npu_benchmarks(rows, columns, groups):
        try:
            ours()
        except UnsupportedError:
            continue
        benchmark = Benchmark(name, round(bytes_each * rows * columns), ours, calls=NPU_BATCH, wait=wait)
        try:
            theirs()
            benchmark.peers[BUILT_IN] = theirs
        except (AttributeError, RuntimeError) as error:
            benchmark.absent[BUILT_IN] = str(error).strip().partition("\n")[0]
        yield benchmark
