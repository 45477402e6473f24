"""What the dynamic quantizers and their dequantizers share: the kinds of block, and the shapes of their descales."""

from numbers import Integral
from typing import Annotated

from .._core import dtypes
from .._core.call import MAX_RANK, Input
from .._core.memory import LISTS
from .._core.parameters import Known, Option, count
from .._core.registry import Operator

Shape = tuple[int, ...]

BLOCKS = ((1, 128), (128, 128))
MX_BLOCK = 32
MX_PAIR = 2 * MX_BLOCK  # the matmuls take the descales of two blocks side by side
MX_RANK = MAX_RANK - 1  # the descales have one more dimension


def block_option(optional: bool) -> Option:
    """None is a whole row, which the attributes give as 1 x 0."""
    allowed = dtypes.listing([*BLOCKS, *["None"] * optional])

    def read(op: Operator, name: str, value: object, known: Known) -> Shape | None:
        if value is None and optional:
            return None
        if not isinstance(value, LISTS) or any(
            isinstance(n, bool) or not isinstance(n, (int, Integral)) for n in value
        ):
            raise TypeError(f"{name} is {value!r}; it must be {allowed}")
        for block in BLOCKS:
            if tuple(value) == block:
                return block
        raise ValueError(f"{name} is {value!r}; it must be {allowed}")

    return Option("int[]" + "?" * optional, read, ("row_block_size", "col_block_size"), lambda block: block or (1, 0))


Axis = Annotated[int, count(MX_RANK - 1, -MX_RANK)]


def _covering(size: int, block: int) -> int:
    return (size + block - 1) // block


def descale_shape(shape: Shape, block: Shape | None) -> Shape:
    if block is None:
        return shape[:-1]
    return *shape[:-2], _covering(shape[-2], block[0]), _covering(shape[-1], block[1])


def mx_descale_shape(shape: Shape, axis: int = -1, groups: int | None = None) -> Shape:
    if axis in (-1, len(shape) - 1):
        return *shape[:-1], _covering(shape[-1], MX_PAIR), 2
    pairs = _covering(shape[-2], MX_PAIR) if groups is None else shape[-2] // MX_PAIR + groups
    return *shape[:-2], pairs, shape[-1], 2


def checked_mx_descale_shape(name: str, shape: Shape, axis: int, group_list: Input) -> Shape:
    """For the input of this name."""
    rank = len(shape)
    axes = (-1, -2, rank - 1, rank - 2) if rank > 1 else (-1, 0)
    if axis not in axes:
        raise ValueError(f"axis is {axis}; for {name} of shape {shape} it must be {dtypes.listing(axes)}")
    if group_list.array is None:
        return mx_descale_shape(shape, axis)
    if rank != 2:
        raise ValueError(f"{name} has shape {shape}; with a group_list it must have 2 dimensions")
    if axis not in (-2, 0):
        raise ValueError(f"axis is {axis}; with a group_list it must be -2 or 0, so that blocks run down the rows")
    return mx_descale_shape(shape, axis, group_list.shape[0])
