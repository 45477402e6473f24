"""The high-level library's math functions and activations against NumPy, and the checks that all its calls share."""

import math

import numpy as np
import pytest
from small_kernels import assert_refused
from vector_bench import BYTES, UNTOUCHED, assert_result, on, sample

COUNT = 203
NEW, OLD = ["ascend950"], ["ascend910b", "ascend310p"]


def logistic(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def gelu_v2(x):
    return x * (np.sign(x) * (0.5 - 0.1444 * (np.minimum(abs(0.7071 * x), 1.769) - 1.769) ** 2) + 0.5)


def digamma(x):
    """Its series, with the first term of the remainder."""
    terms = 20000
    return np.log(x + terms - 0.5) - (1 / (x[:, None] + np.arange(terms))).sum(1)


# Of a, b and a scalar s, which is 1.5.
FLOATS = {
    **{f"{name}(d, a, spare, N)": lambda x, _, f=f: f(x) for name, f in {
        "Acos": np.arccos, "Acosh": np.arccosh, "Asin": np.arcsin, "Asinh": np.arcsinh, "Atan": np.arctan,
        "Atanh": np.arctanh, "Cos": np.cos, "Cosh": np.cosh, "Erf": np.vectorize(math.erf),
        "Erfc": np.vectorize(math.erfc), "Frac": lambda x: x - np.trunc(x), "Log2": np.log2, "Sin": np.sin,
        "Sinh": np.sinh, "Tan": np.tan, "Tanh": np.tanh, "Trunc": np.trunc, "Ceil": np.ceil, "Floor": np.floor,
        "Round": np.rint, "Digamma": digamma, "Lgamma": np.vectorize(math.lgamma), "Sign": np.sign,
        "Sigmoid": logistic, "Gelu": gelu, "FasterGelu": lambda x: x * logistic(1.702 * x), "FasterGeluV2": gelu_v2,
    }.items()},
    "Log(d, a, N)": lambda x, _: np.log(x),
    "a.SetSize(N); Log10(d, a)": lambda x, _: np.log10(x),
    "Silu(d, a, N)": lambda x, _: x * logistic(x),
    "Swish(d, a, N, s)": lambda x, _: x * logistic(1.5 * x),
    "SwiGLU(d, a, b, 0.5f, spare, N)": lambda x, y: x * y * logistic(y / 2),
    "GeGLU(d, a, b, spare, N)": lambda x, y: x * gelu(y),
    "ReGlu(d, a, b, spare, N)": lambda x, y: x * np.maximum(y, 0),
    "ClampMax(d, a, spare, s, N)": lambda x, _: np.minimum(x, 1.5),
    "ClampMin(d, a, spare, s, N)": lambda x, _: np.maximum(x, 1.5),
    "Fmod(d, a, b, spare, N)": np.fmod,
    "Power(d, a, b, spare, N)": np.power,
    "Power(d, a, s, spare, N)": lambda x, _: x**1.5,
    "b.SetSize(N); Power(d, s, b, spare)": lambda _, y: 1.5**y,
    "Adds(d, b, T(0), N); Axpy(d, a, s, spare, N)": lambda x, y: (1.5 * x).astype("f4") + y,
    "STACK; a.SetSize(N); Tanh(d, a)": lambda x, _: np.tanh(x),
    "Gelu(a, a, spare, N); Trunc(a, a, spare, N); Muls(d, a, T(1), N)": lambda x, _: np.trunc(gelu(x)),
}  # fmt: skip
FLOATS_950 = {
    "Exp<T, 10>(d, a, spare, N)": lambda x, _: np.exp(x),
    "Hypot(d, a, b, N)": np.hypot,
    "Rint(d, a, N)": lambda x, _: np.rint(x),
    "Fma(d, a, b, a, N)": lambda x, y: x * y + x,
    "Clamp(d, a, b, 1.5f, N)": lambda x, y: np.minimum(np.maximum(x, y), 1.5),
    "SinCos(d, c, a, N)": lambda x, _: np.sin(x),
    "SinCos(c, d, a, N)": lambda x, _: np.cos(x),
    "Log(c, a, N); IsNan(d, c, N)": lambda x, _: x < 0,
    "Log(c, a, N); IsFinite(d, c, N)": lambda x, _: x > 0,
    "Floor(b, a, N); Log(c, b, N); IsInf(d, c, N)": lambda x, _: np.floor(x) == 0,
    "Floor(c, b, N); LogicalNot(TRUTH, c, N); Where(d, a, s, TRUTH, N)": lambda x, y: np.where(np.floor(y), 1.5, x),
}
HALVES = [text for text in FLOATS if text.startswith(("Sigmoid", "Round", "Swish", "Power(d, a, s"))]
AS_BYTES = "(d.ReinterpretCast<bool>(), "
WHOLE = {
    ("Xor(d, a, b, spare, N)", "int16"): np.bitwise_xor,
    ("Power(d, a, T(5), spare, N)", "int32"): lambda x, _: x**5,
}
WHOLE_950 = {
    ("BitwiseAnd(d, a, b, N)", "int64"): np.bitwise_and,
    ("BitwiseOr(d, a, b, N)", "int8"): np.bitwise_or,
    ("BitwiseXor(d, a, b, N)", "uint64"): np.bitwise_xor,
    ("BitwiseNot(d, a, N)", "int8"): lambda x, _: ~x,
    ("Sign(d, a, N)", "int64"): lambda x, _: np.sign(x),
    ("Clamp(d, a, -5, b, N)", "int64"): lambda x, y: np.minimum(np.maximum(x, -5), y),
    ("Power(d, a, T(-3), N)", "int8"): lambda x, _: np.where(abs(x.astype(int)) == 1, x, 0),
    (f"LogicalAnd{AS_BYTES}a, b, N)", "int8"): np.logical_and,
    (f"LogicalOr{AS_BYTES}a, b, N)", "int8"): np.logical_or,
    (f"LogicalXor{AS_BYTES}a, b, N)", "int8"): np.logical_xor,
    (f"LogicalAnds{AS_BYTES}a, b[1], N)", "int8"): lambda x, y: np.logical_and(x, y[1]),
    (f"LogicalOrs{AS_BYTES}0, b, N)", "int8"): lambda _, y: y != 0,
}
KEEP = f"; DataCopy(out, bits, {BYTES})"
FAULTS = {
    "Tanh(a, a, spare, N)": ("argument", "Tanh is given a destination that overlaps a source"),
    "Trunc(a[8], a, spare, N)": ("argument", "overlaps a source"),
    "Sigmoid(d, a, out, N)": ("argument", "overlaps its temporary buffer"),
    "Sigmoid(d, a[1], spare, N)": ("misaligned", "Sigmoid"),
    "Sigmoid(d, a, spare, 1025)": ("out_of_bounds", "Sigmoid"),
    "Erf(d, blank, spare, N)": ("uninitialised", "never written"),
    f"Erf(d, a, bits, N){KEEP}": ("uninitialised", "never written"),
    f"Sin<T, true>(d, c, spare, N){KEEP}": ("uninitialised", "never written"),
}
FAULTS_OLD = {
    "spare.SetSize(512); Erf(d, a, spare, 8)": ("resource", "Erf needs 768 bytes"),
    "Erf(d, a, N)": ("resource", "there is no TPipe"),
    "TPipe pipe; Erf(d, a, N)": ("argument", "overlaps its temporary buffer"),
}


def cases(soc):
    new = soc in NEW
    texts = [*FLOATS, *FAULTS, *(FLOATS_950 if new else FAULTS_OLD), "Sin(d, a, spare, N)"]
    rows = [*((text, "float32") for text in texts), *((text, "float16") for text in HALVES), *WHOLE]
    meanings = {
        "STACK": f"TPipe pipe; TBufPool<TPosition::VECCALC> ours; pipe.InitBufPool(ours, {6 * BYTES})",
        "TRUTH": "blank.ReinterpretCast<bool>()",
        ", N": f", {COUNT}",
        "(N)": f"({COUNT})",
    }
    statements = {}
    for row in [*rows, *(WHOLE_950 if new else [])]:
        statements[row] = row[0]
        for word, meaning in meanings.items():
            statements[row] = statements[row].replace(word, meaning)
    return statements


def assert_rounded(bench, text, dtype, function):
    a, b = sample(dtype, 1)[:COUNT] / 2, sample(dtype, 2)[:COUNT]
    a[0] = 2.5
    with np.errstate(all="ignore"):
        expected = function(a.astype(float), b.astype(float)).astype(dtype)
    if (bench.soc, dtype) == ("ascend310p", "float16"):
        expected = np.nan_to_num(expected)  # its halves saturate
    actual = bench(text, dtype, a, b, s=1.5)
    assert np.isfinite(expected).sum() > COUNT / 5
    np.testing.assert_allclose(actual[:COUNT], expected, rtol=2 * np.finfo(dtype).eps, atol=1e-9)
    assert (actual[COUNT:].view(np.uint8) == UNTOUCHED).all()


@pytest.mark.parametrize(("text", "dtype"), [(t, "float32") for t in FLOATS] + [(t, "float16") for t in HALVES])
def test_a_function_gives_its_formula(bench, text, dtype):
    assert_rounded(bench, text, dtype, FLOATS[text])


@on(NEW)
@pytest.mark.parametrize("text", FLOATS_950)
def test_a_function_of_the_ascend950_gives_its_formula(bench, text):
    assert_rounded(bench, text, "float32", FLOATS_950[text])


def test_functions_of_integers_are_exact(bench):
    for (text, dtype), function in (WHOLE | WHOLE_950 if bench.soc in NEW else WHOLE).items():
        a, b = sample(dtype, 1)[:COUNT], sample(dtype, 2)[:COUNT]
        a[:5], b[:5] = [0, 0, 1, 1, ~a.dtype.type(0)], [0, 7, 0, 1, 1]
        assert_result(bench(text, dtype, a, b), slice(COUNT), function(a, b))


def test_the_sine_of_an_angle_beyond_its_range_is_no_number(bench):
    result = bench("Sin(d, a, spare, N)", "float32", np.float32([65504, 65505]))
    np.testing.assert_allclose(result[:2], [math.sin(65504), np.nan], rtol=1e-6)


def test_a_function_costs_by_its_formula_and_not_by_its_temporary_space(bench):
    def cost(text):
        bench(text, "float32")
        return bench.launch.timing.busy_us["vector"]

    tanh = cost("Tanh(d, a, spare, N)")
    assert 0 < cost("Log(d, a, N)") < cost("Sigmoid(d, a, spare, N)") < tanh < cost("Erf(d, a, spare, N)")
    assert cost("STACK; a.SetSize(N); Tanh(d, a)") == tanh


def test_misuse_is_reported(bench):
    for text, report in (FAULTS if bench.soc in NEW else FAULTS | FAULTS_OLD).items():
        bench.refuses(*report, text, "float32", sample("float32", 1))


def test_a_type_that_the_soc_lacks_does_not_compile():
    assert_refused(
        {
            "Tanh(b, b, 8)": "this SoC has no Tanh for this type",
            "Power(b, b, b, 8)": "this SoC has no Power for this type",
            "ReduceSum<half, Pattern::Reduce::AR>(h, h, shape, true)": "no ReduceSum by a pattern for this type",
            "ReduceMax<half, Pattern::Reduce::ARA>(h, h, shape, true)": "takes AR or RA",
            "Sort32(b, b, LocalTensor<uint32_t>(), 1)": "this SoC has no Sort32 for this type",
        },
        "LocalTensor<bfloat16_t> b; LocalTensor<half> h; uint32_t shape[3];",
        "ascend910b",
    )
