import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascquant as aq
from ascquant._core.dtypes import BY_NAME, FLOAT8_E4M3FN, FLOAT8_E8M0, FLOAT32, INT4, INT8
from ascquant.cases import cases_for
from ascquant.cases.common.blocks import varied
from ascquant.ops.swiglu_quant import QUANTIZERS
from c_interface import tiling_refusals
from helpers import FLOATS, assert_agrees, assert_same, f32, raw, refusals
from socs import NEWER, each_soc, on

INF, NAN = np.inf, np.nan
MODES = [("token", "int8"), ("token", "int4"), ("block", "hifloat8"), ("mx", "float8_e4m3fn"), ("mx", "float4_e2m1")]
each_mode = pytest.mark.parametrize(("scaling", "dst_type"), MODES)


@pytest.mark.parametrize(
    ("gate", "up", "options", "activation"),
    [
        (1, -2, {}, -1.462),
        (20, 30, {"limit": 10}, 99.995),
        (-12, -30, {"limit": 10}, 7.373e-4),
        (1, 2, {"alpha": 1.702, "bias": 1}, 2.5374),
        (-100, 5, {}, 0),
        (-3e38, 3e38, {}, 0),
        (3e38, 3e38, {}, NAN),
        (-INF, 1, {}, NAN),
        (INF, 1, {"limit": 7}, NAN),
        (1, -INF, {"limit": 7}, NAN),
        (-200, NAN, {"limit": 7}, NAN),
    ],
)
def test_known_values(api, gate, up, options, activation):
    y, descale = api.swiglu_quant(f32([gate, up]), **options)
    assert y.item() * descale.item() == pytest.approx(activation, rel=2**-11, abs=0, nan_ok=True)


@each_soc("cpu", *NEWER)
def test_without_a_bias_a_zero_keeps_its_sign(soc):
    with on(soc):
        y, _ = aq.swiglu_quant(f32([1, 1, -1, 1, 0.0, -0.0, -0.0, 1]), dst_type="float8_e4m3fn")
    assert y.view(np.uint8).tolist() == [[0x00, 0x80, 0x00, 0x7E]]


@each_mode
def test_padding_is_not_read_and_comes_out_as_zeros_would(api, scaling, dst_type):
    x = np.full((5, 268), NAN, np.float32)
    results = api.swiglu_quant(x, [1, 1], scaling=scaling, dst_type=dst_type, group_list_type="counts", padded=True)
    zeros = getattr(aq.oracle, QUANTIZERS[scaling])(np.zeros((3, 134), np.float32), dst_type=dst_type)
    assert_same([each[2:] for each in results], zeros)


@given(
    st.sampled_from(MODES),
    st.tuples(st.integers(0, 70), st.integers(0, 300)),
    st.sampled_from(FLOATS),
    st.fixed_dictionaries(
        {}, optional={"limit": st.floats(0.5, 9), "alpha": st.floats(-2, 2), "bias": st.floats(-2, 2)}
    ),
)
@settings(max_examples=50)
def test_any_call_is_within_the_bound(cores, mode, size, dtype, options):
    x = varied(np.random.default_rng(size), (size[0], size[1] * 2 * BY_NAME[mode[1]].packing), dtype)
    assert_agrees("swiglu_quant", x, scaling=mode[0], dst_type=mode[1], **options)


@each_soc(*NEWER)
@pytest.mark.parametrize(("count", "perturb"), [(1, "up"), (3, "down"), (None, 1)])
def test_the_bound_holds_on_any_number_of_cores_when_exp_and_div_are_a_step_off(soc, count, perturb):
    x = varied(np.random.default_rng(0), (131, 1156), np.float16)
    with aq.emulate(soc, count, perturb=perturb):
        for scaling, dst_type in MODES:
            assert_agrees("swiglu_quant", x, [120], scaling=scaling, dst_type=dst_type, padded=True)


SAMPLE = np.random.default_rng(0).normal(0, 3, (200, 512)).astype(np.float32)
SAMPLE[3, 7] = NAN
GATE, UP = np.split(SAMPLE.astype(np.float64), 2, axis=1)
TRUE = GATE / (1 + np.exp(-GATE)) * UP
TRUE[190:] = 0


