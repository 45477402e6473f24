"""Quantizes the routed activations of one layer of a real MoE model to each format, and prints the error by expert.

Install with `pip install ".[examples]"`. The first run downloads the model, 2.7 GB.
"""

from typing import Any

import click
import ml_dtypes
import numpy as np
import torch
from numpy.typing import NDArray

import ascquant as aq
from ascquant.models.experts import find_experts
from ascquant.models.routing import route
from ascquant.oracle import float8
from granite import load, model_option, tokenize

# dst_type, round_mode, and where each expert's amax is scaled to. hifloat8 is most precise below 16.
FORMATS = {
    "e4m3fn": ("float8_e4m3fn", "rint", 448),
    "e5m2": ("float8_e5m2", "rint", 57344),
    "hif8": ("hifloat8", "round", 15),
    "hif8 hybrid": ("hifloat8", "hybrid", 15),
}


def routed_activations(model_name: str, layer: int, tokens: int) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """What the layer's experts take in, sorted by expert, in bfloat16; and the rows for each expert."""
    model = load(model_name)
    if layer >= len(layers := find_experts(model)):
        raise click.BadParameter(f"the model has {len(layers)} layers of experts", param_hint="--layer")
    seen: list[tuple[torch.Tensor, ...]] = []
    layers[layer].module.register_forward_pre_hook(lambda _, inputs: seen.append(inputs))
    with torch.no_grad():
        model(tokenize(model_name, tokens))
    hidden, chosen = seen[0][:2]
    routing = route(chosen, layers[layer].module.num_experts)
    return routing.gather(hidden).numpy().astype(ml_dtypes.bfloat16), np.diff(routing.ends.numpy(), prepend=0)


def errors_by_expert(x: NDArray[Any], ends: NDArray[np.int64], dst_type: str, mode: str, target: float) -> list[str]:
    # amax does not depend on the scale, so one call finds it. In training, the previous step's would serve.
    _, amax = aq.grouped_quant_max(x, np.ones(len(ends), np.float32), ends)
    scale = (target / np.where(amax > 0, amax.astype(np.float32), target)).astype(np.float32)
    results = aq.grouped_quant_max(x, scale, ends, dst_type=dst_type, round_mode=mode)
    expected = aq.oracle.grouped_quant_max(x, scale, ends, dst_type=dst_type, round_mode=mode)
    if any(ours.tobytes() != oracles.tobytes() for ours, oracles in zip(results, expected, strict=True)):
        raise click.ClickException(f"{dst_type} with {mode} differs from the oracle")
    decoded = np.split(float8.decode(results[0].view(np.uint8), dst_type), ends[:-1])
    originals = np.split(x.astype(np.float32), ends[:-1])
    return [
        f"{np.linalg.norm(values / factor - original) / np.linalg.norm(original):.2%}" if original.size else "-"
        for values, factor, original in zip(decoded, scale, originals, strict=True)
    ]


@click.command(help=__doc__, context_settings={"show_default": True})
@model_option
@click.option("--layer", default=23, type=click.IntRange(min=0))
@click.option("--tokens", default=512, type=click.IntRange(min=1))
def main(model: str, layer: int, tokens: int) -> None:
    x, counts = routed_activations(model, layer, tokens)
    columns = [errors_by_expert(x, np.cumsum(counts), *choice) for choice in FORMATS.values()]
    print(f"Layer {layer}: {x.shape[0]} x {x.shape[1]} bfloat16. Relative RMS error after quantizing:")
    for row in [("expert", "rows", *FORMATS), *zip(range(len(counts)), counts, *columns, strict=True)]:
        print("".join(f"{cell:>12}" for cell in row))
    print("Every format matches the oracle byte for byte.")


if __name__ == "__main__":
    main()
