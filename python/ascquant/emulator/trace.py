"""Collects launches from wherever they are made, and writes their instructions as a trace for Perfetto."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .._core.atomic import replacing
from .binary import Binary, Place
from .lines import Line, read_places
from .programs import scratch_folder
from .socs import Soc
from .timing import CAUSES, Launch

# Mirrors emulator/runtime/timing/figures.h.
NUMBERS = [(name, "u4") for name in ("core", "cause", "place", "costliest")]
SPAN = np.dtype([("begin_ns", "f8"), ("end_ns", "f8"), *NUMBERS, ("name", "S32")])
LAUNCHES = 0  # the trace's first process; the cores follow


@dataclass
class Recording:
    places: Path  # the runtime writes the last launch's there
    spans: Path | None  # the runtime appends each launch's instructions to it
    launches: list[tuple[Launch, Soc]] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)  # how many spans there are after each launch
    stacks: list[list[list[Place]]] = field(default_factory=list)  # for each launch, by the numbers in its spans
    lines: list[list[Line]] = field(default_factory=list)  # for each launch

    def add(self, launch: Launch, soc: Soc, library: Binary) -> None:
        stacks, lines = read_places(self.places, library)
        self.launches.append((launch, soc))
        self.stacks.append(stacks)
        self.lines.append(lines)
        self.ends.append(self.spans.stat().st_size // SPAN.itemsize if self.spans else 0)


recording: ContextVar[Recording | None] = ContextVar("recording", default=None)


def _slice(name: str, process: int, thread: int, begin_us: float, end_us: float) -> dict[str, Any]:
    # Perfetto keeps nanoseconds, and rounding a duration by itself would make neighbours overlap.
    begin, end = round(begin_us, 3), round(end_us, 3)
    return {"ph": "X", "name": name, "pid": process, "tid": thread, "ts": begin, "dur": round(end - begin, 3)}


def _label(kind: str, name: str, process: int, thread: int = 0) -> dict[str, Any]:
    return {"ph": "M", "name": f"{kind}_name", "pid": process, "tid": thread, "args": {"name": name}}


def _source(stack: list[Place], costliest: list[Place]) -> dict[str, str]:
    names = {
        "source": stack[:1],
        "called from": stack[1:],
        "costliest line": costliest[:1] * (costliest[:1] != stack[:1]),
    }
    return {name: ", ".join(map(str, places)) for name, places in names.items() if places}


def _events(made: Recording, spans: Path) -> Iterator[dict[str, Any]]:
    """Launches lie end to end."""
    table = np.fromfile(spans, SPAN)
    yield _label("process", "launches (modelled)", LAUNCHES)
    for core in np.unique(table["core"]).tolist():
        yield _label("process", f"core {core} (modelled)", core + 1)
        for cause, name in enumerate(CAUSES):
            yield _label("thread", name, core + 1, (core + 1) * len(CAUSES) + cause)
    now = 0.0
    for (launch, soc), stacks, part in zip(made.launches, made.stacks, np.split(table, made.ends), strict=False):
        yield _slice(f"{launch.op} on {soc.name}", LAUNCHES, 0, now, now + launch.modelled_us)
        pairs = set(part[["place", "costliest"]].tolist())
        sources = {(place, costliest): _source(stacks[place], stacks[costliest]) for place, costliest in pairs}
        for begin, end, core, cause, place, costliest, name in part.tolist():
            thread = (core + 1) * len(CAUSES) + cause
            event = _slice(name.decode(), core + 1, thread, now + begin / 1000, now + end / 1000)
            yield event | {"args": sources[place, costliest]}
        now += launch.modelled_us


@contextmanager
def record(trace: Path | None) -> Iterator[Recording]:
    """If the block ends well and has launched something, the trace is written, in Chrome's JSON format."""
    with scratch_folder() as folder:
        made = Recording(folder / "places", folder / "spans" if trace else None)
        token = recording.set(made)
        try:
            yield made
        finally:
            recording.reset(token)
        if trace and made.launches:
            with replacing(trace) as file:
                file.write(b'{"displayTimeUnit": "ns", "traceEvents": [')
                for index, event in enumerate(_events(made, folder / "spans")):
                    file.write(b"," * (index > 0) + b"\n" + json.dumps(event).encode())
                file.write(b"\n]}\n")
