import inspect
import os
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import ascquant as aq
from ascquant import npu
from ascquant._core.declaration import DECLARATIONS
from ascquant._core.memory import NUMPY, is_tensor
from ascquant._runtime.plan import run_once
from ascquant.cases import cases_for
from ascquant.cases.common.values import real_parts

ROOT = Path(__file__).parents[1]
FLOATS = [np.float32, np.float16, ml_dtypes.bfloat16]
FORMATS = [("float8_e5m2", "rint"), ("float8_e4m3fn", "rint"), ("hifloat8", "round"), ("hifloat8", "hybrid")]
# Lists for 900 rows that only a device would take, and the ends that they are clamped to.
BAD_LISTS = [
    ("cumsum", [-5, 300, 100, 500], [0, 300, 300, 500]),
    ("cumsum", [2**63 - 1, -(2**63), 7, 0], [900, 900, 900, 900]),
    ("cumsum", [10, 20, 901, 30], [10, 20, 900, 900]),
    ("counts", [-5, 300, -(2**63), 100], [0, 300, 300, 400]),
    ("counts", [1, 2**63 - 1, 2**63 - 1, 4], [1, 900, 900, 900]),
]

slow = pytest.mark.slow
# In place of the fixture of this name, which would take the test to an NPU.
host_api = pytest.mark.parametrize("api", [aq, aq.oracle], ids=["operator", "oracle"])


def f32(*values):
    return np.array(values, np.float32)


def bits(array):
    return array.view(f"u{array.itemsize}")


def codes(array):
    return array.tobytes().hex(" ").upper()


def raw(results):
    """The bytes of each result, be it an array or a tensor."""
    return [
        np.asarray(each.cpu().flatten().view(sys.modules["torch"].uint8) if is_tensor(each) else each).tobytes()
        for each in as_tuple(results)
    ]


def garbage(shape, dtype):
    return np.full((*shape, np.dtype(dtype).itemsize), 0xFF, np.uint8).view(dtype).reshape(shape)


def wide_ranging(shape, dtype, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.standard_normal(shape) * np.exp2(rng.uniform(-12, 12, shape))).astype(dtype)


def assert_same(actual, expected, context=""):
    """Bit for bit, except that all NaNs are alike."""
    for got, wanted in zip(actual, expected, strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), context
        if got.tobytes() != wanted.tobytes():
            got, wanted = real_parts(got), real_parts(wanted)
            with np.errstate(invalid="ignore"):
                compared = ~(np.isnan(got) & np.isnan(wanted))
            np.testing.assert_array_equal(bits(got) * compared, bits(wanted) * compared, context)


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


def as_out(results):
    return tuple(results) if len(results) > 1 else results[0]


def written_into(function, expected):
    """Calls function(out=...) with arrays that hold no right element, and sees that it writes nothing beside them."""
    margin = 67  # so that out is aligned to no more than its elements
    blocks = [garbage((each.size + 2 * margin,), each.dtype) for each in expected]
    out = [block[margin:-margin].reshape(each.shape) for block, each in zip(blocks, expected, strict=True)]
    for array, each in zip(out, expected, strict=True):
        if each.dtype.kind in "iu":
            array[...] = ~each
    assert list(map(id, as_tuple(function(out=as_out(out))))) == list(map(id, out))
    assert all(set(block[:margin].tobytes() + block[-margin:].tobytes()) == {0xFF} for block in blocks)
    return out


def assert_agrees(name, *arguments, **options):
    expected = as_tuple(getattr(aq.oracle, name)(*arguments, **options))
    actual = written_into(lambda out: getattr(aq, name)(*arguments, **options, out=out), expected)
    if name in DECLARATIONS:
        expected = cases_for(name).accepted(actual, *arguments, **options) or expected
    assert_same(actual, expected, str({key: value for key, value in options.items() if np.isscalar(value)}))


def by_name(names, change):
    """Values for the first of these names, which a dict of others may follow."""
    *first, others = change if type(change[-1]) is dict else (*change, {})
    return dict(zip(names, first, strict=False)) | others


def refusals(name, valid, *rows):
    """Makes a test. A row is the change to a valid call, as `by_name` reads it, the error and its message."""

    @host_api
    @pytest.mark.parametrize("row", rows, ids=lambda row: row[-1])
    def test(api, row):
        (*change, error, message), function = row, getattr(api, name)
        out = [garbage(each.shape, each.dtype) for each in as_tuple(function(**valid))]
        call = valid | {"out": as_out(out)} | by_name(inspect.signature(function).parameters, change)
        before = raw(call["out"])
        with pytest.raises(error, match=message):
            function(**call)
        assert raw(call["out"]) == before

    return test


def python(*arguments, **environment):
    """Runs a fresh interpreter."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=600)


def with_unread_list(name, arrays, entries, list_type, out=None, **options):
    """The results for a group list that the host has not checked, as if it were on a device."""
    declaration, unread = DECLARATIONS[name], np.zeros_like(entries)
    arguments = declaration.bind((*arrays, unread), options | {"group_list_type": list_type, "padded": True})
    call = declaration.check(NUMPY, arguments)
    unread[:] = entries
    return run_once(declaration, call, out)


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
        for given, result in zip(as_tuple(out), as_tuple(results), strict=True):
            given.reshape(-1).view(np.uint8)[:] = result.reshape(-1).view(np.uint8)
        return out

    return call
