"""Hugging Face checkpoints on disk: what `ascquant quantize` reads and writes, and `models.load` reads back."""
