"""The grouped matmul, on the host and on the stand-in for torch_npu, against float64 products of the values."""

from itertools import pairwise

import pytest
import torch

import ascquant as aq
import npu_stand_in
from ascquant.recipes import grouped_matmul
from helpers import BAD_LISTS
from torch_helpers import assert_compiles

ENDS, ROWS, N, K = [70, 70, 71, 200], 210, 40, 96  # an empty group, padding, and MX blocks that are cut short
E4M3, E5M2 = "float8_e4m3fn", "float8_e5m2"
MODES = [
    *[("token", product, codes, codes) for product in ("forward", "input_gradient") for codes in ("int8", E4M3)],
    ("token", "forward", "hifloat8", "hifloat8"),
    *[
        (scaling, product, *codes)
        for scaling, *codes in [("group", E5M2, E4M3), ("group", "hifloat8", "hifloat8"), ("mx", E5M2, E4M3)]
        for product in ("forward", "input_gradient", "weight_gradient")
    ],
]
each_mode = pytest.mark.parametrize("mode", MODES, ids="-".join)


def operand(shape, scaling, code_type, axis, ends=None):
    """Random codes with their descales, and their values. The product sums over `axis`."""
    codes = aq.cast(torch.randn(shape) * 9, code_type)
    values = aq.cast(codes, "float32", src_type=code_type).double()
    if scaling == "mx":
        length, rest = shape[axis], values.movedim(axis, 0).shape[1:]
        at = torch.arange(length)
        pairs = length // 64 + len(ends) if ends else (length + 63) // 64
        for group, (start, end) in enumerate(pairwise([0, *ends] if ends else [])):
            at[start:end] += (start // 64 + group) * 64 - start
        descale = torch.randint(120, 130, (pairs, *rest, 2), dtype=torch.uint8)
        factors = (2 ** (descale[at // 64, ..., at // 32 % 2].double() - 127)).movedim(0, axis)
        return (codes, descale.movedim(0, axis).contiguous()), values * factors
    if scaling == "token":
        descale = (torch.rand(values.sum(axis).shape) + 0.5).to(torch.bfloat16 if len(shape) == 3 else torch.float32)
        return (codes, descale), values * descale.unsqueeze(axis)
    descale = torch.rand(len(ends) if ends else shape[0]) + 0.5
    if ends:
        return (codes, descale), values * descale[
            torch.searchsorted(torch.tensor(ends[:-1]), torch.arange(shape[0]), right=True), None
        ]
    return (codes, descale), values * descale[:, None, None]


def problem(scaling, product, a_type, b_type, ends=ENDS, rows=ROWS):
    """The operands, the options and the expected result."""
    torch.manual_seed(0)
    spans = [slice(*each) for each in pairwise([0, *ends])]
    if product == "weight_gradient":
        (a, left), (b, right) = (
            operand((rows, N), scaling, a_type, 0, ends),
            operand((rows, K), scaling, b_type, 0, ends),
        )
        expected = torch.stack([left[own].T @ right[own] for own in spans])
    else:
        axis = 2 if product == "forward" else 1
        a, left = operand((rows, K if axis == 2 else N), scaling, a_type, 1, ends if scaling == "group" else None)
        b, right = operand((len(ends), N, K), scaling, b_type, axis)
        expected = torch.zeros(rows, N if axis == 2 else K, dtype=torch.float64)
        for own, weight in zip(spans, right.movedim(axis, 1), strict=True):
            expected[own] = left[own] @ weight
    src_type = a_type if a_type == "hifloat8" else None
    return a, b, {"scaling": scaling, "product": product, "src_type": src_type, "padded": True}, expected


def assert_close(result, expected, dtype=torch.bfloat16):
    assert result.dtype == dtype
    atol = 1e-6 * expected.abs().max().item() if expected.numel() else 0
    torch.testing.assert_close(result.cpu().double(), expected, rtol=torch.finfo(dtype).eps, atol=atol)


def on_npu(*operands):
    return [tuple(each.to("npu") for each in pair) for pair in operands]


def strided(pair):
    return tuple(
        each.view(torch.uint8 if each.itemsize == 1 else each.dtype).repeat_interleave(2, 0)[::2].view(each.dtype)
        for each in pair
    )


@each_mode
def test_the_reference_multiplies_the_values(mode):
    a, b, options, expected = problem(*mode)
    with torch.autocast("cpu"):
        assert_close(grouped_matmul(a, b, ENDS, dtype="float32", **options), expected, torch.float32)
    counts = torch.tensor([70, 0, 1, 129], dtype=torch.int32)
    assert_close(grouped_matmul(strided(a), strided(b), counts, group_list_type="counts", **options), expected)


@each_mode
@pytest.mark.parametrize(
    ("ends", "rows"),
    [(ENDS, ROWS), ([0, 3, 4, 4], 4), ([1], 1), ([0, 0], 0)],
    ids=["usual", "as-many-groups", "one", "none"],
)
def test_the_ascend950_gets_a_documented_call(npu, mode, ends, rows):
    a, b, options, expected = problem(*mode, ends, rows)
    (a, b), group_list = map(strided, on_npu(a, b)), torch.tensor(ends, dtype=torch.int32).to("npu")
    with npu.forbidding_sync():
        result = grouped_matmul(a, b, group_list, **options)
    assert_close(result, expected)


@pytest.mark.parametrize(("list_type", "entries", "ends"), BAD_LISTS)
def test_a_bad_list_on_a_device_is_clamped(npu, list_type, entries, ends):
    a, b, options, expected = problem("token", "forward", "int8", "int8", ends, 900)
    result = grouped_matmul(*on_npu(a, b), torch.tensor(entries).to("npu"), group_list_type=list_type, **options)
    assert_close(result, expected)


@pytest.fixture
def ascend910b(tmp_path):
    with npu_stand_in.installed(tmp_path, "Ascend910B3", ["ascend910b"]) as npu:
        yield npu


@pytest.mark.parametrize("product", ["forward", "input_gradient"])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_the_ascend910b_gets_the_descales_dtype_that_it_needs(ascend910b, product, dtype):
    a, b, options, expected = problem("token", product, "int8", "int8")
    assert_close(grouped_matmul(*on_npu(a, b), ENDS, dtype=dtype, **options), expected, dtype)


def test_what_an_npu_cannot_multiply_is_refused(ascend910b):
    a, b, options, _ = problem("token", "forward", "int8", "int8")
    wide = torch.zeros(4, 1, 65536, dtype=torch.int8)
    many = torch.zeros(1025, 1, K, dtype=torch.int8), torch.ones(1025, 1)
    for operands, ends, changes, message in [
        (problem("token", "forward", E4M3, E4M3)[:2], ENDS, {}, "ascend910b cannot multiply float8_e4m3fn.*'w8a8'"),
        ((a, (b[0], b[1].float())), ENDS, {}, "descale_dtype='bfloat16'"),
        ((a, b), ENDS, {"dtype": "float32"}, "gives bfloat16 or float16"),
        ((a, many), [0] * 1025, {}, "1025 groups.*at most 1024"),
        (((wide[0], a[1][:1]), (wide, b[1][:, :1])), [1] * 4, {}, "65536 columns.*at most 65535"),
    ]:
        with pytest.raises(aq.UnsupportedError, match=message):
            grouped_matmul(*on_npu(*operands), ends, **options | changes)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("x", lambda x: x.t().contiguous().t()),
        ("weight", lambda weight: weight.transpose(1, 2)),
        ("scale", lambda scale: scale.float()),
        ("per_token_scale", lambda scale: scale[:4]),
    ],
)
def test_the_stand_in_refuses_an_undocumented_call(ascend910b, name, spoil):
    (x, x_scale), (weight, scale) = on_npu(*problem("token", "input_gradient", "int8", "int8")[:2])
    tensors = {"x": x, "weight": weight, "scale": scale, "per_token_scale": x_scale}
    lists = {key: [spoil(each) if key == name else each] for key, each in tensors.items()}
    with pytest.raises(RuntimeError, match="aclnnGroupedMatmul refuses"):
        ascend910b.torch_npu.npu_grouped_matmul(
            **lists, group_list=torch.tensor(ENDS).to("npu"), split_item=2, group_type=0, output_dtype=torch.bfloat16
        )


def test_the_emulator_refuses_what_its_soc_does():
    a, b, options, _ = problem("mx", "forward", E4M3, E4M3)
    for soc, message in {"ascend910_93": "cannot multiply", "ascend310p": "no quantized grouped matmul"}.items():
        with aq.emulate(soc), pytest.raises(aq.UnsupportedError, match=f"{soc} .*{message}.*'w8a8'"):
            grouped_matmul(a, b, ENDS, **options)


@pytest.mark.parametrize("mode", [MODES[0], MODES[8], MODES[-1]], ids="-".join)
def test_one_graph_serves_any_list(mode):
    options = problem(*mode)[2]
    calls = [
        (*problem(*mode, ends, rows)[:2], torch.tensor(ends)) for ends, rows in [(ENDS, ROWS), ([5, 9, 9, 150], 150)]
    ]
    assert_compiles(lambda a, b, ends: grouped_matmul(a, b, ends, **options), calls, once=True, dynamic=True)


def test_a_descale_of_nan_reaches_only_its_own_row():
    for scaling, nan in {"token": torch.nan, "mx": 255}.items():
        a, b, options, _ = problem(scaling, "forward", E4M3, E4M3)
        a[1][3] = a[1][-1] = nan
        assert grouped_matmul(a, b, ENDS, **options).isnan().any(1).nonzero().tolist() == [[3]]


A, B = (torch.zeros(6, 4, dtype=torch.int8), torch.ones(6)), (torch.zeros(2, 3, 4, dtype=torch.int8), torch.ones(2, 3))


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"a": A[0]}, TypeError, "a must be a pair"),
        ({"a": (A[0].float(), A[1])}, TypeError, "a has dtype float32"),
        ({"a": (A[0].byte(), A[1])}, TypeError, "src_type='hifloat8'"),
        ({"src_type": "hifloat8"}, TypeError, "a has dtype int8, but src_type is hifloat8"),
        ({"b": (B[0].view(torch.float8_e5m2), B[1])}, TypeError, "only FP8 formats may differ"),
        ({"b": (B[0], B[1].half())}, TypeError, "b's descale has dtype float16"),
        ({"b": (B[0].to("meta"), B[1])}, ValueError, "b is on meta"),
        ({"scaling": "group"}, TypeError, "a has dtype int8; with scaling='group'"),
        ({"product": "weight_gradient"}, ValueError, "sums over the tokens"),
        ({"product": "input_gradient"}, ValueError, r"b has shape \(2, 3, 4\); it must be \(2, 4, 4\)"),
        ({"a": (A[0][None], A[1])}, ValueError, "must have 2 dimensions"),
        ({"b": (B[0][0], B[1])}, ValueError, "must have 3 dimensions"),
        ({"a": (A[0], A[1][:2])}, ValueError, r"a's descale has shape \(2,\); it must be \(6,\)"),
        ({"group_list": torch.tensor([2, 4])}, ValueError, "covers 4 of the 6 rows of a.*'counts'"),
        ({"group_list": torch.tensor([2.0, 6.0])}, TypeError, "group_list has dtype float32"),
        ({"dtype": "int32"}, TypeError, "dtype is 'int32'"),
    ],
)
def test_a_bad_argument_is_named(changes, error, message):
    with pytest.raises(error, match=message):
        grouped_matmul(**{"a": A, "b": B, "group_list": [2, 6]} | changes)
