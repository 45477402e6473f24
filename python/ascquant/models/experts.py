"""Finds a model's experts, and reads them through the interface that transformers gives them all."""

import copy
import inspect
import math
import re
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from transformers.integrations.moe import ALL_EXPERTS_FUNCTIONS

from .._core.dtypes import listing
from .._core.errors import UnsupportedError
from .._runtime.tensors import dtype_name
from ..recipes.sharding import Sharding, is_distributed

IMPLEMENTATION_PREFIX = "ascquant_"  # of the names that our functions have in ALL_EXPERTS_FUNCTIONS

Model = TypeVar("Model", bound=nn.Module)


class SwiGLU(NamedTuple):
    """The options of `swiglu_quant`."""

    limit: float | None
    alpha: float
    bias: float

    def __call__(self, gate: Tensor, up: Tensor) -> Tensor:
        if self.limit is not None:
            gate, up = gate.clamp(max=self.limit), up.clamp(-self.limit, self.limit)
        return gate * torch.sigmoid(self.alpha * gate) * (up + self.bias)


@dataclass(frozen=True)
class Experts:
    """One layer's experts. `module` has `num_experts`, `has_gate` and the interface's other flags."""

    name: str
    module: Any

    def __str__(self) -> str:
        return f"{self.name or 'the model'} ({type(self.module).__name__})"

    @property
    def projections(self) -> tuple[str, str]:
        """The names of the two weights."""
        return "gate_up_proj" if self.module.has_gate else "up_proj", "down_proj"

    def weight(self, projection: str) -> Tensor:
        """A detached view of this rank's [experts, outputs, inputs]. Gate and up are in the model's own order."""
        weight: Tensor = getattr(self.module, projection).detach()
        if self.module._is_expert_parallel and is_distributed(weight) and Sharding.of(weight, 0).divides == (True,):
            weight = Sharding.of(weight, 0).part(weight)
        return weight.transpose(1, 2) if self.module.is_transposed else weight

    def bias(self, projection: str) -> Tensor | None:
        """[experts, outputs]."""
        return getattr(self.module, f"{projection}_bias") if self.module.has_bias else None

    def gate_first(self, tensor: Tensor) -> Tensor:
        """Orders [experts, outputs, ...] of the first projection as `swiglu_quant` needs: all gates, then all ups."""
        if self.module.is_concatenated or not self.module.has_gate:
            return tensor
        return torch.cat([tensor[:, 0::2], tensor[:, 1::2]], 1)

    def activate(self, rows: Tensor) -> Tensor:
        """The model's own step between the projections, for outputs in its own order."""
        result: Tensor = self.module._apply_gate(rows) if self.module.has_gate else self.module.act_fn(rows)
        return result

    def swiglu(self, width: int) -> SwiGLU:
        """The options with which `swiglu_quant` is this activation of `width` gates. UnsupportedError if none are.

        Each model writes its gate its own way. So the options are solved for from a few of its values, and then tried.
        """
        if not self.module.has_gate:
            raise UnsupportedError(f"{self} has no gate; only experts with a SwiGLU can be converted")

        def theirs(gate: Tensor, up: Tensor) -> Tensor:
            halves = [each[:, None].expand(-1, width) for each in (gate, up)]
            return self.activate(torch.stack(halves, 1 if self.module.is_concatenated else 2).flatten(1))

        # Of a negative gate, only up is clamped.
        small, huge = 2.0**-10, 2.0**100
        ups = torch.tensor([0, small, huge], dtype=torch.float64, device="cpu")
        magnitudes = torch.logspace(-3, 4, 15, dtype=torch.float64, device="cpu")
        gate, up = torch.cartesian_prod(*[torch.cat([-magnitudes, magnitudes])] * 2).unbind(1)
        if not self._activation_has_state():
            at_zero, at_small, at_huge = theirs(-torch.ones_like(ups), ups)[:, 0]
            slope = (at_small - at_zero) / small  # -sigmoid(-alpha)
            solved = (at_huge - at_zero) / slope, (-1 / slope - 1).log(), at_zero / slope
            limit, alpha, bias = (float(f"{each:.6g}") + 0.0 for each in solved)
            found = SwiGLU(limit if limit < huge / 2 else None, alpha, bias)
            is_valid = 0 < alpha < math.inf and limit > 0
            if is_valid and torch.allclose(theirs(gate, up), found(gate, up)[:, None], rtol=1e-4, atol=1e-12):
                return found
        activation = getattr(self.module, "act_fn", None)
        named = f" with {getattr(activation, '__name__', type(activation).__name__)}" if activation else ""
        raise UnsupportedError(
            f"{self} has a gate{named} that swiglu_quant does not compute; "
            "it must be g * sigmoid(alpha * g) * (u + bias), with any limit applied to g and u first"
        )

    def _activation_has_state(self) -> bool:
        activation = getattr(self.module, "act_fn", None)
        return isinstance(activation, nn.Module) and any(True for _ in activation.parameters())

    def require_unconverted(self) -> None:
        """The weights are still ordinary floats."""
        if (implementation := self.module.config._experts_implementation or "").startswith(IMPLEMENTATION_PREFIX):
            done = implementation.removeprefix(IMPLEMENTATION_PREFIX)
            raise ValueError(f"{self} is already converted ({done}); load the original model again")
        for projection in self.projections:
            if (found := dtype_name(self.weight(projection))) not in ("float32", "float16", "bfloat16"):
                raise TypeError(f"{projection} of {self} has dtype {found}; it must be float32, float16 or bfloat16")

    def dispatch_to(self, implementation: str) -> None:
        """Makes the module call this function of ALL_EXPERTS_FUNCTIONS.

        It gets a config of its own. Other layers and other models may share the one that it had.
        """
        self.module.config = copy.deepcopy(self.module.config)
        self.module.config._experts_implementation = implementation


def _uses_interface(module: nn.Module) -> bool:
    """A subclass with its own `forward` does not, and nor do the experts of transformers' quantizers."""
    if not hasattr(module, "_apply_gate") or not inspect.isfunction(forward := type(module).forward):
        return False
    return inspect.getclosurevars(forward).nonlocals.get("experts_interface") is ALL_EXPERTS_FUNCTIONS


def find_experts(model: nn.Module) -> list[Experts]:
    """Every layer's routed experts. It raises if there are none, or if some do not use the interface."""
    if not isinstance(model, nn.Module):
        raise TypeError(f"model is a {type(model).__name__}; it must be a transformers model")
    modules = [Experts(name, module) for name, module in model.named_modules()]
    found = [each for each in modules if _uses_interface(each.module)]
    strays = [each for each in modules if hasattr(each.module, "is_transposed") and not _uses_interface(each.module)]
    if found and not strays:
        return found
    if (quantizer := getattr(model, "hf_quantizer", None)) is not None:
        method = quantizer.quantization_config.quant_method
        raise ValueError(
            f"{type(model).__name__} is already quantized, with {getattr(method, 'value', method)}; "
            "load its weights as float32, float16 or bfloat16"
        )
    strays = strays or [each for each in modules if re.search(r"(^|\.)experts$", each.name)]
    if strays:
        kinds = listing(sorted({type(each.module).__name__ for each in strays}))
        raise UnsupportedError(
            f"{type(model).__name__} has experts that do not use transformers' interface for them "
            f"(use_experts_implementation): {kinds}, first at {strays[0].name}"
        )
    raise UnsupportedError(
        f"{type(model).__name__} has no experts that use transformers' interface for them; "
        "it must be a mixture-of-experts model"
    )
