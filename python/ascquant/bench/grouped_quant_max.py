"""bfloat16 activations in uneven groups, into fresh outputs unless the peer is a plain copy."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from ..ops.grouped_quant_max import grouped_quant_max
from .timing import Contest, as_tensor

EAGER = "PyTorch, eager loop"
COMPILED = "torch.compile"
NUMPY = "NumPy with en_dtypes"
COPY = "Tensor.copy_, as many bytes"


def workload(rows: int, columns: int, groups: int, target: float) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Gaussian values, Zipf-distributed group sizes, and scales that bring the largest values near `target`."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows, columns), np.float32).astype(ml_dtypes.bfloat16)
    weights = rng.permutation(1 / np.arange(1, groups + 1))
    ends = np.cumsum(rng.multinomial(rows, weights / weights.sum()))
    return x, (target / rng.uniform(4, 6, groups)).astype(np.float32), ends


def _to_e4m3fn(rows: int, columns: int, groups: int) -> Contest:
    x, scale, ends = workload(rows, columns, groups, 448)
    name, moved = "bfloat16 to float8_e4m3fn", 3 * x.size
    ours = partial(grouped_quant_max, dst_type="float8_e4m3fn")
    if find_spec("torch") is None:
        absent = dict.fromkeys((EAGER, COMPILED), "torch is not installed")
        return Contest(name, moved, partial(ours, x, scale, ends), absent=absent)

    import torch

    def eager(x: torch.Tensor, scale: torch.Tensor, ends: torch.Tensor) -> object:
        y = torch.empty_like(x, dtype=torch.float8_e4m3fn)
        amax = x.new_zeros(groups)
        first = 0
        for group, last in enumerate(ends.tolist()):
            if last > first:
                amax[group] = x[first:last].abs().amax()
                y[first:last] = (x[first:last].float() * scale[group]).clamp_(-448, 448)
            first = last
        return y, amax

    def by_rows(x: torch.Tensor, scale: torch.Tensor, ends: torch.Tensor) -> object:
        """Without a loop over groups, so that the compiler can fuse it into one pass over x."""
        group = torch.bucketize(torch.arange(rows), ends, right=True)
        values = x.float()
        y = (values * scale[group, None]).clamp(-448, 448).to(torch.float8_e4m3fn)
        return y, scale.new_zeros(groups).scatter_reduce(0, group, values.abs().amax(1), "amax").to(x.dtype)

    tensors = [as_tensor(each) for each in (x, scale, ends)]
    peers = {EAGER: eager, COMPILED: torch.compile(by_rows, fullgraph=True)}
    return Contest(name, moved, partial(ours, *tensors), {peer: partial(job, *tensors) for peer, job in peers.items()})


def _against_a_copy(rows: int, columns: int, groups: int) -> Contest:
    x, scale, ends = workload(rows, columns, groups, 448)
    job = partial(grouped_quant_max, x, scale, ends, dst_type="float8_e4m3fn")
    contest = Contest("bfloat16 to float8_e4m3fn with out=", 3 * x.size, partial(job, out=job()))
    if find_spec("torch") is None:
        contest.absent[COPY] = "torch is not installed"
    else:
        source, result = map(as_tensor, np.ones((2, contest.bytes_moved // 2), np.uint8))
        contest.peers[COPY] = partial(result.copy_, source)
    return contest


def _to_hifloat8(rows: int, columns: int, groups: int) -> Contest:
    x, scale, ends = workload(rows, columns, groups, 15)
    name, moved = "bfloat16 to hifloat8", 3 * x.size
    ours = partial(grouped_quant_max, x, scale, ends, dst_type="hifloat8")
    if find_spec("en_dtypes") is None:
        return Contest(name, moved, ours, absent={NUMPY: "en_dtypes is not installed"})

    from en_dtypes import hifloat8

    def loop() -> object:
        y = np.empty(x.shape, hifloat8)
        amax = np.zeros(groups, x.dtype)
        for group, (first, last) in enumerate(zip([0, *ends[:-1]], ends, strict=True)):
            values = x[first:last].astype(np.float32)
            amax[group] = np.abs(values).max(initial=0)
            values *= scale[group]
            y[first:last] = np.clip(values, -32768, 32768, out=values)
        return y, amax

    return Contest(name, moved, ours, {NUMPY: loop})


def contests(rows: int, columns: int, groups: int) -> Iterator[Contest]:
    yield _to_e4m3fn(rows, columns, groups)
    yield _against_a_copy(rows, columns, groups)
    yield _to_hifloat8(rows, columns, groups)
