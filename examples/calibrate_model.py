"""Compares fixed scales with current ones, on both inputs of every expert in a real MoE model. Its weights stay.

Install with `pip install ".[examples]"`. The first run downloads the model, 2.7 GB.
"""

from typing import Any

import click
import torch
from torch import Tensor
from transformers.integrations.moe import ALL_EXPERTS_FUNCTIONS

from ascquant.models.experts import Experts, find_experts
from ascquant.models.routing import route
from ascquant.recipes import Calibrator, CurrentScaling
from granite import MODEL, compare, load, predict, tokenize

SAMPLES = ("assignment", "exceptions", "formatstrings", "import")
RECIPES = {
    **dict.fromkeys(
        ("float8_e4m3fn", "float8_e5m2", "hifloat8"), ("current", "minmax")
    ),  # clipping gains a float nothing
    "int8": ("current", "minmax", "percentile", "mse", "kl"),
    "int4": ("minmax",),
}


def forward(module: Any, hidden: Tensor, chosen: Tensor, gates: Tensor) -> Tensor:
    """The experts in float32, with one of `module.recipes` before each matmul."""
    routing = route(chosen, module.num_experts)

    def project(recipe: Any, rows: Tensor, weights: Tensor) -> Tensor:
        parts = recipe(rows, routing.ends).tensor_split(routing.ends[:-1])
        return torch.cat([part @ weight.T for part, weight in zip(parts, weights, strict=True)])

    rows = Experts("", module).activate(project(module.recipes[0], routing.gather(hidden), module.gate_up_proj))
    return routing.combine(project(module.recipes[1], rows, module.down_proj), gates)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--tokens", default=512, type=click.IntRange(min=1), help="From each of the five texts.")
@torch.inference_mode()
def main(tokens: int) -> None:
    model, text = load(MODEL), tokenize(MODEL, tokens)
    expected, layers = predict(model, text), [each.module for each in find_experts(model)]
    ALL_EXPERTS_FUNCTIONS.register("recipes", forward)
    model.set_experts_implementation("recipes")
    for layer in layers:
        layer.recipes = layer.calibrators = [Calibrator(layer.num_experts) for _ in range(2)]
    for topic in SAMPLES:
        predict(model, tokenize(MODEL, tokens, topic))
    print(f"{sum(len(layer.calibrators[0].unseen()) for layer in layers)} experts saw too few tokens.")
    for dst_type, methods in RECIPES.items():
        for method in methods:
            for layer in layers:
                layer.recipes = [
                    CurrentScaling(dst_type) if method == "current" else each.freeze(dst_type, method)
                    for each in layer.calibrators
                ]
            print(f"{dst_type}, {method}: {compare(predict(model, text), expected)}")


if __name__ == "__main__":
    main()
