import math

import numpy as np

from .._core.call import Call
from ..ops import grouped_dequant as ops
from . import _codes
from ._reference import Host, group_ends, reference
from .group_quant import CHUNK


@reference(ops.grouped_dequant)
def grouped_dequant(call: Call, result: Host) -> None:
    (y, scale, entries), source = call.arrays, call.inputs[0].dtype
    width, ends = math.prod(result.shape[1:]), group_ends(call, entries)
    x, scales = result.reshape(len(y), width), scale if scale.ndim == 2 else scale[:, None]
    grouped, step = int(ends[-1]), CHUNK // max(width, 1) + 1
    x[grouped:] = 0
    for first in range(0, grouped, step):
        rows = np.arange(first, min(first + step, grouped))
        values = _codes.decode(_codes.unpacked(y[rows], source), source).reshape(len(rows), width)
        x[rows] = (values / scales[np.searchsorted(ends, rows, side="right")].astype(np.float32)).astype(x.dtype)
