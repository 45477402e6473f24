"""cast into a preallocated result, for the pairs that models use most."""

from collections.abc import Iterator, Sequence
from functools import partial
from importlib.util import find_spec

import numpy as np

from ..dtypes import BY_NAME
from ..ops.cast import cast
from .timing import Contest

TORCH, NUMPY = "Tensor.copy_", "numpy.copyto"
PAIRS = (
    ("float32", "float16"),
    ("float32", "bfloat16"),
    ("float16", "float32"),
    ("bfloat16", "float32"),
    ("float32", "int32"),
    ("int64", "int32"),
    ("int8", "float16"),
    ("float8_e4m3fn", "bfloat16"),
    ("float32", "float8_e4m3fn"),
    ("bfloat16", "float8_e4m3fn"),
    ("bfloat16", "float8_e5m2"),
)


def contests(rows: int, columns: int, _groups: int, pairs: Sequence[tuple[str, str]] = PAIRS) -> Iterator[Contest]:
    values = np.random.default_rng(0).standard_normal((rows, columns), np.float32) * 20
    for source, target in pairs:
        x, out = cast(values, source), np.empty(values.shape, BY_NAME[target].storage)
        contest = Contest(f"cast {source} to {target}", x.nbytes + out.nbytes, partial(cast, x, target, out=out))
        if target.startswith("float8"):
            contest.peers[NUMPY] = partial(np.copyto, out, x, casting="unsafe")
        if find_spec("torch") is None:
            contest.absent[TORCH] = "torch is not installed"
        else:
            import torch

            # torch and NumPy share neither bfloat16 nor FP8.
            given, result = (torch.from_numpy(a.view(np.uint8)).view(getattr(torch, a.dtype.name)) for a in (x, out))
            contest.peers[TORCH] = partial(result.copy_, given)
        yield contest
