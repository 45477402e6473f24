from typing import Annotated, Any

from .._core.call import Input, Output, like
from .._core.dtypes import FLOAT8_E8M0
from .._core.groups import GroupList, ListType
from .._core.memory import Array, Memory
from .._core.parameters import Codes, Known, Port, dtype_of
from .._core.registry import Operator
from ._blocks import MX_RANK, Axis, checked_mx_descale_shape
from ._declare import declare


class _Exponents(Port):
    """As bytes, or in the type that torch and ml_dtypes have for them."""

    def take(self, memory: Memory, op: Operator, name: str, value: object, known: Known) -> Input:
        array = memory.accept(name, value)
        if (found := memory.dtype_name(array)) not in ("uint8", "float8_e8m0fnu"):
            raise TypeError(f"{name} has dtype {found}; it must be uint8 or float8_e8m0fnu")
        return Input(array, tuple(array.shape), FLOAT8_E8M0)


@declare()
def mx_dequant(
    y: Annotated[Array, Codes(1, MX_RANK, named_by="src_type")],
    descale: Annotated[Array, _Exponents()],
    group_list: GroupList = None,
    *,
    axis: Axis = -1,
    src_type: Annotated[Any, dtype_of("y", "str?")] = None,
    dtype: Annotated[Any, dtype_of("x", attr="dst_type")] = "float32",
    group_list_type: ListType = "cumsum",
    padded: bool = False,
    out: Array = None,
) -> Output:
    """Undoes `dynamic_mx_quant`: multiplies each block of 32 elements by its power of two.

    Args:
        y: float8_e4m3fn, float8_e5m2 or float4_e2m1, with 1 to 7 dimensions.
        descale: uint8 or float8_e8m0fnu, in the shape that `dynamic_mx_quant` gives. The byte 255 is NaN.
        group_list: int32 or int64, if y was quantized by groups.
        axis: -1 for blocks along each row, or -2 for blocks down each column.
        src_type: the type of y. It is needed for float4_e2m1, which is stored as uint8.
        dtype: float32, float16 or bfloat16.
        group_list_type: "cumsum" if the list holds cumulative row ends, "counts" if it holds rows per group.
        padded: allows rows after the last group. They give zeros.
        out: a preallocated result.

    Returns:
        y * 2^(descale - 127), rounded to float32 with subnormals kept, and then rounded to `dtype`.
    """
    if descale.shape != (wanted := checked_mx_descale_shape("y", y.shape, axis, group_list)):
        meaning = f"for {y.dtype.name} of shape {y.shape} and axis={axis}"
        raise ValueError(f"descale has shape {descale.shape}; it must be {wanted}, {meaning}")
    return like(y, dtype)
