from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median
from time import perf_counter

OURS = "ascquant"


@dataclass
class Contest:
    """One job, and the ways to do it."""

    name: str
    bytes_moved: int
    ours: Callable[[], object]
    peers: dict[str, Callable[[], object]] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)  # peers that cannot run here, and why


@dataclass
class Result:
    name: str
    bytes_moved: int
    seconds: dict[str, float]  # medians, ours first
    absent: dict[str, str]

    def speedup(self, peer: str) -> float:
        return self.seconds[peer] / self.seconds[OURS]


def measure(contest: Contest, repeats: int) -> Result:
    """The entrants take turns, so that a change in the machine's load reaches them all."""
    entrants = {OURS: contest.ours, **contest.peers}
    times: dict[str, list[float]] = {name: [] for name in entrants}
    for _ in range(1 + repeats):
        for name, job in entrants.items():
            start = perf_counter()
            job()
            times[name].append(perf_counter() - start)
    # The first round compiles and warms up.
    seconds = {name: median(samples[1:]) for name, samples in times.items()}
    return Result(contest.name, contest.bytes_moved, seconds, contest.absent)
