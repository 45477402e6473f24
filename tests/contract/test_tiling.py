"""What every operator's host code refuses. A C or graph-mode caller reaches it without Python's checks."""

import re

import pytest
from calls import each_grouped, each_operator, example, group_port

import ascquant as aq
from ascquant._core.declaration import DECLARATIONS
from ascquant._core.dtypes import STRING
from ascquant._core.memory import NUMPY
from c_interface import assert_tiling_refuses


@pytest.fixture
def declaration(name):
    return DECLARATIONS[name]


@pytest.fixture
def valid(name, declaration):
    """The ports and attributes of a valid launch."""
    op, call = declaration.op, declaration.check(NUMPY, declaration.bind((), example(name)))
    inputs = [each.values or (None if each.array is None else (each.shape, each.dtype)) for each in call.inputs]
    return dict(zip(op.inputs + op.outputs, [*inputs, *map(tuple, call.outputs)], strict=True)) | call.attrs


@each_operator
def test_a_missing_tensor(name, declaration, valid):
    op = declaration.op
    for port in {*op.inputs, *op.outputs} - {*op.optional, *op.value_depend}:
        assert_tiling_refuses(name, valid | {port: None}, f": {op.cann_names[port]} is a null pointer")


@each_operator
def test_dtypes_that_have_no_kernel(name, declaration, valid):
    op, last = declaration.op, declaration.op.outputs[-1]
    message = rf"161002: {op.type} has no kernel for the dtype codes [-\d ]+ {STRING.code}\b"
    assert_tiling_refuses(name, valid | {last: (valid[last][0], STRING)}, message)


@each_operator
def test_an_output_of_the_wrong_shape(name, declaration, valid):
    first, *others = declaration.op.inputs
    for port in declaration.op.outputs:
        shape, dtype = valid[port]
        rule = re.escape(str(list(shape))) + f"|of {first}{'|that ' * bool(others)}" * (len(shape) > 1)
        message = rf"\b{declaration.op.cann_names[port]} (and \w+ )?must have the shape ({rule})"
        for wrong in [(*shape[:-1], shape[-1] - 1), (1, *shape)]:
            assert_tiling_refuses(name, valid | {port: (wrong, dtype)}, message)


@each_operator
def test_the_ranks_that_python_refuses(name, declaration, valid):
    first = declaration.op.inputs[0]
    if first in declaration.op.value_depend:
        return assert_tiling_refuses(name, valid | {first: [1] * 9}, f"{first} has 9 entries")
    port, (shape, _) = declaration.ports[first], valid[first]
    for rank in [port.most_rank + 1, *[port.least_rank - 1] * (port.least_rank > 0)]:
        alike = {key: ((2,) * rank, each[1]) for key, each in valid.items() if type(each) is tuple and each[0] == shape}
        alike |= {"group_list": None} if "group_list" in declaration.op.optional else {}  # it would ask for rank 2
        assert_tiling_refuses(name, valid | alike, f"561002: {first} has rank {rank}")


@each_operator
def test_the_attributes_that_python_refuses(name, declaration, valid):
    for key, option in declaration.options.items():
        if (attr := option.attr or key) not in declaration.op.attrs:
            continue
        if option.schema == "int":
            with pytest.raises(ValueError, match=r"it must be -?\d+ to \d+") as caught:
                getattr(aq, name)(**example(name) | {key: -9})
            least, most = map(int, re.findall(r"-?\d+", str(caught.value))[-2:])
            wrong = [least - 1, most + 1]
        else:
            wrong = {int: [STRING.code], str: ["fast"]}.get(type(declaration.op.attrs[attr]), [])
        for value in wrong:
            assert_tiling_refuses(name, valid | {attr: value}, rf"{attr} is {value}\b")


@each_grouped
def test_a_bad_group_list(name, valid):
    port = group_port(name)
    rank = "the group list (has rank 2|must have rank 1, not 2)"
    for shape, message in {(2, 1): rank, (0,): "are 0 groups", (65537,): "65537 groups"}.items():
        change = {port: (shape, valid[port][1])}
        if "axis" in valid:  # MX descales have a row for each group
            change["descale"] = ((shape[0], *valid["descale"][0][1:]), valid["descale"][1])
        assert_tiling_refuses(name, valid | change, message)
    assert_tiling_refuses(name, valid | {"group_list_type": 2}, "group_list_type is 2")
