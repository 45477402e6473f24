import mmap
from collections.abc import Iterable
from ctypes import CDLL, c_int, c_size_t, c_void_p
from typing import Any

import torch

from .. import dtypes
from ..aclnn import bind
from ..dtypes import DType
from ..memory import Array, Memory

# By name, since torch.compile cannot trace a DType as a key.
STORAGE_NAMES = {dtype.name: dtype.storage.name for dtype in dtypes.ALL} | {"complex32": "complex32"}
TORCH_DTYPES = {each: getattr(torch, STORAGE_NAMES[each.name]) for each in dtypes.ALL if each is not dtypes.STRING}
HUGE_PAGE = 2 << 20

_madvise = bind(CDLL(None), "madvise", c_int, [c_void_p, c_size_t, c_int])


def dtype_name(tensor: torch.Tensor) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def require_tensor(name: str, value: object, device: torch.device) -> torch.Tensor:
    if not isinstance(value, torch.Tensor):
        raise TypeError(f"{name} is a {type(value).__name__}; pass all NumPy arrays or all torch tensors")
    if value.layout != torch.strided:
        raise TypeError(f"{name} has layout {value.layout}; it must be a dense tensor")
    if value.device != device:
        raise ValueError(f"{name} is on {value.device}; it must be on {device}, as the first argument is")
    return value


def first_device(arguments: Iterable[object]) -> torch.device:
    for each in arguments:
        if isinstance(each, torch.Tensor):
            return each.device
    raise TypeError("no argument is a tensor")


def _is_dense(tensor: torch.Tensor) -> bool:
    return tensor.is_contiguous() and not tensor.is_neg() and not tensor.is_conj()


def _byte_range(tensor: torch.Tensor) -> range:
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return range(tensor.data_ptr(), tensor.data_ptr() + (last + 1) * tensor.element_size())


class TorchMemory(Memory):
    """Tensors whose values the host does not read: those on a device, and the fake ones that compilers trace."""

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def accept(self, name: str, value: object) -> Array:
        return require_tensor(name, value, self.device)

    def dtype_name(self, array: Array) -> str:
        return dtype_name(array)

    def storage_name(self, dtype: DType) -> str:
        return STORAGE_NAMES[dtype.name]

    def read(self, array: Array) -> list[Any] | None:
        return None

    def integers(self, values: list[int]) -> Array:
        return torch.tensor(values, dtype=torch.int64, device=self.device)

    def read_one(self, array: Array) -> Any:
        return None

    def scalar(self, value: complex, dtype: DType) -> Array:
        # A fill, since a copy from the host would wait for the device.
        return torch.full((1,), value, dtype=getattr(torch, dtype.name), device=self.device)

    def converted(self, array: Array, dtype: DType) -> Array:
        wanted = getattr(torch, dtype.name)  # torch.compile cannot trace TORCH_DTYPES
        return array if array.dtype == wanted else array.to(wanted)

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        return torch.empty(size=shape, dtype=TORCH_DTYPES[dtype], device=self.device)

    def dense(self, array: Array) -> Array:
        return array if _is_dense(array) else array.resolve_neg().resolve_conj().contiguous()

    def is_writable_in_place(self, array: Array) -> bool:
        return _is_dense(array)

    def address(self, array: torch.Tensor) -> int:
        return array.data_ptr()

    def overlap(self, first: Array, second: Array) -> bool:
        if first.numel() == 0 or second.numel() == 0:
            return False
        one, other = _byte_range(first), _byte_range(second)
        return one.start < other.stop and other.start < one.stop


class CpuMemory(TorchMemory):
    def read(self, array: Array) -> list[Any]:
        values: list[Any] = array.tolist()
        return values

    def read_one(self, array: Array) -> Any:
        return array.item()

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        tensor = TorchMemory.empty(self, shape, dtype)
        # Faulting in a fresh output 4 KiB at a time takes longer than the kernel. NumPy asks for huge pages too.
        if tensor.nbytes >= 2 * HUGE_PAGE:
            skip = -tensor.data_ptr() % mmap.PAGESIZE
            _madvise(tensor.data_ptr() + skip, tensor.nbytes - skip, mmap.MADV_HUGEPAGE)
        return tensor


CPU = CpuMemory(torch.device("cpu"))
