"""The real model that the examples use, and text for it."""

from pydoc_data.topics import topics
from typing import Any

import click
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "ibm-granite/granite-3.1-1b-a400m-instruct"

model_option = click.option(
    "--model", default=MODEL, help="A mixture-of-experts model: its name on the hub, or a folder."
)


def load(name: str) -> Any:
    try:
        return AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    except (OSError, ValueError) as error:
        raise click.BadParameter(str(error), param_hint="--model") from error


def tokenize(name: str, tokens: int, topic: str = "execmodel") -> Any:
    """The first tokens of a topic in Python's own help, as [1, tokens]."""
    return AutoTokenizer.from_pretrained(name)(topics[topic], return_tensors="pt").input_ids[:, :tokens]


def predict(model: Any, text: torch.Tensor) -> Any:
    """Each next token's log probabilities."""
    return model(text, use_cache=False).logits[0].log_softmax(-1)


def compare(predicted: torch.Tensor, expected: torch.Tensor) -> str:
    divergence = torch.nn.functional.kl_div(predicted, expected, reduction="batchmean", log_target=True)
    agreement = (predicted.argmax(-1) == expected.argmax(-1)).float().mean()
    return f"KL divergence {divergence:.4f}, top-1 agreement {agreement:.1%}"
