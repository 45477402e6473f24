import torch

from ..ops.count_tokens import OP, prepare, read_experts
from .library import Arguments, TorchOperator


def _to_schema(expert_ids: torch.Tensor, num_experts: object) -> Arguments:
    return expert_ids, read_experts(num_experts)


TorchOperator(OP, "(Tensor expert_ids, int num_experts) -> Tensor", prepare, _to_schema)
