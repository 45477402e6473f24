"""Element types, and the many ways to name one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import ml_dtypes
import numpy as np

# torch_npu's dtype constants are GE codes plus this.
TORCH_NPU_OFFSET = 256


@dataclass(frozen=True, eq=False)
class DType:
    name: str
    code: int  # ge::DataType, which is also the aclDataType
    storage: np.dtype[Any]  # NumPy's. torch has a dtype of the same name, except for strings
    packing: int = 1  # elements in one of storage, along the last dimension and from the lowest bits up

    def stored_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape if self.packing == 1 else (*shape[:-1], shape[-1] // self.packing)


FLOAT32 = DType("float32", 0, np.dtype(np.float32))
FLOAT16 = DType("float16", 1, np.dtype(np.float16))
INT8 = DType("int8", 2, np.dtype(np.int8))
INT32 = DType("int32", 3, np.dtype(np.int32))
UINT8 = DType("uint8", 4, np.dtype(np.uint8))
INT16 = DType("int16", 6, np.dtype(np.int16))
UINT16 = DType("uint16", 7, np.dtype(np.uint16))
UINT32 = DType("uint32", 8, np.dtype(np.uint32))
INT64 = DType("int64", 9, np.dtype(np.int64))
UINT64 = DType("uint64", 10, np.dtype(np.uint64))
FLOAT64 = DType("float64", 11, np.dtype(np.float64))
BOOL = DType("bool", 12, np.dtype(np.bool_))
STRING = DType("string", 13, np.dtype(np.str_))  # also bytes and StringDType, of any length
COMPLEX64 = DType("complex64", 16, np.dtype(np.complex64))
COMPLEX128 = DType("complex128", 17, np.dtype(np.complex128))
QINT8 = DType("qint8", 18, np.dtype(np.int8))
QINT16 = DType("qint16", 19, np.dtype(np.int16))
QINT32 = DType("qint32", 20, np.dtype(np.int32))
QUINT8 = DType("quint8", 21, np.dtype(np.uint8))
QUINT16 = DType("quint16", 22, np.dtype(np.uint16))
BFLOAT16 = DType("bfloat16", 27, np.dtype(ml_dtypes.bfloat16))
INT4 = DType("int4", 29, np.dtype(np.uint8), packing=2)
UINT1 = DType("uint1", 30, np.dtype(np.uint8), packing=8)
COMPLEX32 = DType("complex32", 33, np.dtype(np.float16))  # NumPy adds a last dimension of 2; torch has the type
HIFLOAT8 = DType("hifloat8", 34, np.dtype(np.uint8))
FLOAT8_E5M2 = DType("float8_e5m2", 35, np.dtype(ml_dtypes.float8_e5m2))
FLOAT8_E4M3FN = DType("float8_e4m3fn", 36, np.dtype(ml_dtypes.float8_e4m3fn))
FLOAT8_E8M0 = DType("float8_e8m0", 37, np.dtype(np.uint8))  # an MX descale, 2^(byte - 127)
FLOAT4_E2M1 = DType("float4_e2m1", 40, np.dtype(np.uint8), packing=2)
FLOAT4_E1M2 = DType("float4_e1m2", 41, np.dtype(np.uint8), packing=2)

ALL = tuple([value for value in globals().values() if isinstance(value, DType)])
BY_NAME = {dtype.name: dtype for dtype in ALL}
BY_CODE = {dtype.code: dtype for dtype in ALL}
# CANN builds no kernel for a qint type, so the plain integer with the same bits takes its place.
PLAIN = {each: BY_NAME[each.storage.name] for each in (QINT8, QINT16, QINT32, QUINT8, QUINT16)}
# With what ml_dtypes and torch call float4_e2m1.
_SPELLINGS = BY_NAME | {"float4_e2m1fn": FLOAT4_E2M1, "float4_e2m1fn_x2": FLOAT4_E2M1}


def string_of(storage: np.dtype[Any]) -> DType:
    """STRING, for a result of one kind and length."""
    return replace(STRING, storage=storage if storage.isnative else storage.newbyteorder())


def find(value: object) -> DType | None:
    if isinstance(value, str):
        return _SPELLINGS.get(value.lower())
    if isinstance(value, (int, np.integer)) and not isinstance(value, bool):
        code = int(value)
        return BY_CODE.get(code if code < TORCH_NPU_OFFSET else code - TORCH_NPU_OFFSET)
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return _SPELLINGS.get(np.dtype(value).name)
    if type(value).__module__ == "torch":
        return _SPELLINGS.get(str(value).removeprefix("torch."))
    return None


def listing(choices: Sequence[object]) -> str:
    """'a, b or c', for error messages."""
    *first, last = map(str, choices)
    return f"{', '.join(first)} or {last}" if first else last


def parse(argument: str, value: object, allowed: Sequence[DType]) -> DType:
    """Reads a name in any letter case, a NumPy or torch dtype, a GE code or a torch_npu code."""
    dtype = find(value)
    if dtype is None or dtype not in allowed:
        choices = listing([f"{choice.name} ({choice.code})" for choice in allowed])
        raise TypeError(f"{argument} is {value!r}; it must be {choices}")
    return dtype
