"""The precise functions on the CPU against their targets: times as ratios to eager PyTorch's, in one run.

Name functions to time only those.
"""

import sys

from targets import COLUMNS, ROWS, report

from ascquant.algorithms import ALGORITHMS, INTRINSIC
from ascquant.bench import measure
from ascquant.bench import precise as job
from ascquant.target import describe_cpu

INTRINSIC_RATIO, PRECISE_RATIO = 1.5, 4


def main() -> None:
    print("Measured on the CPU ({}, {} threads), {} x {}".format(*describe_cpu(), ROWS, COLUMNS))
    met = []
    for name in sys.argv[1:] or ALGORITHMS:
        for contest in job.contests(name, ROWS, COLUMNS, 1):
            if contest.absent:
                raise SystemExit(contest.absent[job.TORCH])
            result = measure(contest, repeats=7)
            times = ", ".join(f"{entrant} {seconds * 1e3:.1f} ms" for entrant, seconds in result.seconds.items())
            ratio = 1 / result.speedup(job.TORCH)
            limit = INTRINSIC_RATIO if contest.name.endswith(INTRINSIC) else PRECISE_RATIO
            met.append(report(f"{result.name}: {times}, {ratio:.2f} times its time (at most {limit})", ratio <= limit))
    raise SystemExit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
