"""Every operator from torch: on the CPU, without memory, compiled, in a GE graph, and on the stand-in for an NPU."""

from contextlib import nullcontext

import pytest
import torch
from calls import as_tensor, each_operator, example, rows_of, variants, varied_rows, with_tensors
from torch._subclasses import FakeTensorMode

import ascquant as aq
from ascquant._core import dtypes
from ascquant._core.declaration import DECLARATIONS
from ascquant._core.registry import operators
from helpers import as_out, as_tuple, slow
from torch_helpers import Dispatched, Tensor, assert_compiles, assert_same_tensors, converted

pytestmark = pytest.mark.filterwarnings("ignore:ComplexHalf", "ignore:Casting complex values")


def changed(call, change):
    return {key: change(value) if torch.is_tensor(value) else value for key, value in call.items()}


def tensor_calls(name, rows):
    """Each call with tensors, and the results that its arrays give."""
    for row in rows:
        for call in variants(name, example(name, row)):
            results = zip(as_tuple(getattr(aq, name)(**call)), row[len(operators()[name].inputs) :], strict=True)
            yield with_tensors(name, call, row), tuple(as_tensor(*each) for each in results)


def transposed(tensor):
    return tensor.transpose(0, -1).contiguous().transpose(0, -1)


@each_operator
@pytest.mark.parametrize("place", ["cpu", "npu"])
def test_tensors_give_the_arrays_bits_and_an_npu_is_not_waited_for(request, name, place):
    function, npu = getattr(aq, name), request.getfixturevalue("npu") if place == "npu" else None
    for call, expected in tensor_calls(name, varied_rows(name) if npu else rows_of(name)):
        call = changed(call, (lambda each: each.to(place)) if npu else transposed)
        out = tuple((~each.view(torch.uint8)).view(each.dtype).to(place) for each in expected)
        with npu.forbidding_sync() if npu else nullcontext():
            fresh, given = function(**call), function(**call, out=as_out(out))
        assert list(map(id, as_tuple(given))) == list(map(id, out))
        assert_same_tensors(fresh, expected)
        assert_same_tensors(out, expected)
        if npu:
            assert [launched for launched, _, _ in npu.launches] == [f"aclnn{operators()[name].type}"] * 2
            npu.launches.clear()


@each_operator
@pytest.mark.parametrize("kind", ["fake", "meta"])
def test_tensors_without_memory(name, kind):
    function = getattr(aq, name)
    for call, expected in tensor_calls(name, varied_rows(name)):
        with FakeTensorMode() if kind == "fake" else torch.device("meta"):
            call = changed(call, lambda each: torch.empty(each.shape, dtype=each.dtype))
            results = function(**call)
            assert as_tuple(function(**call, out=results))[0] is as_tuple(results)[0]
        assert [(each.shape, each.dtype) for each in as_tuple(results)] == [(e.shape, e.dtype) for e in expected]


def wanting_gradients(call):
    return changed(call, lambda each: each.clone().requires_grad_(each.is_floating_point() and each.itemsize > 1))


@each_operator
def test_only_an_operator_with_a_derivative_asks_for_gradients(name):
    call, _ = next(tensor_calls(name, rows_of(name)))
    for result in as_tuple(getattr(aq, name)(**wanting_gradients(call))):
        assert result.requires_grad == bool(DECLARATIONS[name].derivative)


@slow
@each_operator
def test_opcheck(name):
    calls = [changed(call, transposed) for call, _ in tensor_calls(name, varied_rows(name)[:3])]
    for call in [*calls, wanting_gradients(calls[0])]:
        with Dispatched() as seen:
            getattr(aq, name)(**call)
        tests = ["test_autograd_registration", "test_faketensor", "test_aot_dispatch_dynamic"]
        # torch's test of the schema compares the inputs by arithmetic, which it lacks for FP8.
        tests += ["test_schema"] * (name != "mx_dequant" or call["y"].dtype == torch.uint8)
        assert set(torch.library.opcheck(*seen.ours, test_utils=tests).values()) == {"SUCCESS"}


@slow
@each_operator
@pytest.mark.parametrize("dynamic", [False, True])
def test_it_compiles_as_one_graph_with_and_without_out(name, dynamic):
    function = getattr(aq, name)

    def job(call, expected):
        out = tuple([torch.zeros_like(each) for each in expected])
        function(**call, out=as_out(out))
        return *as_tuple(function(**call)), *out

    calls = [with_tensors(name, example(name, shape=shape)) for shape in [(9, 16), (20, 36)][: 1 + dynamic]]
    assert_compiles(job, [(call, as_tuple(function(**call))) for call in calls], dynamic=dynamic, once=True)


# test_npu_graph.py has the types that torch stores as others.
PLAIN_ROWS = {
    name: row
    for name in operators()
    for row in reversed(rows_of(name))
    if all(dtype.name == dtype.storage.name for dtype in row)
}
CODES = {name: dtype.code for name, dtype in dtypes.BY_NAME.items()} | {"cumsum": 0}


@pytest.mark.parametrize(("name", "row"), PLAIN_ROWS.items(), ids=list(PLAIN_ROWS))
@pytest.mark.parametrize("mode", ["fake", "symbolic"])
def test_a_ge_graph_gets_one_node_of_ours(name, row, mode, nodes):
    op, options = operators()[name], DECLARATIONS[name].options
    for call, _ in tensor_calls(name, [row]):
        ports = [port for port in op.inputs if torch.is_tensor(call.get(port))]
        others = {key: value for key, value in call.items() if key not in ports}

        def job(*tensors, ports=ports, others=others):
            return getattr(aq, name)(**dict(zip(ports, tensors, strict=True)), **others)

        results = converted(name, lambda *tensors: job(*tensors), [call[port] for port in ports], mode)
        given = {options[key].attr or key: value for key, value in others.items() if key in options}
        values = [CODES.get(value, value) for value in map(given.get, op.attrs, op.attrs.values())]
        attrs = [(attr, (type(value).__name__.title(), value)) for attr, value in zip(op.attrs, values, strict=True)]
        tensors = [f"arg{ports.index(port)}" if port in ports else call.get(port) for port in op.inputs]
        inputs, outputs = ([op.cann_names[port] for port in side] for side in (op.inputs, op.outputs))
        assert nodes == [(op.type, list(zip(inputs, tensors, strict=True)), attrs, outputs)]
        assert results == as_out([Tensor(f"0:{port}") for port in outputs])
        nodes.clear()
