import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import ascquant as aq
from ascquant._core.dtypes import BY_NAME, FLOAT16, FLOAT32, INT32
from ascquant.cases.histogram_v2 import around_edges
from c_interface import Buffer, infer, inference_refusals, launch, tiling_refusals
from helpers import assert_agrees, f32, garbage, refusals, slow
from socs import ARCHITECTURES, each_soc, on
from torch_helpers import assert_compiles, converted

PORTS = {"x": ((4, 8), FLOAT16), "min": ((1,), FLOAT32), "max": ((), FLOAT32), "y": ((100,), INT32)}
LARGEST = float(np.finfo(np.float32).max)


@pytest.mark.parametrize(
    ("x", "arguments", "counts"),
    [
        (np.arange(22, dtype=np.float32), (22, 0, 22), [1] * 22),  # dividing first puts 13 in bin 12
        (np.arange(41, dtype=np.float32), (41, 0, 41), [1] * 41),  # a reciprocal fails from here
        (np.zeros(3001, np.float16), (2, 0, 1), [3001, 0]),
        (f32(1, 2, 3), (4, 2, 2), [1, 0, 1, 1]),
        (f32(1, 2, 3), (4, np.inf, np.inf), [1, 0, 1, 1]),
        (f32(5, 5, 5), (4,), [0, 0, 3, 0]),
        (f32(), (3,), [0, 0, 0]),
        (f32(), (3, 0, 1), [0, 0, 0]),
        (f32(np.nan, 0.25, 1, np.inf, -np.inf), (2, 0, 1), [1, 1]),
        (np.array([-128, 0, 127], np.int8), (4, -200, 200), [1, 0, 1, 1]),
        (np.array([-1, 0, 3, 4], np.int32), (4, 0, 4), [1, 0, 0, 2]),  # the top edge counts, even if it is a padding id
        (f32(0.7, 0.9), (10, 0, 1), [0, 0, 0, 0, 0, 0, 0, 1, 0, 1]),  # exact arithmetic would say bins 6 and 8
        (f32(0, 4e-7, 5e-7), (2, 0, 5e-7), [1, 2]),
        (f32(-LARGEST, -1e38, 1e38, LARGEST), (4,), [1, 1, 1, 1]),
        (f32(-1e-45, 0, 3e38), (2, 0, 3e38), [1, 1]),  # scaled, the first would be inside
        (f32(1e8), (2,), [0, 1]),
        (f32(LARGEST), (2,), [0, 1]),
        (f32(-LARGEST), (2,), [1, 0]),
        (np.array([2**54 - 1, 2**54]), (2, 0, 2**55), [1, 1]),
        (np.array([-(2**63), -1, 0, 2**63 - 1]), (2,), [2, 2]),
        (np.array([2**63 - 1]), (4,), [0, 0, 1, 0]),
        (np.array([-(2**63)]), (4,), [0, 0, 1, 0]),
        (np.array([-(2**31), -1, 0, 2**31 - 1], np.int32), (2,), [2, 2]),
        (np.array([2**31 - 1], np.int32), (4, 2**31 - 3, 2**31 + 1), [0, 0, 1, 0]),
        (np.array([5], np.int32), (2, 2**32, 2**32 + 10), [0, 0]),
    ],
)
def test_histc(api, x, arguments, counts):
    y = api.histc(x, *arguments)
    assert (y.dtype, y.tolist()) == (np.int32, counts)


def test_equal_bounds_move_apart(api):
    assert api.histogram_v2(f32(1, 2, 3, 9), 2, 2, bins=4).tolist() == [1, 0, 1, 1]


@pytest.mark.parametrize("bins", [12582913, 2**24])
def test_the_top_edge_is_in_the_last_of_very_many_bins(api, bins):
    for high in f32(0.3, 1.7, 22.1):
        y = api.histogram_v2(f32(0, high), 0, high, bins=bins)
        assert np.flatnonzero(y).tolist() == [0, bins - 1]


