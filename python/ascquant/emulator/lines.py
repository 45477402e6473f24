"""Turns the places that the timing model charged into a kernel's source lines."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .binary import Binary, Place, source_stacks
from .timing import CAUSES

# Mirrors the table that emulator/runtime/checked_device.cpp writes.
PLACE = np.dtype([("frames", "u8", 16), ("path_ns", "f8", len(CAUSES)), ("busy_ns", "f8", len(CAUSES))])


@dataclass(frozen=True)
class Line:
    """The modelled time of one line of a kernel, by pipe. Times are in microseconds, and zeros are left out."""

    file: str | None  # None for what no line asks for: the wait for all pipes when a block ends
    line: int | None
    called_from: Sequence[str]  # the calls that led to its costliest use, innermost first
    critical_path_us: Mapping[str, float]  # over all lines, these add up to the time without the launch
    busy_us: Mapping[str, float]  # the mean over the cores


def read_places(path: Path, library: Binary) -> tuple[list[list[Place]], list[Line]]:
    """For each place, its line and those that led there. Then the lines, with the most of the critical path first."""
    table = np.fromfile(path, PLACE)
    stacks = source_stacks(library, table["frames"].tolist())
    rows = defaultdict(list)
    for index, stack in enumerate(stacks):
        rows[stack[0] if stack else (None, None)].append(index)

    def total(name: str, indices: Sequence[int]) -> dict[str, float]:
        return {cause: ns / 1000 for cause, ns in zip(CAUSES, table[name][indices].sum(0).tolist(), strict=True) if ns}

    lines = []
    for (file, line), indices in rows.items():
        costliest = max(indices, key=lambda index: (table["path_ns"][index].sum(), table["busy_ns"][index].sum()))
        callers = [str(caller) for caller in stacks[costliest][1:]]
        lines.append(Line(file, line, callers, total("path_ns", indices), total("busy_ns", indices)))
    lines.sort(key=lambda each: (sum(each.critical_path_us.values()), sum(each.busy_us.values())), reverse=True)
    return stacks, [each for each in lines if each.critical_path_us or each.busy_us]
