from collections.abc import Sequence
from functools import partial

import torch

from ..ops.precise import OPS, prepare_div, prepare_unary, read_algo
from .library import TorchOperator

_operators = {
    name: TorchOperator(
        op,
        f'({", ".join(f"Tensor {port}" for port in op.inputs)}, str algo="intrinsic") -> Tensor',
        prepare_div if name == "div" else partial(prepare_unary, name),
    )
    for name, op in OPS.items()
}


def call(name: str, inputs: Sequence[object], algo: object, out: object) -> torch.Tensor:
    return _operators[name](inputs, (read_algo(name, algo),), out)[0]
