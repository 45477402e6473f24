"""Whole transformers models: their experts in low precision. It needs the extra `models`."""

from .checkpoint.load import load
from .quantized import quantize
from .training import prepare_training

__all__ = ["load", "prepare_training", "quantize"]
