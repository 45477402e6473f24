from .._core.call import Call
from ..ops import dynamic_mx_quant as ops
from ._blocks import mx_blocks, quantize
from ._reference import Host, reference


@reference(ops.dynamic_mx_quant)
def dynamic_mx_quant(call: Call, y: Host, descale: Host) -> None:
    quantize(call, mx_blocks(call, descale.shape), ops.SCALE_RULES[call.attrs["scale_alg"]], y, descale)
