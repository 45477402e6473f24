from typing import Annotated, Any

from .._core import dtypes
from .._core.call import Output, choose
from .._core.groups import GroupList, ListType
from .._core.memory import Array
from .._core.numbers import real_option
from .._core.parameters import Option, Port, dtype_of
from .._core.registry import operators
from ._blocks import BLOCKS, descale_shape, mx_descale_shape
from ._declare import declare

QUANTIZERS = {"token": "dynamic_quant", "block": "dynamic_block_quant", "mx": "dynamic_mx_quant"}
SCALINGS = tuple(QUANTIZERS)

_SCALING = Option("str", lambda op, name, value, known: choose(name, value, SCALINGS), "quant_mode")
_LIMIT = Option(
    "float?",
    lambda op, name, value, known: real_option(name, value, positive=True, optional=True),
    "clamp_limit",
    lambda limit: limit or -1.0,
)


def _finite(attr: str) -> Option:
    return Option("float", lambda op, name, value, known: real_option(name, value), attr)


@declare()
def swiglu_quant(
    x: Annotated[Array, Port(2, 2)],
    group_list: GroupList = None,
    *,
    dst_type: Annotated[Any, dtype_of("y")] = "int8",
    scaling: Annotated[str, _SCALING] = "token",
    limit: Annotated[float | None, _LIMIT] = None,
    alpha: Annotated[float, _finite("glu_alpha")] = 1.0,
    bias: Annotated[float, _finite("glu_bias")] = 0.0,
    group_list_type: ListType = "cumsum",
    padded: bool = False,
    out: tuple[Array, Array] | None = None,
) -> tuple[Output, Output]:
    """Quantizes the activation g * sigmoid(alpha * g) * (u + bias), which it keeps in float32 and never stores.

    Args:
        x: float32, float16 or bfloat16, [rows, 2 H]. The gate g is its left half, and u its right half.
        group_list: int32 or int64. Only its end matters: the rows after it are not read.
        dst_type: any that the quantizer takes. A 4-bit type needs an even H.
        scaling: "token" quantizes as `dynamic_quant` does, "block" as `dynamic_block_quant` with blocks of (1, 128),
            and "mx" as `dynamic_mx_quant` along the last axis, with its default rule.
        limit: a positive number. First g is capped at it, and u is clamped to [-limit, limit].
        alpha: a finite number.
        bias: a finite number.
        group_list_type: "cumsum" if the list holds cumulative row ends, "counts" if it holds rows per group.
        padded: allows rows after the last group. They come out as rows of zeros would.
        out: a preallocated (y, descale).

    Returns:
        That quantizer's y and descale for an activation of [rows, H]. They are exact for some activation that is within
        2^-11 of the true one, relative to the block's largest magnitude. NaN or inf in x marks its block as NaN.
    """
    if dst_type not in (formats := operators()[QUANTIZERS[scaling]].dtypes["y"]):
        allowed = dtypes.listing([each.name for each in formats])
        raise TypeError(f"dst_type is {dst_type.name}; for the scaling {scaling!r} it must be {allowed}")
    if x.shape[1] % (multiple := 2 * dst_type.packing):
        why = "it has two halves" + f" and {dst_type.name} is packed" * (dst_type.packing > 1)
        raise ValueError(f"x has shape {x.shape}; {why}, so its last dimension must be a multiple of {multiple}")
    y = Output((x.shape[0], x.shape[1] // 2), dst_type)
    if scaling == "mx":
        return y, Output(mx_descale_shape(y.shape), dtypes.FLOAT8_E8M0)
    return y, Output(descale_shape(y.shape, BLOCKS[0] if scaling == "block" else None), dtypes.FLOAT32)
