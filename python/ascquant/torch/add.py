import torch

from ..ops.add import OP, prepare
from .library import TorchOperator
from .memory import TorchMemory

_operator = TorchOperator(OP, "(Tensor x1, Tensor x2) -> Tensor", prepare)


def call(x1: torch.Tensor, x2: object, src_type: object, out: object) -> torch.Tensor:
    if src_type is not None:  # torch has every type of Add's, so this can only repeat the tensors' own
        prepare(TorchMemory(x1.device), x1, x2, src_type)
    return _operator((x1, x2), (), out)[0]
