"""One comparison to make, before it has run."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Host = NDArray[Any]
Options = dict[str, Any]
# How the inputs reach an NPU: from the host; from another kernel that has finished; or from one that is still queued.
Delivery = Literal["copied", "rewritten", "queued"]


class Arguments(NamedTuple):
    inputs: dict[str, Host]  # by port, in order
    options: Options


class Unusable(Exception):
    """A file, or one row of it, does not describe a case that can run."""


class Earlier(NamedTuple):
    """The run that saved a case."""

    where: str
    expected: dict[str, Host]
    actual: dict[str, Host]  # empty if the launch failed


@dataclass(frozen=True)
class Case:
    name: str
    op: str
    origin: Literal["suite", "assumption", "list", "replay"]
    # The arguments are made only when the case runs, so one case at a time is in memory. A string is a reason to skip.
    build: Callable[[np.random.Generator], Arguments] | str
    source: str = ""  # the first input's dtype
    result: str = ""  # the first output's
    claim: str = ""  # the assumption that a failure disproves
    ports: tuple[str, ...] = ()  # the outputs to compare, if not all
    delivery: Delivery = "copied"
    curve: str = ""  # the title under which its rounding error is plotted
    earlier: Callable[[], Earlier] | None = None

    def generator(self) -> np.random.Generator:
        """Seeded by the name alone, so that a case has the same data whatever runs beside it."""
        return np.random.default_rng(zlib.crc32(self.name.encode(errors="replace")))
