"""An operator on the CPU against its targets: speed as ratios to peers in one run, and working memory."""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import ml_dtypes
import numpy as np

from ascquant.bench import Contest, measure
from ascquant.memory import Array
from ascquant.target import describe_cpu

ROWS, COLUMNS, GROUPS = 8192, 4096, 32
WORKING_MIB = 16

Job = Callable[[Array, Array], tuple[Array, ...]]  # from x and the rows per group to the outputs


def memory_kib(field: str) -> int:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def working_mib(job: Job, rows: int) -> float:
    """How far the first call of a process raises its peak resident memory, beyond the outputs."""
    x = np.ones((rows, COLUMNS), ml_dtypes.bfloat16)
    counts = np.full(GROUPS, rows // GROUPS)
    before = memory_kib("VmRSS")
    outputs = job(x, counts)
    return float((memory_kib("VmHWM") - before) * 1024 - sum(each.nbytes for each in outputs)) / 2**20


def report(line: str, met: bool) -> bool:
    print(f"{line}  {'met' if met else 'MISSED'}")
    return met


def match_peers(contests: Iterable[Contest], speedup: Callable[[str], float] = lambda _: 1) -> None:
    """For an operator whose target is to be no slower than any peer, or by a contest's name, so many times as fast."""
    results = [measure(contest, repeats=15) for contest in contests]
    print("Measured on the CPU ({}, {} threads), {} x {}".format(*describe_cpu(), ROWS, COLUMNS))
    met = []
    for result in results:
        times = ", ".join(f"{name} {seconds * 1e3:.1f} ms" for name, seconds in result.seconds.items())
        met += [report(f"{result.name}: {peer}: {reason}", False) for peer, reason in result.absent.items()]
        if ratios := [result.speedup(peer) for peer in list(result.seconds)[1:]]:
            ratio, target = min(ratios), speedup(result.name)
            met.append(report(f"{result.name}: {times}, {ratio:.2f} times ours (at least {target})", ratio >= target))
    raise SystemExit(0 if all(met) else 1)


def main(contests: Iterable[Contest], speedups: dict[str, int], job: Job) -> None:
    results = [measure(contest, repeats=15) for contest in contests]
    isa, threads = describe_cpu()
    print(f"Measured on the CPU ({isa}, {threads} threads), bfloat16 {ROWS} x {COLUMNS} in {GROUPS} uneven groups")
    met = []
    for result in results:
        print(f"{result.name}: {result.seconds['ascquant'] * 1e3:.1f} ms")
        met += [report(f"  {peer}: {reason}", False) for peer, reason in result.absent.items()]
        for peer in list(result.seconds)[1:]:
            ratio, target = result.speedup(peer), speedups[peer]
            line = f"  {peer}: {result.seconds[peer] * 1e3:.1f} ms, {ratio:.1f} times ours (at least {target})"
            met.append(report(line, ratio >= target))
    for rows in (ROWS, 10 * ROWS):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh_process:
            used = fresh_process.submit(working_mib, job, rows).result()
        met.append(
            report(f"working memory at {rows} rows: {used:.1f} MiB (at most {WORKING_MIB})", used <= WORKING_MIB)
        )
    raise SystemExit(0 if all(met) else 1)
