"""What the operators need from an array library. This file has NumPy's side, and torch/memory.py has torch's."""

import sys
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from . import dtypes, target
from .dtypes import DType

Array = Any  # a NumPy array or a torch tensor


def is_tensor(value: object) -> bool:
    """Without importing torch: if nobody has, there are no tensors."""
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


class Memory(ABC):
    """The arrays of one library on one device."""

    @abstractmethod
    def accept(self, name: str, value: object) -> Array:
        """The argument, if it is such an array."""

    @abstractmethod
    def dtype_name(self, array: Array) -> str: ...

    @abstractmethod
    def storage_name(self, dtype: DType) -> str:
        """The `dtype_name` of an array that holds this type."""

    def parts(self, dtype: DType) -> tuple[int, ...]:
        """The dimension, if any, that an array of this type has after those of its elements."""
        return ()

    def stored_shape(self, shape: tuple[int, ...], dtype: DType) -> tuple[int, ...]:
        return dtype.stored_shape(shape) + self.parts(dtype)

    @abstractmethod
    def read(self, array: Array) -> list[Any] | None:
        """The values, or None if reading them would mean waiting for a device."""

    @abstractmethod
    def integers(self, values: list[int]) -> Array: ...

    @abstractmethod
    def read_one(self, array: Array) -> Any:
        """The only element as a Python number, or None as for `read`."""

    @abstractmethod
    def scalar(self, value: complex, dtype: DType) -> Array:
        """An array of shape (1,)."""

    @abstractmethod
    def converted(self, array: Array, dtype: DType) -> Array: ...

    @abstractmethod
    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        """An array of this stored shape."""

    @abstractmethod
    def dense(self, array: Array) -> Array:
        """The array as a kernel can read it, copied only if need be."""

    @abstractmethod
    def is_writable_in_place(self, array: Array) -> bool: ...

    @abstractmethod
    def address(self, array: Array) -> int: ...

    @abstractmethod
    def overlap(self, first: Array, second: Array) -> bool: ...

    def target(self) -> target.Target:
        return target.host()

    def stream(self) -> int | None:
        return None

    def workspace(self, size: int) -> tuple[Array, int]:
        array = self.empty((size,), dtypes.UINT8)
        return array, self.address(array)


class NumpyMemory(Memory):
    # dtype.name takes microseconds.
    _NAMES = {dtype.storage: dtype.storage.name for dtype in dtypes.ALL} | {dtypes.STRING.storage: "string"}

    def accept(self, name: str, value: object) -> Array:
        if not isinstance(value, np.ndarray | np.generic):
            raise TypeError(f"{name} is a {type(value).__name__}; pass all NumPy arrays or all torch tensors")
        return np.asarray(value)

    def dtype_name(self, array: Array) -> str:
        return self._NAMES.get(array.dtype) or ("string" if array.dtype.kind in "UST" else str(array.dtype.name))

    def storage_name(self, dtype: DType) -> str:
        return self._NAMES[dtype.storage]

    def parts(self, dtype: DType) -> tuple[int, ...]:
        return (2,) if dtype is dtypes.COMPLEX32 else ()

    def read(self, array: Array) -> list[Any]:
        values: list[Any] = array.tolist()
        return values

    def integers(self, values: list[int]) -> Array:
        return np.array(values, np.int64)

    def read_one(self, array: Array) -> Any:
        return self.dense(array).item()

    def scalar(self, value: complex, dtype: DType) -> Array:
        return np.array([value], dtype.storage)

    def converted(self, array: Array, dtype: DType) -> Array:
        with np.errstate(over="ignore"):
            return array.astype(dtype.storage, copy=False)

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        return np.empty(shape, dtype.storage)

    @staticmethod
    def _is_dense(array: Array) -> bool:
        flags = array.flags
        return bool(flags.c_contiguous and flags.aligned and array.dtype.isnative)

    def dense(self, array: Array) -> Array:
        return array if self._is_dense(array) else array.astype(array.dtype.newbyteorder("="), order="C")

    def is_writable_in_place(self, array: Array) -> bool:
        return self._is_dense(array) and array.flags.writeable

    def address(self, array: Array) -> int:
        return int(array.ctypes.data)

    def overlap(self, first: Array, second: Array) -> bool:
        return bool(np.may_share_memory(first, second))


NUMPY = NumpyMemory()
