"""The calling forms of the tensor-level vector API, and the rules that all its instructions share."""

import numpy as np
import pytest
from vector_bench import WORDS, assert_result, positions, sample, set_bits

STRIDES = "{uint8_t(p[2]), uint8_t(p[3]), uint8_t(p[4]), uint8_t(p[5]), uint8_t(p[6]), uint8_t(p[7])}"
OUTSIDE = f"Add<T, false>(d, a, b, MASK_PLACEHOLDER, p[1], {STRIDES})"
DENSE = [1, 1, 1, 8, 8, 8]
GAPS = [2, 0, 3, 17, 1, 24]
FORMS = {
    "count": "Add(d[p[1]], a[p[2]], b, p[0])",
    "leading": f"Add(d, a, b, p[0], p[1], {STRIDES})",
    "bits": f"Add(d, a, b, m, p[1], {STRIDES})",
    "leading outside": f"SetVectorMask<T>(p[0]); {OUTSIDE}; ResetMask()",
    "bits outside": f"SetVectorMask<T>(sizeof(T) == 2 ? m[1] : 0, m[0]); {OUTSIDE}; ResetMask()",
    "counter": f"SetMaskCount(); Add(d, a, b, p[0], p[1], {STRIDES}); SetMaskNorm()",
    "counter outside": f"SetMaskCount(); SetVectorMask<T, MaskMode::COUNTER>(p[0]); {OUTSIDE}; SetMaskNorm()",
}
RULES = {
    "reset": f"SetVectorMask<T>(3); ResetMask(); {OUTSIDE}",
    "init": f"SetMaskCount(); SetVectorMask<T, MaskMode::COUNTER>(3); InitSocState(); {OUTSIDE}",
    "after count": f"SetVectorMask<T>(3); Add(c, a, b, 8); {OUTSIDE}",
    "left on": "SetMaskCount()",
    "overlap": f"Add(d[p[8]], d[p[9]], b, p[0], p[1], {STRIDES})",
    "accumulate": f"Add(d, a, d, p[0], p[1], {STRIDES})",
    "taint": "Add(blank, a, b, p[0]); Add(d, blank, b, p[1])",
    "masked taint": "Add(blank, a, b, m, 2, {}); Add(d, blank, b, m, p[0], {})",
}
A, B = sample("int32", 1), sample("int32", 2)


def cases(soc):
    forms = {(name, dtype): text for name, text in FORMS.items() for dtype in ("int16", "int32")}
    return forms | {(name, "int32"): text for name, text in RULES.items()}


@pytest.mark.parametrize("dtype", ["int16", "int32"])
class TestForms:
    @pytest.mark.parametrize("count", [1, 63, 64, 129, 1000])
    def test_count(self, bench, dtype, count):
        a, b = A.view(dtype), B.view(dtype)
        assert_result(bench("count", dtype, a, b, p=[count]), slice(count), (a + b)[:count])

    @pytest.mark.parametrize("form", list(FORMS)[1:])
    @pytest.mark.parametrize(("mask", "strides"), [(37, GAPS), (100, DENSE), (300, GAPS)])
    def test_repeats(self, bench, dtype, form, mask, strides):
        a, b = A.view(dtype), B.view(dtype)
        width = 256 // a.itemsize
        if "counter" in form:
            lanes, repeats, taken = range(width), 5, slice(mask)
        else:
            lanes = set_bits(WORDS, width) if "bits" in form else range(min(mask, width))
            repeats, taken = 3, slice(None)
        to, left, right = (positions(dtype, lanes, repeats, *strides[i::3]).ravel()[taken] for i in range(3))
        assert_result(bench(form, dtype, a, b, p=[mask, 3, *strides], m=WORDS), to, a[left] + b[right])


@pytest.mark.parametrize("name", ["reset", "init"])
def test_the_mask_is_reset(bench, name):
    assert_result(bench(name, "int32", A, B, p=[0, 2, *DENSE]), slice(128), (A + B)[:128])


def test_a_count_resets_the_mask_before_the_950(bench):
    count = 3 if bench.soc == "ascend950" else 64
    assert_result(bench("after count", "int32", A, B, p=[0, 1, *DENSE]), slice(count), (A + B)[:count])


@pytest.mark.parametrize(("form", "p"), [("count", [0]), ("leading", [0, 1, *DENSE]), ("leading", [64, 0, *DENSE])])
def test_only_the_910b_promises_that_nothing_does_nothing(bench, form, p):
    if bench.soc == "ascend910b":
        assert_result(bench(form, "int32", A, B, p=p), [], [])
    else:
        bench.refuses("argument", "Add is given a count, mask or repeatTime of 0", form, "int32", p=p)


@pytest.mark.parametrize(
    ("kind", "text", "name", "p"),
    [
        ("argument", "count of -1", "count", [-1]),
        ("argument", "mask of -1", "leading", [-1, 1, *DENSE]),
        ("argument", "block stride of 0", "leading", [9, 1, 0, 1, 1, 8, 8, 8]),
        ("misaligned", "Add needs", "count", [8, 4]),
        ("misaligned", "Add needs", "count", [8, 0, 4]),
        ("out_of_bounds", "Add touches 4100 bytes", "count", [1025]),
        ("out_of_bounds", "Add touches", "count", [9, 0, 1016]),
        ("out_of_bounds", "Add touches", "leading", [1, 2, 1, 1, 1, 8, 8, 128]),
        ("argument", "overlap in part", "overlap", [64, 1, *DENSE, 0, 8]),
        ("argument", "overlap in part", "overlap", [64, 1, 1, 0, 1, 8, 8, 8, 0, 0]),
        ("argument", "an earlier repeat wrote", "overlap", [64, 2, *DENSE, 64, 0]),
        ("argument", "an earlier repeat wrote", "overlap", [64, 2, 1, 1, 1, 0, 0, 8, 0, 0]),
        ("state", "counter mode", "left on", []),
        ("uninitialised", "never", "taint", [9, 10]),
    ],
)
def test_broken_rules(bench, kind, text, name, p):
    bench.refuses(kind, text, name, "int32", p=p)


@pytest.mark.parametrize(("source", "mask"), [(0, 64), (64, 64), (8, 8)], ids=["in place", "ahead", "masked apart"])
def test_permitted_overlaps(bench, source, mask):
    where = positions("int32", range(mask), 3, 1, 8)
    expected = A.copy()
    expected[where] = A[where + source] + B[where]
    np.testing.assert_array_equal(bench("overlap", "int32", b=B, d=A, p=[mask, 3, *DENSE, 0, source]), expected)


def test_the_second_source_may_accumulate(bench):
    total = bench("accumulate", "int32", A, d=B[:64], p=[64, 16, 1, 1, 1, 0, 8, 0])
    assert_result(total, slice(64), B[:64] + A.reshape(16, 64).sum(0, np.int32))


def test_lanes_that_are_masked_off_may_be_undefined(bench):
    where = positions("int32", set_bits(WORDS, 64), 2, 1, 8)
    assert_result(bench("masked taint", "int32", A, B, p=[2], m=WORDS), where, (A + B + B)[where])
    bench.refuses("uninitialised", "never", "masked taint", "int32", p=[3], m=WORDS)
