from typing import Annotated, Any

from .._core import dtypes
from .._core.call import Input, Output, like
from .._core.groups import GroupList, ListType
from .._core.memory import Array, Memory
from .._core.parameters import Codes, Known, Port, dtype_of, take_array
from .._core.registry import Operator
from ._declare import declare


class _Scales(Port):
    """Those that the codes' quantizer takes."""

    def take(self, memory: Memory, op: Operator, name: str, value: object, known: Known) -> Input:
        integers = known["y"].dtype in (dtypes.INT8, dtypes.INT4)
        return take_array(memory, name, value, op.dtypes[name] if integers else [dtypes.FLOAT32])


@declare()
def grouped_dequant(
    y: Annotated[Array, Codes(2, named_by="src_type")],
    scale: Annotated[Array, _Scales()],
    group_list: GroupList,
    *,
    src_type: Annotated[Any, dtype_of("y", "str?")] = None,
    dtype: Annotated[Any, dtype_of("x", attr="dst_type")] = "float32",
    group_list_type: ListType = "cumsum",
    padded: bool = False,
    out: Array = None,
) -> Output:
    """Undoes `grouped_quant_max` or `group_quant`: divides each group of rows by the scales that quantized it.

    Args:
        y: float8_e5m2, float8_e4m3fn, hifloat8, int8 or int4, with 2 to 8 dimensions.
        scale: [groups], or [groups, columns] if y has 2 dimensions. float32, or for integer y also float16 or bfloat16.
        group_list: int32 or int64, one for each group.
        src_type: the type of y. It is needed for hifloat8 and int4, which are stored as uint8.
        dtype: float32, float16 or bfloat16.
        group_list_type: "cumsum" if the list holds cumulative row ends, "counts" if it holds rows per group.
        padded: allows rows after the last group. They give zeros.
        out: a preallocated result.

    Returns:
        y / scale, correctly rounded to float32 with subnormals kept, and then rounded to `dtype`.
    """
    groups = group_list.shape
    by_column = (*groups, y.shape[1]) if len(y.shape) == 2 else None
    if scale.shape != (by_column if len(scale.shape) == 2 else groups):
        other = f", or {by_column}, a row for each group" if by_column else ""
        raise ValueError(f"scale has shape {scale.shape}; it must be {groups}, one scale for each group{other}")
    return like(y, dtype)
