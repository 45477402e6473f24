"""The real model that the examples use, and text for it."""

from collections.abc import Sequence
from pydoc_data.topics import topics
from typing import Any

import click
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "ibm-granite/granite-3.1-1b-a400m-instruct"

model_option = click.option("--model", default=MODEL, help="A Granite MoE model: its name on the hub, or a folder.")


def load(name: str) -> Any:
    try:
        model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    except (OSError, ValueError) as error:
        raise click.BadParameter(str(error), param_hint="--model") from error
    if (kind := model.config.model_type) != "granitemoe":
        raise click.BadParameter(f"it is a {kind} model; it must be granitemoe", param_hint="--model")
    return model


def tokenize(name: str, subjects: Sequence[str], tokens: int) -> list[torch.Tensor]:
    """The first tokens of each of these topics in Python's own help, as [1, tokens]."""
    tokenizer = AutoTokenizer.from_pretrained(name)
    return [tokenizer(topics[subject], return_tensors="pt").input_ids[:, :tokens] for subject in subjects]
