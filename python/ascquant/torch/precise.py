from functools import partial

from ..ops.precise import OPS, PREPARE, read_algo
from .library import Arguments, TorchOperator


def _to_schema(name: str, *arguments: object) -> Arguments:
    return *arguments[:-1], read_algo(name, arguments[-1])


for _name, _op in OPS.items():
    _inputs = ", ".join(f"Tensor {port}" for port in _op.inputs)
    TorchOperator(_op, f'({_inputs}, str algo="intrinsic") -> Tensor', PREPARE[_name], partial(_to_schema, _name))
