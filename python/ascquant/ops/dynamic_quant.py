from typing import Annotated, Any

from .._core.call import Output, like
from .._core.memory import Array
from .._core.parameters import Port, dtype_of
from ._declare import declare


@declare()
def dynamic_quant(
    x: Annotated[Array, Port(1)],
    *,
    dst_type: Annotated[Any, dtype_of("y")] = "int8",
    descale_dtype: Annotated[Any, dtype_of("descale", attr="scale_type")] = "float32",
    out: tuple[Array, Array] | None = None,
) -> tuple[Output, Output]:
    """Quantizes each row by its own largest magnitude: activations per token, and weights per output channel.

    Args:
        x: float32, float16 or bfloat16, with 1 to 8 dimensions. A row is a run of the last one.
        dst_type: int8, int4, float8_e4m3fn, float8_e5m2 or hifloat8. int4 needs an even last dimension.
        descale_dtype: float32, or bfloat16, to which the descale is rounded up before it is used.
        out: a preallocated (y, descale).

    Returns:
        y: the shape of x. hifloat8 is stored as uint8, and int4 as uint8 with the last dimension halved.
        descale: the shape of x without its last dimension, so that x is about y * descale. A row that holds NaN or inf
            gives codes 0 and a descale of NaN. Every other descale is finite and positive.
    """
    return like(x, dst_type), Output(x.shape[:-1], descale_dtype)
