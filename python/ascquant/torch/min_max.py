import torch

from ..ops.min_max import OP, prepare
from .library import Arguments, TorchOperator


def _to_schema(x: torch.Tensor) -> Arguments:
    return (x,)


TorchOperator(OP, "(Tensor x) -> (Tensor, Tensor)", prepare, _to_schema)
