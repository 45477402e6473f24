"""GroupedLinear against float64 matmuls of operands that other people's casts have rounded."""

import copy
from itertools import pairwise

import pytest
import torch
from torch.utils.checkpoint import checkpoint

import ascquant as aq
import npu_stand_in
from ascquant.recipes import GroupedLinear, update_scales
from recipe_helpers import TARGETS, round_trip, same_state
from torch_helpers import Dispatched, assert_same_tensors, compiled

ENDS, ROWS, K, N = [70, 70, 71, 110], 120, 72, 40  # an empty expert, padding, and MX blocks that are cut short
KINDS = ["mxfp8", "float8", "hifloat8", "float8-delayed", "hifloat8-delayed"]
each_kind = pytest.mark.parametrize("kind", KINDS)
each_mechanism = pytest.mark.parametrize("kind", ["mxfp8", "hifloat8", "float8-delayed"])


def make(kind, **options):
    torch.manual_seed(0)
    recipe, _, scaling = kind.partition("-")
    return GroupedLinear(len(ENDS), K, N, recipe, scaling=scaling or "current", **options)


def data(seed=0, rows=ROWS):
    """An input and a gradient, with magnitudes that differ from row to row."""
    generator = torch.Generator().manual_seed(seed)
    return [torch.randn(rows, n, generator=generator) * torch.logspace(-3, 1, rows)[:, None] for n in (K, N)]


def step(layer, x, gradient, ends=ENDS, call=None, **options):
    x, layer.weight.grad = x.clone().requires_grad_(), None
    y = (layer if call is None else call)(x, ends, **{"padded": True} | options)
    y.backward(gradient.to(y.dtype))
    return y.detach(), x.grad, layer.weight.grad


def rounded(x, kind, axis, is_gradient=False, amax=None):
    """One expert's operand, for a matmul that sums over `axis`."""
    if kind == "mxfp8":
        blocks = [(each, each.abs().amax(axis, keepdim=True)) for each in x.split(32, axis)]
        parts = [round_trip(each, 2 ** (448 / amax).log2().floor(), "float8_e4m3fn") for each, amax in blocks]
        return torch.cat(parts, axis).double()
    dst_type = "hifloat8" if "hifloat8" in kind else "float8_e5m2" if is_gradient else "float8_e4m3fn"
    target = torch.tensor(224.0 if is_gradient and dst_type == "hifloat8" else TARGETS[dst_type])
    return round_trip(x, target / (x if amax is None else amax).abs().max(), dst_type).double()


def expected(kind, weight, x, gradient, earlier=None):
    """With `earlier`, that input and gradient decide the scales."""
    y, dx, dw = torch.zeros_like(gradient), torch.zeros_like(x), torch.zeros_like(weight)
    for expert, rows in enumerate(slice(*each) for each in pairwise([0, *ENDS])):
        if rows.start < rows.stop:
            before = [each[rows] for each in earlier or (x, gradient)]
            xs = [rounded(x[rows], kind, axis, False, before[0]) for axis in (0, 1)]
            gs = [rounded(gradient[rows], kind, axis, True, before[1]) for axis in (0, 1)]
            ws = [rounded(weight[expert].detach(), kind, axis) for axis in (0, 1)]
            y[rows], dx[rows], dw[expert] = xs[1] @ ws[1].T, gs[1] @ ws[0], gs[0].T @ xs[0]
    return y, dx, dw


def assert_near(results, wanted):
    """Far closer than one rounding to 8 bits, in every row. A row that should be zero must be."""
    for result, values in zip(results, wanted, strict=True):
        assert ((result.cpu() - values).abs() <= 1e-5 * values.abs().amax(-1, keepdim=True)).all()


@each_kind
@pytest.mark.parametrize("garbage", [1e30, torch.nan])
def test_all_three_matmuls_take_rounded_operands_and_no_padding(kind, garbage):
    layer, (x, gradient) = make(kind), data()
    x[ENDS[-1] :] = gradient[ENDS[-1] :] = garbage
    assert_near(step(layer, x, gradient), expected(kind, layer.weight, x, gradient))
    amax = update_scales(layer)
    assert len(amax) == (12 if "delayed" in kind else 0)
    assert (amax < 100).all()


