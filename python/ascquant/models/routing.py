"""Sorts tokens by expert, and puts the experts' results together again. Nothing here waits for the device."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..ops.count_tokens import count_tokens


class Routing(NamedTuple):
    """There is a row for each of the [tokens, top k] choices. Those of no expert come last, as padding."""

    choices: Tensor  # each choice's expert, or the number of experts if it has none
    order: Tensor  # each row's choice, counted through all tokens
    ends: Tensor  # the group list: cumulative, in int64

    def gather(self, by_token: Tensor) -> Tensor:
        """Each row's token."""
        tokens = self.order // self.choices.shape[1]
        if by_token.itemsize == 1 and by_token.is_floating_point():  # an NPU moves FP8 only as bytes
            return by_token.view(torch.uint8).index_select(0, tokens).view(by_token.dtype)
        return by_token.index_select(0, tokens)

    def experts(self) -> Tensor:
        """Each row's expert. Padding gets the last one."""
        return self.choices.flatten().index_select(0, self.order).clamp(max=self.ends.shape[0] - 1)

    def add_bias(self, rows: Tensor, bias: Tensor | None) -> Tensor:
        """`bias` has a row for each expert."""
        return rows if bias is None else rows + bias.index_select(0, self.experts())

    def combine(self, rows: Tensor, weights: Tensor) -> Tensor:
        """Sums each token's rows with its [tokens, top k] weights. Padding counts as zero, whatever it holds."""
        numbers = torch.arange(self.order.shape[0], device=rows.device)
        by_choice = rows.index_select(0, torch.empty_like(numbers).scatter_(0, self.order, numbers))
        by_choice = by_choice.view(*self.choices.shape, rows.shape[1])
        return (by_choice.masked_fill((self.choices == self.ends.shape[0])[..., None], 0) * weights[..., None]).sum(1)


def route(top_k_index: Tensor, num_experts: int) -> Routing:
    """Expert parallelism marks the choices of other ranks' experts with ids outside [0, num_experts)."""
    choices = top_k_index.long().masked_fill((top_k_index < 0) | (top_k_index >= num_experts), num_experts)
    order = choices.flatten().float().argsort(stable=True)  # torch_npu sorts integers on the slow AI CPU
    return Routing(choices, order, count_tokens(choices, num_experts, dtype="int64", group_list_type="cumsum"))
