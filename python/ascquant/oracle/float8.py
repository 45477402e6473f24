"""The 8-bit floats. Each format is a table of its values, and rounding is a search among them."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

# The code of +inf, or of NaN in e4m3fn. Rounding treats it as the value that would follow the largest finite one.
_OVERFLOW = {"float8_e5m2": 0x7C, "float8_e4m3fn": 0x7F, "hifloat8": 0x6F}
_NAN = {"float8_e5m2": 0x7E, "float8_e4m3fn": 0x7F, "hifloat8": 0x80}
_SIGN = 0x80


def decode(codes: NDArray[np.uint8], dtype: str) -> NDArray[np.float32]:
    """The exact value of each code."""
    return np.asarray(_values(dtype)[codes.astype(np.uint8, casting="equiv", copy=False)])


def encode(values: NDArray[np.float32], dtype: str, *, saturate: bool, hybrid: bool = False) -> NDArray[np.uint8]:
    """Round to nearest: FP8 ties to even, hifloat8 ties away or follows the hybrid rule.

    With `saturate`, overflow and inf give the largest finite value, and NaN gives code 00.
    """
    if hybrid and dtype != "hifloat8":
        raise ValueError(f"hybrid rounding needs dtype 'hifloat8', got {dtype!r}")
    # Narrowing a wider input here would round it twice, so only the byte order may change.
    bits = values.astype(np.float32, casting="equiv", copy=False).reshape(-1).view(np.uint32)
    # Every value and midpoint has at most 5 significant bits. Rounding to odd at bfloat16's 8 keeps an input on
    # the same side of them all, so the search is needed only once for each bfloat16.
    key = (bits >> 16).astype(np.uint16) | ((bits & 0xFFFF) != 0)
    if hybrid:
        below, above, floor, gap = _hybrid_table(saturate)
        # The low 14 bits say how much of the gap must be covered to step up. The sum has at most 18 bits: exact.
        threshold = floor.take(key) + gap.take(key) * (bits & 0x3FFF).astype(np.float32) / np.float32(2**14)
        # Magnitudes order as their bit patterns do, and integers cannot signal on NaN.
        codes = np.where((bits & 0x7FFFFFFF) >= threshold.view(np.uint32), above.take(key), below.take(key))
    else:
        codes = _nearest_table(dtype, saturate).take(key)
    return np.asarray(codes).reshape(values.shape)


def _magnitudes(dtype: str) -> NDArray[np.float64]:
    """Codes 00 to 7F, read as if none were reserved for inf or NaN."""
    if dtype not in _OVERFLOW:
        raise ValueError(f"dtype must be one of {', '.join(_OVERFLOW)}, got {dtype!r}")
    if dtype == "hifloat8":
        table = [0.0] + [2.0**e for e in range(-22, -15)] + [1 + m / 8 for m in range(8)]
        # Each longer exponent field takes its bits from the mantissa. Positive exponents come first.
        for exponents, steps in ((range(1, 2), 8), (range(2, 4), 8), (range(4, 8), 4), (range(8, 16), 2)):
            table += [2.0 ** (sign * e) * (1 + m / steps) for sign in (1, -1) for e in exponents for m in range(steps)]
        return np.array(table)
    steps, bias = (4, 15) if dtype == "float8_e5m2" else (8, 7)
    subnormals = [2.0 ** (1 - bias) * m / steps for m in range(steps)]
    normals = [2.0 ** (e - bias) * (1 + m / steps) for e in range(1, 128 // steps) for m in range(steps)]
    return np.array(subnormals + normals)


@cache
def _values(dtype: str) -> NDArray[np.float32]:
    """The values of all 256 codes."""
    positive = _magnitudes(dtype)
    positive[_OVERFLOW[dtype]] = np.nan if dtype == "float8_e4m3fn" else np.inf
    if dtype == "float8_e5m2":
        positive[0x7D:] = np.nan
    table = np.concatenate([positive, -positive]).astype(np.float32)
    table[_NAN[dtype]] = np.nan  # In hifloat8 this is the place of -0.
    return table


def _bfloat16s() -> NDArray[np.float32]:
    """Every bfloat16 with a clear sign bit, in the order of its bits."""
    x = (np.arange(0x8000, dtype=np.uint32) << 16).view(np.float32)
    x[0x7F81:] = np.nan  # A signalling NaN would warn when widened.
    return x


def _neighbours(x: NDArray[np.float32], dtype: str) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The codes of the adjacent magnitudes with below <= x < above; past the overflow code, the last two."""
    magnitudes = _magnitudes(dtype)
    ascending = np.argsort(magnitudes)  # hifloat8's codes are not in order of value.
    ascending = ascending[magnitudes[ascending] <= magnitudes[_OVERFLOW[dtype]]]
    rank = np.searchsorted(magnitudes[ascending[:-1]], x, side="right")
    return ascending[rank - 1], ascending[rank]


def _signed(codes: NDArray[np.intp], x: NDArray[np.float32], dtype: str, saturate: bool) -> NDArray[np.uint8]:
    """The results for x and then for -x, given the codes that x rounds to."""
    if saturate:
        codes = np.where(codes == _OVERFLOW[dtype], codes - 1, codes)
    table = np.stack([codes, codes | _SIGN]).astype(np.uint8)
    if dtype == "hifloat8":
        table[:, codes == 0] = 0  # There is no -0: that code is NaN.
    table[:, np.isnan(x)] = 0 if saturate else [[_NAN[dtype]], [_NAN[dtype] | _SIGN]]
    return table.reshape(-1)


@cache
def _nearest_table(dtype: str, saturate: bool) -> NDArray[np.uint8]:
    """The nearest code to each bfloat16."""
    x, magnitudes = _bfloat16s(), _magnitudes(dtype)
    below, above = _neighbours(x, dtype)
    midpoint = (magnitudes[below] + magnitudes[above]) / 2
    tie = above if dtype == "hifloat8" else np.where(below % 2 == 0, below, above)
    return _signed(np.select([x < midpoint, x == midpoint], [below, tie], above), x, dtype, saturate)


@cache
def _hybrid_table(
    saturate: bool,
) -> tuple[NDArray[np.uint8], NDArray[np.uint8], NDArray[np.float32], NDArray[np.float32]]:
    """For each bfloat16, the two codes that hybrid chooses from, the lower one's magnitude and the gap between them."""
    x, magnitudes = _bfloat16s(), _magnitudes("hifloat8").astype(np.float32)
    below, above = _neighbours(x, "hifloat8")
    # Exponents -3 to 3, and those under -23, round to nearest: both choices are that code.
    nearest = np.tile((x < 2.0**-23) | ((x >= 2.0**-3) & (x < 2.0**4)), 2)
    down, up = (
        np.where(nearest, _nearest_table("hifloat8", saturate), _signed(codes, x, "hifloat8", saturate))
        for codes in (below, above)
    )
    return down, up, np.tile(magnitudes[below], 2), np.tile(magnitudes[above] - magnitudes[below], 2)
