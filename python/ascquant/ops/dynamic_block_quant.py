from typing import Annotated, Any

from .._core.call import Output, like
from .._core.dtypes import FLOAT32
from .._core.memory import Array
from .._core.parameters import Port, dtype_of
from ._blocks import block_option, descale_shape
from ._declare import declare


@declare()
def dynamic_block_quant(
    x: Annotated[Array, Port(2)],
    *,
    dst_type: Annotated[Any, dtype_of("y")] = "float8_e4m3fn",
    block: Annotated[tuple[int, int], block_option(optional=False)] = (1, 128),
    power_of_two: bool = False,
    out: tuple[Array, Array] | None = None,
) -> tuple[Output, Output]:
    """Quantizes each block of 1 x 128 or 128 x 128 elements by its own largest magnitude.

    Args:
        x: float32, float16 or bfloat16, [..., M, N], with 2 to 8 dimensions. No block spans two matrices.
        dst_type: float8_e4m3fn, float8_e5m2, hifloat8 or int8.
        block: (1, 128) or (128, 128), as rows and columns. The last blocks may be short.
        power_of_two: makes each descale the least power of two with which nothing saturates.
        out: a preallocated (y, descale).

    Returns:
        y: the shape of x, with hifloat8 stored as uint8.
        descale: float32 [..., ceil(M / block rows), ceil(N / 128)], so that x is about y * descale. A block that holds
            NaN or inf gives codes 0 and a descale of NaN. Every other descale is finite and positive.
    """
    return like(x, dst_type), Output(descale_shape(x.shape, block), FLOAT32)
