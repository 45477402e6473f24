"""Compare, Compares and Select on tensors."""

import operator

import numpy as np
import pytest
from vector_bench import WORDS, assert_result, on, positions, sample, set_bits

FLOATS = ("float16", "float32")
RELATIONS = [operator.lt, operator.gt, operator.eq, operator.le, operator.ge, operator.ne]
SCALAR_MODE = "SELMODE::VSEL_TENSOR_SCALAR_MODE"
TENSOR_MODE = "SELMODE::VSEL_TENSOR_TENSOR_MODE"
COMMON = {
    "Compare": "Compare(out, a, b, CMPMODE(p[0]), p[1])",
    "Compares": "Compares(out, a, s, CMPMODE(p[0]), p[1])",
    "CompareScalar": "CompareScalar(out, a, s, CMPMODE(p[0]), p[1])",
    "masked": "Compare(out, a, b, CMPMODE::LT, m, 3, {1, 2, 1, 8, 16, 0})",
    "register": "Compare(a, b, CMPMODE::LT, m, {}); GetCmpMask(out)",
    "Select": "Select(d, bits, a, b, SELMODE(p[0]), p[1])",
    "Select scalar": f"Select(d, bits, a, s, {SCALAR_MODE}, p[1])",
    "Select masked": "Select(d, bits, a, b, SELMODE(p[0]), m, 3, {2, 1, 1, 16, 9, 0})",
    "compared": "Compare(a, b, CMPMODE::LT, 256 / sizeof(T), {}); Select<T, SELMODE::VSEL_CMPMASK_SPR>(d, a, b, 1, {})",
    "set bits": "SetCmpMask(bits); Select<T, SELMODE::VSEL_CMPMASK_SPR>(d, a, b, 2, {})",
    "set scalar": "SetCmpMask(b); Select(d, bits, a, 2, {})",
    "set address": "auto at = spare.ReinterpretCast<uint32_t>(); auto address = uint64_t(bits.GetPhyAddr()); "
    "Duplicate(at, uint32_t(address), 8); "
    f"SetCmpMask(at); Select<T, {TENSOR_MODE}>(d, a, b, 2, {{}})",
}
RULES = {
    "tail": f"Adds(blank, a, s, p[0]); Compares(spare, blank, s, CMPMODE::GT, 64); "
    f"Select(d, spare, a, s, {SCALAR_MODE}, p[1])",
    "unchosen": f"Select(d, bits, a, blank, {TENSOR_MODE}, 16)",
    "unset": "Select(d, bits, a, 1, {})",
    "short mask": f"Select(d, bits[4064], a, b, {TENSOR_MODE}, p[0])",
    "scratch": "LocalTensor<uint8_t> last(TPosition::VECCALC, p[1], 32); if (p[2] == 0) last(0) = 1;"
    "Select(d, bits, a, b, SELMODE(p[0]), 8); if (p[2] == 1) last(0) = 1",
}


def cases(soc):
    found = {(name, dtype): text for name, text in COMMON.items() for dtype in FLOATS}
    found |= {(name, "float32"): text for name, text in RULES.items()}
    if soc != "ascend310p":
        found["Compare", "int32"] = COMMON["Compare"]
    if soc == "ascend950":
        found |= {(name, dtype): COMMON[name] for name in ("Compare", "Select") for dtype in ("uint8", "int64")}
        found["left", "int16"] = "Compares(out, s, a, CMPMODE::LT, 128)"
        found["element", "int16"] = "Compares(out, a, b[3], CMPMODE::LT, 128)"
        found["Select left", "int16"] = f"Select(d, bits, s, a, {SCALAR_MODE}, 128, 2, {{1, 1, 1, 8, 0, 9}})"
    return found


CHOICE = sample("uint8", 2)
CHOSEN = np.unpackbits(CHOICE, bitorder="little").astype(bool)


