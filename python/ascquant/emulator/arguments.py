"""How Python values become the arguments of a user's kernel."""

from collections.abc import Sequence
from ctypes import Array as CArray
from ctypes import Structure, c_char_p, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from .._core.call import whole_number
from .._core.memory import Array, is_tensor


class Role(IntEnum):
    """Mirrors emulator/runtime/core/device.h."""

    INPUT = 0
    OUTPUT = 1
    INPUT_AND_OUTPUT = 2
    WORKSPACE = 3
    ABSENT = 4
    TENSOR_LIST = 5


# An optional input or output that is not given: a null pointer.
ABSENT = Role.ABSENT


@dataclass(frozen=True)
class Workspace:
    """An argument that is scratch memory: it starts uninitialised, and may end so."""

    nbytes: int


@dataclass(frozen=True)
class Output:
    """An array that the kernel must fill: it starts uninitialised, and a byte that is left so is a fault."""

    array: Array


class Region(NamedTuple):
    name: str
    array: Array
    role: Role


class Argument(Structure):
    _fields_ = (("name", c_char_p), ("data", c_void_p), ("bytes", c_uint64), ("role", c_uint32))


def _memory(name: str, value: object) -> Region:
    if value is None or value is ABSENT:
        return Region(name, np.empty(0, np.uint8), Role.WORKSPACE if value is None else Role.ABSENT)
    if isinstance(value, Workspace):
        size = whole_number(f"the size of {name}", value.nbytes, 2**40, least=0)
        return Region(name, np.empty(size, np.uint8), Role.WORKSPACE)
    if isinstance(value, Output):
        if (region := _memory(name, value.array)).role is not Role.INPUT_AND_OUTPUT:
            raise ValueError(f"{name} is an Output, so it must be an array that can be written")
        return region._replace(role=Role.OUTPUT)
    if isinstance(value, bytes):
        value = np.frombuffer(value, np.uint8)
    if is_tensor(value):
        import torch

        tensor: Array = value
        if tensor.device.type != "cpu" or not tensor.is_contiguous():
            raise ValueError(f"{name} must be a contiguous tensor on the CPU")
        value = tensor.detach().view(-1).view(torch.uint8).numpy()
    if not isinstance(value, np.ndarray) or value.dtype.hasobject:
        raise TypeError(f"{name} is a {type(value).__name__}; a pointer takes an array, bytes, a Workspace or None")
    if not value.flags.c_contiguous or not value.dtype.isnative:
        raise ValueError(f"{name} must be contiguous and in native byte order, since the kernel sees only its bytes")
    return Region(name, value, Role.INPUT_AND_OUTPUT if value.flags.writeable else Role.INPUT)


def _value(name: str, value: Any, word: str) -> Array:
    dtype = np.dtype(word)
    if dtype.kind in "iu":
        value = whole_number(name, value, np.iinfo(dtype).max, np.iinfo(dtype).min)
    elif dtype.type is np.void:
        if not isinstance(value, bytes | np.ndarray | np.void) or np.asarray(value).nbytes != dtype.itemsize:
            raise TypeError(f"{name} is a struct; it takes {dtype.itemsize} bytes, or an array of that size")
        return np.ascontiguousarray(value)
    elif not isinstance(value, int | float | np.generic):
        raise TypeError(f"{name} is a {type(value).__name__}; it must be a number, for a {dtype.name}")
    return np.array(value, dtype)


def _shapes(value: object) -> list[tuple[int, ...]] | None:
    """Of a list of tensors. None for anything else."""
    arrays = [each.array if isinstance(each, Output) else each for each in value] if isinstance(value, list) else []
    is_list = arrays and all(isinstance(each, np.ndarray) or is_tensor(each) for each in arrays)
    return [tuple(each.shape) or (1,) for each in arrays] if is_list else None


def _list_table(shapes: list[tuple[int, ...]], first: int) -> Array:
    """See emulator/kernel/compat/tensor_list.h. The runtime turns the numbers of regions into their addresses."""
    words = [word for index, shape in enumerate(shapes) for word in (len(shape) | index << 32, *shape)]
    if len({len(shape) for shape in shapes}) > 1:  # the table has one rank for all, or no shapes
        words = [len(shapes) << 32, 0xFFFFFFFF]
    return np.array([8 * (1 + len(words)), *words, *range(first, first + len(shapes))], np.uint64)


def regions_of(words: Sequence[str], values: Sequence[Any]) -> list[Region]:
    """One for each parameter, and then one for each tensor in a list. emulator/kernel/user_entry.h has the words."""
    own: list[Region] = []
    listed: list[Region] = []
    for position, (word, value) in enumerate(zip(words, values, strict=True)):
        name = f"argument {position}"
        if word != "pointer":
            own.append(Region(name, _value(name, value, word), Role.INPUT))
        elif shapes := _shapes(value):
            own.append(Region(name, _list_table(shapes, len(words) + len(listed)), Role.TENSOR_LIST))
            listed += [_memory(f"tensor {index} of {name}", each) for index, each in enumerate(value)]
        else:
            own.append(_memory(name, value))
    return own + listed


def table_of(regions: Sequence[Region]) -> "CArray[Argument]":
    """The regions must outlive it."""
    rows = (Argument(name.encode(), array.ctypes.data, array.nbytes, role) for name, array, role in regions)
    return (Argument * len(regions))(*rows)
