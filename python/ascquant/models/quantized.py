"""Experts that hold their weights as codes, for inference."""

from collections.abc import Callable
from typing import Any, NoReturn

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.integrations.moe import ALL_EXPERTS_FUNCTIONS

from .._core.errors import UnsupportedError
from .._runtime.tensors import CPU, dtype_name
from ..ops.grouped_amax import grouped_amax
from ..ops.swiglu_quant import swiglu_quant
from ..recipes.matmul import Operand, multiply, require_size
from ..recipes.sharding import Sharding, is_distributed
from .experts import IMPLEMENTATION_PREFIX, Experts, Model, SwiGLU, find_experts
from .routing import route
from .schemes import Scheme, find_scheme

IMPLEMENTATION = f"{IMPLEMENTATION_PREFIX}quantized"
VERSION = 1  # of the entries in a state_dict


class QuantizedWeights(nn.Module):
    """One layer's codes and descales, as [experts, outputs, ...] with the gates first. Their dtypes never change."""

    gate_up: Tensor
    gate_up_descale: Tensor
    down: Tensor
    down_descale: Tensor
    sharding: Sharding | None = None  # with expert parallelism, they are this rank's, and DTensors in a state_dict

    def __init__(self, scheme: Scheme, activation: SwiGLU, gate_up: Operand, down: Operand) -> None:
        super().__init__()
        self.scheme, self.activation = scheme, activation
        for name, (codes, descale) in {"gate_up": gate_up, "down": down}.items():
            self.register_buffer(name, codes)
            self.register_buffer(f"{name}_descale", descale)

    def extra_repr(self) -> str:
        return f"{self.scheme.name}, gate_up={tuple(self.gate_up.shape)}, down={tuple(self.down.shape)}"

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> "QuantizedWeights":
        """`to(dtype)` would cast FP8 codes and descales like any floats, so they move as bytes."""
        for name, tensor in self.named_buffers():
            raw = tensor.view(torch.uint8)
            moved = fn(raw)
            setattr(self, name, (moved if moved.dtype == raw.dtype else raw.to(moved.device)).view(tensor.dtype))
        return self

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        for name, tensor in self.named_buffers():
            destination[prefix + name] = self.sharding.whole(tensor) if self.sharding else tensor


def _before_loading(module: Any, state_dict: dict[str, Tensor], prefix: str, *rest: object) -> None:
    version = state_dict.get(f"{prefix}down_proj")
    if version is not None and version.dim() == 0 and version.item() != VERSION:
        raise ValueError(f"{prefix}quantized has version {version.item()}; this ascquant reads version {VERSION}")
    for name, own in module.quantized.named_buffers(f"{prefix}quantized"):
        if (given := state_dict.get(name, own)).dtype != own.dtype:  # torch would cast another scheme's codes
            raise ValueError(
                f"{name} has dtype {dtype_name(given)}; "
                f"for this model's scheme, {module.quantized.scheme.name}, it must be {dtype_name(own)}"
            )
        if module.quantized.sharding and name in state_dict:
            state_dict[name] = module.quantized.sharding.part(given)


@torch.library.custom_op("ascquant_models::refuse_gradient", mutates_args=())
def _refuse_gradient(gradient: Tensor) -> Tensor:
    """An operator, so that a compiled model raises when its backward pass runs, and not when it is traced."""
    raise UnsupportedError("quantized experts have no gradient; to train a model, use models.prepare_training")


_refuse_gradient.register_fake(torch.empty_like)


class _InferenceOnly(torch.autograd.Function):
    """Without this, the layers before the experts would silently get only a part of their gradients."""

    @staticmethod
    def forward(ctx: Any, result: Tensor, hidden: Tensor) -> Tensor:
        return result.clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        refused: Tensor = _refuse_gradient(gradient)
        return refused, refused


def _forward(module: Any, hidden: Tensor, top_k_index: Tensor, top_k_weights: Tensor) -> Tensor:
    experts, weights = Experts("", module), module.quantized
    scheme, (limit, alpha, bias) = weights.scheme, weights.activation
    scheme.require_on(hidden.device)  # the model may have been moved
    routing, dtype = route(top_k_index, weights.down.shape[0]), scheme.result_dtype(hidden.dtype)

    codes, descale = scheme.quantize_rows(hidden)  # before each token is copied for its experts
    inputs = routing.gather(codes), routing.gather(descale)
    rows = multiply(inputs, (weights.gate_up, weights.gate_up_descale), routing.ends, scheme.scaling, "forward", dtype)
    if (gate_up_bias := experts.bias("gate_up_proj")) is not None:
        rows = routing.add_bias(rows, experts.gate_first(gate_up_bias.detach()))
    inputs = swiglu_quant(
        rows,
        routing.ends,
        dst_type=scheme.dst_type,
        scaling=scheme.scaling,
        limit=limit,
        alpha=alpha,
        bias=bias,
        padded=True,
    )
    rows = multiply(inputs, (weights.down, weights.down_descale), routing.ends, scheme.scaling, "forward", dtype)
    rows = routing.add_bias(rows, experts.bias("down_proj"))
    if module.has_post_expert_norm:
        rows = module._apply_post_expert_norm(rows.to(hidden.dtype), routing.experts())

    result = routing.combine(rows, top_k_weights).to(hidden.dtype)
    if result.requires_grad or (hidden.requires_grad and torch.is_grad_enabled()):
        result = _InferenceOnly.apply(result, hidden)  # type: ignore[no-untyped-call]
    return result


