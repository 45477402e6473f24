"""Experts that train with GroupedLinear's matmuls. Their parameters stay where they are, under their own names."""

from collections.abc import Iterator
from typing import Any

from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.integrations.moe import ALL_EXPERTS_FUNCTIONS

from ..recipes.batch import take_batch
from ..recipes.linear import GroupedProduct, require_training
from ..recipes.matmul import require_size
from .experts import IMPLEMENTATION_PREFIX, Experts, Model, find_experts
from .routing import route

IMPLEMENTATION = f"{IMPLEMENTATION_PREFIX}training"
# Not the weights' own names, which transformers' rules for renaming and sharding would match.
PRODUCTS = ("up", "down")


def _products(module: Any) -> Iterator[tuple[str, str, GroupedProduct]]:
    """The name of each weight, that of its matmuls, and those."""
    for projection, name in zip(Experts("", module).projections, PRODUCTS, strict=True):
        yield projection, name, module.products[name]


def _forward(module: Any, hidden: Tensor, top_k_index: Tensor, top_k_weights: Tensor) -> Tensor:
    experts, routing = Experts("", module), route(top_k_index, module.num_experts)

    def project(index: int, rows: Tensor) -> Tensor:
        projection, batch = experts.projections[index], take_batch(rows, routing.ends, "cumsum", True)
        result: Tensor = module.products[PRODUCTS[index]].multiply(batch, rows, getattr(module, projection))
        if (bias := experts.bias(projection)) is None:
            return result
        # Its gradient adds up an expert's rows one by one, which 16 bits cannot do.
        return routing.add_bias(result, bias.float()).to(result.dtype)

    rows = project(1, experts.activate(project(0, routing.gather(hidden))))
    if module.has_post_expert_norm:
        rows = module._apply_post_expert_norm(rows, routing.experts())
    return routing.combine(rows, top_k_weights).to(hidden.dtype)


ALL_EXPERTS_FUNCTIONS.register(IMPLEMENTATION, _forward)


def _follow_weights(module: nn.Module, arguments: object) -> None:
    """transformers' expert parallelism hides its DTensors from `forward`, but not from a hook."""
    for projection, _, product in _products(module):
        product.follow(getattr(module, projection))


def _before_loading(module: nn.Module, saved: dict[str, Any], prefix: str, *others: object) -> None:
    for projection, name, product in _products(module):
        if isinstance(weight := saved.get(prefix + projection), Tensor):
            product.start_afresh(saved, f"{prefix}products.{name}.", weight.device)


def _save_only_weights(model: PreTrainedModel) -> None:
    """from_pretrained builds a model that has no place for the state, and servers refuse tensors they do not know."""
    products = [(name, each) for name, each in model.named_modules() if isinstance(each, GroupedProduct)]
    state = {key for name, each in products for key in each.state_dict(prefix=f"{name}.")}
    model._keys_to_ignore_on_save = state.union(model._keys_to_ignore_on_save or ())


def _build(experts: Experts, recipe: str, scaling: str, options: dict[str, Any]) -> nn.ModuleDict:
    experts.require_unconverted()
    module, products = experts.module, nn.ModuleDict()
    for projection, name in zip(experts.projections, PRODUCTS, strict=True):
        weight = getattr(module, projection)
        product = GroupedProduct(module.num_experts, recipe, scaling, options, module.is_transposed)
        require_training(weight.device, recipe)
        require_size(weight.device, module.num_experts, max(weight.shape[1:]))
        products[name] = product.to(weight.device)
    return products.train(module.training)


def prepare_training(model: Model, recipe: str = "mxfp8", *, scaling: str = "current", **options: Any) -> Model:
    """Makes the routed experts of a transformers model multiply as GroupedLinear does, and returns the model.

    Args:
        model: any model, or part of one, whose experts use transformers' interface for them.
        recipe: "mxfp8", "float8" or "hifloat8".
        scaling: "current", or for float8 and hifloat8 also "delayed", which needs `update_scales` once a step.
        options: those of GroupedLinear's scaling, such as `margin` and `history`.

    The parameters are the same objects afterwards. If a layer is refused, the error names it, and nothing has changed.
    """
    built = [(experts, _build(experts, recipe, scaling, options)) for experts in find_experts(model)]
    for experts, products in built:
        experts.module.products = products
        experts.dispatch_to(IMPLEMENTATION)
        if scaling == "delayed":
            experts.module.register_forward_pre_hook(_follow_weights)
            experts.module.register_load_state_dict_pre_hook(_before_loading)
    for each in model.modules():
        if scaling == "delayed" and isinstance(each, PreTrainedModel):
            _save_only_weights(each)
    return model
