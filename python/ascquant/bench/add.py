"""add: five dtypes at equal shapes, and each kind of broadcast in bfloat16."""

from collections.abc import Iterator

import numpy as np

from ..ops.add import add
from .elementwise import against_torch, torch_function
from .timing import Contest


def contests(rows: int, columns: int, _groups: int) -> Iterator[Contest]:
    whole = (rows, columns)
    jobs: list[tuple[str, str, tuple[int, ...], tuple[int, ...]]] = [
        *((dtype, "equal shapes", whole, whole) for dtype in ("float32", "float16", "bfloat16", "int32", "int8")),
        ("bfloat16", "a scalar", whole, ()),
        ("bfloat16", "a row", whole, (columns,)),
        ("bfloat16", "a column", whole, (rows, 1)),
        ("bfloat16", "an inner dimension of 3", (rows, 1, 3), (columns // 3, 3)),
    ]
    for dtype, kind, *shapes in jobs:
        inputs = [np.resize(np.arange(1, 4000).astype(dtype), shape) for shape in shapes]
        yield from against_torch(f"{dtype}, {kind}", add, torch_function("add"), inputs, dtype.startswith("float"))
