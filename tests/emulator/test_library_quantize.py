"""The library's quantization helpers, DropOut, CastDequant and Mull against NumPy."""

import ml_dtypes
import numpy as np
import pytest
from vector_bench import assert_result, on, sample

M, N = 4, 64
F16, F32, BF16, E4M3 = np.float16, np.float32, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn


def int8(x, rounding=np.rint):
    return np.clip(rounding(x), -128, 127).astype(np.int8)


def tokens(values):
    return values.ravel()[:M, None]


def groups(values):
    return values.ravel()[: 2 * M].reshape(M, 2).repeat(32, 1)


def bits_of(mask):
    return np.unpackbits(mask.view(np.uint8), axis=1, bitorder="little")[:, :N]


# A statement, the types of d and a, that of b and c, and the result from those three. Each is [M, N].
EVERYWHERE = [
    ("AscendQuant(d, a, spare, 9.f, 0.5f, 256)", "int8_t float float", lambda x, s, o: int8(F16(x) * 9 + F16(0.5))),
    ("AscendQuant(d, a, spare, b, c, 64, 64, 256)", "int8_t half half", lambda x, s, o: int8(x * s[0] + o[0])),
    (
        "b.SetSize(32); AscendQuant(d, a, spare, b, half(2))",
        "int8_t half half",
        lambda x, s, o: int8(x * np.tile(s[0, :32], 2) + 2),
    ),
    ("AscendDequant(d, a, b, spare, {4, 64, 64})", "float int32_t float", lambda x, s, o: F32(x) * s[0]),
    ("AscendDequant(d, a, b, spare, 64)", "float int32_t float", lambda x, s, o: F32(x) * s[0]),
    ("AscendDequant(d, a, 0.25f, spare, {4, 64, 64})", "float int32_t float", lambda x, s, o: F32(x) / 4),
    (
        "AscendDequant(d, a, b.ReinterpretCast<uint64_t>(), spare, {4, 64, 64})",
        "half int32_t float",
        lambda x, s, o: F32(x) * s.ravel()[:128:2],
    ),
    (
        "AscendAntiQuant<int8_t, half, false>(d, a, c, b, spare, 4, {2, 64, 2, 64})",
        "half int8_t half",
        lambda x, s, o: (x + o[:2].repeat(2, 0)) * s[:2].repeat(2, 0),
    ),
    (
        "uint32_t n[] = {1, 64}; c.SetShapeInfo({2, n}); AscendAntiQuant<int8_t, half, false>(d, a, c, b, spare, 4)",
        "half int8_t half",
        lambda x, s, o: (x + o[0]) * s[0],
    ),
    (
        "AscendAntiQuant<int8_t, half, true>(d, a, b, spare, 64, {4, 2, 4, 2})",
        "half int8_t half",
        lambda x, s, o: x * groups(s),
    ),
    (
        "AscendAntiQuant<int8_t, half, false>(d, a, half(1), half(3), spare, 4)",
        "half int8_t half",
        lambda x, s, o: (F16(x) + 1) * 3,
    ),
    ("DropOut(d, a, b, spare, 0.5f, {4, 64, 64})", "float float uint8_t", lambda x, s, o: np.where(s, 2 * x, 0)),
    (
        "DropOut(d, a, b, spare, 0.5f, {4, 64, 32})",
        "half half uint8_t",
        lambda x, s, o: np.where(bits_of(s.reshape(8, 32)[:4]), 2 * x, 0),
    ),
]
POLICIES = """static constexpr AscendQuantConfig floored = {true, 1, RoundMode::CAST_FLOOR};
static constexpr AscendDeQuantConfig plain = {false};
static constexpr AscendAntiQuantConfig shifted = {true, false};
static constexpr auto quantGroups = AscendQuantPolicy::PER_GROUP;
static constexpr auto dequantTokens = AscendDeQuantPolicy::PER_TOKEN;
static constexpr auto antiGroups = AscendAntiQuantPolicy::PER_GROUP;
static constexpr QuantizeConfig byToken = {QuantizePolicy::PER_TOKEN, false};
static constexpr QuantizeConfig downRows = {QuantizePolicy::PER_GROUP, true, RoundMode::CAST_CEIL, 0};
static constexpr QuantizeConfig byGroup = {QuantizePolicy::PER_GROUP, false};
static constexpr AntiQuantizeConfig whole = {AntiQuantizePolicy::PER_TENSOR, true};
static constexpr DequantizeConfig byChannel = {DequantizePolicy::PER_CHANNEL};
"""
ON_950 = [
    ("AscendQuant(d, a, 2.f, 1.f, 256)", "fp8_e4m3fn_t bfloat16_t float", lambda x, s, o: F32(x) * 2 + 1),
    (
        "AscendQuant<int8_t, float, float, false, floored, quantGroups>(d, a, b, c, {4, 64, 256, 32})",
        "int8_t float float",
        lambda x, s, o: int8(x * groups(s) + groups(o), np.floor),
    ),
    (
        "AscendDequant<half, float, half, plain, dequantTokens>(d, a, b, c, {4, 64, 256})",
        "half float half",
        lambda x, s, o: x * tokens(s),
    ),
    (
        "AscendAntiQuant<float, fp8_e4m3fn_t, float, shifted, antiGroups>(d, a, b, c, {4, 64, 256, 32})",
        "float fp8_e4m3fn_t float",
        lambda x, s, o: (F32(x) + groups(o)) * groups(s),
    ),
    ("Quantize<byToken>(d, a, b, 0, {4, 64})", "fp8_e4m3fn_t half float", lambda x, s, o: x * tokens(s)),
    (
        "Quantize<downRows>(d, a, spare, b, c, {4, 64, 32})",
        "int8_t float float",
        lambda x, s, o: int8(x * s[0] + o[0], np.ceil),
    ),
    (
        "AntiQuantize<whole>(d, a, 0.3f, 2.f, {4, 64})",
        "bfloat16_t int8_t float",
        lambda x, s, o: (F32(x) + 2) * F32(0.3),
    ),
    ("Dequantize<byChannel>(d, a, b, 0, {4, 64})", "float int32_t bfloat16_t", lambda x, s, o: F32(x) * F32(s[0])),
    ("Mull(d, c, a, b, 256)", "int32_t int32_t int32_t", lambda x, s, o: x * s),
    (
        "Muls(a, a, 1 << 22, 256); Muls(b, b, 1 << 21, 256); Mull(c, d, a, b, 256)",
        "int32_t int32_t int32_t",
        lambda x, s, o: x * s << 11,
    ),
]
E2M1 = ml_dtypes.float4_e2m1fn
TYPES = {"half": F16, "float": F32, "bfloat16_t": BF16, "fp8_e4m3fn_t": E4M3}
TABLE = "VdeqInfo info; for (int i = 0; i < 16; ++i) { info.vdeqScale[i] = i; info.vdeqOffset[i] = 3; }"
SIGNED, UNSIGNED = "d.ReinterpretCast<int8_t>(), a", "out, a"
OTHERS = {
    "scalar": f"SetDeqScale(0.5f, -9, true); CastDequant<int8_t, T, false, false>({SIGNED}, 256)",
    "table": TABLE + f"SetDeqScale(blank.ReinterpretCast<uint64_t>(), info); CastDeq({UNSIGNED}, 128, 2, {{}})",
    "unset": f"CastDequant({UNSIGNED}, 256)",
    "rows": "auto x = a.ReinterpretCast<half>(); AscendQuant(d.ReinterpretCast<int8_t>(), x, spare, x, x, 32, 32, 48)",
    "int4": "auto x = a.ReinterpretCast<int4b_t>(); x.SetSize(256);"
    "AscendAntiQuant<int4b_t, half, false>(d.ReinterpretCast<half>(), x, half(2), spare, 4)",
    "float4": POLICIES + "auto x = c.ReinterpretCast<fp4x2_e2m1_t>(); x.SetSize(256);"
    "Quantize<byGroup>(x, a.ReinterpretCast<float>(), b.ReinterpretCast<float>(), 0, {4, 64, 32});"
    "AscendAntiQuant<fp4x2_e2m1_t, half, true>(d.ReinterpretCast<half>(), x, b[64].ReinterpretCast<fp8_e8m0_t>(), 64)",
    "hifloat8": POLICIES + "auto x = c.ReinterpretCast<hifloat8_t>(); auto y = d.ReinterpretCast<half>();"
    "AscendQuant(x, a.ReinterpretCast<half>(), 1.f, 0.f, 32); AntiQuantize<whole>(y, x, 1.f, 0.f, {1, 32})",
}
ONLY_ON = {"int4": "ascend910b", "float4": "ascend950", "hifloat8": "ascend950"}


