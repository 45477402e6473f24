import os
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np

from ascquant import npu

ROOT = Path(__file__).parents[1]
FLOATS = [np.float32, np.float16, ml_dtypes.bfloat16]
FORMATS = [("float8_e5m2", "rint"), ("float8_e4m3fn", "rint"), ("hifloat8", "round"), ("hifloat8", "hybrid")]


def f32(*values):
    return np.array(values, np.float32)


def bits(array):
    return array.view(f"u{array.itemsize}")


def codes(array):
    return array.tobytes().hex(" ").upper()


def garbage(shape, dtype):
    return np.full((*shape, np.dtype(dtype).itemsize), 0xFF, np.uint8).view(dtype).reshape(shape)


def wide_ranging(shape, dtype, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.standard_normal(shape) * np.exp2(rng.uniform(-12, 12, shape))).astype(dtype)


def assert_same(actual, expected):
    """Bit for bit, except that all NaNs are alike."""
    for got, wanted in zip(actual, expected, strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        with np.errstate(invalid="ignore"):
            compared = ~(np.isnan(got) & np.isnan(wanted))
        np.testing.assert_array_equal(bits(got) * compared, bits(wanted) * compared)


def python(*arguments, **environment):
    """Runs a fresh interpreter."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=600)


def on_npu(operator):
    """The operator, with its arrays taken to the NPU and its results brought back."""

    def move(value, transfer, kind):
        if isinstance(value, tuple):
            return tuple(move(each, transfer, kind) for each in value)
        return transfer(value) if isinstance(value, kind) else value

    def call(*arguments, **options):
        import torch

        moved = {name: move(value, npu.to_device, np.ndarray) for name, value in options.items()}
        results = move(operator(*move(arguments, npu.to_device, np.ndarray), **moved), npu.to_host, torch.Tensor)
        if (out := options.get("out")) is None:
            return results
        for target, result in zip(out, results, strict=True) if isinstance(out, tuple) else [(out, results)]:
            bits(target)[...] = bits(result)
        return out

    return call
