"""Each sequence of a precise function beside eager PyTorch, both into a preallocated result."""

from collections.abc import Iterator
from functools import lru_cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..algorithms import ALGORITHMS
from ..ops import precise
from .timing import Contest

TORCH = "PyTorch, eager"


@lru_cache(maxsize=2)
def _arrays(rows: int, columns: int, dtype: str) -> NDArray[Any]:
    """A result and two operands. All nine functions share them, since a run holds its contests at once."""
    return (np.random.default_rng(0).random((3, rows, columns), np.float32) * 8 + 0.01).astype(dtype, copy=False)


def contests(name: str, rows: int, columns: int, _groups: int) -> Iterator[Contest]:
    algos = {each.sequence: each.name for each in reversed(ALGORITHMS[name].values())}
    for dtype in ("float32", "float16"):
        arrays = list(_arrays(rows, columns, dtype))[: 1 + len(precise.OPS[name].inputs)]
        moved = sum(each.nbytes for each in arrays)
        torch = import_module("torch") if find_spec("torch") else None
        out, *inputs = map(torch.from_numpy, arrays) if torch else arrays
        peers = {TORCH: partial(getattr(torch, "log" if name == "ln" else name), *inputs, out=out)} if torch else {}
        absent = {} if torch else {TORCH: "torch is not installed"}
        for algo in sorted(algos.values(), key=list(ALGORITHMS[name]).index):
            ours = partial(getattr(precise, name), *inputs, algo, out=out)
            yield Contest(f"{name} of {dtype}, {algo}", moved, ours, dict(peers), absent)
