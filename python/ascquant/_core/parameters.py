"""What a declaration's annotations say of its parameters: a Port checks an input, and an Option anything else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from . import dtypes
from .call import MAX_RANK, Input, whole_number
from .dtypes import DType
from .memory import Array, Memory
from .registry import Operator

Known = dict[str, Any]  # a call's options, and then its inputs, as far as they have been checked


def take_array(
    memory: Memory, name: str, value: object, allowed: Sequence[DType], stored: DType | None = None
) -> Input:
    """Checks an argument's kind, device and dtype. `stored` is its type, if that is held in arrays of another."""
    array = memory.accept(name, value)
    found, shape = memory.dtype_name(array), tuple(array.shape)
    dtype = stored or dtypes.BY_NAME.get(found)
    if dtype is None or not (stored or dtype in allowed):
        raise TypeError(f"{name} has dtype {found}; it must be {dtypes.listing([each.name for each in allowed])}")
    # This also refuses ml_dtypes' 4-bit types, which are one to a byte, and torch's quantized tensors.
    if found != (storage := memory.storage_name(dtype)):
        raise TypeError(f"{name} has dtype {found}; it must be {storage} to hold the src_type {dtype.name}")
    if memory.parts(dtype):
        if shape[-1:] != memory.parts(dtype):
            raise ValueError(f"{name} has shape {shape}; to hold {dtype.name}, its last dimension must be 2")
        shape = shape[:-1]
    if dtype.packing > 1:
        if not shape:
            raise ValueError(f"{name} has shape (); {dtype.name} is packed, so it must have a dimension")
        shape = (*shape[:-1], shape[-1] * dtype.packing)
    return Input(array, shape, dtype)


def absent(op: Operator, name: str, known: Known) -> Input:
    """An optional input that was left out. It has its dtype in the first row that fits the inputs before it."""
    at = op.inputs.index(name)
    before = tuple([known[port].dtype for port in op.inputs[:at]])
    return Input(None, (), next(row[at] for rows in op.socs.values() for row in rows if row[:at] == before))


@dataclass(frozen=True)
class Port:
    """An input array. An input with no Port in its annotation gets the default one."""

    least_rank: int = 0
    most_rank: int = MAX_RANK
    allowed: Sequence[DType] = ()  # in place of the OpDef's dtypes
    named_by: str = ""  # the option that gives its type, where that is stored as another

    def take(self, memory: Memory, op: Operator, name: str, value: object, known: Known) -> Input:
        if name in op.optional:
            return self._take_optional(memory, op, name, value, known)
        given = take_array(memory, name, value, self.allowed or op.dtypes[name], known.get(self.named_by))
        least, most = self.least_rank, self.most_rank
        if not least <= len(given.shape) <= most:
            allowed = f"{least}" if least == most else f"{least} to {most}" if least else f"at most {most}"
            raise ValueError(f"{name} has shape {given.shape}; it must have {allowed} dimensions")
        return given

    def _take_optional(self, memory: Memory, op: Operator, name: str, value: object, known: Known) -> Input:
        """It has no say in the choice of kernel, so the inputs before it fix its dtype."""
        stand_in = absent(op, name, known)
        if value is None:
            return stand_in
        given = take_array(memory, name, value, op.dtypes[name])
        if given.dtype is not (dtype := stand_in.dtype):
            raise TypeError(f"{name} has dtype {given.dtype.name}; with these inputs it must be {dtype.name}")
        return given

    def as_tensor(self, memory: Memory, op: Operator, name: str, value: object, known: Known) -> Array:
        """The argument for the torch operator. Here `known` has the earlier inputs as tensors."""
        return value if value is None and name in op.optional else memory.accept(name, value)


class Codes(Port):
    """A quantizer's result. An array of uint8 does not tell its format."""

    def take(self, memory: Memory, op: Operator, name: str, value: object, known: Known) -> Input:
        if known[self.named_by] is None and memory.dtype_name(memory.accept(name, value)) == "uint8":
            held = sorted(each.name for each in op.dtypes[name] if memory.storage_name(each) == "uint8")
            raise TypeError(f"{name} has dtype uint8; {self.named_by} must say whether it holds {dtypes.listing(held)}")
        return super().take(memory, op, name, value, known)


@dataclass(frozen=True)
class Option:
    """torch.compile traces `read`, which checks a value and gives the form that the declaration's body sees."""

    schema: str  # its type in the torch operator, or "" if that does not have it
    read: Callable[[Operator, str, Any, Known], Any]
    attr: str | tuple[str, ...] = ""  # the OpDef's name for it, if that differs, or a name for each of its entries
    to_attr: Callable[[Any], Any] = lambda value: value

    def attrs(self, name: str, value: object) -> dict[str, Any]:
        """The attributes for a value that `read` gave."""
        if isinstance(self.attr, tuple):
            return dict(zip(self.attr, self.to_attr(value), strict=True))
        return {self.attr or name: self.to_attr(value)}


FLAG = Option("bool", lambda op, name, value, known: bool(value))


def count(most: int, least: int = 1) -> Option:
    return Option("int", lambda op, name, value, known: whole_number(name, value, most, least))


def dtype_of(allowed: str | Sequence[DType], schema: str = "str", attr: str = "") -> Option:
    """One of these dtypes, or of those that the OpDef has for the port of this name. Unless required, also None."""

    def read(op: Operator, name: str, value: object, known: Known) -> DType | None:
        if value is None and schema != "str":
            return None
        return dtypes.parse(name, value, op.dtypes[allowed] if isinstance(allowed, str) else allowed)

    return Option(schema, read, attr, lambda dtype: dtype.code)