def cases(soc):
    statements = {(name, "int16"): text for name, text in OTHERS.items() if ONLY_ON.get(name, soc) == soc}
    for text, types, _ in EVERYWHERE + ON_950 * (soc == "ascend950"):
        result, source, scale = types.split()
        kinds = {"d": (3, result), "a": (0, source), "b": (1, scale), "c": (2, scale)}
        views = "".join(f"auto {name} = ub[{at}].ReinterpretCast<{kind}>();" for name, (at, kind) in kinds.items())
        configs = POLICIES * (soc == "ascend950")
        statements[text, "uint8"] = f"{{ {configs} {views} a.SetSize({M * N}); {text}; }}"
    return statements


def check(bench, text, types, expected):
    result, source, scale = (TYPES.get(name, name.removesuffix("_t")) for name in types.split())
    x, s, o = (sample("float32", seed)[: M * N].reshape(M, N) for seed in (1, 2, 3))
    x, s, o = (x * 7).astype(source), abs(s).astype(scale), o.astype(scale)
    values = expected(x, s, o).astype(result).ravel()
    assert_result(bench(text, "uint8", x, s, o).view(result), slice(M * N), values)


@pytest.mark.parametrize(("text", "types", "expected"), EVERYWHERE)
def test_a_helper_gives_its_formula(bench, text, types, expected):
    check(bench, text, types, expected)


