"""Python numbers on their way to a dtype that a kernel takes. torch.compile can trace all of it."""

import math
import operator

import numpy as np

from . import dtypes
from .dtypes import DType
from .memory import is_tensor

FLOAT32_OVERFLOW = 2.0**128 - 2.0**103  # the first value that rounds to inf


def as_number(name: str, value: object) -> int | float | None:
    """None for an array."""
    if isinstance(value, np.ndarray) or is_tensor(value):
        return None
    number = value.item() if isinstance(value, np.generic) else value
    if isinstance(number, bool) or not isinstance(number, (int, float)):
        raise TypeError(f"{name} is a {type(value).__name__}; it must be a real number or an array of one element")
    # Under torch.compile it may be a symbol, which cannot be checked. This makes it a constant of the graph.
    return operator.index(number) if isinstance(number, int) else math.ldexp(*math.frexp(number))


def _nearest_float32(number: int | float) -> float:
    """In plain Python, which torch.compile can trace. An int is exact here, so it is rounded only once."""
    exponent = number.bit_length() if isinstance(number, int) else math.frexp(number)[1]
    step = 2 ** max(exponent - 24, -149)
    steps, rest = abs(number) // step, abs(number) % step
    up = 2 * rest > step or (2 * rest == step and steps % 2 == 1)
    return math.copysign((steps + up) * step, number)


def require_fit(name: str, number: int | float, dtype: DType) -> None:
    if dtype is dtypes.FLOAT32:
        if not abs(number) < FLOAT32_OVERFLOW:
            raise ValueError(f"{name} is {number}; it must be finite in float32")
    elif not -(2**63) <= number < 2**63 or number != int(number):
        raise ValueError(f"{name} is {number}; for integer x it must be a whole number within int64")


def held_as(name: str, number: int | float, dtype: DType) -> int | float:
    """The value that the kernel will see."""
    require_fit(name, number, dtype)
    return _nearest_float32(number) if dtype is dtypes.FLOAT32 else int(number)


def real_option(name: str, value: object, positive: bool = False, optional: bool = False) -> float | None:
    """The value of a float attribute, which is a finite float32."""
    if value is None and optional:
        return None
    if isinstance(value, bool) or not isinstance(value, (int, float, np.integer, np.floating)):
        raise TypeError(f"{name} is {value!r}; it must be a real number{' or None' * optional}")
    number = as_number(name, value) or 0
    if (held := held_as(name, number, dtypes.FLOAT32)) <= 0 and positive:
        raise ValueError(f"{name} is {number}; it must be positive in float32")
    return float(held)
