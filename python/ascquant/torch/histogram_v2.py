import torch

from ..bounds import bound_arrays
from ..ops.histogram_v2 import OP, prepare, read_options
from ..ops.min_max import take_values
from .library import Tensors, TorchOperator, are_real
from .memory import CPU, TorchMemory

_operator = TorchOperator(
    OP, '(Tensor x, Tensor min, Tensor max, int bins=100, str y_dtype="int32") -> Tensor', prepare
)


def memory_of(x: torch.Tensor) -> TorchMemory:
    return CPU if x.device.type == "cpu" and are_real([x]) else TorchMemory(x.device)


def call(x: torch.Tensor, low: object, high: object, bins: object, y_dtype: object, out: object) -> Tensors:
    count, dtype = read_options(bins, y_dtype)
    memory = TorchMemory(x.device)
    bounds = bound_arrays(memory, take_values(memory, x).dtype.name, low, high)
    return _operator((x, *bounds), (count, dtype.name), out)
