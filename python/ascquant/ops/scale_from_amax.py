from typing import Annotated, Any

from .._core import dtypes
from .._core.call import Output, like
from .._core.memory import Array
from .._core.numbers import real_option
from .._core.parameters import Option, count, dtype_of
from ._declare import declare

FORMATS = (dtypes.HIFLOAT8, dtypes.FLOAT8_E5M2, dtypes.FLOAT8_E4M3FN, dtypes.INT8, dtypes.INT4)
MAX_MARGIN = 127


def read_target(target: object) -> float | None:
    return real_option("target", target, positive=True, optional=True)


_TARGET = Option("float?", lambda op, name, value, known: read_target(value), to_attr=lambda target: target or 0.0)


@declare()
def scale_from_amax(
    amax: Array,
    dst_type: Annotated[Any, dtype_of(FORMATS)],
    *,
    previous: Array = None,
    target: Annotated[float | None, _TARGET] = None,
    margin: Annotated[int, count(MAX_MARGIN, 0)] = 0,
    power_of_two: bool = False,
    inverse: bool = False,
    out: Array = None,
) -> Output:
    """The scale that takes each amax to a target, for the quantizers to multiply by.

    Args:
        amax: float32, float16 or bfloat16, with up to 8 dimensions.
        dst_type: chooses the default target: 57344 for float8_e5m2, 448 for float8_e4m3fn, 15 for hifloat8, 127 for
            int8 and 7 for int4.
        previous: float32 in the shape of amax. The scale, in place of 1, where amax is zero, negative or not finite.
        target: a positive number, which is rounded to float32.
        margin: 0 to 127. A new scale is multiplied by 2^-margin.
        power_of_two: rounds a new scale down to a power of two.
        inverse: gives 1 / scale, which grouped matmul takes. `previous` is still a scale, and is inverted too.
        out: a preallocated result.

    Returns:
        float32 in the shape of amax. Each step is correctly rounded with subnormals kept, and gives FLT_MAX for inf.
    """
    if previous.array is not None and previous.shape != amax.shape:
        raise ValueError(f"previous has shape {previous.shape}; it must be {amax.shape}, as amax has")
    return like(amax, dtypes.FLOAT32)
