"""DataCopy and DataCopyPad."""

import numpy as np
import pytest
import small_kernels as kernels

SIZE = 1024
FORMS = [
    *("in_count", "out_count", "within_count", "in_blocks", "out_blocks", "within_blocks"),
    *("pad_in", "pad_out", "short_pad_in", "short_pad_out", "preset_pad_in", "compact_in", "compact_out"),
]
# Each form copies from x, or its image `a` in UB, over y, or its image `b`.
SOURCE = f"constexpr uint32_t SIZE = {SIZE}; enum {{ {', '.join(FORMS)} }};"
SOURCE += """
extern "C" __global__ __aicore__ void run(GM_ADDR x, GM_ADDR y, int form, uint16_t count, uint32_t len, int64_t srcGap,
    int64_t dstGap, bool isPad, uint8_t left, uint8_t right, uint32_t value, uint32_t gmSkip, uint32_t ubSkip)
{
    constexpr uint32_t N = SIZE / sizeof(T);
    LocalTensor<T> wholeA(TPosition::VECCALC, 0, N), wholeB(TPosition::VECCALC, SIZE, N);
    DataCopy(wholeA, Gm((__gm__ T*)x), N);
    DataCopy(wholeB, Gm((__gm__ T*)y), N);
    PipeBarrier<PIPE_ALL>();
    auto src = Gm((__gm__ T*)(x + gmSkip)), dst = Gm((__gm__ T*)(y + gmSkip));
    const LocalTensor<T> a = wholeA[ubSkip], b = wholeB[ubSkip];
    const DataCopyParams blocks(count, len, srcGap, dstGap);
    const DataCopyExtParams bytes(count, len, srcGap, dstGap, 0);
    const DataCopyPadExtParams<T> pad(isPad, left, right, value);
    switch (form) {
        case in_count: DataCopy(b, src, len); break;
        case out_count: return DataCopy(dst, a, len);
        case within_count: DataCopy(b, a, len); break;
        case in_blocks: DataCopy(b, src, blocks); break;
        case out_blocks: return DataCopy(dst, a, blocks);
        case within_blocks: DataCopy(b, a, blocks); break;
#if __NPU_ARCH__ != 2002
        case preset_pad_in: SetPadValue<T>(value + 1); [[fallthrough]];
        case pad_in: DataCopyPad(b, src, bytes, pad); break;
        case pad_out: return DataCopyPad(dst, a, bytes);
        case short_pad_in: DataCopyPad(b, src, blocks, DataCopyPadParams(isPad, left, right, value)); break;
        case short_pad_out: return DataCopyPad(dst, a, blocks);
#endif
#if __NPU_ARCH__ == 3510
        case compact_in: DataCopyPad<T, PaddingMode::Compact>(b, src, bytes, pad); break;
        case compact_out: return DataCopyPad<T, PaddingMode::Compact>(dst, a, bytes);
#endif
    }
    PipeBarrier<PIPE_ALL>();
    DataCopy(Gm((__gm__ T*)y), wholeB, N);
}
"""
X, Y = np.random.default_rng(0).integers(0, 256, (2, SIZE), np.uint8)


def copy(form, count=1, length=0, gaps=(0, 0), pad=(False, 0, 0, 0), skip=(0, 0), soc="ascend950", dtype="uint16"):
    y = Y.copy()
    kernel = kernels.build(f"using T = {dtype}_t;\n{SOURCE}", soc)
    kernel(X, y, FORMS.index(form), count, length, *gaps, *pad, *skip)
    return y.tolist()


def moved(count, size, src_pitch, dst_pitch, src=0, dst=0, before=Y):
    y = before.copy()
    for i in range(count):
        y[dst + i * dst_pitch :][:size] = X[src + i * src_pitch :][:size]
    return y.tolist()


def filled(value, *spans):
    y = Y.copy()
    for begin, end in spans:
        y[begin:end].view(np.asarray(value).dtype)[:] = value
    return y


@pytest.mark.parametrize("soc", ["ascend950", "ascend910b", "ascend310p"])
@pytest.mark.parametrize("path", ["in", "out", "within"])
def test_whole_blocks(soc, path):
    assert copy(f"{path}_count", length=32, soc=soc) == moved(1, 64, 0, 0)
    assert copy(f"{path}_blocks", 3, 2, (1, 4), soc=soc) == moved(3, 64, 96, 192)


@pytest.mark.parametrize("form", FORMS)
def test_an_empty_copy_does_nothing(form):
    assert copy(form, 2, 0, pad=(True, 1, 1, 7)) == Y.tolist()
    assert form.endswith("count") or copy(form, 0, 2, pad=(True, 1, 1, 7)) == Y.tolist()


def test_gm_needs_only_element_alignment():
    assert copy("in_count", length=16, skip=(2, 16)) == moved(1, 32, 0, 0, src=2, dst=32)


@pytest.mark.parametrize("soc", ["ascend950", "ascend910b"])
@pytest.mark.parametrize("struct", ["", "short_"])
def test_unaligned_pieces(soc, struct):
    assert copy(f"{struct}pad_out", 3, 46, (1, 5), skip=(3, 0), soc=soc) == moved(3, 46, 96, 51, dst=3)
    before = filled(np.uint16(0x1234), (0, 96), (128, 224))
    expected = moved(2, 46, 51, 128, src=3, dst=32, before=before)
    assert copy(f"{struct}pad_in", 2, 46, (5, 1), (True, 16, 2, 0x1234), (3, 0), soc) == expected


