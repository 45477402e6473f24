"""torchair's graph mode. An operator's `prepare` function and its registry entry are all that its GE node needs."""

from collections.abc import Callable
from typing import Any

from .. import npu
from ..call import Call, Output
from ..dtypes import BY_NAME, INT64, DType
from ..npu import package
from .memory import STORAGE_NAMES, TorchMemory, first_device

_ATTR_KINDS = {int: "Int", float: "Float", bool: "Bool", str: "Str"}


def _storage(dtype: DType) -> DType:
    return BY_NAME[STORAGE_NAMES[dtype.name]]


def _bitcast(ge: Any, tensor: Any, dtype: DType) -> Any:
    return ge.custom_op("Bitcast", inputs={"x": tensor}, outputs=["y"], attrs={"type": ge.attr.DataType(dtype.code)})


def _to_storage(ge: Any, tensor: Any, port: Output) -> Any:
    storage, packing = _storage(port.dtype), port.dtype.packing
    if packing == 1:
        return tensor if storage is port.dtype else _bitcast(ge, tensor, storage)

    def reshape(x: Any, shape: Any) -> Any:
        attrs = {"axis": ge.attr.Int(0), "num_axes": ge.attr.Int(-1)}
        return ge.custom_op("Reshape", inputs={"x": x, "shape": shape}, outputs=["y"], attrs=attrs)

    # A widening Bitcast consumes a last dimension of just one stored element. The sizes may be unknown until it runs.
    shape = ge.custom_op("Shape", inputs={"x": tensor}, outputs=["y"], attrs={"dtype": ge.attr.Int(INT64.code)})
    divisors = ge.Const([1] * (len(port.shape) - 1) + [packing], dtype=INT64.code)
    stored_shape = ge.custom_op("Div", inputs={"x1": shape, "x2": divisors}, outputs=["y"], attrs={})
    packed = _bitcast(ge, reshape(tensor, ge.Const([-1, packing], dtype=INT64.code)), storage)
    return reshape(packed, stored_shape)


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

        def traced(value: Any) -> Any:
            return value.meta if isinstance(value, ge.Tensor) else value

        device = first_device(map(traced, arguments))
        named = {name: traced(value) for name, value in options.items()}
        call = self._prepare(TorchMemory(device), *map(traced, arguments), **named)
        op = call.op
        # A graph may also be exported from host tensors, for a device that is elsewhere.
        soc = npu.soc() if device.type == "npu" else None
        found = package.require(soc)
        if soc is not None:
            call.require_support(soc)
        if call.node_type == op.type:  # and not one of CANN's own
            found.require_operator(op.name)

        # torch holds hifloat8 as uint8, but GE chooses the kernel by the true type.
        given = dict(zip(op.inputs, arguments, strict=False)) | options
        inputs = {name: given.get(name) for name in op.inputs}  # None keeps an absent input's place
        for name, port in zip(op.inputs, call.inputs, strict=True):
            if isinstance(inputs[name], list):  # torchair has already packed a list that holds a symbol
                inputs[name] = ge.Const(inputs[name], dtype=port.dtype.code)
            elif port.array is not None and _storage(port.dtype) is not port.dtype:
                inputs[name] = _bitcast(ge, inputs[name], port.dtype)
        attrs = {
            name: getattr(ge.attr, _ATTR_KINDS[type(op.attrs[name])])(value)
            for name, value in zip(op.attrs, call.attrs, strict=True)
        }
        made = ge.custom_op(call.node_type, inputs=inputs, outputs=list(op.outputs), attrs=attrs)
        results = [
            _to_storage(ge, tensor, port)
            for tensor, port in zip(made if len(op.outputs) > 1 else [made], call.outputs, strict=True)
        ]
        return tuple(results) if len(results) > 1 else results[0]