@each_mechanism
def test_counts_give_what_ends_give(kind):
    counts = torch.tensor([70, 0, 1, 39], dtype=torch.int32)
    assert_same_tensors(step(make(kind), *data(), counts, group_list_type="counts"), step(make(kind), *data()))


@pytest.mark.parametrize("kind", KINDS[3:])
def test_delayed_scales_come_from_the_step_before_and_hold_until_the_backward_pass(kind):
    layer, (x, gradient) = make(kind), data(1)
    step(layer, *data())
    update_scales(layer)

    def update_between(*arguments, **options):
        y = layer(*arguments, **options)
        layer.inputs.scale.mul_(3), layer.weights.scale.mul_(5)
        return y

    assert_near(step(layer, x, gradient, call=update_between), expected(kind, layer.weight, x, gradient, data()))


def test_delayed_scaling_that_is_never_updated_is_current_scaling():
    layer = make("float8-delayed", warmup=1)
    for size in (1, 1000, 0.001):
        x, gradient = (size * each for each in data())
        assert_same_tensors(step(layer, x, gradient), step(make("float8"), x, gradient))


@each_mechanism
@pytest.mark.parametrize(("for_x", "for_weight"), [(True, True), (True, False), (False, True), (False, False)])
def test_it_saves_only_the_codes_that_a_gradient_needs(kind, for_x, for_weight):
    layer, saved, (x, gradient) = make(kind).requires_grad_(for_weight), [], data()
    with Dispatched() as seen, torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
        y = layer(x.requires_grad_(for_x), ENDS, padded=True)
        if y.requires_grad:
            y.backward(gradient)
    assert {each.itemsize for each in saved if each.numel() > len(ENDS)} <= {1}
    shapes = [each.shape for each in saved]
    assert (shapes.count(layer.weight.shape), shapes.count(x.shape)) == (for_x, for_weight)
    assert sum(name.endswith("grouped_matmul") for name in seen.names) == 1 + for_x + for_weight
    quantized = sum("_quant" in name for name in seen.names)
    assert quantized == 2 + (2 * (for_x + for_weight) if kind == "mxfp8" else for_x or for_weight)
    _, dx, dw = step(make(kind), x.detach(), gradient)
    assert torch.equal(x.grad, dx) if for_x else x.grad is None
    assert torch.equal(layer.weight.grad, dw) if for_weight else layer.weight.grad is None


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_without_gradients_each_operand_is_quantized_once(mode):
    layer, x = make("mxfp8"), data()[0].requires_grad_()
    with mode(), Dispatched() as seen:
        y = layer(x, ENDS, padded=True)
    assert seen.names.count("ascquant::dynamic_mx_quant") == 2
    assert torch.equal(y, layer(x, ENDS, padded=True))


@each_mechanism
def test_no_rows_give_a_weight_gradient_of_zero(kind):
    y, dx, dw = step(make(kind), *data(rows=0), [0] * 4)
    assert (y.shape, dx.shape, dw.tolist()) == ((0, N), (0, K), torch.zeros(4, N, K).tolist())


@each_kind
@pytest.mark.parametrize("bad", [torch.nan, -torch.inf])
@pytest.mark.parametrize("operand", ["x", "gradient", "weight"])
def test_an_overflow_reaches_every_result_of_its_operand_and_no_other_expert(kind, bad, operand):
    layer, (x, gradient) = make(kind), data()
    step(layer, x, gradient)
    update_scales(layer)
    clean = step(layer, x, gradient)
    {"x": x, "gradient": gradient, "weight": layer.weight.detach()[0]}[operand][3, 5] = bad
    results = step(layer, x, gradient)
    reached = {"x": [True, False, True], "gradient": [False, True, True], "weight": [True, True, False]}[operand]
    assert [not each.isfinite().all() for each in results] == reached
    for result, before, others in zip(results, clean, (70, 70, 1), strict=True):
        assert torch.equal(result[others:], before[others:])