def test_padding_counts_elements():
    expected = moved(1, 8, 0, 0, dst=24, before=filled(np.uint64(0), (0, 64)))
    assert copy("pad_in", 1, 8, pad=(True, 3, 1, 0), dtype="uint64") == expected


@pytest.mark.parametrize(("is_pad", "value"), [(False, 8), (True, 7)])
def test_set_pad_value_counts_unless_the_copy_brings_its_own(is_pad, value):
    expected = moved(1, 20, 0, 0, before=filled(np.uint16(value), (0, 32)))
    assert copy("preset_pad_in", 1, 20, pad=(is_pad, 0, 6, 7)) == expected


def test_a_negative_stride_repeats_a_piece():
    expected = moved(3, 48, 0, 64, before=filled(np.uint16(9), (0, 192)))
    assert copy("pad_in", 3, 48, (-48, 0), (True, 0, 0, 9)) == expected


def test_compact_mode_ignores_gaps_and_padding_in_ub():
    expected = moved(3, 44, 45, 44, before=filled(np.uint16(9), (132, 160)))
    assert copy("compact_in", 3, 44, (1, 2), (True, 5, 40, 9)) == expected
    assert copy("compact_out", 3, 44, (2, 1)) == moved(3, 44, 44, 45)


@pytest.mark.parametrize(
    ("kind", "text", "form", "options"),
    [
        ("uninitialised", "byte 20", "pad_in", {"length": 20}),
        ("uninitialised", "byte 0", "pad_in", {"length": 30, "pad": (False, 1, 0, 0)}),
        ("uninitialised", "byte 20", "pad_in", {"length": 20, "pad": (True, 0, 0, 0), "soc": "ascend910b"}),
        ("uninitialised", "byte 40", "compact_in", {"count": 2, "length": 20}),
        *[("misaligned", "drop the last 15", f"{path}_count", {"length": 47}) for path in ("in", "out", "within")],
        ("misaligned", "to 2 bytes", "in_count", {"length": 16, "skip": (1, 0)}),
        ("misaligned", "to 2 bytes", "out_blocks", {"length": 1, "skip": (1, 0)}),
        *(("misaligned", "to 32 bytes", form, {"length": 16, "skip": (0, 8)}) for form in FORMS),
        ("out_of_bounds", "of UB", "within_blocks", {"count": 2, "length": 1, "gaps": (31, 0)}),
        ("out_of_bounds", "of UB", "pad_in", {"length": SIZE, "pad": (True, 0, 1, 0)}),
        ("out_of_bounds", "of GM", "pad_out", {"length": SIZE, "skip": (1, 0)}),
        ("argument", "blockCount of 4096", "in_blocks", {"count": 4096, "length": 1}),
        ("argument", "blockLen of 3 ", "pad_out", {"length": 3}),
        ("argument", "blockLen of 2097152", "pad_in", {"length": 2**21}),
        ("argument", "-34 bytes in GM", "pad_in", {"length": 32, "gaps": (-34, 0)}),
        ("argument", "-2 bytes in GM", "pad_out", {"length": 32, "gaps": (0, -2)}),
        ("argument", "65536 blocks in UB", "pad_in", {"length": 32, "gaps": (0, 2**16)}),
        ("argument", "34 on the right", "pad_in", {"length": 32, "pad": (True, 0, 17, 0)}),
        ("argument", "only with 0", "pad_in", {"length": 8, "pad": (True, 0, 1, 1), "dtype": "uint64"}),
        ("argument", "copies nothing", "in_count", {"length": 0, "soc": "ascend310p"}),
    ],
)
def test_broken_rules(kind, text, form, options):
    with kernels.fault(kind, text):
        copy(form, **options)


LOOPED = """
extern "C" __global__ __aicore__ void run(GM_ADDR x, GM_ADDR y, uint32_t ubPitch, uint32_t gmSkip, bool reset)
{
    LocalTensor<uint8_t> ub(TPosition::VECCALC, 0, 1024);
    auto src = Gm(x + gmSkip), dst = Gm(y);
    SetLoopModePara({2, 3, 50, ubPitch, 300, 192}, DataCopyMVType::OUT_TO_UB);
    SetLoopModePara({3, 2, 192, 45, ubPitch, 500}, DataCopyMVType::UB_TO_OUT);
    DataCopyPad(ub, src, DataCopyExtParams(2, 20, 1, 0, 0), DataCopyPadExtParams<uint8_t>());
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(dst, ub, DataCopyExtParams(2, 20, 0, 2, 0));
    ResetLoopModePara(DataCopyMVType::OUT_TO_UB);
    if (reset) {
        ResetLoopModePara(DataCopyMVType::UB_TO_OUT);
    }
}
"""


def looped(ub_pitch=96, gm_skip=0, reset=True):
    y = Y.copy()
    kernels.build(LOOPED)(X, y, ub_pitch, gm_skip, reset)
    return y


def test_loop_mode_transposes():
    expected = Y
    for i, j in np.ndindex(3, 2):
        expected = np.uint8(moved(2, 20, 21, 22, src=300 * i + 50 * j, dst=45 * i + 500 * j, before=expected))
    assert looped().tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("kind", "text", "options"),
    [
        ("state", "ResetLoopModePara", {"reset": False}),
        ("misaligned", "80 bytes in UB", {"ub_pitch": 80}),
        ("misaligned", "in loop mode", {"gm_skip": 1}),
        ("argument", "below 2", {"ub_pitch": 2**21}),
        ("missing_sync", "writes UB at 32", {"ub_pitch": 32}),
    ],
)
def test_loop_modes_rules(kind, text, options):
    with kernels.fault(kind, text):
        looped(**options)