ALL_EXPERTS_FUNCTIONS.register(IMPLEMENTATION, _forward)


def _refuse_to_save(*arguments: object, **options: object) -> NoReturn:
    raise UnsupportedError(
        "save_pretrained cannot write quantized experts so that from_pretrained reads them; "
        "run `ascquant quantize` on the original checkpoint, and read its output with models.load"
    )


def forbid_saving(model: nn.Module) -> None:
    """For a model with quantized experts. from_pretrained would fill them with random weights."""
    for each in model.modules():
        if isinstance(each, PreTrainedModel) and any(isinstance(part, QuantizedWeights) for part in each.modules()):
            each.save_pretrained = _refuse_to_save  # type: ignore[method-assign]


def check_layer(experts: Experts) -> SwiGLU:
    """Raises unless these experts can be converted exactly. It reads no weights, so they may be on the meta device."""
    experts.require_unconverted()
    return experts.swiglu(experts.weight("down_proj").shape[2])


def install(experts: Experts, scheme: Scheme, gate_up: Operand, down: Operand) -> None:
    """Replaces the layer's weights, which may be on the meta device. Its biases stay as they are.

    The operands are what `scheme.quantize_weight` gives for [experts, outputs, inputs], with all gates before all ups.
    """
    activation, module = check_layer(experts), experts.module
    for projection, (codes, descale) in zip(experts.projections, (gate_up, down), strict=True):
        made = scheme.quantize_weight(torch.empty_like(experts.weight(projection), device="meta"))
        for kind, given, wanted in zip(("codes", "descales"), (codes, descale), made, strict=True):
            if (given.dtype, given.shape) != (wanted.dtype, wanted.shape):
                raise ValueError(
                    f"the {kind} for {projection} of {experts} are {dtype_name(given)} {tuple(given.shape)}; "
                    f"they must be {dtype_name(wanted)} {tuple(wanted.shape)}"
                )
    module.quantized = QuantizedWeights(scheme, activation, gate_up, down).train(module.training)
    if is_distributed(module.down_proj):
        module.quantized.sharding = Sharding.of(module.down_proj, 0)
    del module.gate_up_proj, module.down_proj
    # Under a weight's name, so that an unconverted model fails on this state_dict instead of keeping random experts.
    module.register_buffer("down_proj", torch.full((), VERSION, device=down[0].device))
    module.register_load_state_dict_pre_hook(_before_loading)
    experts.dispatch_to(IMPLEMENTATION)


def _check_weights(experts: Experts, scheme: Scheme) -> None:
    for projection in experts.projections:
        weight, name = experts.weight(projection), f"{projection} of {experts}"
        if type(weight) not in CPU.KINDS:
            raise UnsupportedError(
                f"{name} is a {type(weight).__name__}; "
                "it must be a plain tensor, or sharded by transformers' expert parallelism alone"
            )
        if weight.is_meta:
            raise ValueError(
                f"{name} is on the meta device, or offloaded; load it, or use `ascquant quantize`, which streams"
            )
        scheme.require_on(weight.device)
        require_size(weight.device, weight.shape[0], weight.shape[2])
        stored = weight.transpose(1, 2) if experts.module.is_transposed else weight  # which needs no copy
        if not (finite := grouped_amax(stored, [1] * len(weight), group_list_type="counts").cpu().isfinite()).all():
            raise ValueError(f"{name} holds NaN or inf, first in expert {finite.tolist().index(False)}")


@torch.inference_mode(False)  # so that the codes can be used outside it
def quantize(model: Model, scheme: str) -> Model:
    """Converts the routed experts of a transformers model in place, for inference, and returns the model.

    Args:
        model: any model, or part of one, whose experts use transformers' interface for them and have a SwiGLU.
        scheme: "w8a8" (int8), "fp8" (float8_e4m3fn) or "mxfp8". The first two have a descale for each token and each
            output channel, and the last one for each 32 inputs. Only the ascend950 and the CPU multiply FP8.

    If any layer cannot be converted exactly, the error names it, and nothing has changed.
    """
    chosen, layers = find_scheme(scheme), find_experts(model)
    for experts in layers:
        check_layer(experts)
        _check_weights(experts, chosen)
    try:
        for experts in layers:  # each layer's weights are freed before the next one's codes are made
            gate_up = chosen.quantize_weight(experts.gate_first(experts.weight("gate_up_proj")))
            install(experts, chosen, gate_up, chosen.quantize_weight(experts.weight("down_proj")))
    finally:
        forbid_saving(model)
    return model
