"""The formats that the quantizers give. Here every code has a byte of its own, until it is packed."""

import numpy as np

from .._core.dtypes import FLOAT4_E2M1, INT4, INT8, DType
from . import float8
from ._reference import Host
from .cast import FLOAT4

_E2M1 = FLOAT4[FLOAT4_E2M1.name].astype(np.float32)


def unpacked(stored: Host, dtype: DType) -> Host:
    codes = stored.view(np.uint8)
    if dtype.packing == 1:
        return codes
    return np.stack([codes % 16, codes // 16], axis=-1).reshape(*codes.shape[:-1], 2 * codes.shape[-1])


def packed(codes: Host, dtype: DType) -> Host:
    stored: Host = codes if dtype.packing == 1 else codes[..., ::2] + codes[..., 1::2] * np.uint8(16)
    return stored.view(dtype.storage)


def decode(codes: Host, dtype: DType) -> Host:
    """The exact values, in float32."""
    if dtype is INT8:
        return codes.view(np.int8).astype(np.float32)
    if dtype is INT4:
        return ((codes.astype(np.int8) + 8) % 16 - 8).astype(np.float32)
    if dtype is FLOAT4_E2M1:
        return np.asarray(np.concatenate([_E2M1, -_E2M1])[codes])
    return float8.decode(codes, dtype.name)


def encode(values: Host, dtype: DType) -> Host:
    """The nearest code to each float32, saturating. NaN gives 0."""
    if dtype not in (INT8, INT4, FLOAT4_E2M1):
        return float8.encode(values, dtype.name, saturate=True)
    values = np.where(np.isnan(values), np.float32(0), values)
    if dtype is FLOAT4_E2M1:
        midpoints = (_E2M1[:-1] + _E2M1[1:]) / 2
        below, above = (midpoints.searchsorted(np.abs(values), side) for side in ("left", "right"))  # differ at a tie
        return np.asarray(np.where(below % 2, above, below) + 8 * np.signbit(values), np.uint8)
    limit = 128 if dtype is INT8 else 8
    return np.asarray(np.rint(values).clip(-limit, limit - 1).astype(np.int16) % (2 * limit), np.uint8)
