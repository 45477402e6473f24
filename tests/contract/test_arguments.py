"""How every public function presents itself, and how it refuses bad arguments."""

import inspect
import pickle
import pydoc
import re

import numpy as np
import pytest
import torch
from calls import arrays_of, as_tensor, each_grouped, each_operator, example, group_port, with_tensors

import ascquant as aq
from ascquant._core.declaration import DECLARATIONS
from ascquant._core.dtypes import listing
from ascquant._core.parameters import Port
from helpers import as_out, as_tuple, garbage, raw

DTYPES = ["float64", "float32", "float16", "bfloat16", "float8_e5m2", "int32", "int16", "uint16", "int8", "uint8"]


@each_operator
def test_help_and_pickle_work(name, api):
    function = getattr(api, name)
    assert name in api.__all__
    assert pickle.loads(pickle.dumps(function)) is function
    parameters = inspect.signature(function).parameters
    assert set(parameters) == {*DECLARATIONS[name].names, "out"}
    assert parameters["out"].kind is inspect.Parameter.KEYWORD_ONLY
    text = pydoc.plain(pydoc.render_doc(function))
    assert [word for word in (f"{name}(", *parameters, function.__doc__.splitlines()[0]) if word not in text] == []
    assert "Annotated" not in text
    with pytest.raises(TypeError, match=rf"{name}\(\) missing"):
        function()


def fresh_out(name):
    return [garbage(each.shape, each.dtype) for each in as_tuple(getattr(aq.oracle, name)(**example(name)))]


@pytest.fixture(params=["operator", "oracle", "tensors"])
def way(request):
    return request.param


@pytest.fixture
def refuses(name, way):
    """Asserts that a valid call with these changes raises, and writes nothing."""
    valid, function = example(name), getattr(aq.oracle if way == "oracle" else aq, name)

    def check(change, error, message):
        call, out = valid | change, fresh_out(name)
        if way == "tensors":
            call, out = with_tensors(name, call), [as_tensor(array) for array in out]
        for given in (None, as_out(out)):
            with pytest.raises(error, match=re.escape(message)):
                function(**call, out=given)
        assert set(b"".join(raw(tuple(out)))) == {0xFF}

    return check


def array_ports(name):
    """Those that take nothing but an array of the OpDef's dtypes. An operator that converts its inputs has one."""
    declaration = DECLARATIONS[name]
    ports = [port for port in declaration.ports if port in example(name) and port not in declaration.op.value_depend]
    return [] if declaration.op.value_depend else ports[:1] if declaration.convert else ports


def rule(name, port, usual):
    """The end of a message. A later input with checks of its own may allow less, by what came before it."""
    ports = DECLARATIONS[name].ports
    own = type(ports[port]) is not Port and port != next(iter(ports)) and not port.startswith("group_")
    return "it must " + ("" if own else usual)


@each_operator
def test_an_input_of_the_wrong_kind(name, refuses, way):
    op = DECLARATIONS[name].op
    # The first input says which library the others must be from.
    for port in op.inputs[way == "tensors" :]:
        refuses({port: {1}}, TypeError, f"{port} is a set")
    for port in array_ports(name)[way == "tensors" :]:
        for value in [1.0, *[None] * (port not in op.optional), *[[1.0]] * (not port.startswith("group_"))]:
            refuses({port: value}, TypeError, f"{port} is a {type(value).__name__}")


@each_operator
def test_inputs_from_two_libraries_or_devices(name):
    arrays, function = example(name), getattr(aq, name)
    tensors = with_tensors(name, arrays)
    first, *others = [port for port in arrays_of(arrays) if torch.is_tensor(tensors[port])]
    with pytest.raises(TypeError, match=re.escape(f"{first} has layout torch.sparse_coo")):
        function(**tensors | {first: torch.ones(6, 16).to_sparse()})
    for port in others:
        for each in (function, getattr(aq.oracle, name)):
            with pytest.raises(TypeError, match=f"{port} is a Tensor"):
                each(**arrays | {port: tensors[port]})
        with pytest.raises(TypeError, match=f"{port} is a ndarray"):
            function(**tensors | {port: arrays[port]})
        with pytest.raises(ValueError, match=f"{port} is on meta; it must be on cpu"):
            function(**tensors | {port: tensors[port].to("meta")})


@each_operator
def test_an_input_of_the_wrong_dtype(name, refuses, way):
    declaration, call = DECLARATIONS[name], example(name)
    for port in array_ports(name):
        allowed = declaration.ports[port].allowed or declaration.op.dtypes[port]
        unnamed = {option: None for option in [declaration.ports[port].named_by] if option}
        for dtype in set(DTYPES) - {each.storage.name for each in allowed}:
            message = f"{port} has dtype {dtype}; " + rule(name, port, f"be {listing([each.name for each in allowed])}")
            refuses({port: np.ones(call[port].shape, dtype), **unnamed}, TypeError, message)
    for port, array in arrays_of(call).items() if way != "tensors" else ():
        refuses({port: np.ones(array.shape, "m8[s]")}, TypeError, f"{port} has dtype timedelta64[s]; ")


