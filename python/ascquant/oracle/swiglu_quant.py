"""The quantization of the true activation, and the other results that the operator may give."""

from functools import partial

import numpy as np

from .._core.call import Call
from ..ops import swiglu_quant as ops
from ..ops.dynamic_mx_quant import default_rule
from . import _codes
from ._blocks import Blocks, Quantizer, descale_values, tiled
from ._reference import Host, group_ends, reference

TOLERANCE = 2.0**-11  # of a block's largest magnitude
VERY_NEGATIVE = -87  # below this, the sigmoid is at the end of float32's normal range, and may count as zero
_FLOAT32 = np.finfo(np.float32)


def _activation(call: Call, part: slice, flushing: bool = False) -> Host:
    """In float64."""
    gate, up = np.split(call.arrays[0][part].astype(np.float64), 2, axis=1)
    finite = np.isfinite(gate) & np.isfinite(up)
    if (limit := call.attrs["clamp_limit"]) >= 0:
        gate, up = np.minimum(gate, limit), up.clip(-limit, limit)
    argument = call.attrs["glu_alpha"] * gate
    sigmoid = np.where(flushing & (argument < VERY_NEGATIVE), 0, 1 / (1 + np.exp(-argument)))
    return np.where(finite, gate * sigmoid * (up + (call.attrs["glu_bias"] or -0.0)), np.nan)


def _rounded(call: Call, part: slice, flushing: bool = False) -> Host:
    return _activation(call, part, flushing).astype(np.float32)


def _parts(call: Call) -> tuple[Quantizer, Blocks]:
    (y, descale), mode, entries = call.outputs, call.attrs["quant_mode"], call.arrays[1]
    blocks = tiled(y.shape, descale.shape, 1, {"token": 0, "block": 128, "mx": 32}[mode])
    if entries is not None:
        blocks = blocks._replace(rows=int(group_ends(call, entries)[-1]))
    return Quantizer(y.dtype, descale.dtype, default_rule(y.dtype) if mode == "mx" else ""), blocks


@reference(ops.swiglu_quant)
def swiglu_quant(call: Call, y: Host, descale: Host) -> None:
    quantizer, blocks = _parts(call)
    quantizer.run(partial(_rounded, call), blocks, y, descale)


@reference(ops.swiglu_quant)
def amend(call: Call, y: Host, descale: Host) -> None:
    """Takes a result in `out`. It leaves all that some allowed activation would give, and puts the rest right."""
    (quantizer, blocks), descales = _parts(call), descale.reshape(-1)
    amax, flushed = (blocks.amax(partial(_rounded, call, flushing=each), descales.size) for each in (False, True))
    # The activation is a float32, so among the subnormals its own rounding counts too.
    slack = TOLERANCE * np.minimum(amax, _FLOAT32.max).astype(np.float64) + (amax > 0) * 2.0**-149
    least, most = (each.astype(np.float32) for each in (np.maximum(flushed - slack, 0), amax + slack))
    smallest, largest = (descale_values(quantizer.descale(each)) for each in (least, np.minimum(most, _FLOAT32.max)))
    given = descale_values(descales)
    allowed = np.where(np.isnan(given), ~np.isfinite(most), (smallest <= given) & (given <= largest))
    descales[~allowed] = quantizer.descale(amax)[~allowed]

    y[blocks.rows :] = 0
    for part, places in blocks.pieces():
        true, zeroed = _activation(call, part), _activation(call, part, flushing=True)
        below, above = np.minimum(true, zeroed) - slack[places], np.maximum(true, zeroed) + slack[places]
        own = descales[places]
        low, high, right = (quantizer.encode(each.astype(np.float32), own) for each in (below, above, true))
        codes = _codes.unpacked(y[part], quantizer.codes)
        lowest, highest, value = (_codes.decode(each, quantizer.codes) for each in (low, high, codes))
        # A zero may have either sign, except in a block that is marked as NaN.
        allowed = (lowest <= value) & (value <= highest) & ~np.isnan(descale_values(own))
        y[part] = _codes.packed(np.where(allowed, codes, right), quantizer.codes)
