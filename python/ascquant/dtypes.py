"""Element types, and the many ways to name one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

# torch_npu's dtype constants are GE codes plus this.
TORCH_NPU_OFFSET = 256


@dataclass(frozen=True, eq=False)
class DType:
    name: str
    code: int  # ge::DataType, which is also the aclDataType
    storage: np.dtype[Any]  # torch has a dtype of the same name
    packing: int = 1  # elements in one of storage, along the last dimension and from the lowest bits up

    def stored_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape if self.packing == 1 else (*shape[:-1], shape[-1] // self.packing)


FLOAT32 = DType("float32", 0, np.dtype(np.float32))
FLOAT16 = DType("float16", 1, np.dtype(np.float16))
INT8 = DType("int8", 2, np.dtype(np.int8))
INT32 = DType("int32", 3, np.dtype(np.int32))
UINT8 = DType("uint8", 4, np.dtype(np.uint8))
INT16 = DType("int16", 6, np.dtype(np.int16))
INT64 = DType("int64", 9, np.dtype(np.int64))
BFLOAT16 = DType("bfloat16", 27, np.dtype(ml_dtypes.bfloat16))
INT4 = DType("int4", 29, np.dtype(np.uint8), packing=2)
HIFLOAT8 = DType("hifloat8", 34, np.dtype(np.uint8))
FLOAT8_E5M2 = DType("float8_e5m2", 35, np.dtype(ml_dtypes.float8_e5m2))
FLOAT8_E4M3FN = DType("float8_e4m3fn", 36, np.dtype(ml_dtypes.float8_e4m3fn))

ALL = (FLOAT32, FLOAT16, INT8, INT32, UINT8, INT16, INT64, BFLOAT16, INT4, HIFLOAT8, FLOAT8_E5M2, FLOAT8_E4M3FN)
BY_NAME = {dtype.name: dtype for dtype in ALL}
BY_CODE = {dtype.code: dtype for dtype in ALL}


def _find(value: object) -> DType | None:
    if isinstance(value, str):
        return BY_NAME.get(value.lower())
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        code = int(value)
        return BY_CODE.get(code if code < TORCH_NPU_OFFSET else code - TORCH_NPU_OFFSET)
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return BY_NAME.get(np.dtype(value).name)
    if type(value).__module__ == "torch":
        return BY_NAME.get(str(value).removeprefix("torch."))
    return None


def listing(choices: Sequence[object]) -> str:
    """'a, b or c', for error messages."""
    *first, last = map(str, choices)
    return f"{', '.join(first)} or {last}" if first else last


def parse(argument: str, value: object, allowed: Sequence[DType]) -> DType:
    """Reads a name in any letter case, a NumPy or torch dtype, a GE code or a torch_npu code."""
    dtype = _find(value)
    if dtype is None or dtype not in allowed:
        choices = listing([f"{choice.name} ({choice.code})" for choice in allowed])
        raise TypeError(f"{argument} is {value!r}; it must be {choices}")
    return dtype
