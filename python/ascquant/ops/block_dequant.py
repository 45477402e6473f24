from typing import Annotated, Any

from .._core.call import Output, like
from .._core.memory import Array
from .._core.parameters import Codes, dtype_of
from ._blocks import block_option, descale_shape
from ._declare import declare


@declare()
def block_dequant(
    y: Annotated[Array, Codes(1, named_by="src_type")],
    descale: Array,
    *,
    block: Annotated[tuple[int, int] | None, block_option(optional=True)] = None,
    src_type: Annotated[Any, dtype_of("y", "str?")] = None,
    dtype: Annotated[Any, dtype_of("x", attr="dst_type")] = "float32",
    out: Array = None,
) -> Output:
    """Undoes `dynamic_quant` or `dynamic_block_quant`: multiplies each row or block by its descale.

    Args:
        y: int8, int4, float8_e4m3fn, float8_e5m2 or hifloat8, [..., M, N], with 1 to 8 dimensions.
        descale: float32 or bfloat16. [..., M] for rows, and [..., ceil(M / block rows), ceil(N / 128)] for blocks.
        block: None for a descale to each row, or else (1, 128) or (128, 128). It is never guessed from the shapes.
        src_type: the type of y. It is needed for hifloat8 and int4, which are stored as uint8.
        dtype: float32, float16 or bfloat16.
        out: a preallocated result.

    Returns:
        y * descale, rounded to float32 with subnormals kept, and then rounded to `dtype`.
    """
    if block and len(y.shape) < 2:
        raise ValueError(f"y has shape {y.shape}; with block={block} it must have 2 to 8 dimensions")
    if descale.shape != (wanted := descale_shape(y.shape, block)):
        meaning = f"for {y.dtype.name} of shape {y.shape} and block={block}"
        raise ValueError(f"descale has shape {descale.shape}; it must be {wanted}, {meaning}")
    return like(y, dtype)
