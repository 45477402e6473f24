"""Trains a small Qwen3-MoE in float32 and in 8-bit floats, then resumes from a checkpoint.

It predicts the next byte of Python's own help text. The run fails unless each recipe's loss is within 1.5% of
float32's, and resuming gives the same bits.
"""

import tempfile
from pathlib import Path
from pydoc_data.topics import topics

import click
import torch
from rich.console import Console
from rich.progress import track
from torch import Tensor
from transformers import Qwen3MoeConfig, Qwen3MoeForCausalLM

from ascquant import models
from ascquant.recipes import update_scales

CONTEXT, BATCH, TOLERANCE = 32, 16, 0.015
CONFIG = Qwen3MoeConfig(
    vocab_size=256, hidden_size=64, num_hidden_layers=2, num_attention_heads=2, num_key_value_heads=2, use_cache=False,
    num_experts=8, num_experts_per_tok=2, moe_intermediate_size=64, norm_topk_prob=True,
)  # fmt: skip
RECIPES = ("mxfp8", "float8", "float8-delayed", "hifloat8", "hifloat8-delayed")

TEXT = torch.tensor(list("".join(topics.values()).encode())).unfold(0, CONTEXT, 1)
TRAINING, HELD_OUT = TEXT[: len(TEXT) * 9 // 10], TEXT[len(TEXT) * 9 // 10 + CONTEXT :: CONTEXT]


class Run:
    def __init__(self, name: str, steps: int, seed: int = 0) -> None:
        torch.manual_seed(seed)
        self.model = Qwen3MoeForCausalLM(CONFIG)
        self.optimizer = torch.optim.AdamW(self.model.parameters())
        self.name, self.steps = name, steps
        if name in RECIPES:
            recipe, _, scaling = name.partition("-")
            models.prepare_training(self.model, recipe, scaling=scaling or "current")

    def loss(self, text: Tensor) -> Tensor:
        loss: Tensor = self.model(text, labels=text).loss
        return loss

    def train(self, first: int, last: int) -> None:
        self.model.train()
        for step in track(range(first, last), self.name, console=Console(stderr=True), transient=True):
            batch = torch.randint(len(TRAINING), (BATCH,), generator=torch.Generator().manual_seed(step))
            self.optimizer.param_groups[0]["lr"] = 0.003 * (1 - step / self.steps)
            self.optimizer.zero_grad()
            self.loss(TRAINING[batch]).backward()
            self.optimizer.step()
            if self.name.endswith("delayed"):
                update_scales(self.model)

    @torch.no_grad()
    def held_out_loss(self) -> float:
        self.model.eval()
        return self.loss(HELD_OUT).item()

    def save(self, path: Path) -> None:
        torch.save({"model": self.model.state_dict(), "optimizer": self.optimizer.state_dict()}, path)

    def load(self, path: Path) -> None:
        saved = torch.load(path, weights_only=True)
        self.model.load_state_dict(saved["model"])
        self.optimizer.load_state_dict(saved["optimizer"])

    def bits(self) -> list[bytes]:
        return [value.numpy().tobytes() for value in self.model.state_dict().values()]


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--steps", default=600, type=click.IntRange(min=2))
@click.option("--recipe", "names", default=["mxfp8"], multiple=True, type=click.Choice(RECIPES))
def main(steps: int, names: tuple[str, ...]) -> None:
    plain, saved_at = Run("float32", steps), steps * 9 // 10
    print(f"Loss on held-out text: {plain.held_out_loss():.4f} at first, and after {steps} steps")
    plain.train(0, steps)
    print(f"{'float32':>17} {(reference := plain.held_out_loss()):.4f}")
    for name in names:
        run, resumed = Run(name, steps), Run(name, steps, seed=1)
        run.train(0, saved_at)
        with tempfile.TemporaryDirectory() as folder:
            run.save(Path(folder, "checkpoint.pt"))
            resumed.load(Path(folder, "checkpoint.pt"))
        run.train(saved_at, steps)
        resumed.train(saved_at, steps)

        loss = run.held_out_loss()
        print(f"{name:>17} {loss:.4f} ({loss / reference - 1:+.2%})")
        if not abs(loss / reference - 1) <= TOLERANCE:
            raise click.ClickException(f"the losses are more than {TOLERANCE:.1%} apart")
        if resumed.bits() != run.bits():
            raise click.ClickException(f"resuming at step {saved_at} gave other weights or scales")
    print(f"Resuming at step {saved_at} gave the same weights and scales, bit for bit.")


if __name__ == "__main__":
    main()