@on(["ascend950"])
@pytest.mark.parametrize(("text", "types", "expected"), ON_950)
def test_a_helper_of_the_ascend950_gives_its_formula(bench, text, types, expected):
    check(bench, text, types, expected)


@on(["ascend910b"])
def test_anti_quantization_takes_the_low_half_of_a_byte_first(bench):
    x = sample("int8", 1)[:128]
    assert_result(bench("int4", "int16", x).view(F16), slice(256), 2 * np.stack([x << 4 >> 4, x >> 4], 1).ravel())


@on(["ascend950"])
def test_the_smallest_floats_go_there_and_back(bench):
    x = sample("float32", 1)[:256]
    scales = np.concatenate([np.full(32, 0.5, F32).view(np.uint8), np.full(8, 129, np.uint8)])
    assert_result(bench("float4", "int16", x, scales).view(F16), slice(256), F16((x / 2).astype(E2M1)) * 4)
    assert bench("hifloat8", "int16", F16([1.0625, -3.3, 100])).view(F16)[:3].tolist() == [1.125, -3.25, 96]


def test_cast_dequant_fills_half_blocks(bench):
    x = (np.arange(256, dtype=np.int16) * 3 - 300).reshape(16, 16)
    halves = np.arange(512).reshape(16, 2, 16)
    assert_result(bench("scalar", "int16", x).view(np.int8), halves[:, 0], int8(np.rint(x / 2) - 9))
    by_table = np.clip(x * np.arange(16) + 3, 0, 255)
    assert_result(bench("table", "int16", x).view(np.uint8), halves[:, 1], by_table)


def test_misuse_is_reported(bench):
    bench.refuses("state", "needs SetDeqScale first", "unset", "int16")
    bench.refuses("argument", "48 elements for rows of 32", "rows", "int16")
