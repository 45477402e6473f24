from .._core.call import Call
from ..ops import dynamic_quant as ops
from ._blocks import quantize, tiled
from ._reference import Host, reference


@reference(ops.dynamic_quant)
def dynamic_quant(call: Call, y: Host, descale: Host) -> None:
    quantize(call, tiled(call.inputs[0].shape, descale.shape, 1, 0), "", y, descale)
