"""What the operators need from torch's tensors."""

import math
import mmap
import operator
from collections.abc import Callable, Sequence
from ctypes import CDLL, c_int, c_size_t, c_void_p
from functools import partial
from operator import attrgetter
from typing import Any

import torch

from .._core import dtypes
from .._core.dtypes import DType
from .._core.memory import Array, Memory, wrong_kind
from .._core.subnormals import keeping_subnormals
from .aclnn import bind
from .target import has_lost_its_workers

# By name, since torch.compile cannot trace a DType as a key.
STORAGE_NAMES = {dtype.name: dtype.storage.name for dtype in dtypes.ALL} | {"complex32": "complex32"}
TORCH_DTYPES = {each: getattr(torch, STORAGE_NAMES[each.name]) for each in dtypes.ALL if each is not dtypes.STRING}
HUGE_PAGE = 2 << 20

_madvise = bind(CDLL(None), "madvise", c_int, [c_void_p, c_size_t, c_int])


def dtype_name(tensor: torch.Tensor) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def require_tensor(name: str, value: object, device: torch.device) -> torch.Tensor:
    if not isinstance(value, torch.Tensor):
        raise wrong_kind(name, value, "torch tensor")
    # torch.compile takes only dense tensors, and refuses to look at the layout of a gradient.
    if not torch.compiler.is_compiling() and value.layout != torch.strided:
        raise TypeError(f"{name} has layout {value.layout}; it must be a dense tensor")
    if value.device != device:
        raise ValueError(f"{name} is on {value.device}; it must be on {device}, as the first argument is")
    return value


def _is_dense(tensor: torch.Tensor) -> bool:
    return tensor.is_contiguous() and not (tensor.is_neg() or tensor.is_conj() or tensor._is_zerotensor())


def _is_subnormal(number: float) -> bool:
    return 0 < abs(number) < 2.0**-126


def _extent(tensor: torch.Tensor) -> int:
    """The bytes from its first element to the end of its last."""
    if tensor.is_contiguous():
        return tensor.nbytes
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return (last + 1) * tensor.element_size()


class TorchMemory(Memory):
    """Tensors whose values the host does not read: those on a device, and the fake ones that compilers trace."""

    KINDS = (torch.Tensor, torch.nn.Parameter)
    READABLE = False
    layout: Callable[[Array], object] = attrgetter("shape", "dtype", "device", "layout")

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def accept(self, name: str, value: object) -> Array:
        return require_tensor(name, value, self.device)

    def dtype_name(self, array: Array) -> str:
        return dtype_name(array)

    def storage_name(self, dtype: DType) -> str:
        return STORAGE_NAMES[dtype.name]

    def known_integers(self, values: Sequence[Any]) -> list[int] | None:
        # Under torch.compile, entries that changed since the last call arrive as symbols, so that one graph serves any
        # list. A device's kernel would not check them, so there they become constants of a new graph.
        if torch.compiler.is_compiling() and self.device.type == "cpu":
            return None
        return [operator.index(value) for value in values]

    def integers(self, values: list[int]) -> Array:
        return torch.tensor(values, dtype=torch.int64, device=self.device)

    def scalar(self, value: complex, dtype: DType) -> Array:
        # A thread that flushes subnormals would lose one in the conversion, so it goes as bits.
        if dtype is dtypes.COMPLEX64 and (_is_subnormal(value.real) or _is_subnormal(value.imag)):
            parts = [self.scalar(part, dtypes.FLOAT32) for part in (value.real, value.imag)]
            return torch.cat(parts).view(torch.complex64)
        if dtype is dtypes.FLOAT32 and isinstance(value, float) and _is_subnormal(value):
            fraction, exponent = math.frexp(abs(value))
            bits = round(math.ldexp(fraction, exponent + 149)) - (2**31 if value < 0 else 0)
            return self.scalar(bits, dtypes.INT32).view(torch.float32)
        # A fill, since a copy from the host would wait for the device.
        return torch.full((1,), value, dtype=getattr(torch, dtype.name), device=self.device)

    def converted(self, array: Array, dtype: DType) -> Array:
        wanted = getattr(torch, dtype.name)  # torch.compile cannot trace TORCH_DTYPES
        return array if array.dtype == wanted else array.to(wanted)

    def allocator(self, shape: tuple[int, ...], dtype: DType) -> Callable[[], Array]:
        return partial(torch.empty, size=shape, dtype=TORCH_DTYPES[dtype], device=self.device)

    def dense(self, array: Array) -> Array:
        # A clone applies a lazy sign, and gives memory to one of autograd's ZeroTensors.
        return array if _is_dense(array) else array.detach().clone(memory_format=torch.contiguous_format)

    def is_writable_in_place(self, array: Array) -> bool:
        return _is_dense(array)

    address = staticmethod(torch.Tensor.data_ptr)

    def overlap(self, first: Array, second: Array) -> bool:
        gap = second.data_ptr() - first.data_ptr()
        reaches = gap < _extent(first) if gap >= 0 else -gap < _extent(second)
        return bool(reaches and first.numel() and second.numel())


def _in_huge_pages(allocate: Callable[[], torch.Tensor]) -> torch.Tensor:
    """Faulting in a fresh output 4 KiB at a time takes longer than the kernel. NumPy asks for huge pages too."""
    tensor = allocate()
    skip = -tensor.data_ptr() % mmap.PAGESIZE
    _madvise(tensor.data_ptr() + skip, tensor.nbytes - skip, mmap.MADV_HUGEPAGE)
    return tensor


class CpuMemory(TorchMemory):
    READABLE = True

    def read_one(self, array: Array) -> Any:
        return array.item()

    def dense(self, array: Array) -> Array:
        if _is_dense(array):
            return array
        if not has_lost_its_workers():
            return super().dense(array)
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            return super().dense(array)
        finally:
            torch.set_num_threads(threads)

    @keeping_subnormals
    def converted(self, array: Array, dtype: DType) -> Array:
        return super().converted(array, dtype)

    def allocator(self, shape: tuple[int, ...], dtype: DType) -> Callable[[], Array]:
        allocate = super().allocator(shape, dtype)
        large = math.prod(shape) * TORCH_DTYPES[dtype].itemsize >= 2 * HUGE_PAGE
        return partial(_in_huge_pages, allocate) if large else allocate


class DispatchedMemory(CpuMemory):
    """What torch's dispatcher hands to a CPU kernel: strided tensors on the CPU, with no lazy sign or lazy zeros."""

    layout = attrgetter("shape", "dtype")

    def dense(self, array: Array) -> Array:
        return array if array.is_contiguous() else super().dense(array)


CPU = CpuMemory(torch.device("cpu"))
DISPATCHED = DispatchedMemory(CPU.device)
