"""Whole transformers models: their experts in low precision. It needs the extra `models`."""
