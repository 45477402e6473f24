"""The tensor-level Cast and Truncate, on each architecture."""

import itertools
from functools import cache

import numpy as np
import pytest
import small_kernels as kernels
from conversions import BITS, FIVE, OVERFLOW, REG_PAIRS, WRAP, assert_values, convert, pack, pairs, samples, unpack

# The ascend950 has the pairs of Reg::Cast, but for those of fp8_e8m0_t, and a few of its own.
FROM_REGISTERS = {pair: modes for pair, modes in REG_PAIRS.items() if "fp8_e8m0_t" not in pair}
TABLES = {
    "ascend950": FROM_REGISTERS
    | pairs("""
        float > half: FIVE ODD NONE
        int16_t > half: FIVE NONE
        half > int4b_t int8_t uint8_t: FIVE NONE
        int32_t > float: FIVE NONE
        float double > float: FIVE
        int64_t > double: FIVE
        double > bfloat16_t: FIVE
        double > int32_t int64_t: TRUNC
    """),
    "ascend910b": pairs("""
        int4b_t int8_t uint8_t > half: NONE
        int16_t half bfloat16_t > float: NONE
        int32_t > int16_t int64_t: NONE
        int64_t > int32_t: NONE
        int16_t > half: FIVE NONE
        half > int4b_t int8_t uint8_t: FIVE NONE
        half > int16_t int32_t: FIVE
        bfloat16_t > int32_t: FIVE
        int32_t > float: FIVE NONE
        float > int16_t bfloat16_t int32_t float int64_t: FIVE
        float > half: FIVE ODD NONE
        int64_t > float: FIVE
    """),
    "ascend310p": pairs("""
        int8_t uint8_t int16_t > half: NONE
        half > int4b_t float: NONE
        int32_t > int16_t float: NONE
        half > int8_t uint8_t: FLOOR CEIL ROUND TRUNC NONE
        half > int16_t: RINT
        half float > int32_t: FIVE
        float > half: ODD NONE
    """),
}
MODES = ["NONE", *FIVE, "ODD", "HYBRID"]
NEVER_SATURATE = {("half", "bfloat16_t"), ("hifloat8_t", "half"), ("double", "bfloat16_t")}
NEVER_WRAP = {("double", "int32_t"), ("double", "int64_t")}
SIZE = 32768
SOURCE = """
using Bytes = LocalTensor<uint8_t>;
#define OPERANDS(To, From) b.ReinterpretCast<To>(), a.ReinterpretCast<From>()

extern "C" __global__ __aicore__ void run(GM_ADDR x, GM_ADDR y, uint32_t known, int index, int round, uint32_t count,
                                          int control)
{
    Bytes a(TPosition::VECCALC, 0, SIZE), b(TPosition::VECCALC, SIZE, SIZE);
    auto src = Gm(x), dst = Gm(y);
    DataCopy(a, src, known);
    DataCopy(b, dst, SIZE);
    PipeBarrier<PIPE_ALL>();
    const auto set = [](bool overflows, bool wraps) {
#if __NPU_ARCH__ == 3510
        SetCtrlSpr<48, 48>(overflows);
        SetCtrlSpr<59, 59>(wraps);
#elif __NPU_ARCH__ == 2201
        SetSaturationFlag<SaturationMode::FLOAT>(!overflows);
        SetSaturationFlag<SaturationMode::CAST>(!wraps);
        ascendc_assert(GetSaturationFlag<SaturationMode::FLOAT>() == !overflows, "the flag reads back");
        ascendc_assert(GetSaturationFlag<SaturationMode::CAST>() == !wraps, "the flag reads back");
#endif
    };
    const RoundMode mode = RoundMode(round);
    const uint64_t alternate[2] = {0x5555555555555555, 0};
    set(control & 1, control & 4);
    switch (index) {
        CASES
    }
    set(true, false);
    PipeBarrier<PIPE_ALL>();
    DataCopy(dst, b, SIZE);
}
"""


@cache
def calls(soc):
    table = {pair: f"Cast(OPERANDS({pair[1]}, {pair[0]}), mode, count)" for pair in TABLES[soc]}
    table["unscaled"] = "Cast(OPERANDS(half, int32_t), mode, count)"
    table["scaled"] = "SetDeqScale(half(0.375)); Cast(OPERANDS(half, int32_t), mode, count)"
    table["leading"] = "Cast(OPERANDS(float, half), mode, uint64_t(count), 2, {1, 2, 16, 1})"
    table["in place"] = "DataCopy(b[count], a, 256); PipeBarrier<PIPE_ALL>(); Cast(b.ReinterpretCast<float>(), "
    table["in place"] += "b[count].ReinterpretCast<half>(), mode, 128)"
    table["bits"] = "Cast(OPERANDS(half, float), mode, alternate, 2, {1, 1, 4, 8})"
    if soc == "ascend950":
        for source, target in (("complex32", "complex64"), ("complex64", "complex32"), ("complex64", "complex64")):
            table[source, target] = f"Cast(OPERANDS({target}, {source}), mode, count)"
        for name in ("half", "bfloat16_t", "float"):
            table[name] = f"Truncate<{name}, RoundMode::CAST_CEIL>(OPERANDS({name}, {name}), count)"
    return table


def cast(soc, call, data, mode, count, control=OVERFLOW):
    """All of the destination, which starts as bytes of 55."""
    cases = "\n".join(f"case {index}: {text}; break;" for index, text in enumerate(calls(soc).values()))
    kernel = kernels.build(SOURCE.replace("CASES", cases).replace("SIZE", str(SIZE)), soc)
    y = np.full(SIZE, 0x55, np.uint8)
    kernel(data, y, data.nbytes, list(calls(soc)).index(call), MODES.index(mode), count, control)
    return y


