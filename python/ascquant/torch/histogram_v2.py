import torch

from ..ops.histogram_v2 import OP, prepare, read_options, take_bounds
from .library import Arguments, TorchOperator, are_real
from .memory import CPU, TorchMemory


def memory_of(x: torch.Tensor) -> TorchMemory:
    return CPU if x.device.type == "cpu" and are_real([x]) else TorchMemory(x.device)


def _to_schema(x: torch.Tensor, low: object, high: object, bins: object, y_dtype: object, distinct: bool) -> Arguments:
    count, dtype = read_options(bins, y_dtype)
    return x, *take_bounds(TorchMemory(x.device), x, low, high, distinct), count, dtype.name


TorchOperator(
    OP, '(Tensor x, Tensor min, Tensor max, int bins=100, str y_dtype="int32") -> Tensor', prepare, _to_schema
)
