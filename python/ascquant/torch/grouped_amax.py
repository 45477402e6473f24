import torch

from ..groups import LIST_TYPES, list_type_code
from ..ops.grouped_amax import OP, prepare
from .library import TorchOperator, group_list_tensor

_operator = TorchOperator(
    OP, '(Tensor x, Tensor group_list, str group_list_type="cumsum", bool padded=False) -> Tensor', prepare
)


def call(x: torch.Tensor, group_list: object, group_list_type: object, padded: bool, out: object) -> torch.Tensor:
    list_type = list_type_code(group_list_type)
    groups = group_list_tensor("group_list", group_list, x, bool(list_type), padded)
    return _operator((x, groups), (LIST_TYPES[list_type], bool(padded)), out)[0]
