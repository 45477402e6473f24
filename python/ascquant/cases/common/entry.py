"""A row of one of Huawei's case lists, in either format. It holds shapes, dtypes and ranges, but no data."""

import math
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ... import oracle
from ..._core import dtypes
from ..._core.memory import NUMPY
from ..._core.registry import Operator
from . import values
from .call import Host, Options, Rng, Unreadable, Unusable

DEFAULT_RANGE = (-2, 2)  # ttk's
_SHORT_NAMES = {"float": "float32", "half": "float16", "double": "float64", "int": "int32", "int64_t": "int64"}
_PREFIXES = {"fp": "float", "bf": "bfloat", "c": "complex", "hif": "hifloat", "hifp": "hifloat"}
# CANN's types that no operator here takes.
_OTHER_TYPES = ("float6_e2m3", "float6_e3m2", "hifloat4", "int2", "uint2")


def snake_case(name: str) -> str:
    """'GroupQuant' and 'aclnnGroupQuant' are 'group_quant'."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name.strip().removeprefix("aclnn")).lower()


def api_name(name: str) -> str:
    """Of an aclnn or torch function. 'aclnnInplaceAdd' is 'add_', as in torch: the kernel 'inplace_add' is another."""
    return re.sub(r"^inplace_(.*)", r"\1_", snake_case(name.rpartition(".")[2]).removeprefix("npu_"))


def dtype_name(value: object) -> str:
    name = str(value).strip().lower().removeprefix("torch.")
    name = re.sub(r"^[a-z]+(?=\d)", lambda prefix: _PREFIXES.get(prefix[0], prefix[0]), _SHORT_NAMES.get(name, name))
    if dtype := dtypes.find(value if isinstance(value, int) else name):
        return dtype.name
    if name in _OTHER_TYPES or isinstance(value, int):
        raise Unusable(f"no operator takes the dtype {name}")
    raise Unreadable(f"{value!r} is not the name of a dtype")


class Stated(NamedTuple):
    """What a case list says of an output. It may leave out either part."""

    dtype: str = ""
    shape: tuple[int, ...] | None = None  # in elements; -1 is any size

    def fits(self, shape: tuple[int, ...]) -> bool:
        """The lists also write a scalar's shape as (1,)."""
        ours, theirs = shape or (1,), self.shape or (1,)
        same = len(ours) == len(theirs) and all(size in (-1, right) for size, right in zip(theirs, ours, strict=True))
        return self.shape is None or same


def _read_shape(shape: Any, least: int = 0) -> values.Shape:
    if not isinstance(shape, list | tuple) or not all(type(size) is int and size >= least for size in shape):
        raise Unreadable(f"the shape {shape!r} is not a list of sizes")
    return tuple(shape)


def read_output(dtype: Any, shape: Any) -> Stated:
    return Stated("" if dtype is None else dtype_name(dtype), None if shape is None else _read_shape(shape, least=-1))


def _read_range(wanted: Any) -> tuple[float, ...]:
    """The two ends, then any values that must occur."""
    given = list(wanted) if isinstance(wanted, list | tuple) else [wanted]
    if isinstance(wanted, str) and (ends := re.fullmatch(r"[(\[] *(-?\d+\.?\d*), *(-?\d+\.?\d*) *[)\]]", wanted)):
        given = list(map(float, ends.groups()))
    given = [float(each) if each in ("inf", "-inf", "nan") else each for each in given]
    given = given * 2 if len(given) == 1 else given or [None, None]
    given[:2] = [default if end is None else end for end, default in zip(given, DEFAULT_RANGE, strict=False)]
    if not all(isinstance(each, int | float) for each in given):
        raise Unreadable(f"the range {wanted!r} is not a list of numbers")
    return (*sorted(given[:2]), *given[2:])


class Tensor(NamedTuple):
    shape: values.Shape
    dtype: str
    wanted: tuple[float, ...]  # the range of its values, or of a normal distribution's mean
    deviation: tuple[float, ...] = ()  # the range of that distribution's standard deviation
    scalar: bool = False  # a number, and not a tensor, in an aclnn or torch call

    @classmethod
    def read(cls, shape: Any, dtype: Any, wanted: Any) -> "Tensor":
        normal = isinstance(wanted, dict) and wanted.get("name") == "nd" and {"mean", "std"} <= wanted.keys()
        ranges = (_read_range(wanted["mean"]), _read_range(wanted["std"])) if normal else (_read_range(wanted), ())
        if normal and not (math.isfinite(sum(ranges[0] + ranges[1])) and ranges[1][0] >= 0):
            raise Unreadable(f"{wanted!r} is no normal distribution")
        return cls(_read_shape(shape), dtype_name(dtype), *ranges)

    @property
    def kind(self) -> list[bool]:
        """In the order of torch's type promotion, with bool the least."""
        return [each in self.dtype for each in ("complex", "float", "int")]

    def draw(self, rng: Rng) -> Host:
        dtype = dtypes.BY_NAME[self.dtype]
        if dtype is dtypes.STRING:
            raise Unusable("a range of numbers describes no strings")
        if dtype is dtypes.HIFLOAT8:  # the range is of values, and not of codes
            return np.asarray(oracle.cast(self._replace(dtype="float32").draw(rng), dtype.name))
        shape = self.shape + NUMPY.parts(dtype)
        if self.deviation:
            return values.normal(rng, shape, dtype.storage, self.wanted, self.deviation)
        return values.uniform(rng, shape, dtype.storage, self.wanted)


@dataclass(frozen=True)
class Entry:
    tensors: tuple[Tensor | None, ...] = ()  # None is an optional input that is left out
    attributes: Options = field(default_factory=dict)
    outputs: tuple[Stated, ...] = ()
    op: str = ""  # as the list names it

    @property
    def source(self) -> str:
        return self.tensors[0].dtype if self.tensors and self.tensors[0] else ""

    @property
    def result(self) -> str:
        return self.outputs[0].dtype if self.outputs else ""

    def generate(self, rng: Rng, ports: Sequence[str]) -> tuple[dict[str, Host], Options]:
        """The inputs, and the attributes that remain. One with an input's name gives that input's values."""
        tensors = {port: tensor for port, tensor in zip(ports, self.tensors, strict=False) if tensor}
        storage = {port: dtypes.BY_NAME[tensor.dtype].storage for port, tensor in tensors.items()}
        size = sum(math.prod(tensor.shape) * storage[port].itemsize for port, tensor in tensors.items())
        # Running out of memory would end the process, and the report. Two outputs and their comparison need room too.
        if 4 * size > (memory := os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")):
            raise Unusable(f"its inputs take {size >> 30} GiB, too much for this machine's {memory >> 30} GiB")
        options, inputs = dict(self.attributes), {}
        for port, tensor in tensors.items():
            if (given := options.pop(port, None)) is None:
                inputs[port] = tensor.draw(rng)
                continue
            try:
                inputs[port] = np.array(given, storage[port]).reshape(tensor.shape)
            except (TypeError, ValueError, OverflowError):
                raise Unreadable(f"{port} is {given!r}, which is no {tensor.dtype} of shape {tensor.shape}") from None
        return inputs, options


class Listed(NamedTuple):
    """A row of which only the names have been read. The rest matters only if ascquant has the operator."""

    name: str
    op: str
    place: str
    read: Callable[[Operator], Entry] | str  # a string says how the row is damaged
