from .._core.call import Call
from ..ops import dynamic_block_quant as ops
from ._blocks import quantize, tiled
from ._reference import Host, reference


@reference(ops.dynamic_block_quant)
def dynamic_block_quant(call: Call, y: Host, descale: Host) -> None:
    blocks = tiled(y.shape, descale.shape, call.attrs["row_block_size"], call.attrs["col_block_size"])
    quantize(call, blocks, "ceil" if call.attrs["power_of_two"] else "", y, descale)
