"""Whole transformers models: their experts in low precision. It needs the extra `models`."""

from .quantized import quantize

__all__ = ["quantize"]
