from typing import Any

import torch

from .. import dtypes
from ..call import Call
from ..ops.fill import OP, checked_sizes, prepare, take_dims, value_array
from .library import TorchOperator, are_real
from .memory import TorchMemory, first_device


def _as_stored(memory: TorchMemory, dims: object, value: object, src_type: object = None) -> Call:
    """CANN's kernel compiler fails on a qint type at static shapes, and the plain integer has the same bits."""
    return prepare(memory, dims, value)


_operator = TorchOperator(OP, "(SymInt[] dims, Tensor value, str? src_type=None) -> Tensor", prepare, _as_stored)


def call(dims: Any, value: object, src_type: object, out: object) -> torch.Tensor:
    device = first_device((value, out, dims))
    element = value_array(TorchMemory(device), value)
    name = None if src_type is None else dtypes.parse("src_type", src_type, OP.dtypes["value"]).name
    if isinstance(dims, torch.Tensor):
        take_dims(TorchMemory(dims.device), dims)
        # With the shape at hand in out, nothing needs to wait for the values of dims.
        if isinstance(out, torch.Tensor) and dims.device.type == "npu" and are_real([dims, element]):
            return _operator((dims, element), (name, out.shape), out)[0]
        dims = dims.tolist()
    if not torch.compiler.is_compiling():  # torch's own check of a SymInt[] would not name the cause
        dims = checked_sizes(dims)
    return _operator((list(dims), element), (name,), out)[0]
