"""GroupedQuantMax on the CPU against its targets: speed as ratios to peers in one run, and working memory."""

import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import ml_dtypes
import numpy as np

import ascquant as aq
from ascquant.bench import grouped_quant_max as job
from ascquant.bench import measure
from ascquant.target import describe_cpu

SPEEDUPS = {job.EAGER: 6, job.COMPILED: 1, job.NUMPY: 20}
WORKING_MIB = 16


def memory_kib(field: str) -> int:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def working_mib(rows: int) -> float:
    """How far the first call of a process raises its peak resident memory, beyond the outputs."""
    x = np.ones((rows, 4096), ml_dtypes.bfloat16)
    scale, counts = np.ones(32, np.float32), np.full(32, rows // 32)
    before = memory_kib("VmRSS")
    y, amax = aq.grouped_quant_max(x, scale, counts, group_list_type="counts")
    return float((memory_kib("VmHWM") - before) * 1024 - y.nbytes - amax.nbytes) / 2**20


def report(line: str, met: bool) -> bool:
    print(f"{line}  {'met' if met else 'MISSED'}")
    return met


def main() -> None:
    results = [measure(contest, repeats=15) for contest in job.contests(8192, 4096, 32)]
    print("Measured on the CPU ({}, {} threads), bfloat16 8192 x 4096 in 32 uneven groups".format(*describe_cpu()))
    met = []
    for result in results:
        print(f"{result.name}: {result.seconds['ascquant'] * 1e3:.1f} ms")
        met += [report(f"  {peer}: {reason}", False) for peer, reason in result.absent.items()]
        for peer in list(result.seconds)[1:]:
            ratio, target = result.speedup(peer), SPEEDUPS[peer]
            line = f"  {peer}: {result.seconds[peer] * 1e3:.1f} ms, {ratio:.1f} times ours (at least {target})"
            met.append(report(line, ratio >= target))
    for rows in (8192, 81920):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh_process:
            used = fresh_process.submit(working_mib, rows).result()
        met.append(
            report(f"working memory at {rows} rows: {used:.1f} MiB (at most {WORKING_MIB})", used <= WORKING_MIB)
        )
    raise SystemExit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
