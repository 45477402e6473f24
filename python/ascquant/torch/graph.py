"""torchair's graph mode. An operator's `prepare` function and its registry entry are all that its GE node needs."""

from collections.abc import Callable
from typing import Any

from .. import npu
from ..call import Call
from ..dtypes import BY_NAME, DType
from ..npu import package
from .memory import TorchMemory


def _storage(dtype: DType) -> DType:
    return BY_NAME[dtype.storage.name]


def _bitcast(ge: Any, tensor: Any, dtype: DType) -> Any:
    return ge.custom_op("Bitcast", inputs={"x": tensor}, outputs=["y"], attrs={"type": ge.attr.DataType(dtype.code)})


class Converter:
    """Turns one call in an FX graph into GE nodes."""

    require_meta = False  # torchair need not pass the outputs' shapes

    def __init__(self, prepare: Callable[..., Call]) -> None:
        self._prepare = prepare

    def attach(self, overload: Any) -> None:
        """Sets what torchair.register_fx_node_ge_converter sets, without the seconds that importing torchair takes.

        It cannot wait for the user to ask. Where torchair finds no converter, it makes one for the GE operator that is
        named like the torch one, which is Huawei's and not ours.
        """
        overload._ge_converter = self

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        from torchair import ge

        traced = [value.meta if isinstance(value, ge.Tensor) else value for value in arguments]
        device = traced[0].device
        call = self._prepare(TorchMemory(device), *traced, **options)
        op = call.op
        # A graph may also be exported from host tensors, for a device that is elsewhere.
        soc = npu.soc() if device.type == "npu" else None
        package.require(soc)
        if soc is not None:
            call.require_support(soc)

        # torch holds hifloat8 as uint8, but GE chooses the kernel by the true type.
        inputs = {
            name: tensor if _storage(port.dtype) is port.dtype else _bitcast(ge, tensor, port.dtype)
            for name, tensor, port in zip(op.inputs, arguments, call.inputs, strict=False)
        }
        attrs = {
            name: ge.attr.Str(value) if isinstance(value, str) else ge.attr.Int(value)
            for name, value in zip(op.attrs, call.attrs, strict=True)
        }
        made = ge.custom_op(op.type, inputs=inputs, outputs=list(op.outputs), attrs=attrs)
        results = [
            tensor if _storage(port.dtype) is port.dtype else _bitcast(ge, tensor, _storage(port.dtype))
            for tensor, port in zip(made if len(op.outputs) > 1 else [made], call.outputs, strict=True)
        ]
        return tuple(results) if len(results) > 1 else results[0]
