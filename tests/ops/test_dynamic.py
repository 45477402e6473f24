"""The dynamic quantizers and their dequantizers."""

from ctypes import c_uint64, c_void_p

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascquant as aq
from ascquant._core.declaration import DECLARATIONS
from ascquant._core.dtypes import (
    BFLOAT16,
    FLOAT4_E2M1,
    FLOAT8_E4M3FN,
    FLOAT8_E8M0,
    FLOAT16,
    FLOAT32,
    INT4,
    INT8,
    INT16,
    INT64,
)
from ascquant._core.memory import NUMPY
from ascquant._core.registry import DYNAMIC, operators
from ascquant.cases.common.blocks import varied
from c_interface import Buffer, c_call, descriptor, infer, tiling_refusals
from helpers import FLOATS, assert_agrees, assert_same, codes, f32, refusals, slow
from socs import NEWER, assert_cases_agree, each_soc, saturating

INF, NAN, LARGEST = np.inf, np.nan, np.finfo(np.float32).max
E4M3, FP4 = "float8_e4m3fn", "float4_e2m1"
# A quantizer, its options, and the shape of a block.
KINDS = [
    ("dynamic_quant", {}, (1, 256)),
    ("dynamic_block_quant", {}, (1, 128)),
    ("dynamic_block_quant", {"block": (128, 128)}, (128, 128)),
    ("dynamic_mx_quant", {}, (1, 32)),
    ("dynamic_mx_quant", {"axis": -2}, (32, 1)),
]
each_kind = pytest.mark.parametrize(("name", "options", "block"), KINDS)


def restored(api, name, results, options):
    """By the quantizer's dequantizer."""
    shared = {key: options[key] for key in options.keys() & {"axis", "block", "group_list", "padded"}}
    if name == "dynamic_block_quant":
        shared.setdefault("block", (1, 128))
    dequantizer = api.mx_dequant if name == "dynamic_mx_quant" else api.block_dequant
    return dequantizer(*results, **shared, src_type=options.get("dst_type"))


@pytest.mark.parametrize(
    ("x", "options", "y", "descale"),
    [
        ([127, 1.9, -1.9, 2.5], {}, "7F 02 FE 02", 1),
        ([0, -0.0], {}, "00 00", np.float32(2.0**-100) * np.float32(1 / 127)),
        ([], {}, "", np.float32(2.0**-100) * np.float32(1 / 127)),
        ([14, -14, 3, 5], {"dst_type": "int4"}, "97 22", np.float32(14) * np.float32(1 / 7)),
        ([-LARGEST, 1], {"dst_type": E4M3}, "FE 00", LARGEST * np.float32(1 / 448)),
        ([15, 1.0625], {"dst_type": "hifloat8"}, "2F 09", np.float32(15) * np.float32(1 / 15)),
        ([1, INF], {}, "00 00", NAN),
        # The nearest bfloat16 is 1, under which 127.25 would be beyond the largest code.
        ([127.25, 64], {"descale_dtype": "bfloat16"}, "7E 40", 1 + 2**-7),
    ],
)
def test_known_rows(api, x, options, y, descale):
    results = api.dynamic_quant(f32(*x), **options)
    assert codes(results[0]) == y
    assert_same([results[1]], [np.array(descale, options.get("descale_dtype", "float32"))])


@pytest.mark.parametrize(
    ("x", "options", "byte", "y"),
    [
        ([576], {"scale_rule": "floor"}, 128, "79"),
        ([576], {}, 128, "79"),
        ([480], {"scale_rule": "floor"}, 127, "7E"),
        ([480], {}, 128, "77"),
        ([448], {}, 127, "7E"),
        ([448 + 2**-15], {}, 128, "76"),
        ([0], {}, 0, "00"),
        ([2.0**-130], {}, 0, "20"),
        ([LARGEST], {}, 247, "78"),
        ([1, -INF], {}, 255, "00 00"),
        ([6, 0.25, 1.25, 2.5, 5, 0], {"dst_type": FP4}, 127, "07 42 06"),
        ([7.5, -1], {"dst_type": FP4}, 127, "A7"),
        ([7.5, -1], {"dst_type": FP4, "scale_rule": "ceil"}, 128, "96"),
    ],
)
def test_known_mx_blocks(api, x, options, byte, y):
    results = api.dynamic_mx_quant(f32(*x), **options)
    assert (codes(results[0]), results[1].tolist()) == (y, [[byte, 0]])


