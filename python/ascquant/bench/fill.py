"""fill into a preallocated result, for three element sizes."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np

from ..ops.fill import fill
from .timing import Contest

TORCH = "torch.full"


def contests(rows: int, columns: int, _groups: int) -> Iterator[Contest]:
    dims = [rows, columns]
    for dtype in ("int8", "float16", "float32"):
        name, value, out = f"fill with {dtype}", np.array([3], dtype), np.empty(dims, dtype)
        if find_spec("torch") is None:
            absent = {TORCH: "torch is not installed"}
            yield Contest(name, out.nbytes, partial(fill, dims, value, out=out), absent=absent)
            continue

        import torch

        ours = partial(fill, dims, torch.from_numpy(value), out=torch.from_numpy(out))
        theirs = partial(torch.full, dims, 3, out=torch.from_numpy(np.empty_like(out)))
        yield Contest(name, out.nbytes, ours, {TORCH: theirs})
