import torch

from .. import dtypes
from ..ops.cast import OP, SOURCES, prepare, read_dst_type
from .library import TorchOperator

_operator = TorchOperator(OP, "(Tensor x, str dst_type, str? src_type=None) -> Tensor", prepare)


def call(x: torch.Tensor, dst_type: object, src_type: object, out: object) -> torch.Tensor:
    source = None if src_type is None else dtypes.parse("src_type", src_type, SOURCES).name
    return _operator((x,), (read_dst_type(dst_type).name, source), out)[0]
