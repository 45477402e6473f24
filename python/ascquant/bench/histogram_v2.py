"""histc on Gaussian float32 values, over their own range."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np

from ..ops.histogram_v2 import histc
from .timing import Contest

TORCH = "torch.histc"


def contests(rows: int, columns: int, _groups: int) -> Iterator[Contest]:
    x = np.random.default_rng(0).standard_normal((rows, columns), np.float32)
    for bins in (100, 2048):
        name, moved = f"histc of float32 in {bins} bins", 2 * x.nbytes  # the range takes a pass of its own
        if find_spec("torch") is None:
            yield Contest(name, moved, partial(histc, x, bins), absent={TORCH: "torch is not installed"})
            continue

        import torch

        def theirs(values: torch.Tensor, bins: int) -> object:
            return torch.histc(values, bins).int()

        tensor = torch.from_numpy(x)
        yield Contest(name, moved, partial(histc, tensor, bins), {TORCH: partial(theirs, tensor, bins)})
