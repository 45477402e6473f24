"""A linear layer for each expert, with its forward matmul and both gradients' matmuls in 8-bit floats."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from .._core import dtypes
from .._core.call import choose, whole_number
from .._core.errors import UnsupportedError
from .._core.groups import MAX_GROUPS
from .._runtime.tensors import dtype_name, require_tensor
from ..ops.dynamic_mx_quant import dynamic_mx_quant
from .batch import Batch, GroupList, take_batch
from .delayed import DelayedScaling
from .matmul import Operand, grouped_matmul, require_size, soc_for
from .scaling import CurrentScaling, Scaling, TrainingLayer
from .sharding import is_distributed, local_experts
from .state import shard_by_expert


class Recipe(NamedTuple):
    forward: str  # the format of inputs and weights
    backward: str  # that of gradients
    gradient_target: float | None = None


RECIPES = {
    "float8": Recipe("float8_e4m3fn", "float8_e5m2"),
    "hifloat8": Recipe("hifloat8", "hifloat8", 224.0),
    "mxfp8": Recipe("float8_e4m3fn", "float8_e4m3fn"),  # a block of 32 gradients does not need e5m2's range
}
OPTIONS = {"current": ("margin", "power_of_two"), "delayed": ("history", "warmup", "margin", "power_of_two")}
FLOATS = ("float32", "float16", "bfloat16")
MAX_FEATURES = 2**31 - 1


def require_training(device: torch.device, recipe: str) -> None:
    if (soc := soc_for(device)) != "ascend950":
        raise UnsupportedError(
            f"{soc} cannot train with the recipe {recipe!r}, since only an ascend950 multiplies 8-bit floats. "
            "On an ascend910b or ascend910_93, CurrentScaling and DelayedScaling can round the operands of a 16-bit "
            "matmul, and the scheme 'w8a8' serves inference"
        )


def require_float(name: str, tensor: Tensor) -> None:
    if dtype_name(tensor) not in FLOATS:
        raise TypeError(f"{name} has dtype {dtype_name(tensor)}; it must be {dtypes.listing(FLOATS)}")


def held_by_fsdp(module: torch.nn.Module) -> bool:
    return bool(getattr(module, "_is_fsdp_managed_module", False))


class GroupedProduct(TrainingLayer):
    """GroupedLinear without the weight, for a model whose weights must stay where they are.

    With `transposed`, the weight that it is given is [groups, in_features, out_features].
    """

    inputs: Scaling | None
    weights: Scaling | None
    gradients: Scaling | None

    def __init__(self, groups: int, recipe: str, scaling: str, options: dict[str, Any], transposed: bool) -> None:
        super().__init__()
        self.recipe, self.transposed = choose("recipe", recipe, tuple(RECIPES)), transposed
        if recipe == "mxfp8":
            choose("scaling", scaling, ("current",), "for mxfp8 ")
        self.scaling = choose("scaling", scaling, tuple(OPTIONS))
        allowed = () if recipe == "mxfp8" else OPTIONS[scaling]
        for name in sorted(options.keys() - allowed):
            choices = dtypes.listing(allowed) if allowed else "none"
            raise TypeError(f"{name!r} is not an option of {recipe} with {scaling} scaling, which takes {choices}")

        def scaled(dst_type: str, target: float | None = None) -> Scaling | None:
            if scaling == "delayed":
                return DelayedScaling(groups, dst_type, target=target, **options)
            return None if recipe == "mxfp8" else CurrentScaling(dst_type, target=target, **options)

        forward, backward, target = RECIPES[recipe]
        self.inputs, self.weights, self.gradients = scaled(forward), scaled(forward), scaled(backward, target)

    def extra_repr(self) -> str:
        return f"recipe={self.recipe}, scaling={self.scaling}"

    def multiply(self, batch: Batch, x: Tensor, weight: Tensor) -> Tensor:
        """`batch` holds x without its gradient."""
        if is_distributed(weight):
            sharded, weight = weight, local_experts(weight)
            self.follow(sharded)
        self._require_fit(batch, weight)
        autocast = not x.is_meta and torch.is_autocast_enabled(x.device.type)
        dtype = str(torch.get_autocast_dtype(x.device.type) if autocast else x.dtype).removeprefix("torch.")
        wanted = [torch.is_grad_enabled() and each.requires_grad for each in (x, weight)]
        _, *listing = batch  # torch 2.7.1 cannot trace a slice of it
        y: Tensor = _Products.apply(x, weight, *listing, self, dtype, *wanted)  # type: ignore[no-untyped-call]
        return y

    def follow(self, weight: Any) -> None:
        """Shards the state as the weight is. Call it in the forward pass, where FSDP has gathered its own shards."""
        delayed = self.inputs if isinstance(self.inputs, DelayedScaling) else None
        if delayed and is_distributed(weight) and delayed.groups != weight.to_local().shape[0]:
            shard_by_expert(self, weight)

    def _require_fit(self, batch: Batch, weight: Tensor) -> None:
        x, width = batch.x, weight.shape[1 if self.transposed else 2]
        if is_distributed(x):
            raise TypeError("x is a DTensor; it must be a plain tensor, with the rows of this rank's experts")
        require_tensor("weight", weight, x.device)
        require_float("x", x)
        require_float("weight", weight)
        if x.dim() != 2 or x.shape[1] != width:
            raise ValueError(f"x has shape {tuple(x.shape)}; it must be [rows, {width}]")
        if (groups := batch.group_list.shape[0]) != weight.shape[0]:
            raise ValueError(f"group_list has {groups} groups, but the weight has {weight.shape[0]} experts here")
        require_training(x.device, self.recipe)
        require_size(x.device, groups, max(weight.shape[1], weight.shape[2]))

    def start_afresh(self, saved: dict[str, Any], prefix: str, device: torch.device) -> None:
        """For weights that are being loaded. If no state comes with them, it adds that of a new module to `saved`."""
        for name, module in self.named_children():
            own = f"{prefix}{name}."
            given = [value for key, value in saved.items() if key.startswith(own)]
            # set_model_state_dict fills a checkpoint's gaps from the model, which may be on the meta device.
            lacking = not given or any(getattr(value, "is_meta", False) for value in given)
            if isinstance(module, DelayedScaling) and lacking:
                (module.to_empty(device=device) if module.scale.is_meta else module).reset_parameters()
                saved.update(module.state_dict(prefix=own))

    def _codes(self, scaling: Scaling | None, batch: Batch, axes: tuple[int | None, ...]) -> list[Any]:
        """An operand for each matmul, given the axis that it sums over. For None there is a pair of None."""
        x, groups, list_type, padded = batch
        listed: dict[str, Any] = {"group_list": groups, "group_list_type": list_type, "padded": padded}
        if scaling is not None:
            y, _, descale = scaling.quantize(x, **listed)
            return [(None, None) if axis is None else (y, descale) for axis in axes]
        # Blocks that run down the rows of a batch must begin anew with each group. A weight has a matrix for each.
        options = {-1: {}, -2: listed if x.dim() == 2 else {}}
        return [(None, None) if axis is None else dynamic_mx_quant(x, axis=axis, **options[axis]) for axis in axes]

    def _weight_codes(self, weight: Tensor, forward: bool, backward: bool) -> list[Any]:
        each_expert = Batch(weight, torch.arange(1, weight.shape[0] + 1, device=weight.device), "cumsum", False)
        inputs, outputs = (-2, -1) if self.transposed else (-1, -2)
        return self._codes(self.weights, each_expert, (inputs if forward else None, outputs if backward else None))

    def _product(self, a: Operand, b: Operand, batch: Batch, product: str, dtype: str) -> Tensor:
        if self.transposed and product == "weight_gradient":
            a, b = b, a
        elif self.transposed:
            product = "forward" if product == "input_gradient" else "input_gradient"
        return grouped_matmul(
            a,
            b,
            batch.group_list,
            scaling="mx" if self.recipe == "mxfp8" else "group",
            product=product,
            src_type="hifloat8" if self.recipe == "hifloat8" else None,
            dtype=dtype,
            group_list_type=batch.list_type,
            padded=batch.padded,
        )


class _Products(torch.autograd.Function):
    """`for_x` and `for_weight` say which gradients are wanted. ctx.needs_input_grad would overlook no_grad."""

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weight: Tensor,
        groups: Tensor,
        list_type: str,
        padded: bool,
        layer: GroupedProduct,
        dtype: str,
        for_x: bool,
        for_weight: bool,
    ) -> Tensor:
        batch = Batch(x.detach(), groups, list_type, padded)
        inputs, kept_inputs = layer._codes(layer.inputs, batch, (-1, -2 if for_weight else None))
        # FSDP frees a gathered weight until the backward pass. Its codes would stay, for every layer on every rank.
        keeps_weight = for_x and held_by_fsdp(layer)
        weights, kept_weights = layer._weight_codes(weight.detach(), True, for_x and not keeps_weight)
        ctx.save_for_backward(groups, weight if keeps_weight else None, *kept_weights, *kept_inputs)
        ctx.layer, ctx.listing, ctx.wanted = layer, (list_type, padded), (for_x, for_weight)
        ctx.dtypes = dtype_name(x), dtype_name(weight)
        return layer._product(inputs, weights, batch, "forward", dtype)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        groups, weight, *kept = ctx.saved_tensors
        layer, (for_x, for_weight), batch = ctx.layer, ctx.wanted, Batch(gradient, groups, *ctx.listing)
        weights = kept[:2] if weight is None else layer._weight_codes(weight.detach(), False, True)[1]
        across, down = layer._codes(layer.gradients, batch, (-1 if for_x else None, -2 if for_weight else None))
        return (
            layer._product(across, weights, batch, "input_gradient", ctx.dtypes[0]) if for_x else None,
            layer._product(down, kept[2:], batch, "weight_gradient", ctx.dtypes[1]) if for_weight else None,
            *[None] * 7,
        )


class GroupedLinear(GroupedProduct):
    """A linear layer without a bias for each expert. All three of its matmuls take 8-bit floats.

    Args:
        groups: the number of experts.
        recipe: "mxfp8", with a scale for each 32 values, or "float8" or "hifloat8", with one for each expert.
        scaling: "current", or for float8 and hifloat8 also "delayed", which needs `update_scales` once a step.
        device, dtype: those of the weight, which is float32, float16 or bfloat16.
        options: `margin` and `power_of_two` of CurrentScaling, and for DelayedScaling also `history` and `warmup`.

    Attributes:
        weight: [groups, out_features, in_features]. It may be made a DTensor that is sharded by expert.
        inputs, weights, gradients: the scaling module of each operand. mxfp8 has None.
    """

    def __init__(
        self,
        groups: int,
        in_features: int,
        out_features: int,
        recipe: str = "mxfp8",
        *,
        scaling: str = "current",
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
        **options: Any,
    ) -> None:
        groups = whole_number("groups", groups, MAX_GROUPS)
        super().__init__(groups, recipe, scaling, options, transposed=False)
        self.groups, self.in_features = groups, whole_number("in_features", in_features, MAX_FEATURES)
        self.out_features = whole_number("out_features", out_features, MAX_FEATURES)
        weight = torch.empty(groups, self.out_features, self.in_features, device=device, dtype=dtype)
        require_float("weight", weight)
        self.weight = torch.nn.Parameter(weight)
        self.to(weight.device).reset_parameters()

    def reset_parameters(self) -> None:
        """Draws each expert's weights as torch.nn.Linear does."""
        torch.nn.init.uniform_(self.weight, -(self.in_features**-0.5), self.in_features**-0.5)

    def extra_repr(self) -> str:
        sizes = f"groups={self.groups}, in_features={self.in_features}, out_features={self.out_features}"
        return f"{sizes}, {super().extra_repr()}"

    def forward(
        self, x: Tensor, group_list: GroupList, *, group_list_type: str = "cumsum", padded: bool = False
    ) -> Tensor:
        """[rows, out_features], in autocast's dtype or else in that of x, whose rows are sorted by expert."""
        return self.multiply(take_batch(x, group_list, group_list_type, padded), x, self.weight)

    def register_parameter(self, name: str, param: Any) -> None:
        """Expert parallelism sets its weight through here, and FSDP does not. A compiled call cannot shard state."""
        if name == "weight" and is_distributed(param) and not held_by_fsdp(self):
            shard_by_expert(self, param)
        super().register_parameter(name, param)

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *others: Any) -> None:
        if isinstance(weight := state_dict.get(f"{prefix}weight"), Tensor):
            self.start_afresh(state_dict, prefix, weight.device)
        super()._load_from_state_dict(state_dict, prefix, *others)
