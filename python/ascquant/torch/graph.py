"""torchair's graph mode. An operator's declaration is all that its GE node needs."""

from typing import Any

from .. import npu
from .._core.call import Input, Output
from .._core.declaration import Declaration
from .._core.dtypes import BY_NAME, INT64, DType
from .._core.socs import SOCS
from .._runtime.tensors import STORAGE_NAMES, TorchMemory
from ..npu import package

_ATTR_KINDS = {int: "Int", float: "Float", bool: "Bool", str: "Str"}


def _storage(dtype: DType) -> DType:
    return BY_NAME[STORAGE_NAMES[dtype.name]]


def _bitcast(ge: Any, tensor: Any, held: DType, wanted: DType) -> Any:
    if held is wanted:
        return tensor
    return ge.custom_op("Bitcast", inputs={"x": tensor}, outputs=["y"], attrs={"type": ge.attr.DataType(wanted.code)})


def _reshape(ge: Any, tensor: Any, shape: Any) -> Any:
    attrs = {"axis": ge.attr.Int(0), "num_axes": ge.attr.Int(-1)}
    return ge.custom_op("Reshape", inputs={"x": tensor, "shape": shape}, outputs=["y"], attrs=attrs)


def _repacked_shape(ge: Any, tensor: Any, port: Input | Output, arithmetic: str) -> Any:
    """With the last size multiplied or divided by the packing. The sizes may be unknown until the graph runs."""
    shape = ge.custom_op("Shape", inputs={"x": tensor}, outputs=["y"], attrs={"dtype": ge.attr.Int(INT64.code)})
    factors = ge.Const([1] * (len(port.shape) - 1) + [port.dtype.packing], dtype=INT64.code)
    return ge.custom_op(arithmetic, inputs={"x1": shape, "x2": factors}, outputs=["y"], attrs={})


def _from_storage(ge: Any, tensor: Any, port: Input) -> tuple[Any, DType]:
    """A GE tensor with the input's elements, and the type that it has so far."""
    if isinstance(tensor, list):  # torchair has already packed a list that holds a symbol
        return ge.Const(tensor, dtype=port.dtype.code), port.dtype
    if port.array is None:
        return None, port.dtype
    if port.dtype.packing == 1:
        return tensor, _storage(port.dtype)
    # A narrowing Bitcast adds a last dimension.
    shape = _repacked_shape(ge, tensor, port, "Mul")
    return _reshape(ge, _bitcast(ge, tensor, _storage(port.dtype), port.dtype), shape), port.dtype


def _to_storage(ge: Any, tensor: Any, held: DType, port: Output) -> Any:
    storage, packing = _storage(port.dtype), port.dtype.packing
    if packing == 1:
        return _bitcast(ge, tensor, held, storage)
    # A widening Bitcast consumes a last dimension of just one stored element.
    shape = _repacked_shape(ge, tensor, port, "Div")
    in_rows = _reshape(ge, tensor, ge.Const([-1, packing], dtype=INT64.code))
    return _reshape(ge, _bitcast(ge, in_rows, held, storage), shape)


class Converter:
    """Turns one call in an FX graph into GE nodes."""

    require_meta = False  # torchair need not pass the outputs' shapes

    def __init__(self, declaration: Declaration) -> None:
        self._declaration = declaration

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

        declaration, op = self._declaration, self._declaration.op
        given = declaration.bind(arguments, options)
        device = traced(given[declaration.leading]).device
        call = declaration.check(TorchMemory(device), [traced(each) for each in given])
        soc = npu.soc() if device.type == "npu" else None
        found = package.require(soc)
        if declaration.has_kernel(call):
            # A graph may also be exported from host tensors, for a device that is elsewhere.
            soc = soc or next((each for each in SOCS if each in found.socs and each in op.socs), next(iter(op.socs)))
            node_type, launches = op.type, declaration.launches(call, soc)
            found.require_operator(op.name)
        else:
            node_type, launches = op.type.removeprefix("Aq"), (call,)  # CANN's own operator

        # None keeps an absent input's place.
        tensors = [_from_storage(ge, tensor, port) for tensor, port in zip(given, call.inputs, strict=False)]
        for step in launches:
            # torch holds hifloat8 as uint8, but GE chooses the kernel by the true type.
            inputs = {
                op.cann_names[name]: _bitcast(ge, tensor, held, port.dtype)
                for name, (tensor, held), port in zip(op.inputs, tensors, step.inputs, strict=True)
            }
            attrs = {name: getattr(ge.attr, _ATTR_KINDS[type(value)])(value) for name, value in step.attrs.items()}
            names = [op.cann_names[name] for name in op.outputs]
            made = ge.custom_op(node_type, inputs=inputs, outputs=names, attrs=attrs)
            outputs = made if len(op.outputs) > 1 else [made]
            tensors = [(tensor, port.dtype) for tensor, port in zip(outputs, step.outputs, strict=True)]
        results = [_to_storage(ge, *each, port) for each, port in zip(tensors, call.outputs, strict=True)]
        return tuple(results) if len(results) > 1 else results[0]
