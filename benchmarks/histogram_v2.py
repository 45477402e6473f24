"""histc on the CPU against its target: no slower than torch.histc, in one run."""

from ascquant.bench import histogram_v2 as job
from ascquant.bench import measure
from ascquant.target import describe_cpu


def main() -> None:
    results = [measure(contest, repeats=15) for contest in job.contests(8192, 4096, 1)]
    print("Measured on the CPU ({}, {} threads), float32 8192 x 4096".format(*describe_cpu()))
    for result in results:
        if result.absent:
            raise SystemExit(result.absent[job.TORCH])
        times = ", ".join(f"{name} {seconds * 1e3:.1f} ms" for name, seconds in result.seconds.items())
        ratio = result.speedup(job.TORCH)
        print(f"{result.name}: {times}, {ratio:.1f} times ours (at least 1)  {'met' if ratio >= 1 else 'MISSED'}")
    raise SystemExit(0 if all(result.speedup(job.TORCH) >= 1 for result in results) else 1)


if __name__ == "__main__":
    main()