@each_mechanism
def test_a_gradient_scaler_skips_the_step_that_overflows(kind):
    layer, scaler = make(kind), torch.amp.GradScaler("cpu", init_scale=2.0**17, backoff_factor=2.0**-8)
    optimizer, moved = torch.optim.SGD(layer.parameters()), []
    for _ in range(2):
        before = layer.weight.detach().clone()
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.float16):
            scaler.scale(layer(data()[0], ENDS, padded=True).float().sum()).backward()
        scaler.step(optimizer), scaler.update(), update_scales(layer)
        moved.append(not torch.equal(layer.weight, before))
    assert moved == [False, True]
    assert layer.weight.isfinite().all()


@each_mechanism
@pytest.mark.parametrize("x_dtype", [torch.float32, torch.bfloat16], ids=str)
def test_autocast_changes_only_the_dtype_of_the_result(kind, x_dtype):
    x, gradient = (each.bfloat16().float() for each in data())
    y, dx, dw = step(make(kind), x, gradient)
    with torch.autocast("cpu"):
        assert_same_tensors(step(make(kind), x.to(x_dtype), gradient), (y.bfloat16(), dx.to(x_dtype), dw))


def train(layer, call, sizes=(ROWS,) * 4):
    """Steps with another routing each, of which the first is the warm-up."""
    results = []
    for seed, rows in enumerate(sizes):
        ends = torch.randint(rows + 1, (4,), generator=torch.Generator().manual_seed(seed)).sort().values
        results += step(layer, *data(seed, rows), ends, call)
        results.append(update_scales(layer))
    return tuple(results)


def recomputing(layer, reentrant=False):
    return lambda x, ends, padded: checkpoint(lambda x: layer(x, ends, padded=padded), x, use_reentrant=reentrant)


@each_mechanism
@pytest.mark.parametrize("reentrant", [False, True])
def test_recomputation_changes_no_bit(kind, reentrant):
    plain, saving = make(kind), make(kind)
    assert_same_tensors(train(saving, recomputing(saving, reentrant)), train(plain, plain))
    assert same_state(saving, plain)


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "recompute"), [("mxfp8", False), ("hifloat8-delayed", True)])
def test_one_graph_serves_every_routing(kind, recompute):
    plain, traced = (make(kind, **{"warmup": 1} if "delayed" in kind else {}) for _ in range(2))
    graph = compiled(recomputing(traced) if recompute else traced, dynamic=kind == "mxfp8")
    sizes = (120, 65, 200, 7) if kind == "mxfp8" else (ROWS,) * 4
    with torch._dynamo.config.patch(recompile_limit=1):
        assert_same_tensors(train(traced, graph, sizes), train(plain, plain, sizes))
    assert same_state(traced, plain)


@each_kind
def test_on_an_npu_neither_pass_waits_for_the_device(npu, kind):
    layer, (x, gradient) = make(kind), data()
    x[ENDS[-1] :] = gradient[ENDS[-1] :] = torch.nan
    wanted = expected(kind, layer.weight, x, gradient)
    layer, x, gradient, ends = (each.to("npu") for each in (layer, x, gradient, torch.tensor(ENDS)))
    with npu.forbidding_sync(), torch.no_grad():
        y = torch.enable_grad()(layer)(x.requires_grad_(), ends, padded=True)
        dx, dw, *_ = y.grad_fn.apply(gradient)  # autograd's engine cannot run on the stand-in
        update_scales(layer)
    assert_near((y.detach(), dx, dw), wanted)


@each_mechanism
def test_an_older_soc_is_told_what_it_can_do(kind, tmp_path):
    with npu_stand_in.installed(tmp_path, "Ascend910B3", ["ascend910b"]) as npu:
        with pytest.raises(aq.UnsupportedError, match=r"ascend910b cannot train .* CurrentScaling .* 'w8a8'"):
            make(kind).to("npu")(data()[0].to("npu"), ENDS, padded=True)
        assert not npu.launches


