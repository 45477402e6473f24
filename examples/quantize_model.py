"""Quantizes the experts of a real MoE model with each scheme, and compares its predictions with those in float32.

Install with `pip install ".[examples]"`. The first run downloads the model, 2.7 GB.
"""

import click
import torch

from ascquant import models
from granite import compare, load, model_option, predict, tokenize

SCHEMES = ("w8a8", "fp8", "mxfp8")


@click.command(help=__doc__, context_settings={"show_default": True})
@model_option
@click.option("--tokens", default=512, type=click.IntRange(min=1))
@click.option("--scheme", "schemes", multiple=True, default=SCHEMES, type=click.Choice(SCHEMES))
@torch.inference_mode()
def main(model: str, tokens: int, schemes: tuple[str, ...]) -> None:
    expected = predict(load(model), text := tokenize(model, tokens))
    for scheme in schemes:
        predicted = predict(models.quantize(load(model), scheme), text)
        print(f"{scheme}: {compare(predicted, expected)}")


if __name__ == "__main__":
    main()
