from .._core.call import Call
from ..ops import mx_dequant as ops
from ._blocks import dequantize, mx_blocks
from ._reference import Host, reference


@reference(ops.mx_dequant)
def mx_dequant(call: Call, x: Host) -> None:
    dequantize(call, mx_blocks(call, call.inputs[1].shape), x)
