"""Valid calls of any operator, for the tests of what every operator must do. A call is its arguments by name."""

import sys
from functools import partial

import numpy as np
import pytest

import ascquant as aq
from ascquant._core import dtypes
from ascquant._core.algorithms import ALGORITHMS, bound
from ascquant._core.declaration import DECLARATIONS
from ascquant._core.registry import operators
from ascquant.cases import cases_for
from helpers import BAD_LISTS, as_tuple, assert_agrees, assert_same, with_unread_list, written_into
from precision import assert_within

GROUPED = [name for name, each in DECLARATIONS.items() if "padded" in each.options]
each_operator = pytest.mark.parametrize("name", operators())
each_grouped = pytest.mark.parametrize("name", GROUPED)


def rows_of(name, soc="ascend950"):
    if reason := cases_for(name).lacks(soc):
        pytest.skip(reason)
    return operators()[name].socs[soc]


def varied_rows(name, soc="ascend950"):
    """Few rows, among which each port has each of its dtypes."""
    rows, chosen = rows_of(name, soc), []
    missing = {each for row in rows for each in enumerate(row)}
    while missing:
        chosen.append(max(rows, key=lambda row: len(missing.intersection(enumerate(row)))))
        missing -= set(enumerate(chosen[-1]))
    return chosen


def example(name, row=None, shape=(6, 16)):
    args, kwargs = cases_for(name).small_call(row or rows_of(name)[0], shape)
    return dict(zip(DECLARATIONS[name].parameters, args, strict=False)) | kwargs


def variants(name, call):
    """With its optional inputs, and without."""
    bare = {key: value for key, value in call.items() if key not in operators()[name].optional}
    if "group_list" in call.keys() - bare.keys() and "descale" in call:  # without groups, it has fewer rows
        bare["descale"] = call["descale"][: -(-len(call["y"]) // 64)]
    return [call, bare] if len(bare) < len(call) else [call]


def arrays_of(call):
    return {key: value for key, value in call.items() if isinstance(value, np.ndarray)}


def group_port(name):
    return next(port for port in operators()[name].inputs if port.startswith("group_"))


def as_tensor(array, dtype=None):
    torch = sys.modules["torch"]
    tensor = torch.from_numpy(array.reshape(-1).view(np.uint8).copy()).view(getattr(torch, array.dtype.name))
    if dtype is dtypes.COMPLEX32:
        return tensor.view(torch.complex32).reshape(array.shape[:-1])
    return tensor.reshape(array.shape)


def with_tensors(name, call, row=None):
    """A ValueDepend input becomes a list."""
    op = operators()[name]
    types = dict(zip(op.inputs, row or (), strict=False))
    return call | {
        port: array.tolist() if port in op.value_depend else as_tensor(array, types.get(port))
        for port, array in arrays_of(call).items()
    }


def assert_right(name, call, soc):
    """The oracle's bits, or within the promised bound of them."""
    if name not in ALGORITHMS:
        return assert_agrees(name, **call)
    operands, algo = list(arrays_of(call).values()), call["algo"]
    (y,) = written_into(lambda out: getattr(aq, name)(**call, out=out), as_tuple(getattr(aq.oracle, name)(**call)))
    return assert_within(name, algo, operands, y, bound(name, algo, dtypes.BY_NAME[y.dtype.name], soc))


def assert_clamped(name, soc, on_npu=False):
    """Group lists that only a device would take."""
    port, function = group_port(name), getattr(aq, name)
    for columns in (7, 77, 130):
        call = example(name, rows_of(name, soc)[0], (900, columns))
        groups = len(call.pop(port))
        call.pop("group_list_type", None)
        first, *scales = [call.pop(key) for key in operators()[name].inputs[: operators()[name].inputs.index(port)]]
        arrays = [first, *[each[: len(each) - groups + 4] for each in scales]]
        for list_type, entries, ends in BAD_LISTS:
            expected = as_tuple(getattr(aq.oracle, name)(*arrays, ends, **call, padded=True))
            if on_npu:
                unread = partial(function, *arrays, np.array(entries), **call, group_list_type=list_type, padded=True)
            else:
                unread = partial(with_unread_list, name, arrays, entries, list_type, **call)
            actual = written_into(unread, expected)
            accepted = cases_for(name).accepted(actual, *arrays, ends, **call, padded=True)
            assert_same(actual, accepted or expected, f"{list_type} {entries}")
