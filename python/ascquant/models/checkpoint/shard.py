"""Writes a safetensors file piece by piece. The library's own writer needs all of a file's tensors in memory."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

import torch

from ..._core.atomic import replacing
from .folder import DTYPES, Spec

DTYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}
SENT_BYTES = 32 << 20


def write_shard(path: Path, specs: dict[str, Spec], pieces: Iterable[tuple[str, torch.Tensor]]) -> None:
    """Each piece is a host tensor that continues the tensor of its name."""
    spans, size = {}, 0
    # With the widest elements first, each tensor is aligned.
    for name in sorted(specs, key=lambda name: -specs[name].dtype.itemsize):
        spans[name] = [size, size := size + specs[name].nbytes]
    entries = {
        name: {"dtype": DTYPE_NAMES[specs[name].dtype], "shape": specs[name].shape, "data_offsets": span}
        for name, span in spans.items()
    }
    header = json.dumps({"__metadata__": {"format": "pt"}, **entries}, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    with replacing(path) as file:
        start = file.write(len(header).to_bytes(8, "little") + header)
        unsent = 0
        for name, piece in pieces:
            flat = piece.contiguous().as_strided((piece.numel(),), (1,))
            file.seek(start + spans[name][0])
            spans[name][0] += file.write(flat.view(torch.uint8).numpy().data)
            if (unsent := unsent + piece.nbytes) > SENT_BYTES:
                # On Linux this starts the writing to disk, which then overlaps the next pieces' arithmetic.
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                unsent = 0
        if wrong := [name for name, (reached, end) in spans.items() if reached != end]:
            raise RuntimeError(f"the pieces of {wrong[0]} do not add up to {specs[wrong[0]]}")
        file.flush()
        os.fsync(file.fileno())