def test_float_counts_are_converted_once(api, device):
    if device.name == "emulator" or device.soc != "ascend950":
        pytest.skip("it needs an ascend950 that is quick with 2^24 elements")
    y = api.histogram_v2(np.zeros(2**24 + 3, np.float16), 0, 1, bins=2, y_dtype="float32")
    assert (y.dtype, y.tolist()) == (np.float32, [2**24 + 4, 0])


@pytest.mark.parametrize(
    ("x", "low", "high"),
    [
        (np.float16, np.array([0], np.float16), np.array([[4]], np.float16)),
        (np.float16, np.array(0, np.float16), 4),
        (np.float32, np.array([0], ">f8"), np.array([4])),
        (np.int8, np.array([0], np.int16), np.array(4, np.uint8)),
        (np.uint8, np.float32(0), 4.0),
    ],
)
def test_bounds_come_in_many_forms(api, x, low, high):
    assert api.histogram_v2(np.array([0, 1, 3, 4, 5], x), low, high, bins=2).tolist() == [2, 2]


def test_a_bound_goes_straight_to_float32_and_not_to_the_dtype_of_x(api):
    assert api.histogram_v2(np.array([2048], np.float16), 2049, 3000, bins=1).tolist() == [0]
    assert api.histogram_v2(f32(2**60), 2**60 + 2**36 + 1, 2**61, bins=1).tolist() == [0]
    assert api.histogram_v2(f32(2**60), 2**60 + 2**36, 2**61, bins=1).tolist() == [1]


test_histc_names_bad_arguments = refusals(
    "histc",
    {"x": f32(1), "bins": 2},
    (f32(1), 0, 0, 1, ValueError, "bins is 0; it must be 1 to 16777216"),
    (f32(1), 2**24 + 1, ValueError, "bins is 16777217"),
    (f32(1), 2.0, TypeError, "bins is 2.0; it must be an integer"),
    (f32(1), 2, 3, 1, ValueError, "min is 3 and max is 1"),
    (f32(1), 2, np.nan, 1, ValueError, "min is nan; it must be finite"),
    (f32(1), 2, 0, 1e39, ValueError, r"max is 1e\+39; it must be finite in float32"),
    (f32(1), 2, 0, 10**400, ValueError, "must be finite in float32"),
    (f32(1), 2, 1, 1 + 1e-9, ValueError, "equal in float32"),
    (f32(1), 2, "0", 1, TypeError, "min is a str"),
    (f32(1), 2, f32(0), 1, TypeError, "histc takes numbers"),
    (f32(1, np.nan), 2, ValueError, "x holds nan, so it has no range"),
    (f32(1, np.inf), 2, ValueError, "x holds inf, so it has no range"),
    (np.array([1]), 2, 0.5, 3, ValueError, "min is 0.5; for integer x it must be a whole number"),
    (np.array([1]), 2, 0, 2**63, ValueError, "within int64"),
    (np.array([1.0]), 2, TypeError, "x has dtype float64"),
    (np.zeros((1,) * 9, np.int8), 2, ValueError, "at most 8 dimensions"),
    (np.broadcast_to(np.int8(0), (2**31,)), 2, ValueError, "x has 2147483648 elements"),
    (f32(1), 3, ValueError, r"out's y has shape \(2,\)"),
)

test_bad_arguments_are_named = refusals(
    "histogram_v2",
    {"x": f32(1), "min": 0, "max": 4},
    (f32(1), f32(0, 0), ValueError, r"min has shape \(2,\); it must have one element"),
    (f32(1), f32(5), ValueError, "min is 5.0 and max is 4.0"),
    (f32(1), np.array([-1e300]), ValueError, "min is -inf"),
    (np.array([1]), f32(0), TypeError, "min has dtype float32; for int64 x it must be"),
    (f32(1), 0, {"y_dtype": "int64"}, TypeError, r"y_dtype is 'int64'; it must be int32 \(3\) or float32 \(0\)"),
)


def test_no_soc_counts_integers_in_floats():
    with pytest.raises(aq.UnsupportedError, match="it runs on no SoC"):
        aq.histogram_v2(np.array([1]), 0, 4, y_dtype=0)