def is_accepted(results, scaling, dst_type):
    options = {"scaling": scaling, "dst_type": dst_type, "padded": True}
    return raw(tuple(cases_for("swiglu_quant").accepted(results, SAMPLE, [190], **options))) == raw(results)


def quantized(activation, scaling, dst_type):
    return getattr(aq.oracle, QUANTIZERS[scaling])(activation.astype(np.float32), dst_type=dst_type)


@each_mode
@pytest.mark.parametrize("direction", [1, -1, np.sign(TRUE), -np.sign(TRUE)], ids=["up", "down", "outwards", "inwards"])
@pytest.mark.parametrize(("error", "accepted"), [(0.99, True), (1.2, False)])
def test_the_check_takes_every_error_up_to_the_bound_and_no_more(scaling, dst_type, direction, error, accepted):
    width = {"token": 256, "block": 128, "mx": 32}[scaling]
    amax = np.abs(TRUE).reshape(200, -1, width).max(axis=-1).repeat(width, axis=1)
    results = quantized(TRUE + direction * error * 2**-11 * amax, scaling, dst_type)
    assert raw(results) != raw(quantized(TRUE, scaling, dst_type))
    assert is_accepted(results, scaling, dst_type) == accepted


@each_mode
@pytest.mark.parametrize(
    ("port", "row", "value"),
    [(0, 3, 0x11), (0, 195, 0x11), (0, 0, 0x7F), (1, 3, 1), (1, 195, 1), (1, 0, 0), (1, 0, 255)],
    ids=["code-of-nan", "code-of-padding", "code", "lost-nan", "descale-of-padding", "zero-descale", "huge-descale"],
)
def test_the_check_finds_one_wrong_element(scaling, dst_type, port, row, value):
    results = quantized(TRUE, scaling, dst_type)
    assert is_accepted(results, scaling, dst_type)
    (results[1] if port else results[0].view(np.uint8)).reshape(200, -1)[row, 0] = value
    assert not is_accepted(results, scaling, dst_type)


X = np.ones((4, 6), np.float32)

test_bad_arguments_are_named = refusals(
    "swiglu_quant",
    {"x": X},
    (X[:, :5], ValueError, "it has two halves, so its last dimension must be a multiple of 2"),
    ({"dst_type": "int4"}, ValueError, "and int4 is packed, so its last dimension must be a multiple of 4"),
    ({"scaling": "mx"}, TypeError, "dst_type is int8; for the scaling 'mx' it must be float8_e5m2, float8_e4m3fn or"),
    ({"scaling": "block", "dst_type": "int4"}, TypeError, "dst_type is int4; for the scaling 'block'"),
    ({"dst_type": "float4_e2m1"}, TypeError, "for the scaling 'token'"),
    ({"limit": 0}, ValueError, "limit is 0; it must be positive"),
    ({"limit": -1}, ValueError, "limit is -1"),
    ({"alpha": NAN}, ValueError, "alpha is nan; it must be finite"),
    ({"bias": 1e39}, ValueError, r"bias is 1e\+39"),
    ({"bias": None}, TypeError, "bias is None; it must be a real number$"),
)

test_tiling_refuses = tiling_refusals(
    "swiglu_quant",
    {"x": ((4, 6), FLOAT32), "group_list": None, "y": ((4, 3), INT8), "descale": ((4,), FLOAT32)},
    (((4, 7), FLOAT32), "x has 7 columns"),
    ({"y": ((4, 6), INT8)}, r"y must have the shape \[4, 3\]"),
    ({"y": ((4, 3), INT4), "dst_type": INT4.code}, "needs an even number"),
    ({"quant_mode": "block"}, r"scale must have the shape \[4, 1\]"),
    ({"quant_mode": "mx", "descale": ((4, 1, 2), FLOAT32)}, "dst_type is 2"),
    ({"y": ((4, 3), FLOAT8_E4M3FN), "descale": ((4,), FLOAT8_E8M0), "dst_type": 36}, "scale must be float8_e8m0 for"),
    ({"clamp_limit": NAN}, "clamp_limit is NaN"),
    ({"glu_alpha": INF}, "they must be finite"),
)
