from typing import Annotated, Any

from .._core import dtypes
from .._core.call import Call, Input, Output, like
from .._core.dtypes import FLOAT8_E8M0, INT4, INT32, STRING, UINT1, DType
from .._core.errors import UnsupportedError
from .._core.memory import Array
from .._core.parameters import Port, dtype_of
from ._declare import declare
from ._routes import route

SOURCES = tuple([dtype for dtype in dtypes.ALL if dtype not in (STRING, FLOAT8_E8M0, INT4)])
TARGETS = tuple([dtype for dtype in dtypes.ALL if dtype not in (STRING, FLOAT8_E8M0, UINT1)])
PAIRS = tuple([(source, target) for source in SOURCES for target in TARGETS if target is not INT4 or source is INT32])


def launches(soc: str) -> dict[tuple[DType, ...], int]:
    """How many launches each pair takes, for the pairs that this SoC serves."""
    return {pair: len(steps) for pair in PAIRS if (steps := route(soc, *pair))}


def _routed(call: Call, soc: str) -> tuple[Call, ...]:
    """A pair may have no kernel of its own."""
    (array, shape, source), target = call.inputs[0][:3], call.outputs[0].dtype
    if not (pairs := route(soc, source, target)):
        others = dtypes.listing([name for name in call.op.socs if route(name, source, target)])
        raise UnsupportedError(f"{soc} has no cast for x {source.name}, y {target.name}; it runs on {others}")
    return tuple(
        Call(call.memory, call.op, (Input(array, shape, x),), {"dst_type": y.code}, (Output(shape, y),))
        for x, y in pairs
    )


@declare(launches=_routed, derivative={"x": lambda change: change})
def cast(
    x: Annotated[Array, Port(allowed=SOURCES, named_by="src_type")],
    dst_type: Annotated[Any, dtype_of(TARGETS)],
    *,
    src_type: Annotated[Any, dtype_of(SOURCES, "str?")] = None,
    out: Array = None,
) -> Output:
    """Converts each element to another type, rounding once.

    Args:
        x: of any numeric type, with at most 8 dimensions.
        dst_type: any numeric type but uint1. int4 comes only from int32. A 4-bit type needs an even last dimension.
        src_type: the type of x, where it is stored as another: hifloat8, float4 and uint1 as uint8, a qint type as its
            integer, and complex32 in NumPy as float16 with a last dimension of 2.
        out: a preallocated result.

    Returns:
        A float is the nearest, with ties to even, or away from zero in hifloat8. Overflow gives inf, NaN in
        float8_e4m3fn, and the largest value in float4. An integer keeps the low bits of an integer. From a float it
        truncates and saturates, to int32 if it is narrower; NaN gives 0, and inf its own limit. bool is x != 0.
    """
    if dst_type is INT4 and x.dtype is not INT32:
        raise TypeError(f"x has dtype {x.dtype.name}; for the dst_type int4 it must be int32")
    return like(x, dst_type)
