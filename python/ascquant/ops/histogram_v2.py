import math
from collections.abc import Callable

from .. import dtypes
from ..bounds import as_number, bound_arrays, held_as, require_range, wide_type
from ..call import Call, Input, Output, take_input, whole_number
from ..memory import NUMPY, Array, Memory, is_tensor
from ..registry import operators
from .min_max import min_max, take_values

OP = operators()["histogram_v2"]
MAX_BINS = 2**24
MAX_ELEMENTS = 2**31 - 1


def read_options(bins: object, y_dtype: object) -> tuple[int, dtypes.DType]:
    return whole_number("bins", bins, MAX_BINS), dtypes.parse("y_dtype", y_dtype, OP.dtypes["y"])


def require_countable(name: str, values: Input) -> Input:
    if (size := math.prod(values.shape)) > MAX_ELEMENTS:
        raise ValueError(f"{name} has {size} elements; int32 counts allow at most {MAX_ELEMENTS}")
    return values


def _take_x(memory: Memory, x: object) -> Input:
    return require_countable("x", take_values(memory, x))


def prepare(memory: Memory, x: object, min: object, max: object, bins: object = 100, y_dtype: object = "int32") -> Call:
    count, dtype = read_options(bins, y_dtype)
    values = _take_x(memory, x)
    low, high = take_input(memory, OP, "min", min), take_input(memory, OP, "max", max)
    wide = wide_type(values.dtype.name)
    if low.dtype is not high.dtype or low.dtype not in (values.dtype, wide):
        choices = dtypes.listing(list(dict.fromkeys([values.dtype.name, wide.name])))
        raise TypeError(f"min has dtype {low.dtype.name} and max has {high.dtype.name}; both must be {choices}")
    for name, bound in (("min", low), ("max", high)):
        if math.prod(bound.shape) != 1:
            raise ValueError(f"{name} has shape {bound.shape}; it must have one element")
    if (known := memory.read_one(low.array)) is not None:
        require_range(known, memory.read_one(high.array), wide)
    return Call(memory, OP, (values, low, high), (count, dtype.code), (Output((count,), dtype),))


def prepare_numpy(x: object, low: object, high: object, bins: object, y_dtype: object) -> Call:
    low, high = bound_arrays(NUMPY, _take_x(NUMPY, x).dtype.name, low, high)
    return prepare(NUMPY, x, low, high, bins, y_dtype)


def histogram_v2(
    x: Array, min: Array | float, max: Array | float, *, bins: int = 100, y_dtype: object = "int32", out: Array = None
) -> Array:
    """Counts the elements of x in bins of equal width. The top edge belongs to the last bin, and NaN to none.

    Args:
        x: float32, float16, bfloat16, int64, int32, int16, int8 or uint8, with up to 8 dimensions.
        min: a number or an array of one element. It need not fit the dtype of x.
        max: likewise. Equal bounds move apart by 1 each.
        bins: 1 to 2^24.
        y_dtype: int32, or for float x also float32.
        out: a preallocated result.

    Returns:
        The counts, of shape (bins,). Bounds on an NPU are not read back, and give zeros if they are no range.
    """
    if is_tensor(x):
        from ..torch.histogram_v2 import call

        return call(x, min, max, bins, y_dtype, out)[0]
    return prepare_numpy(x, min, max, bins, y_dtype).run(out)[0]


def histc_bounds(
    memory: Memory, x: object, bins: object, low: object, high: object, find: Callable[[Array], tuple[Array, Array]]
) -> tuple[Array, Array]:
    """The bounds as given, or the data's own range from `find`."""
    read_options(bins, "int32")
    wide = wide_type(_take_x(memory, x).dtype.name)
    first, last = as_number("min", low), as_number("max", high)
    if first is None or last is None:
        raise TypeError("histc takes numbers for min and max; histogram_v2 takes arrays too")
    if first != last:
        if held_as("min", first, wide) == held_as("max", last, wide):
            raise ValueError(
                f"min is {first} and max is {last}, which are equal in float32; they must differ there too"
            )
        return first, last
    found = find(x)
    for bound in found:
        if (value := memory.read_one(bound)) is not None and not math.isfinite(value):
            raise ValueError(f"x holds {value}, so it has no range of its own; pass min and max")
    return found


def histc(x: Array, bins: int = 100, min: float = 0, max: float = 0, *, out: Array = None) -> Array:
    """`torch.histc` with exact int32 counts, for every dtype that `histogram_v2` takes.

    Equal bounds mean the data's own range. An NPU finds it without waiting for the host, and gives zeros if x holds NaN
    or inf. On the host that is a ValueError.
    """
    memory: Memory = NUMPY
    if is_tensor(x):
        from ..torch.histogram_v2 import memory_of

        memory = memory_of(x)
    return histogram_v2(x, *histc_bounds(memory, x, bins, min, max, min_max), bins=bins, out=out)