def assert_bits(actual, truths):
    assert_result(actual.view(np.uint8), slice(truths.size // 8), np.packbits(truths.ravel(), bitorder="little"))


@pytest.mark.parametrize("mode", range(6))
def test_relations(bench, mode):
    def holds(a, b):
        """On the ascend910b even NE is false for a NaN."""
        return RELATIONS[mode](a, b) & ((a == a) & (b == b) | (bench.soc != "ascend910b"))

    for dtype in bench.dtypes("Compare"):
        a, b = sample(dtype, 0)[:256], sample(dtype, 1)[:256]
        b[::5] = a[::5]
        if dtype == "int32" and bench.soc == "ascend910b" and RELATIONS[mode] is not operator.eq:
            bench.refuses("unsupported", "only EQ", "Compare", dtype, p=[mode, 256])
            continue
        if dtype in FLOATS:
            a[7] = np.nan
            for name in ("Compares", "CompareScalar"):
                assert_bits(bench(name, dtype, a, p=[mode, 256], s=a[9]), holds(a, a[9]))
        assert_bits(bench("Compare", dtype, a, b, p=[mode, 256]), holds(a, b))


@pytest.mark.parametrize("dtype", FLOATS)
class TestEachWidth:
    def test_only_the_950_masks_a_comparison(self, bench, dtype):
        a, b = sample(dtype, 0), sample(dtype, 1)
        lanes = np.arange(256 // a.itemsize)
        less = a[positions(dtype, lanes, 3, 2, 16)] < b[lanes]
        active = np.isin(lanes, set_bits(WORDS, 128)) | (bench.soc != "ascend950")
        assert_bits(bench("masked", dtype, a, b, m=WORDS), less & active)

    def test_the_compare_register(self, bench, dtype):
        a, b = sample(dtype, 0), sample(dtype, 1)
        width = 256 // a.itemsize
        active = np.isin(np.arange(128), set_bits(WORDS, width))
        assert_bits(bench("register", dtype, a, b, m=WORDS), (a < b)[:128] & active)
        assert_result(bench("compared", dtype, a, b), slice(width), np.minimum(a, b)[:width])
        two = np.arange(2 * width)
        for name, chosen, other in [("bits", two % width, b[two]), ("scalar", two, b[0]), ("address", two, b[two])]:
            assert_result(bench(f"set {name}", dtype, a, b, CHOICE), two, np.where(CHOSEN[chosen], a[two], other))

    @pytest.mark.parametrize("mode", [0, 2])
    def test_select_with_a_mask(self, bench, dtype, mode):
        a, b = sample(dtype, 0), sample(dtype, 1)
        width = 256 // a.itemsize
        lanes = set_bits(WORDS, width)
        chosen = CHOSEN[np.arange(3)[:, None] * width * (mode == 2) + lanes]
        expected = np.where(chosen, a[positions(dtype, lanes, 3, 1, 9)], b[lanes])
        actual = bench("Select masked", dtype, a, b, CHOICE, p=[mode], m=WORDS)
        assert_result(actual, positions(dtype, lanes, 3, 2, 16), expected)

    def test_select_with_a_scalar(self, bench, dtype):
        a = sample(dtype, 0)[:301]
        actual = bench("Select scalar", dtype, a, c=CHOICE, p=[0, 301], s=7)
        assert_result(actual, slice(301), np.where(CHOSEN[:301], a, 7))


@pytest.mark.parametrize("mode", [0, 2])
def test_select_with_a_count(bench, mode):
    for dtype in bench.dtypes("Select"):
        a, b = sample(dtype, 0)[:301], sample(dtype, 1)[:301]
        chosen = CHOSEN[:301] if mode else np.resize(CHOSEN[: 256 // a.itemsize], 301)
        assert_result(bench("Select", dtype, a, b, CHOICE, p=[mode, 301]), slice(301), np.where(chosen, a, b))


def test_undefined_lanes_spoil_only_their_own_bits(bench):
    a = sample("float32", 0)[:13]
    assert_result(bench("tail", "float32", a, p=[13, 13]), slice(13), np.where(a > 0, a, 0))
    bench.refuses("uninitialised", "never", "tail", "float32", a, p=[13, 14])


def test_select_may_pass_over_undefined_elements(bench):
    a = sample("float32", 0)[:16]
    assert_result(bench("unchosen", "float32", a, c=np.uint16([0xFFFF])), slice(16), a)
    bench.refuses("uninitialised", "never", "unchosen", "float32", a, c=np.uint16([0xFEFF]))


def test_broken_rules(bench):
    bench.refuses("argument", "multiple of 256 bytes", "Compares", "float32", p=[0, 72])
    bench.refuses("argument", "takes a scalar", "Select", "float32", p=[1, 8])
    bench.refuses("uninitialised", "scalar from SetCmpMask", "unset", "float32")
    bench("short mask", "float32", p=[256])
    bench.refuses("out_of_bounds", "Select touches 33 bytes", "short mask", "float32", p=[257])


def test_select_needs_the_end_of_ub_before_the_950(bench):
    start = (184 if bench.soc == "ascend910b" else 248) << 10
    bench("scratch", "float32", p=[2, start - 32])
    if bench.soc != "ascend950":
        bench("scratch", "float32", p=[0, start])
        for when in (0, 1):
            bench.refuses("resource", "Select needs the last 8192 bytes", "scratch", "float32", p=[2, start, when])
        bench("scratch", "float32", p=[2, start, 2])  # a buffer that reaches there, and leaves it alone


@on(["ascend950"])
def test_a_scalar_on_either_side(bench):
    a, b = sample("int16", 0), sample("int16", 1)
    assert_bits(bench("left", "int16", a, s=99), a[:128] > 99)
    assert_bits(bench("element", "int16", a, b), a[:128] < b[3])
    expected = np.where(CHOSEN[:256], 99, a[positions("int16", range(128), 2, 1, 9).ravel()])
    assert_result(bench("Select left", "int16", a, c=CHOICE, s=99), slice(256), expected)
