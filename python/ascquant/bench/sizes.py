"""On the CPU, a call on a few rows, with Python's share included, and the quantizers on ten times the usual rows."""

import re
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._core.registry import DYNAMIC
from .._runtime import plan
from ..cases import cases_for
from ..cases.common.benchmark import Benchmark, Job, as_tensor
from ..cases.common.workload import Workload
from .timing import COLUMNS, GROUPS, OURS, ROWS, measure

SMALL_CALLS, SMALL_US = 200, 80  # in each timed round, and the most for one
DISPATCH_TIMES = 1.5
QUANTIZERS = ("grouped_quant_max", "group_quant", *DYNAMIC)
TENFOLD_TIMES, WORKING_MIB = 12, 16
PAGE_NOISE_MIB = 2  # a huge page more or less


class Limit(NamedTuple):
    name: str
    figure: float
    most: float | None
    unit: str


def _as_if_first(job: Job) -> None:
    plan.forget()
    job()


def small_limits(workload: Workload, repeats: int) -> Iterator[Limit]:
    jobs = {"NumPy arrays": (job := cases_for(workload.op).call(workload))}
    if find_spec("torch"):
        inputs = [as_tensor(each) if isinstance(each, np.ndarray) else each for each in job.args]
        jobs["torch tensors"] = partial(job.func, *inputs, **job.keywords)
    for kind, job in jobs.items():
        benchmark = Benchmark(kind, 0, job, {"first": partial(_as_if_first, job)}, calls=SMALL_CALLS)
        seconds = measure(benchmark, repeats).seconds
        yield Limit(f"a call on {workload.rows} x {workload.columns}, {kind}", seconds[OURS] * 1e6, SMALL_US, "us")
        yield Limit(f"with a new shape, {kind}", seconds["first"] * 1e6, None, "us")
    if find_spec("torch"):
        ours, empty = import_module(".dispatch", __package__).through_torch_ops(jobs["torch tensors"])
        seconds = measure(Benchmark("torch.ops", 0, ours, {"empty": empty}, calls=SMALL_CALLS), repeats).seconds
        yield Limit("through torch.ops", seconds[OURS] / seconds["empty"], DISPATCH_TIMES, "x an empty custom_op")


def _memory_kib(field: str) -> int:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def _job(op: str, rows: int) -> "partial[Any]":
    cases = cases_for(op)
    return cases.call(Workload(op, rows, COLUMNS, GROUPS, dtype=cases.usual_dtype))


def _working_mib(op: str, rows: int) -> float:
    """How far the first call of a process raises its peak resident memory, beyond the outputs."""
    job = _job(op, rows)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = _memory_kib("VmRSS")
    outputs = job()
    size = sum(each.nbytes for each in outputs) if isinstance(outputs, tuple) else outputs.nbytes
    return float((_memory_kib("VmHWM") - before) * 1024 - size) / 2**20


def growth_limits(op: str, repeats: int, usual_rows: int = ROWS) -> Iterator[Limit]:
    sizes = usual_rows, 10 * usual_rows
    usual, tenfold = (_job(op, rows) for rows in sizes)
    growth = measure(Benchmark(op, 0, usual, {"tenfold": tenfold}), repeats).speedup("tenfold")
    yield Limit("ten times the rows", growth, TENFOLD_TIMES, "x the time")
    most: float = WORKING_MIB
    for rows in sizes:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh_process:
            used = fresh_process.submit(_working_mib, op, rows).result()
        yield Limit(f"working memory at {rows} rows", used, most, "MiB")
        most = used + PAGE_NOISE_MIB
