from typing import Annotated, Any

from .._core.call import Output, choose, like
from .._core.dtypes import FLOAT4_E2M1, FLOAT8_E8M0, DType
from .._core.groups import GroupList, ListType
from .._core.memory import Array
from .._core.parameters import Known, Option, Port, dtype_of
from .._core.registry import Operator
from ._blocks import MX_RANK, Axis, checked_mx_descale_shape
from ._declare import declare

SCALE_RULES = ("floor", "ceil")  # in the order of the scale_alg attribute


def default_rule(dtype: DType) -> str:
    """The one with the lower error."""
    return "floor" if dtype is FLOAT4_E2M1 else "ceil"


def _read_rule(op: Operator, name: str, value: object, known: Known) -> str:
    return default_rule(known["dst_type"]) if value is None else choose(name, value, SCALE_RULES)


@declare()
def dynamic_mx_quant(
    x: Annotated[Array, Port(1, MX_RANK)],
    group_list: GroupList = None,
    *,
    dst_type: Annotated[Any, dtype_of("y")] = "float8_e4m3fn",
    axis: Axis = -1,
    scale_rule: Annotated[str | None, Option("str?", _read_rule, "scale_alg", SCALE_RULES.index)] = None,
    group_list_type: ListType = "cumsum",
    padded: bool = False,
    out: tuple[Array, Array] | None = None,
) -> tuple[Output, Output]:
    """Quantizes to MXFP8 or MXFP4, where each block of 32 elements shares a power of two.

    Args:
        x: float32, float16 or bfloat16, [..., M, N], with 1 to 7 dimensions.
        group_list: int32 or int64, one for each group of rows. Blocks then restart at each group. It needs axis=-2
            and an x of 2 dimensions.
        dst_type: float8_e4m3fn, float8_e5m2, or float4_e2m1 for an even N.
        axis: -1 for blocks along each row, or -2 for blocks down each column. The last block may be short.
        scale_rule: "ceil" takes the least power of two with which nothing saturates. "floor" is the OCP standard's
            rule, under which a block's largest elements may. None means "ceil" for FP8 and "floor" for FP4.
        group_list_type: "cumsum" if the list holds cumulative row ends, "counts" if it holds rows per group.
        padded: allows rows after the last group. They give zeros.
        out: a preallocated (y, descale).

    Returns:
        y: the shape of x. FP4 is stored as uint8 with the last dimension halved.
        descale: uint8, so that x is about y * 2^(descale - 127). Neighbouring blocks come in pairs: it is
            [..., M, ceil(N / 64), 2] for axis -1, and [..., ceil(M / 64), N, 2] for axis -2. With G groups it is
            [M // 64 + G, N, 2], and group g, which starts at row s of x, starts at its row s // 64 + g. Unused bytes
            are 0. A block that holds NaN or inf gives codes 0 and the byte 255, which is NaN.
    """
    return like(x, dst_type), Output(checked_mx_descale_shape("x", x.shape, axis, group_list), FLOAT8_E8M0)
