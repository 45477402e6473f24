import torch

from ..ops.min_max import OP, prepare
from .library import Tensors, TorchOperator

_operator = TorchOperator(OP, "(Tensor x) -> (Tensor, Tensor)", prepare)


def call(x: torch.Tensor, out: object) -> Tensors:
    return _operator((x,), (), out)