@each_operator
def test_an_input_of_the_wrong_rank(name, refuses):
    declaration, call = DECLARATIONS[name], example(name)
    for port in array_ports(name):
        if port not in declaration.op.optional and not port.startswith("group_"):
            least, most = declaration.ports[port].least_rank, declaration.ports[port].most_rank
            allowed = f"{least}" if least == most else f"{least} to {most}" if least else f"at most {most}"
            for shape in [(1,) * (most + 1), *[(6,) * (least - 1)] * (least > 0)]:
                message = f"{port} has shape {shape}; " + rule(name, port, f"have {allowed} dimensions")
                refuses({port: np.resize(call[port], shape)}, ValueError, message)


@each_operator
def test_a_bad_option(name, refuses):
    for key, option in DECLARATIONS[name].options.items():
        if option.schema == "int":
            refuses({key: 2.0}, TypeError, f"{key} is 2.0; it must be an integer")
            refuses({key: -9}, ValueError, f"{key} is -9; it must be ")
        elif option.schema != "bool":
            is_choice = key == "group_list_type" or (option.schema.startswith("str") and not key.endswith("type"))
            refuses({key: "fast"}, ValueError if is_choice else TypeError, f"{key} is 'fast'; ")


@each_grouped
@pytest.mark.parametrize(
    ("entries", "options", "error", "message"),
    [
        ([2.0, 6.0], {}, TypeError, "{port} holds 2.0"),
        ([True, 6], {}, TypeError, "{port} holds True"),
        (np.array([[2, 6]]), {}, ValueError, "{port} has shape (1, 2)"),
        ([], {}, ValueError, "{port} has 0 groups; it must have 1 to 65536"),
        (np.full(65537, 6), {}, ValueError, "{port} has 65537 groups"),
        ([-1, 6], {}, ValueError, "{port}[0] is -1"),
        ([7, 6], {}, ValueError, "{port}[1] is 6, after 7"),
        ([2, 2**70], {}, ValueError, "but {x} has only 6"),
        (np.array([2, 7]), {}, ValueError, "covers 7 rows, but {x} has only 6"),
        ([2, 7], {"padded": True}, ValueError, "covers 7 rows, but {x} has only 6"),
        ([2, 5], {}, ValueError, "covers 5 of the 6 rows of {x}; pass padded=True"),
        ([4, 2], {}, ValueError, "did you mean group_list_type='counts'?"),
        (np.array([3, 3]), {}, ValueError, "did you mean group_list_type='counts'?"),
        (np.array([2, 6]), {"group_list_type": "counts"}, ValueError, "did you mean group_list_type='cumsum'?"),
        (np.full(2, 2**63 - 1), {"group_list_type": "counts"}, ValueError, "but {x} has only 6"),
        ([2, 6], {"group_list_type": 1}, ValueError, "group_list_type is 1; it must be 'cumsum' or 'counts'"),
    ],
)
def test_a_bad_group_list(name, refuses, entries, options, error, message):
    port = group_port(name)
    refuses({port: entries, **options}, error, message.format(port=port, x=DECLARATIONS[name].op.inputs[0]))


def unfit(array):
    """(an array that cannot take this result, the error, its message after the port's name)."""
    other, longer = "int16" if array.dtype != "int16" else "int8", (*array.shape, 1)
    yield [0], TypeError, "is a list"
    yield garbage(array.shape, other), TypeError, f"has dtype {other}; it must be {array.dtype.name}"
    yield array.reshape(longer), ValueError, f"has shape {longer}; it must be {array.shape}"
    yield np.broadcast_to(array, array.shape), ValueError, "must be writable"
    if array.size > 1:
        yield array[::-1], ValueError, "must be writable and contiguous"
    if array.itemsize > 1:
        yield (
            array.view(array.dtype.newbyteorder()),
            ValueError,
            "must be writable and contiguous, aligned and in native",
        )


def overlapping(first, second):
    """Copies in one block of memory, where the second starts near the end of the first."""
    start = (first.nbytes - 1) // 16 * 16
    memory = garbage((start + 16 + second.nbytes,), np.uint8)
    moved = np.ndarray(first.shape, first.dtype, memory)
    moved[...] = first
    return moved, np.ndarray(second.shape, second.dtype, memory, start)


@each_operator
def test_an_unfit_out(name, api):
    call, out, outputs = example(name), fresh_out(name), DECLARATIONS[name].op.outputs

    def refused(given, error, message, **change):
        before = [each.tobytes() for each in given if isinstance(each, np.ndarray)]
        with pytest.raises(error, match=re.escape(message)):
            getattr(api, name)(**call | change, out=as_out(given))
        assert [each.tobytes() for each in given if isinstance(each, np.ndarray)] == before

    for at, port in enumerate(outputs):
        for array, error, message in unfit(out[at]):
            refused([*out[:at], array, *out[at + 1 :]], error, f"out's {port} {message}")
        for key, array in arrays_of(call).items():
            moved, over = overlapping(array, out[at])
            refused([*out[:at], over, *out[at + 1 :]], ValueError, f"out's {port} overlaps {key}", **{key: moved})
    if len(outputs) > 1:
        refused(out[:1], TypeError, f"it must be a tuple ({', '.join(outputs)})")
        refused([tuple(out[:1])], ValueError, "out has 1 entries")
        refused([*out[:-1], None], TypeError, f"out's {outputs[-1]} is a NoneType")
        refused([*overlapping(*out[:2]), *out[2:]], ValueError, f"out's {outputs[1]} overlaps out's {outputs[0]}")
