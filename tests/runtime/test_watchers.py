"""A plain call on the CPU goes past torch's dispatcher. Whatever watches torch's operators must still see ours."""

from unittest import mock

import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

import ascquant as aq
from ascquant.torch.library import TorchOperator
from torch_helpers import InBackward, compiled

X = torch.arange(6.0).reshape(2, 3)
JOBS = {
    "add": lambda x, out: aq.add(x, x, out=out),
    "exp": lambda x, out: aq.exp(x, out=out),
    "fill": lambda x, out: aq.fill([2, 3], x[1, 1], out=out),
    "grouped_amax": lambda x, out: aq.grouped_amax(x, [1, 2], out=out),
    "histogram_v2": lambda x, out: aq.histc(x.square(), 4, out=out),
}
each_job = pytest.mark.parametrize("name", JOBS)
with_and_without_out = pytest.mark.parametrize("with_out", [False, True])


def test_a_plain_call_is_not_dispatched():
    with mock.patch.object(TorchOperator, "_dispatch") as dispatch:
        assert torch.equal(aq.add(X, X), 2 * X)
        assert torch.equal(aq.add(X, X, out=torch.empty(2, 3)), 2 * X)
    dispatch.assert_not_called()


@each_job
@with_and_without_out
@pytest.mark.parametrize(
    ("mode", "hook"), [(TorchDispatchMode, "__torch_dispatch__"), (TorchFunctionMode, "__torch_function__")]
)
def test_a_mode_and_the_profiler_see_it(mode, hook, name, with_out):
    seen, out = [], JOBS[name](X, None) if with_out else None

    def note(self, function, types, args=(), kwargs=None):
        seen.append(function)
        return function(*args, **kwargs or {})

    with type("Watching", (mode,), {hook: note})():
        JOBS[name](X, out)
    assert getattr(torch.ops.ascquant, name).default in seen
    with torch.autograd.profiler.profile() as profile:
        JOBS[name](X, out)
    assert f"ascquant::{name}" in [event.name for event in profile.function_events]


@pytest.mark.parametrize(
    "job",
    [lambda x: torch.ops.ascquant.add(X, x), lambda x: torch.ops.ascquant.dynamic_quant(x)[0]],
    ids=["with a derivative", "without"],
)
def test_a_dispatched_call_tells_apart_tensors_of_one_shape_and_dtype(job):
    for x, values in (torch._neg_view(X), -X), (torch._efficientzerotensor(2, 3), 0 * X), (X.T.contiguous().T, X):
        assert torch.equal(job(values), job(x))
    with pytest.raises(TypeError, match="dense tensor"):
        job(X.to_sparse())


def test_a_subclass_in_any_place_is_kept():
    class Tagged(torch.Tensor):
        pass

    assert type(aq.add(X, X.as_subclass(Tagged))) is Tagged


@each_job
@with_and_without_out
@pytest.mark.filterwarnings("ignore:.*torch.jit.trace.*deprecated", "ignore:There is a performance drop")
@pytest.mark.parametrize(
    "transformed",
    [
        lambda job, *example: make_fx(job)(*example),
        lambda job, *example: make_fx(job, tracing_mode="symbolic")(*example),
        lambda job, *example: make_fx(job, pre_dispatch=True)(*example),
        lambda job, *example: torch.jit.trace(job, example, check_trace=False),
        lambda job, *_: torch.func.functionalize(job),
        lambda job, *_: lambda x, out: torch.vmap(job)(x[None], out[None])[0],
    ],
    ids=["make_fx", "symbolic", "pre_dispatch", "jit", "functionalize", "vmap"],
)
def test_a_tracer_or_transform_gives_the_results_for_other_inputs(transformed, name, with_out):
    def job(x, out):
        return JOBS[name](x, out if with_out else None)

    expected = JOBS[name](3 - X, None)
    out = torch.zeros_like(expected)
    assert torch.equal(transformed(job, X, out.clone())(3 - X, out), expected)
    assert torch.equal(out, expected) == with_out


@pytest.mark.parametrize("place", ["hook", "backward"])
def test_operators_compile_on_a_gradient(place):
    def rounded(gradient):
        return aq.cast(aq.cast(gradient, "bfloat16"), "float32")

    def job(x):
        if place == "backward":
            return (InBackward.apply(x, rounded) * 1.01).sum()
        x.register_hook(rounded)
        return (x * 1.01).sum()

    x = torch.ones(1, requires_grad=True)
    compiled(job)(x).backward()
    assert x.grad.item() == 1 + 2**-7


def test_ragged_batches_with_python_lists_stay_within_the_limit_of_graphs():
    graph = compiled(aq.grouped_amax)
    for rows in [*range(17, -1, -1), 30]:
        x, ends = torch.rand(rows, 4), [rows // 3, rows // 2, rows]
        assert torch.equal(graph(x, ends), aq.grouped_amax(x, ends))
    with pytest.raises(ValueError, match="covers 31 rows"):
        graph(x, [3, 9, 31])
