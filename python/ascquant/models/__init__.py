"""Whole transformers models: their experts in low precision. It needs the extra `models`."""

from .checkpoint.load import load
from .quantized import quantize

__all__ = ["load", "quantize"]