def assert_every_way_of_counting(size, float_counts):
    x = np.random.default_rng(0).standard_normal(size, np.float32)
    assert_agrees("min_max", x)
    for bins in (31, 301, 32768, 32769):
        assert_agrees("histogram_v2", x, -2, 2.5, bins=bins, y_dtype="float32" if float_counts else "int32")


def test_every_way_of_counting_at_each_core_count(cores):
    for float_counts in (False, True):
        assert_every_way_of_counting(600_011, float_counts)


@pytest.mark.parametrize("count", [1, 3])
@each_soc(*ARCHITECTURES)
def test_every_way_of_counting_on_each_soc(soc, count):
    with aq.emulate(soc, count):
        assert_every_way_of_counting(50_011, soc == "ascend950" and count == 3)


@pytest.mark.parametrize("bins", [48, 49, 2047, 2048, 2049, 8192, 8193])
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_the_ascend910b_sorts_whole_and_short_pieces(dtype, bins):
    x = np.random.default_rng(0).integers(-1, bins + 2, 7 * 1536 + 700).astype(dtype)
    x[1536:3072] = bins - 1  # a whole piece in one bin
    with aq.emulate("ascend910b", 1):
        assert_agrees("histogram_v2", x, 0, bins, bins=bins)


@pytest.mark.parametrize("perturb", ["up", "down", 1])
@each_soc(*ARCHITECTURES)
def test_edges_stay_exact_when_the_divide_is_a_step_off(soc, perturb):
    ranges = [(np.float32, 0, 22), (np.float32, -0.7, 3.1e7), (np.int32, 0, 22000), (np.int32, -5, 2**31 - 6)]
    with aq.emulate(soc, perturb=perturb):
        for dtype, low, high in ranges:
            for bins in (22, 1000, 65536, 65537):
                x = around_edges(np.dtype(dtype), dtype(low), dtype(high), bins, most=300)
                assert_agrees("histogram_v2", x, low, high, bins=bins)


FLOAT_BOUNDS = st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=2, max_size=2)
BIN_COUNTS = st.one_of(st.integers(1, 300), st.integers(1, 70000), st.integers(1, 2**20))


@each_soc("cpu", *ARCHITECTURES)
@settings(max_examples=60)
@given(bounds=FLOAT_BOUNDS, bins=BIN_COUNTS)
def test_any_float_range(soc, bounds, bins):
    low, high = sorted(bounds)
    with on(soc, perturb=bins):
        assert_agrees("histogram_v2", around_edges(np.dtype("f4"), low, high, bins, most=100), low, high, bins=bins)


@each_soc("cpu", *ARCHITECTURES)
@settings(max_examples=60)
@given(data=st.data(), dtype=st.sampled_from(["i2", "i4", "i8"]), bits=st.sampled_from([15, 30, 31, 33, 63]))
def test_any_integer_range(soc, data, dtype, bits):
    low, high = sorted(data.draw(st.integers(-(2**bits), 2**bits - 1)) for _ in range(2))
    bins = data.draw(BIN_COUNTS)
    with on(soc, perturb=bins):
        assert_agrees("histogram_v2", around_edges(np.dtype(dtype), low, high, bins, most=100), low, high, bins=bins)


@each_soc("cpu", *ARCHITECTURES)
@pytest.mark.parametrize("bins", [5, 40001])
def test_the_kernel_gives_zeros_for_bounds_that_are_no_range(soc, bins):
    """Only the launcher can pass them, as it does for bounds on an NPU."""
    floats = [f32(3, 1), f32(np.nan, 3), f32(0, np.nan), f32(-np.inf, 3), f32(0, np.inf), f32(np.inf, np.inf)]
    for bounds in [*floats, np.array([3, 1], np.int32)]:
        y = garbage((bins,), np.int32)
        arrays = [np.full(20000, 2, bounds.dtype), bounds[:1], bounds[1:], y]
        buffers = [Buffer(each.ctypes.data, each.shape, BY_NAME[each.dtype.name]) for each in arrays]
        with on(soc):
            launch("histogram_v2", buffers, {"bins": bins})
        assert not y.any()


