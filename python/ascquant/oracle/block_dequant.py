from .._core.call import Call
from ..ops import block_dequant as ops
from ._blocks import dequantize, tiled
from ._reference import Host, reference


@reference(ops.block_dequant)
def block_dequant(call: Call, x: Host) -> None:
    block = call.attrs["row_block_size"], call.attrs["col_block_size"]
    dequantize(call, tiled(x.shape, call.inputs[1].shape, *block), x)