def test_a_power_of_two_is_the_least_that_fits(api):
    _, descale = api.dynamic_block_quant(f32([448], [449], [0.1], [0]), power_of_two=True)
    assert descale.ravel().tolist() == [1, 2, 2**-12, 2**-108]


def test_no_block_spans_two_experts(api):
    x = f32(448, 2**-12)[:, None, None] * np.ones((64, 128), np.float32)
    y, descale = api.dynamic_block_quant(x, block=(128, 128))
    assert_same([descale], [f32([[448]], [[2**-12]]) * np.float32(1 / 448)])
    assert set(y.tobytes()) == {0x7E}


def test_the_mx_layouts(api):
    """Each block is a power of two of its own, whose byte is 119 more than its exponent."""
    x = np.exp2(np.arange(96, dtype=np.float32) // 32 + f32([1], [11]))
    assert api.dynamic_mx_quant(x)[1].tolist() == [[[120, 121], [122, 0]], [[130, 131], [132, 0]]]
    assert api.dynamic_mx_quant(x.T, axis=0)[1].tolist() == [[[120, 121], [130, 131]], [[122, 0], [132, 0]]]
    x = np.exp2(f32(1, 2, 3, 4, 5, NAN)).repeat([32, 32, 6, 32, 1, 30])[:, None]
    y, descale = api.dynamic_mx_quant(x, [70, 70, 103], axis=-2, padded=True)
    assert descale[:, 0].tolist() == [[120, 121], [122, 0], [0, 0], [123, 124], [0, 0]]
    assert_same([api.mx_dequant(y, descale, [70, 70, 103], axis=-2, padded=True)], [np.nan_to_num(x)])


@each_kind
def test_zeros_and_empty_tensors(api, name, options, block):
    y, descale = getattr(api, name)(np.zeros((3, 128), np.float16), **options)
    assert not any(y.tobytes())
    assert (descale == 0).all() if descale.dtype == np.uint8 else ((descale > 0) & np.isfinite(descale)).all()
    results = getattr(api, name)(np.zeros((0, 128), np.float16), **options)
    assert (results[0].shape, results[1].size) == ((0, 128), 0)
    assert restored(api, name, results, options).shape == (0, 128)


@each_kind
@pytest.mark.parametrize("value", [NAN, -INF])
def test_nan_or_inf_marks_its_own_block_and_no_other(api, name, options, block, value):
    x = varied(np.random.default_rng(0), (256, 256), np.float32)
    expected = restored(api, name, getattr(api, name)(x, **options), options)
    x[255, 255], corner = value, np.s_[-block[0] :, -block[1] :]
    expected[corner] = NAN
    results = getattr(api, name)(x, **options)
    assert not any(results[0][corner].tobytes())
    assert_same([restored(api, name, results, options)], [expected])


@pytest.mark.parametrize("dtype", ["uint8", "float8_e8m0fnu"])
def test_the_first_and_last_mx_bytes(api, dtype):
    x = api.mx_dequant(np.ones(33, E4M3), np.array([[0, 255]], np.uint8).view(dtype))
    assert_same([x], [f32(2.0**-127, NAN).repeat([32, 1])])


def test_torchs_own_type_for_mx_bytes():
    torch = pytest.importorskip("torch")
    y, descale = aq.dynamic_mx_quant(x := torch.arange(8.0).repeat(2, 9))
    for function in aq.mx_dequant, torch.ops.ascquant.mx_dequant:
        assert torch.equal(function(y, descale.mT.contiguous().mT.view(torch.float8_e8m0fnu)), x)


def test_the_block_is_given_and_not_guessed(api):
    y = np.ones((130, 128), np.int8)
    x = api.block_dequant(y, f32([1], [2]), block=(128, 128))
    assert_same([x], [f32(1, 2).repeat([128, 2])[:, None] * y])
    with pytest.raises(ValueError, match=r"descale has shape \(2, 1\); it must be \(130, 1\), .* block=\(1, 128\)"):
        api.block_dequant(y, f32([1], [2]), block=(1, 128))


def test_a_call_like_the_last_takes_its_own_block():
    x, block = np.ones((130, 4), np.float32), [1, 128]
    assert len(aq.dynamic_block_quant(x, block=block)[1]) == 130
    block[0] = 128
    assert len(aq.dynamic_block_quant(x, block=block)[1]) == 2
    with pytest.raises(TypeError, match=r"block is \[True, 128\]"):
        aq.dynamic_block_quant(x, block=[True, 128])


sizes = st.integers(0, 5) | st.builds(lambda n, d: 32 * n + d, st.integers(1, 9), st.integers(-2, 2))


@st.composite
def calls(draw):
    name, options, _ = draw(st.sampled_from(KINDS))
    formats = [each.name for each in operators()[name].dtypes["y"]]
    options = options | {"dst_type": draw(st.sampled_from(formats))}
    batch, rows, columns = draw(st.sampled_from([(), (), (3,), (2, 1)])), draw(sizes), draw(sizes)
    columns += columns % 2 * (options["dst_type"] in ("int4", FP4))
    if name == "dynamic_quant":
        options["descale_dtype"] = draw(st.sampled_from(["float32", "bfloat16"]))
    elif name == "dynamic_block_quant":
        options["power_of_two"] = draw(st.booleans())
    else:
        options["scale_rule"] = draw(st.sampled_from(["floor", "ceil"]))
    if "axis" in options and not batch:
        options |= {"group_list": sorted(draw(st.lists(st.integers(0, rows), min_size=1))), "padded": True}
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    return name, varied(rng, (*batch, rows, columns), draw(st.sampled_from(FLOATS))), options


@given(calls())
@settings(max_examples=100)
def test_any_call_agrees_with_the_oracle_and_so_does_its_way_back(cores, call):
    name, x, options = call
    assert_agrees(name, x, **options)
    results = getattr(aq.oracle, name)(x, **options)
    assert_same([restored(aq, name, results, options)], [restored(aq.oracle, name, results, options)])


@given(calls())
def test_the_oracles_round_trip_is_within_half_a_step(call):
    name, x, options = call
    back = restored(aq.oracle, name, getattr(aq.oracle, name)(x, **options), options)
    rows = options.get("group_list", [None])[-1]
    x, back = x[:rows].astype(np.float32), back[:rows]
    # Of the largest magnitude. Under "floor" it may saturate.
    step = {"int8": 1 / 126, "int4": 1 / 13, E4M3: 1 / 16, "float8_e5m2": 1 / 8, "hifloat8": 1 / 16, FP4: 1 / 4}
    share = step[options["dst_type"]] * (2 if options.get("scale_rule") == "floor" else 1)
    axis = (-2, -1) if "block" in options else options.get("axis", -1)
    assert (np.abs(back - x) <= share * np.abs(x).max(axis, keepdims=True, initial=0)).all()


@each_soc(*NEWER)
@pytest.mark.parametrize("name", DYNAMIC)
def test_the_checks_cases(soc, name):
    """An operator's own, in each mode, for e4m3fn and the 4-bit formats. tests/contract has the other dtype rows."""
    y, descale = "(float8_e4m3fn|int4|float4_e2m1)", "(float32|float8_e8m0)"
    rows = f"{y}-{descale}(-int64)?-bfloat16" if "dequant" in name else f"bfloat16-(int64-)?{y}-{descale}"
    with saturating():
        assert_cases_agree(name, soc, rf"^{rows}/.*/(\d+x|hard|gates|clamped|special-d|.*groups|counts|.*padd)[^/]*$")


@each_soc(*NEWER)
@pytest.mark.parametrize("count", [1, 3, None])
def test_every_kind_of_block_on_any_number_of_cores(soc, count):
    x = varied(np.random.default_rng(0), (261, 1154), BFLOAT16.storage)
    grouped = "dynamic_mx_quant", {"axis": -2, "group_list": [1, 70, 70, 250], "padded": True}
    with aq.emulate(soc, count):
        for name, options, *_ in [*KINDS, grouped]:
            assert_agrees(name, x, **options)
            results = getattr(aq.oracle, name)(x, **options)
            assert_same([restored(aq, name, results, options)], [restored(aq.oracle, name, results, options)])


@slow
def test_offsets_past_2_to_the_31(device):
    if device.name == "emulator":
        pytest.skip("the checked emulator would take minutes")
    x = np.zeros((2**31 // 7168 + 1, 7168), np.float16)  # pages that are only read take no memory
    x[-1, -1] = -3
    y, descale = aq.dynamic_quant(x, dst_type="int4")
    assert_same([y[-2:], descale[-2:]], aq.oracle.dynamic_quant(x[-2:], dst_type="int4"))
    assert (np.count_nonzero(y), len(set(descale[:-1]))) == (1, 1)


@pytest.mark.parametrize("shape", [(2**33 + 1, 130), (3, 2**33 + 2), (2**16 + 1, 2**16 + 1, 2)])
@pytest.mark.parametrize(("name", "options"), [each[:2] for each in KINDS])
def test_inference_and_tiling_take_more_than_2_to_the_32_elements(name, options, shape):
    x = np.broadcast_to(np.float16(0), shape)
    call = DECLARATIONS[name].check(NUMPY, DECLARATIONS[name].bind((x,), options))
    inputs = [(shape, FLOAT16), *[None] * len(call.op.optional)]
    assert infer(name, inputs, **call.attrs) == [(each.shape, each.dtype.name) for each in call.outputs]
    ports = [port and descriptor(Buffer(x.ctypes.data, *port)) for port in (*inputs, *call.outputs)]
    workspace, executor = c_uint64(), c_void_p()
    c_call(f"aclnn{call.op.type}GetWorkspaceSize", *ports[:-2], *call.attrs.values(), *ports[-2:], workspace, executor)
    c_call("aclDestroyAclOpExecutor", executor)
    assert workspace.value == 0


X = np.ones((4, 6), np.float32)

test_dynamic_quant_names_bad_arguments = refusals(
    "dynamic_quant",
    {"x": X},
    (X[:, :3], {"dst_type": "int4"}, ValueError, "int4 is packed, so its last dimension must be a multiple of 2"),
    ({"dst_type": FP4}, TypeError, "dst_type is 'float4_e2m1'; it must be int8"),
    ({"descale_dtype": "float16"}, TypeError, r"descale_dtype is 'float16'; it must be float32 \(0\) or bfloat16"),
)
test_dynamic_block_quant_names_bad_arguments = refusals(
    "dynamic_block_quant",
    {"x": X},
    ({"block": (128, 1)}, ValueError, r"block is \(128, 1\); it must be \(1, 128\) or \(128, 128\)$"),
    ({"block": (1, 1, 128)}, ValueError, r"block is \(1, 1, 128\)"),
    ({"block": (1.0, 128)}, TypeError, r"block is \(1.0, 128\)"),
    ({"block": 128}, TypeError, "block is 128"),
    ({"block": None}, TypeError, "block is None"),
    ({"dst_type": "int4"}, TypeError, "dst_type is 'int4'"),
)
test_dynamic_mx_quant_names_bad_arguments = refusals(
    "dynamic_mx_quant",
    {"x": X},
    (X[None], {"axis": 0}, ValueError, r"axis is 0; for x of shape \(1, 4, 6\) it must be -1, -2, 2 or 1"),
    (X[0], {"axis": -2}, ValueError, r"axis is -2; for x of shape \(6,\) it must be -1 or 0"),
    ({"axis": 2}, ValueError, "axis is 2"),
    (X, [4], ValueError, "axis is -1; with a group_list it must be -2 or 0"),
    (X[None], [1], {"axis": -2}, ValueError, "with a group_list it must have 2 dimensions"),
    (X[:, :3], {"dst_type": FP4, "axis": -2}, ValueError, "float4_e2m1 is packed"),
    ({"scale_rule": 1}, ValueError, "scale_rule is 1; it must be 'floor' or 'ceil'"),
    ({"dst_type": "int8"}, TypeError, "dst_type is 'int8'"),
)
test_block_dequant_names_bad_arguments = refusals(
    "block_dequant",
    {"y": X.astype(np.int8), "descale": X[:, 0]},
    (X.astype(np.uint8), TypeError, "src_type must say whether it holds hifloat8 or int4"),
    ({"descale": X[:, :1]}, ValueError, r"descale has shape \(4, 1\); it must be \(4,\), .* block=None"),
    ({"block": (1, 128)}, ValueError, r"descale has shape \(4,\); it must be \(4, 1\)"),
    (X[0].astype(np.int8), {"block": (1, 128)}, ValueError, "it must have 2 to 8 dimensions"),
    ({"block": (1, 32)}, ValueError, r"it must be \(1, 128\), \(128, 128\) or None"),
)
test_mx_dequant_names_bad_arguments = refusals(
    "mx_dequant",
    {"y": X.astype(E4M3), "descale": np.ones((4, 1, 2), np.uint8)},
    (X.astype(np.uint8), TypeError, "src_type must say whether it holds float4_e2m1"),
    ({"descale": np.ones((4, 1), np.uint8)}, ValueError, r"descale has shape \(4, 1\); it must be \(4, 1, 2\)"),
    ({"descale": np.ones((4, 1, 2), np.float32)}, TypeError, "it must be uint8 or float8_e8m0fnu"),
    ({"axis": -2}, ValueError, r"it must be \(1, 6, 2\), .* axis=-2"),
    ({"axis": -2, "group_list": [1, 4]}, ValueError, r"it must be \(2, 6, 2\)"),
    ({"group_list": [4]}, ValueError, "with a group_list it must be -2 or 0"),
)

WIDE, FP8, LIST = ((4, 6), FLOAT32), ((4, 6), FLOAT8_E4M3FN), ((2,), INT64)

test_dynamic_quants_tiling_refuses = tiling_refusals(
    "dynamic_quant",
    {"x": WIDE, "y": ((4, 6), INT8), "descale": ((4,), FLOAT32)},
    (((4, 3), FLOAT32), ((4, 3), INT4), {"dst_type": INT4.code}, "y has 3 columns; a 4-bit type needs an even number"),
    ({"scale_type": BFLOAT16.code}, "scale has type 0, but scale_type is 27"),
    ({"dst_type": FLOAT8_E4M3FN.code}, "y has type 2, but dst_type is 36"),
)
test_dynamic_block_quants_tiling_refuses = tiling_refusals(
    "dynamic_block_quant",
    {"x": WIDE, "y": FP8, "descale": ((4, 1), FLOAT32)},
    ({"row_block_size": 128}, r"scale must have the shape \[1, 1\]"),
    ({"row_block_size": 0}, "row_block_size and col_block_size are 0 and 128"),
    ({"col_block_size": 0}, "row_block_size and col_block_size are 1 and 0"),
)
test_dynamic_mx_quants_tiling_refuses = tiling_refusals(
    "dynamic_mx_quant",
    {"x": WIDE, "group_list": None, "y": FP8, "descale": ((4, 1, 2), FLOAT8_E8M0)},
    ({"axis": -2}, r"mxscale must have the shape \[1, 6, 2\]"),
    ({"axis": -2, "group_list": LIST}, r"mxscale must have the shape \[2, 6, 2\]"),
    ({"axis": 2}, "axis is 2"),
    ({"axis": -3}, "axis is -3"),
    ({"group_list": LIST}, "a group list needs axis -2"),
    ({"axis": 0, "group_list": ((2,), INT16), "descale": ((2, 6, 2), FLOAT8_E8M0)}, "the type of group_index is 6"),
    ({"scale_alg": 2}, "scale_alg is 2"),
    (((4, 3), FLOAT32), None, ((4, 3), FLOAT4_E2M1), {"dst_type": FLOAT4_E2M1.code}, "needs an even number"),
)
test_block_dequants_tiling_refuses = tiling_refusals(
    "block_dequant",
    {"y": FP8, "descale": ((4,), FLOAT32), "x": WIDE},
    ({"descale": ((4, 1), FLOAT32)}, r"scale must have the shape \[4\]"),
    ({"col_block_size": 128}, r"scale must have the shape \[4, 1\]"),
    ({"row_block_size": 128}, "row_block_size and col_block_size are 128 and 0"),
)
test_mx_dequants_tiling_refuses = tiling_refusals(
    "mx_dequant",
    {"y": FP8, "descale": ((4, 1, 2), FLOAT8_E8M0), "group_list": None, "x": WIDE},
    ({"descale": ((4, 1), FLOAT8_E8M0)}, r"mxscale must have the shape \[4, 1, 2\]"),
    ({"axis": -2, "group_list": LIST}, r"mxscale must have the shape \[2, 6, 2\]"),
    ({"group_list": LIST}, "a group list needs axis -2"),
)
