import torch

from ..ops.count_tokens import OP, prepare, read_experts
from .library import TorchOperator

_operator = TorchOperator(OP, "(Tensor expert_ids, int num_experts) -> Tensor", prepare)


def call(expert_ids: torch.Tensor, num_experts: object, out: object) -> torch.Tensor:
    return _operator((expert_ids,), (read_experts(num_experts),), out)[0]
