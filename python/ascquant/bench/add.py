"""add into a preallocated result: three dtypes at equal shapes, and each kind of broadcast in bfloat16."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np

from ..ops.add import add
from .timing import Contest

TORCH = "torch.add"


def contests(rows: int, columns: int, _groups: int) -> Iterator[Contest]:
    whole = (rows, columns)
    jobs: list[tuple[str, str, tuple[int, ...], tuple[int, ...]]] = [
        *((dtype, "equal shapes", whole, whole) for dtype in ("float32", "float16", "int8")),
        ("bfloat16", "a scalar", whole, ()),
        ("bfloat16", "a row", whole, (columns,)),
        ("bfloat16", "a column", whole, (rows, 1)),
        ("bfloat16", "an inner dimension of 3", (rows, 1, 3), (columns // 3, 3)),
    ]
    for dtype, kind, *shapes in jobs:
        arrays = [np.resize(np.arange(1, 62).astype(dtype), shape) for shape in (*shapes, np.broadcast_shapes(*shapes))]
        name, moved = f"add of {dtype} with {kind}", sum(each.nbytes for each in arrays)
        if find_spec("torch") is None:
            ours = partial(add, arrays[0], arrays[1], out=arrays[2])
            yield Contest(name, moved, ours, absent={TORCH: "torch is not installed"})
            continue

        import torch

        x1, x2, y = (torch.from_numpy(each.view(f"i{each.itemsize}")).view(getattr(torch, dtype)) for each in arrays)
        yield Contest(name, moved, partial(add, x1, x2, out=y), {TORCH: partial(torch.add, x1, x2, out=y)})