test_tiling_refuses = tiling_refusals(
    "histogram_v2",
    PORTS,
    ({"x": ((2**16, 2**15), FLOAT16)}, "x has 2147483648 elements"),
    ({"min": ((2,), FLOAT32)}, "min has 2 elements"),
    ({"max": ((0,), FLOAT32)}, "max has 0 elements"),
    ({"y_dtype": 9}, "y_dtype is 9"),
    ({"y_dtype": 0}, "y has type 3, but y_dtype is 0"),
)

test_inference_refuses = inference_refusals(
    "histogram_v2", PORTS, ({"bins": -1}, "bins is -1"), ({"y_dtype": 1}, "y_dtype is 1")
)


@pytest.mark.parametrize("shape", [(4, 8), (), (-1, 8), (-2,)])
def test_inference_takes_unknown_dimensions_and_ranks(shape):
    inputs = [(shape, FLOAT16), ((-1,), FLOAT16), ((-2,), FLOAT16)]
    assert infer("histogram_v2", inputs, bins=7) == [((7,), "int32")]
    assert infer("histogram_v2", inputs, bins=2**24, y_dtype=0) == [((2**24,), "float32")]


@slow
def test_sizes_around_2_to_the_31():
    x = np.zeros(2**31 + 77, np.uint8)  # pages that are only read take no memory
    x[2**31 - 2], x[-1] = 200, 255
    assert np.concatenate(aq.min_max(x)).tolist() == [0, 255]
    assert aq.histc(x[: 2**31 - 1], 2, 0, 255).tolist() == [2**31 - 2, 1]


@given(low=st.floats(-1e6, 1e6, width=32), width=st.floats(1, 1e6), bins=st.integers(1, 3000), own=st.booleans())
def test_histc_equals_torchs_on_the_edges(low, width, bins, own):
    high = float(np.float32(low + width))
    x = torch.from_numpy(around_edges(np.dtype("f4"), low, high, bins)).nan_to_num(0)
    bounds = () if own else (low, high)
    assert aq.histc(x, bins, *bounds).tolist() == torch.histc(x, bins, *bounds).tolist()


def test_the_torch_operator_takes_only_the_dtype_rows():
    with pytest.raises(TypeError, match="min has dtype int32 and max has int32; both must be int8 or int64"):
        torch.ops.ascquant.histogram_v2(torch.ones(3, dtype=torch.int8), torch.ones(1).int(), torch.ones(1).int())


def test_tensors_on_the_host_are_checked_and_give_no_gradient():
    with pytest.raises(ValueError, match="x holds nan"):
        aq.histc(torch.tensor([1, torch.nan]))
    with pytest.raises(ValueError, match="must not be above max"):
        aq.histogram_v2(torch.ones(2), torch.ones(1), 0)
    out = torch.full((2,), -1.0)
    assert aq.histogram_v2(torch.ones(3, requires_grad=True), 0, 1, bins=2, y_dtype="float32", out=out) is out
    assert (out.tolist(), out.requires_grad) == ([0, 3], False)


@slow
@pytest.mark.parametrize("dynamic", [None, True])
def test_numbers_as_bounds_compile(dynamic):
    def three(x, high, bins):
        return aq.histc(x, bins), aq.histc(x, bins, -1, high), aq.histogram_v2(x, x.min(), high, y_dtype=torch.float32)

    calls = (100, 0.7, 5), (333, 1.3, 9), (50, 2, 4)
    assert_compiles(three, [(torch.linspace(-2, 2, size).half(), *rest) for size, *rest in calls], dynamic=dynamic)


def test_histc_becomes_two_ge_nodes(nodes):
    for name in ("min_max", "histogram_v2"):
        converted(name, lambda x: aq.histc(x, 7), [torch.ones(8, 4).half()], "symbolic")
    attrs = [("bins", ("Int", 7)), ("y_dtype", ("Int", 3))]
    assert [(node[0], node[2]) for node in nodes] == [("AqMinMax", []), ("AqHistogramV2", attrs)]
