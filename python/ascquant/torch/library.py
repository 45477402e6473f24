"""Makes a torch operator out of a declaration."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from .._core.declaration import REQUIRED, Arguments, Declaration
from .._core.dtypes import DType
from .._core.parameters import take_array
from .._core.results import require_layout, split_out
from .._runtime.plan import run
from .._runtime.tensors import CPU, DISPATCHED, TorchMemory, dtype_name, require_tensor
from .derivatives import autograd_kernel
from .graph import Converter
from .watchers import is_unwatched, memory_of, npu_memory

Tensors = tuple[torch.Tensor, ...]

_library = torch.library.Library("ascquant", "DEF")


def _schema(declaration: Declaration) -> str:
    op, parts = declaration.op, []
    types = {
        name: "SymInt[]" if name in op.value_depend else "Tensor" + "?" * (name in op.optional) for name in op.inputs
    }
    types |= {name: option.schema for name, option in declaration.options.items()}
    for (name, kind), default in zip(types.items(), declaration.defaults, strict=True):
        default = list(default) if isinstance(default, tuple) else default
        shown = "" if default is REQUIRED else f'="{default}"' if isinstance(default, str) else f"={default}"
        if kind:
            parts.append(f"{kind} {name}{shown}")
    return f"{op.name}({', '.join(parts)}) -> ({', '.join(['Tensor'] * len(op.outputs))})"


class TorchOperator:
    def __init__(self, declaration: Declaration) -> None:
        self._declaration, self._op, name = declaration, declaration.op, declaration.op.name
        _library.define(_schema(declaration), tags=[torch.Tag.pt2_compliant_tag])
        self._overload = getattr(torch.ops.ascquant, name).default
        on_cpu = self._as_kernel(partial(run, declaration, DISPATCHED))
        _library.impl(name, on_cpu, "CPU")
        _library.impl(name, self._as_kernel(self._run), "CompositeExplicitAutograd")
        _library.impl(name, autograd_kernel(declaration, self._overload, on_cpu), "Autograd", with_keyset=True)
        torch.library.register_fake(self._overload, self._as_kernel(self._fake), lib=_library)
        Converter(declaration).attach(self._overload)

    def _as_kernel(self, function: Callable[[Arguments], Tensors]) -> Callable[..., Any]:
        def kernel(*arguments: Any, **named: Any) -> Any:
            results = function(self._declaration.bind(arguments, named))
            return results if len(results) > 1 else results[0]

        return kernel

    def _run(self, arguments: Arguments, out: object = None) -> Tensors:
        leading = arguments[self._declaration.leading]
        if leading.is_cpu:
            return run(self._declaration, CPU, arguments, out)
        device = leading.device
        if device.type == "npu":
            memory = npu_memory(device)
            with memory.selected():
                return run(self._declaration, memory, arguments, out)
        on_host = [value.cpu() if isinstance(value, torch.Tensor) else value for value in arguments]
        return tuple(result.to(device) for result in self._run(on_host))

    def _fake(self, arguments: Arguments) -> Tensors:
        return self._declaration.check(TorchMemory(arguments[self._declaration.leading].device), arguments).results()

    def _dispatch(self, arguments: Arguments) -> Tensors:
        """Turns the public arguments into the schema's. torch's own errors for them would not name the cause."""
        declaration, op = self._declaration, self._op
        memory, known = memory_of(arguments[declaration.leading]), declaration.read_options(arguments)
        passed = []
        for (name, port), value in zip(declaration.ports.items(), arguments[: len(op.inputs)], strict=True):
            known[name] = port.as_tensor(memory, op, name, value, known)
            passed.append(known[name])
            if known.get(port.named_by) and not declaration.options[port.named_by].schema:
                take_array(memory, name, value, (), known[port.named_by])  # the operator will not see that option
        for name, option in declaration.options.items():
            if option.schema:
                passed.append(known[name].name if isinstance(known[name], DType) else known[name])
        results = self._overload(*passed)
        return tuple(results) if len(op.outputs) > 1 else (results,)

    def enter(self, arguments: Arguments, out: object) -> Tensors:
        """Serves the public function, and can be traced.

        Where nothing watches, the dispatcher would only call back, and take a quarter of a small call's time for it.
        An NPU's calls without `out` do go through it, since torch_npu has a profiler of its own.
        """
        op, leading = self._op, arguments[self._declaration.leading]
        inputs = arguments[: len(op.inputs)]
        if out is None:
            if is_unwatched(inputs) and leading.is_cpu:
                return run(self._declaration, CPU, arguments, None)
            return self._dispatch(arguments)
        given = split_out(out, op.outputs)
        for port, value in zip(op.outputs, given, strict=True):
            if require_tensor(f"out's {port}", value, leading.device).requires_grad and torch.is_grad_enabled():
                raise ValueError(f"out's {port} requires a gradient; it must not")
        gradients = bool(self._declaration.derivative)
        if is_unwatched((*inputs, *given), gradients) and (leading.is_cpu or leading.device.type == "npu"):
            self._run(arguments, out)
            torch.autograd.graph.increment_version(given)  # what autograd saved of them is out of date
            return given
        results = self._dispatch(arguments)
        for port, value, result in zip(op.outputs, given, results, strict=True):
            require_layout(f"out's {port}", dtype_name(value), value.shape, dtype_name(result), result.shape)
        return tuple([value.copy_(result) for value, result in zip(given, results, strict=True)])