@pytest.mark.parametrize("how", ["context", "argument"])
def test_it_can_be_built_on_the_meta_device(how):
    with torch.device("meta" if how == "context" else "cpu"):
        layer = make("float8-delayed", dtype=torch.bfloat16, **{"device": "meta"} if how == "argument" else {})
    assert layer.gradients.scale.is_meta
    assert layer(data()[0].to("meta"), torch.tensor(ENDS, device="meta")).shape == (ROWS, N)
    source = make("float8-delayed", dtype=torch.bfloat16)
    (assigned := copy.deepcopy(layer)).load_state_dict({"weight": source.weight.detach().clone()}, assign=True)
    torch.manual_seed(0)
    layer.to_empty(device="cpu").reset_parameters()
    assert_same_tensors(train(layer, layer) + train(assigned, assigned), train(source, source) * 2)


def test_weights_that_come_without_state_start_afresh():
    used, fresh = make("float8-delayed"), make("float8-delayed")
    train(used, used)
    fresh.load_state_dict(used.state_dict())
    assert fresh.load_state_dict({}, strict=False).missing_keys == list(used.state_dict())
    assert same_state(fresh, used)
    used.load_state_dict(make("mxfp8").state_dict())
    assert same_state(used, make("float8-delayed"))
    assert not same_state(fresh, used)


def test_options_reach_each_operands_scaling():
    layer = make("hifloat8-delayed", history=3, margin=1)
    found = [(each.history, each.margin, each.target) for each in layer.children()]
    assert found == [(3, 1, None), (3, 1, None), (3, 1, 224)]
    assert "groups=4, in_features=72, out_features=40, recipe=hifloat8, scaling=delayed" in repr(layer)


def test_a_second_derivative_is_refused():
    x = data()[0].requires_grad_()
    (dx,) = torch.autograd.grad(make("float8")(x, ENDS, padded=True).square().sum(), x, create_graph=True)
    with pytest.raises(RuntimeError, match="differentiate twice"):
        (dx.sum() + x.sum()).backward()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: make("fp8"), ValueError, "recipe is 'fp8'; it must be 'float8', 'hifloat8' or 'mxfp8'"),
        (lambda: make("float8-static"), ValueError, "scaling is 'static'"),
        (lambda: make("mxfp8-delayed"), ValueError, "for mxfp8 it must be 'current'"),
        (lambda: make("mxfp8", margin=1), TypeError, "'margin' is not an option of mxfp8"),
        (lambda: make("float8", history=4), TypeError, "'history' is not an option of float8 with current scaling"),
        (lambda: make("float8", dtype=torch.float64), TypeError, "weight has dtype float64"),
        (lambda: GroupedLinear(0, 1, 1), ValueError, "groups is 0"),
        (lambda: GroupedLinear(1, 1.5, 1), TypeError, "in_features is 1.5"),
        (lambda: make("float8").double()(data()[0], [ROWS] * 4), TypeError, "weight has dtype float64"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()


@each_mechanism
@pytest.mark.parametrize(
    ("x", "ends", "error", "message"),
    [
        (torch.ones(110, K).double(), ENDS, TypeError, "x has dtype float64"),
        (torch.ones(110, N), ENDS, ValueError, r"x has shape \(110, 40\); it must be \[rows, 72\]"),
        (torch.ones(110, K, K), ENDS, ValueError, "x has shape"),
        (torch.ones(110, K, device="meta"), ENDS, ValueError, "weight is on cpu"),
        (torch.ones(110, K), [110], ValueError, "1 groups, but the weight has 4 experts"),
        (torch.ones(111, K), torch.tensor(ENDS), ValueError, "padded=True"),
        (torch.ones(110, K), torch.tensor([70, 0, 1, 39]), ValueError, "did you mean group_list_type='counts'"),
    ],
)
def test_a_bad_batch_leaves_no_trace(kind, x, ends, error, message):
    with pytest.raises(error, match=message):
        (layer := make(kind))(x, ends)
    assert same_state(layer, make(kind))
