"""What the dynamic quantizers and their dequantizers share. A block is all the elements that take one descale."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .._core.call import Call
from .._core.dtypes import BFLOAT16, FLOAT8_E8M0, DType
from . import _codes
from ._reference import Host, group_ends
from .group_quant import CHUNK

Shape = tuple[int, ...]
Rows = Callable[[slice], Host]  # gives some rows of a tensor, as float32

# The code's value that a block's largest magnitude is taken to. hifloat8 goes further, but with fewer bits.
TARGETS = {"int8": 127, "int4": 7, "float8_e4m3fn": 448, "float8_e5m2": 57344, "hifloat8": 15, "float4_e2m1": 6}
LEAST_AMAX = np.float32(2.0**-100)
MX_BIAS, MX_NAN = 127, 255


def as_rows(array: Host) -> Host:
    return array.reshape(math.prod(array.shape[:-1]), array.shape[-1])


def rows_of(x: Host) -> Rows:
    rows = as_rows(x)
    return lambda part: rows[part].astype(np.float32)


class Blocks(NamedTuple):
    """The place of an element's descale, in the flattened descales, is a term for its row plus one for its column."""

    rows: int  # without any padding
    columns: int
    of_rows: Callable[[Host], Host]
    of_columns: Callable[[Host], Host]

    def pieces(self) -> Iterator[tuple[slice, Host]]:
        """Some rows, and the places for their elements."""
        step = CHUNK // max(self.columns, 1) + 1
        for first in range(0, self.rows if self.columns else 0, step):
            rows = np.arange(first, min(first + step, self.rows))
            places = self.of_rows(rows)[:, None] + self.of_columns(np.arange(self.columns))
            yield slice(first, first + len(rows)), places

    def amax(self, values: Rows, count: int) -> Host:
        """For each of `count` descales. NaN wins, and a descale that no element takes gets 0."""
        largest = np.zeros(count, np.float32)
        for part, places in self.pieces():
            # Magnitudes order as their bits do, with NaN above inf.
            np.maximum.at(largest.view(np.uint32), places.reshape(-1), np.abs(values(part)).view(np.uint32).reshape(-1))
        return largest


def tiled(shape: Shape, descales: Shape, height: int, width: int) -> Blocks:
    """Rectangles within each matrix, and a row of descales for each row of them. A width of 0 is the whole row."""
    rows, columns = math.prod(shape[:-1]), shape[-1]
    if width == 0:
        return Blocks(rows, columns, lambda row: row, np.zeros_like)
    tall = shape[-2] if len(shape) > 1 else 1
    down, across = -(-tall // height), math.prod(descales[len(shape) - 1 :])
    return Blocks(
        rows, columns, lambda row: (row // tall * down + row % tall // height) * across, lambda at: at // width
    )


def mx_blocks(call: Call, descales: Shape) -> Blocks:
    """For the first input of an operator with an axis, whose last input is the group list."""
    shape, entries = call.inputs[0].shape, call.arrays[-1]
    if call.attrs["axis"] % len(shape) == len(shape) - 1:
        return tiled(shape, descales, 1, 32)
    tall, columns = shape[-2:]
    ends = None if entries is None else group_ends(call, entries).astype(np.int64)

    def of_rows(rows: Host) -> Host:
        if ends is None:
            first_pair, block = rows // tall * descales[-3], rows % tall // 32
        else:
            group = np.searchsorted(ends, rows, side="right")
            start = np.append(0, ends)[group]
            first_pair, block = start // 64 + group, (rows - start) // 32
        return np.asarray((first_pair + block // 2) * 2 * columns + block % 2)

    return Blocks(math.prod(shape[:-1]) if ends is None else int(ends[-1]), columns, of_rows, lambda at: 2 * at)


def descale_values(descales: Host) -> Host:
    """In float32. Bytes are MX exponents."""
    if descales.itemsize > 1:
        return descales.astype(np.float32)
    powers = np.append(np.exp2(np.arange(MX_NAN) - float(MX_BIAS)), np.nan).astype(np.float32)
    return np.asarray(powers[descales.view(np.uint8)])


class Quantizer(NamedTuple):
    codes: DType
    descales: DType
    rule: str = ""  # "ceil" or "floor", where descales are powers of two

    def _exponents(self, amax: Host) -> Host:
        (fraction, exponent), target = np.frexp(amax.astype(np.float64)), math.frexp(TARGETS[self.codes.name])
        return np.asarray(exponent - target[1] + (fraction > target[0]) * (self.rule == "ceil"))

    def descale(self, amax: Host) -> Host:
        """As stored."""
        if self.descales is FLOAT8_E8M0:
            biased = np.where(amax == 0, 0, np.maximum(self._exponents(amax) + MX_BIAS, 0))
            return np.where(np.isfinite(amax), biased, MX_NAN).astype(np.uint8)
        held = np.maximum(amax, LEAST_AMAX)
        if self.rule:
            descale = np.ldexp(np.float32(1), self._exponents(held))
        else:
            descale = held * (np.float32(1) / np.float32(TARGETS[self.codes.name]))
        if self.descales is BFLOAT16:
            fraction, exponent = np.frexp(descale)
            descale = np.ldexp(np.ceil(fraction * 256) / 256, exponent)
        return np.where(np.isfinite(amax), descale, np.nan).astype(self.descales.storage)

    def encode(self, values: Host, descales: Host) -> Host:
        """Under a descale of NaN, every product is NaN, and so every code is 0."""
        return _codes.encode(values * (np.float32(1) / descale_values(descales)), self.codes)

    def run(self, values: Rows, blocks: Blocks, y: Host, descale: Host) -> None:
        descales, rows = descale.reshape(-1), as_rows(y)
        descales[:] = self.descale(blocks.amax(values, descales.size))
        rows[blocks.rows :] = 0
        for part, places in blocks.pieces():
            rows[part] = _codes.packed(self.encode(values(part), descales[places]), self.codes)


def quantize(call: Call, blocks: Blocks, rule: str, y: Host, descale: Host) -> None:
    Quantizer(call.outputs[0].dtype, call.outputs[1].dtype, rule).run(rows_of(call.arrays[0]), blocks, y, descale)


def dequantize(call: Call, blocks: Blocks, x: Host) -> None:
    stored, descales, rows = as_rows(call.arrays[0]), call.arrays[1].reshape(-1), as_rows(x)
    source = call.inputs[0].dtype
    rows[blocks.rows :] = 0
    for part, places in blocks.pieces():
        values = _codes.decode(_codes.unpacked(stored[part], source), source)
        rows[part] = (values * descale_values(descales[places])).astype(x.dtype)
