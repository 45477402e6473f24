"""bfloat16 activations in uneven groups, with a float32 scale for each group and column, into fresh outputs."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np

from ..ops.group_quant import group_quant
from .grouped_quant_max import COMPILED, EAGER, workload
from .timing import Contest, as_tensor


def _contest(rows: int, columns: int, groups: int, bits: int) -> Contest:
    limit = 2 ** (bits - 1)
    columns += columns % (8 // bits)
    x, scale, ends = workload(rows, columns, groups, limit - 1)
    scale = scale[:, None] * np.random.default_rng(0).uniform(0.5, 1, (groups, columns)).astype(np.float32)
    offset = np.array([0.25], np.float32)
    name, moved = f"bfloat16 to int{bits}", x.nbytes + x.size * bits // 8 + scale.nbytes
    ours = partial(group_quant, dst_type=f"int{bits}")
    if find_spec("torch") is None:
        absent = dict.fromkeys((EAGER, COMPILED), "torch is not installed")
        return Contest(name, moved, partial(ours, x, scale, ends, offset), absent=absent)

    import torch

    def packed(y: torch.Tensor) -> torch.Tensor:
        return y if bits == 8 else (y[:, ::2] & 15 | y[:, 1::2] << 4).view(torch.uint8)

    def eager(x: torch.Tensor, scale: torch.Tensor, ends: torch.Tensor, offset: torch.Tensor) -> object:
        y = torch.empty_like(x, dtype=torch.int8)
        first = 0
        for group, last in enumerate(ends.tolist()):
            y[first:last] = x[first:last].float().mul_(scale[group]).add_(offset).round_().clamp_(-limit, limit - 1)
            first = last
        return packed(y)

    def fused(x: torch.Tensor, scale: torch.Tensor, ends: torch.Tensor, offset: torch.Tensor) -> object:
        """Without a loop over groups, so that the compiler can make one pass over x."""
        group = torch.bucketize(torch.arange(rows), ends, right=True)
        return packed((x.float() * scale[group] + offset).round().clamp(-limit, limit - 1).to(torch.int8))

    tensors = [as_tensor(each) for each in (x, scale, ends, offset)]
    peers = {EAGER: eager, COMPILED: torch.compile(fused, fullgraph=True)}
    return Contest(name, moved, partial(ours, *tensors), {peer: partial(job, *tensors) for peer, job in peers.items()})


def contests(rows: int, columns: int, groups: int) -> Iterator[Contest]:
    return (_contest(rows, columns, groups, bits) for bits in (8, 4))
