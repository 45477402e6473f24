import torch

from ..ops.scale_from_amax import OP, prepare, read_options
from .library import Arguments, TorchOperator


def _to_schema(
    amax: torch.Tensor,
    previous: object,
    dst_type: object,
    target: object,
    margin: object,
    power_of_two: bool,
    inverse: bool,
) -> Arguments:
    dtype, goal, steps = read_options(dst_type, target, margin)
    return amax, previous, dtype.name, goal, steps, bool(power_of_two), bool(inverse)


TorchOperator(
    OP,
    '(Tensor amax, Tensor? previous=None, str dst_type="float8_e5m2", float? target=None, int margin=0, '
    "bool power_of_two=False, bool inverse=False) -> Tensor",
    prepare,
    _to_schema,
)
