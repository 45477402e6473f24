"""Derivatives of the operators that work element by element, in reverse and in forward mode.

torch.library.register_autograd would drop forward mode's tangents in silence, and torch.func refuses it. So this is an
Autograd kernel that acts as those of torch's own operators do.
"""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad

from .._core.declaration import Declaration

# A call's dispatch keys, where nothing lies between autograd and the CPU's kernel.
_ONLY_CPU = torch.DispatchKeySet(torch.DispatchKey.AutogradCPU).add(torch.DispatchKey.CPU).raw_repr()


def _converted(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    """Our own cast has FP8 on the SoCs where torch has not, and takes a complex number's real part."""
    if tensor.dtype == dtype:
        return tensor
    converted: Tensor = torch.ops.ascquant.cast(tensor, str(dtype).removeprefix("torch."))
    return converted


def _widened(tensor: Tensor) -> Tensor:
    """In float16, a factor such as the cube in rsqrt's derivative overflows long before the product does."""
    return tensor.float() if tensor.dtype == torch.float16 else tensor


def autograd_kernel(declaration: Declaration, overload: Any, on_cpu: Callable[..., Any]) -> Callable[..., Any]:
    if not declaration.derivative:
        return torch.library.fallthrough_kernel  # the results never ask for a gradient
    op = declaration.op
    needs = {port: list(inspect.signature(rule).parameters)[1:] for port, rule in declaration.derivative.items()}
    saved = sorted({name for names in needs.values() for name in names})

    def effect(ctx: Any, port: str, change: Tensor) -> Tensor:
        values = dict(zip(saved, ctx.saved_tensors, strict=True))
        factors = [_widened(values[name]) for name in needs[port]]
        result: Tensor = declaration.derivative[port](_widened(change) if factors else change, *factors)
        return result

    def forward(*arguments: Any) -> Any:
        # The transforms outside this one must go on recording.
        with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(True), torch._C._AutoDispatchBelowAutograd():
            return overload(*arguments)

    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        values = dict(zip(op.inputs, inputs, strict=False)) | {op.outputs[0]: output}
        ctx.layouts = {name: (tensor.shape, tensor.dtype) for name, tensor in values.items()}
        ctx.set_materialize_grads(False)  # a zero tangent times an infinite factor would be NaN
        ctx.save_for_backward(*[values[name] for name in saved])
        ctx.save_for_forward(*[values[name] for name in saved])

    def backward(ctx: Any, gradient: Tensor | None) -> tuple[Tensor | None, ...]:
        gradients: list[Tensor | None] = [None] * len(ctx.needs_input_grad)
        for at, port in enumerate(op.inputs):
            if ctx.needs_input_grad[at] and gradient is not None:
                shape, dtype = ctx.layouts[port]
                gradients[at] = _converted(effect(ctx, port, gradient).sum_to_size(shape), dtype)
        return tuple(gradients)

    def jvp(ctx: Any, *tangents: Tensor | None) -> Tensor | None:
        shape, dtype = ctx.layouts[op.outputs[0]]
        if not (dtype.is_floating_point or dtype.is_complex):
            return None
        given = zip(op.inputs, tangents, strict=False)
        first, *others = [effect(ctx, port, tangent) for port, tangent in given if tangent is not None]
        return _converted(sum(others, first), dtype).expand(shape).clone()

    methods: list[Any] = [forward, setup_context, backward, jvp]
    node: Any = type(op.type, (torch.autograd.Function,), {each.__name__: staticmethod(each) for each in methods})

    def kernel(keys: Any, *arguments: Any) -> Any:
        wanted = torch.is_grad_enabled() and any(each.requires_grad for each in arguments[: len(op.inputs)])
        if wanted or forward_ad._current_level >= 0:
            with enable_single_level_autograd_function():
                return super(torch.autograd.Function, node).apply(*arguments)
        if keys.raw_repr() == _ONLY_CPU:
            return on_cpu(*arguments)  # the dispatcher would only call it
        with torch._C._AutoDispatchBelowAutograd():
            return overload(*arguments)

    return kernel
