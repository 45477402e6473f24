"""The steps of an MoE layer that surround its quantizers."""

import torch
from torch import Tensor

import ascquant as aq


def sort_by_expert(hidden: Tensor, chosen: Tensor, experts: int) -> tuple[Tensor, Tensor, Tensor]:
    """A row for each of the [tokens, top k] choices, sorted by expert; the rows for each expert; and the order."""
    order = chosen.flatten().argsort(stable=True)
    return hidden.index_select(0, order // chosen.shape[1]), aq.count_tokens(chosen, experts), order


def grouped_linear(rows: Tensor, weights: Tensor, counts: Tensor) -> Tensor:
    """Stands in for a grouped matmul, which on an NPU would leave the counts on the device."""
    return torch.cat([part @ weight.T for part, weight in zip(rows.split(counts.tolist()), weights, strict=True)])


def combine(rows: Tensor, order: Tensor, gates: Tensor) -> Tensor:
    """Undoes the sort, and sums each token's rows with its [tokens, top k] gates."""
    return (rows.index_select(0, order.argsort()).view(*gates.shape, -1) * gates[..., None]).sum(1)