def assert_cast(y, name, expected, codes, label):
    end = expected.size * BITS[name] // 8
    assert_values(y[:end], name, expected, codes, label)
    assert (y[end:] == 0x55).all(), label


def assert_fault(kind, *arguments):
    with kernels.fault(kind):
        cast(*arguments)


@pytest.mark.parametrize(("soc", "source", "target"), [(soc, *pair) for soc in TABLES for pair in TABLES[soc]])
def test_values_in_each_mode_of_the_table_and_a_fault_in_others(soc, source, target):
    pair = source, target
    data, codes = pack(samples(source), source), samples(source)[:-6]
    for mode, control in itertools.product(TABLES[soc][pair], (OVERFLOW, WRAP)):
        in_force = 0 if soc == "ascend310p" else OVERFLOW if pair in NEVER_SATURATE | NEVER_WRAP else control
        y = cast(soc, pair, data, mode, codes.size, control)
        assert_cast(y, target, convert(codes, *pair, mode, in_force), codes, f"{mode}, control {control}")
    for mode in [mode for mode in MODES if mode not in TABLES[soc][pair]][:2]:
        assert_fault("unsupported", soc, pair, data, mode, 64)


@pytest.mark.parametrize("soc", TABLES)
def test_int32_to_half_needs_a_scale_and_ignores_the_round_mode(soc):
    codes = samples("int32_t")
    product = codes.view(np.int32).astype(np.float32) * np.float32(0.375)
    expected = convert(product.view(np.uint32), "float", "half", "RINT", 0 if soc == "ascend310p" else OVERFLOW)
    for mode in ("NONE", "FLOOR"):
        assert_cast(cast(soc, "scaled", codes, mode, codes.size), "half", expected, codes, mode)
    assert_fault("state", soc, "unscaled", codes, "NONE", 64)


@pytest.mark.parametrize("soc", TABLES)
def test_a_repeat_has_the_lanes_of_the_wider_type(soc):
    x = np.arange(256, dtype=np.float16)
    expected = np.full(SIZE, 0x55, np.uint8).view(np.float32)
    expected[:20], expected[128:148] = x[np.r_[:16, 32:36]], x[np.r_[16:32, 48:52]]
    assert np.array_equal(cast(soc, "leading", x, "NONE", 20).view(np.float32), expected)
    expected = np.full(SIZE, 0x55, np.uint8).view(np.float16)
    expected[:128:2] = x[:128:2]
    assert np.array_equal(cast(soc, "bits", x.astype(np.float32), "NONE", 0).view(np.float16), expected)


@pytest.mark.parametrize("soc", TABLES)
def test_a_source_may_lie_in_the_upper_half_of_its_wider_result(soc):
    x = np.arange(128, dtype=np.float16)
    assert np.array_equal(cast(soc, "in place", x, "NONE", 256).view(np.float32)[:128], x)
    assert_fault("argument", soc, "in place", x, "NONE", 224)


def test_only_elements_that_are_converted_must_be_defined():
    data = np.zeros(32, np.uint8)
    assert not unpack(cast("ascend910b", ("half", "int4b_t"), data, "RINT", 16)[:8], "int4b_t").any()
    assert_fault("uninitialised", "ascend910b", ("half", "int4b_t"), data, "RINT", 18)
    assert_fault("argument", "ascend910b", ("half", "int4b_t"), data, "RINT", 15)


@pytest.mark.parametrize(
    ("call", "source", "target", "mode"),
    [
        (("complex32", "complex64"), "half", "float", "NONE"),
        (("complex64", "complex32"), "float", "half", "ODD"),
        (("complex64", "complex64"), "float", "float", "FLOOR"),
        *((name, name, name, "CEIL") for name in ("half", "bfloat16_t", "float")),
    ],
)
def test_complex_numbers_convert_by_component_and_truncate_keeps_its_type(call, source, target, mode):
    codes = samples(source)
    y = cast("ascend950", call, codes, mode, codes.size // (1 if call == source else 2))
    assert_cast(y, target, convert(codes, source, target, mode), codes, mode)


@pytest.mark.parametrize("soc", TABLES)
def test_what_the_soc_lacks_does_not_compile(soc):
    types = sorted({name for pair in TABLES[soc] for name in pair} | {"uint16_t", "int64_t"})
    missing = [pair for pair in itertools.product(types, types) if pair not in [*TABLES[soc], ("int32_t", "half")]]
    refused = {
        f"Cast(L<{to}>(), L<{source}>(), RoundMode::CAST_NONE, 64);": "no Cast for this pair" for source, to in missing
    }
    if soc == "ascend950":
        refused["Cast(L<float>(), L<double>(), RoundMode::CAST_RINT, 32, 1, {});"] = "only with a count"
        refused["Truncate<half, RoundMode::CAST_ODD>(L<half>(), L<half>(), 64);"] = "lacks this RoundMode"
    else:
        refused["Truncate<half, RoundMode::CAST_RINT>(L<half>(), L<half>(), 64);"] = "only the ascend950 has Truncate"
    mode = "INT" if soc == "ascend910b" else "CAST"
    refused[f"SetSaturationFlag<SaturationMode::{mode}>(true);"] = "SetSaturationFlag"
    kernels.assert_refused(refused, "template <typename T> using L = LocalTensor<T>;", soc)
