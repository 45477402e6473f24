"""The library's functions of rows and columns, and the instructions that sort and transpose, against NumPy."""

import numpy as np
import pytest
from vector_bench import BYTES, assert_result, on, sample

from socs import ARCHITECTURES

ALL, NEW, SORTING = list(ARCHITECTURES), ["ascend950"], ["ascend950", "ascend910b"]
CASES = {}  # (statement, dtype): the SoCs that have it
ROWS, WIDTH, PITCH = 5, 70, 80
SHAPE = f"{{{ROWS}, {PITCH}, {ROWS}, {WIDTH}}}"


def each(socs, dtype, *rows):
    """Adds statements to the benches, and gives a test each `text` with what follows it as `expected`."""
    CASES.update({(text, dtype): socs for text, *_ in rows})
    table = [(text, dtype, rest[0] if len(rest) == 1 else rest) for text, *rest in rows]
    return lambda test: on(socs)(pytest.mark.parametrize(("text", "dtype", "expected"), table)(test))


def cases(soc):
    views = "auto index = b.ReinterpretCast<uint32_t>(); auto f = blank.ReinterpretCast<float>(); "
    return {key: views + key[0] for key, socs in CASES.items() if soc in socs}


def padded(dtype, seed):
    return sample(dtype, seed)[: ROWS * PITCH].reshape(ROWS, PITCH)


def assert_close(actual, expected):
    """The result starts with these rows, of which it may have more columns."""
    rows, columns = np.atleast_2d(expected).shape
    pitch = PITCH if columns == WIDTH else columns
    tolerance = 8 * np.finfo(actual.dtype).eps
    got = actual[: rows * pitch].reshape(rows, pitch)[:, :columns]
    np.testing.assert_allclose(got, np.atleast_2d(expected), rtol=tolerance, atol=tolerance)


def check_rows(bench, text, dtype, expected):
    a, b, c = (padded(dtype, seed) for seed in (1, 2, 3))
    assert_close(bench(text, dtype, a, b, c), expected(*(x[:, :WIDTH].astype(float) for x in (a, b, c))))


def powers(x):
    return np.exp(x - x.max(1, keepdims=True))


def softmax(x):
    return powers(x) / powers(x).sum(1, keepdims=True)


def blocks(column):
    return np.repeat(column[:, None], 8, 1)


def standard(x):
    return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 0.5)


def norm_gradient(x, slope):
    """By a complex step in each column."""
    moved = x + 1e-20j * np.eye(x.shape[1])[:, None]
    centred = moved - moved.mean(2, keepdims=True)
    return (slope * centred / np.sqrt((centred**2).mean(2, keepdims=True) + 0.5)).sum(2).imag.T * 1e20


# Two blocks of columns, a and then b.
FLASH = (
    f"auto sum = f, max = f[64], decay = f[128]; SoftmaxFlashV2(a, sum, max, a, decay, sum, max, spare, {{}}, {SHAPE});"
    f"SoftmaxFlashV2<T, true>(b, sum, max, b, decay, sum, max, spare, {{}}, {SHAPE});"
)
NORM = f"{{1, {ROWS}, {PITCH}, {WIDTH}}}"
PARA = f"{{{ROWS}, {WIDTH}, {PITCH}}}"
GRADIENT = (
    f"LayerNorm(f[512], f, f[8], a, c, c, spare, 0.5f, {NORM});"
    f"LayerNormGrad(DX, f[512], b, a, f[8], f, c, spare, 0.5f, {{0, {NORM[1:]});"
)
WELFORD = (
    f"Duplicate(f, 0.f, 256); for (int i = 0; i < {ROWS}; ++i) WelfordUpdate<T, T>(f, f[128], f, f[128],"
    f"a[i * {PITCH}], spare, {{1, {PITCH}, i < 4 ? 64u : 40u, 1.f / (i + 1)}});"
    "WelfordFinalize(d, c, f, f[128], spare, {5, 64, 5, 40, 4, 24, 1.f / 64, 1.f / 296}); d(1) = c(0)"
)


@each(
    ALL,
    "float32",
    (f"SoftMax(d, a, spare, {{}}, {SHAPE})", lambda a, b, c: softmax(a)),
    (f"SoftMax(a, d, c, a, spare, {{}}, {SHAPE})", lambda a, b, c: blocks(powers(a).sum(1))),
    (f"SoftMax(b, c, d, a, spare, {{}}, {SHAPE})", lambda a, b, c: blocks(a.max(1))),
    (
        f"uint32_t to[] = {{{ROWS}, {PITCH}}}, own[] = {{{ROWS}, {WIDTH}}};"
        "a.SetShapeInfo({2, to, 2, own, DataFormat::ND}); SoftMax(d, a, spare, {})",
        lambda a, b, c: softmax(a),
    ),
    (
        f"SoftMax(b, c, f, a, spare, {{}}, {SHAPE}); SimpleSoftMax(d, c, f, a, spare, {{}}, {SHAPE})",
        lambda a, b, c: softmax(a),
    ),
    (f"LogSoftMax(d, c, f, a, spare, {{}}, {SHAPE})", lambda a, b, c: np.log10(softmax(a))),
    (FLASH + "Muls(d, sum, 1.f, 40)", lambda a, b, c: blocks(powers(np.hstack([a, b])).sum(1))),
    (FLASH + "Muls(d, b, 1.f, 400)", lambda a, b, c: powers(np.hstack([a, b]))[:, WIDTH:]),
    (
        FLASH.replace("V2<T, true>", "")
        .replace("V2", "")
        .replace("{}, ", "{}, i++, ")
        .replace("auto", "int i = 0; auto")
        + "Muls(d, b, 1.f, 400)",
        lambda a, b, c: softmax(np.hstack([a, b]))[:, WIDTH:],
    ),
    (f"SoftmaxGrad(d, a, b, spare, {{}}, false, {SHAPE})", lambda a, b, c: (a - (a * b).sum(1, keepdims=True)) * b),
    (f"SoftmaxGradFront(d, a, b, spare, {{}}, {SHAPE})", lambda a, b, c: blocks((a * b).sum(1))),
    (f"RmsNorm(d, a, b, spare, 0.5f, {NORM})", lambda a, b, c: a / np.sqrt((a * a).mean(1)[:, None] + 0.5) * b[0]),
    (f"LayerNorm(d, f, f[8], a, b, c, spare, 0.5f, {NORM})", lambda a, b, c: standard(a) * b[0] + c[0]),
    (f"LayerNorm(a, f, d, a, b, c, spare, 0.5f, {NORM})", lambda a, b, c: a.var(1)),
    (f"LayerNorm(d, f, f[8], a, b, c, 0.5f, spare, {PARA}, {{}})", lambda a, b, c: standard(a) * b[0] + c[0]),
    (f"LayerNorm(f, f[512], d, a, b, c, 0.5f, spare, {PARA}, {{}})", lambda a, b, c: (a.var(1) + 0.5) ** -0.5),
    (
        f"LayerNorm(d, f, f[8], a, b, c, spare, 0.5f, {NORM});"
        f"Normalize<T, T, false, NLCFG_NOGAMMA>(d, f[16], f, f[8], a, {{}}, c, spare, 0.5f, {PARA})",
        lambda a, b, c: standard(a) + c[0],
    ),
    (f"DeepNorm(d, f, f[8], a, b, c, b, spare, 2.f, 0.5f, {NORM})", lambda a, b, c: standard(2 * a + b) * b[0] + c[0]),
    (
        f"BatchNorm(d, f, f[128], a, b, c, spare, 0.5f, {{{ROWS}, {PITCH}}})",
        lambda a, b, c: (standard(a.T) * b[0, :ROWS] + c[0, :ROWS]).T,
    ),
    (GRADIENT.replace("DX", "d"), lambda a, b, c: norm_gradient(a, b * c[0])),
    (
        GRADIENT.replace("DX", "a") + f"LayerNormGradBeta(d, d[{PITCH}], f[512], b, spare, {{0, {NORM[1:]})",
        lambda a, b, c: [(b * standard(a)).sum(0), b.sum(0)],
    ),
    (WELFORD, lambda a, b, c: [function(a[:, :64].ravel()[:296]) for function in (np.mean, np.var)]),
    (f"Mean(d, a, spare, {{{ROWS}, {PITCH}, {WIDTH}}})", lambda a, b, c: a.mean(1)),
    (f"CumSum(d, c, a, spare, {{{ROWS}, {PITCH}}})", lambda a, b, c: a.astype("f4").cumsum(1)),
    (
        "static constexpr CumSumConfig down = {false, false, true};"
        f"CumSum<T, down>(c, d, a, spare, {{{ROWS}, {PITCH}}})",
        lambda a, b, c: a.astype("f4").cumsum(0)[-1],
    ),
)
def test_a_function_of_rows(bench, text, dtype, expected):
    check_rows(bench, text, dtype, expected)


@each(
    SORTING,
    "float32",
    (
        f"GroupNorm(d, f, f[8], a, b, c, spare, 0.5f, {{1, 4, {WIDTH}, 2, 2, {PITCH}}})",
        lambda a, b, c: standard(a[:4].reshape(2, -1)).reshape(4, -1) * b[0, :4, None] + c[0, :4, None],
    ),
    (
        "Duplicate(f, 1.f, 40); f(8) = 2; Muls(d, a, 1.f, 400);"
        f"T any = AdjustSoftMaxRes(d, f, 0x40000000, 9.f, {SHAPE}); d(0) = any",
        lambda a, b, c: np.vstack([[1, *a[0, 1:]], np.full(WIDTH, 9), a[2:]]),
    ),
)
def test_a_function_of_groups_or_of_chosen_rows(bench, text, dtype, expected):
    check_rows(bench, text, dtype, expected)


@each(
    ALL,
    "float16",
    (
        "auto mean = f, sum = f[8], max = f[16]; SoftMaxParams shape = {1, 512, 1, 512, 1, 8, 0.5};"
        "SoftmaxFlashV3<T, float>(a, mean, sum, max, a, c, mean, sum, max, spare, {}, shape); shape.loopCnt = 2;"
        "SoftmaxFlashV3<T, float, true>(d, mean, sum, max, b, c, mean, sum, max, spare, {}, shape);"
        "Cast(d[512], sum, RoundMode::CAST_NONE, 1)",
        None,
    ),
)
def test_the_third_flash_moves_each_eighth_of_a_block(bench, text, dtype, expected):
    """With an alpha of a half, each moves up by its own mean."""
    x = sample(dtype, 1)[:1024].reshape(16, 64)
    moved = powers((x + x.mean(1, float, keepdims=True)).reshape(1, -1))[0]
    assert_close(bench(text, dtype, x[:8], x[8:]), [*moved[512:], moved.sum()])


def pairwise(x):
    return pairwise(np.add.reduceat(x, range(0, x.shape[1], 2), axis=1)) if x.shape[1] > 1 else x[:, 0]


@each(
    ALL,
    "float16",
    (f"Sum(d, a, spare, {{{ROWS}, {PITCH}, {WIDTH}}})", lambda a: pairwise(a[:, :WIDTH])),
    (
        f"SoftMax<T, false, false, true>(d, f, f[64], a, spare, {{}}, {{{ROWS}, 80, {ROWS}, 80}})",
        lambda a: (
            softmax(a.reshape(5, 5, 16).swapaxes(0, 1).reshape(5, 80).astype("f8"))
            .reshape(5, 5, 16)
            .swapaxes(0, 1)
            .astype("f4")
        ),
    ),
)
def test_a_sum_goes_by_pairs_and_softmax_takes_nz(bench, text, dtype, expected):
    values = expected(padded(dtype, 1)).ravel()
    assert_result(bench(text, dtype, padded(dtype, 1)), slice(values.size), values)


def by_pattern(name, pattern):
    shape = "uint32_t shape[] = {uint32_t(p[0]), uint32_t(p[1])};"
    return shape + f"{name}<T, Pattern::Reduce::{pattern}>(d, a, spare, shape, true)"


REDUCTIONS = {
    "Sum": np.sum,
    "Mean": np.mean,
    "Prod": np.prod,
    "Max": np.max,
    "Min": np.min,
    "Any": np.any,
    "All": np.all,
}


@each(
    SORTING,
    "float32",
    *[
        (by_pattern(f"Reduce{name}", pattern), function, pattern.index("R"))
        for name, function in REDUCTIONS.items()
        for pattern in ("AR", "RA")
    ],
)
def test_a_reduction_by_pattern(bench, text, dtype, expected):
    """Only the ascend910b pads its rows."""
    function, axis = expected
    a = sample(dtype, 1)[:120].reshape(5, 24) / 8 + 1
    if function in (np.any, np.all):
        a[:] = (np.arange(120).reshape(5, 24) % 31 == 0) ^ (function is np.all)
    given = a[:, :19] if bench.soc in NEW else a
    assert_close(bench(text, dtype, given, p=[5, 19]), function(a[:, :19].astype(float), axis))


def turned(size, high=0):
    lists = "LocalTensor<T> to[16], from[16]; for (int i = 0; i < 16; ++i) { to[i] = d[i * %d]; from[i] = a[i * %d]; }"
    return lists % (32 // size, 96 // size) + f"TransDataTo5HD(to, from, {{{high}, {high}, 3, 16, 1}})"


def broadcast(to, given, call):
    return f"uint32_t to[] = {{{to}}}, from[] = {{{given}}}; {call}"


def check_moved(bench, text, dtype, expected):
    """Any bits, NaNs among them."""
    a, b = (sample("uint8", seed).view(dtype) for seed in (1, 2))
    b[::3] = 0
    values = np.ravel(expected(a, b))
    assert_result(bench(text, dtype, a, b, s=7), slice(values.size), values)


@each(
    ALL,
    "float16",
    ("Transpose(a, a); DataCopy(d, a, 256)", lambda a, b: a[:256].reshape(16, 16).T),
    (turned(2), lambda a, b: a[:768].reshape(16, 48).T),
    (
        "uint64_t to[16], from[16]; for (int i = 0; i < 16; ++i) { to[i] = d[i * 16].GetPhyAddr();"
        "from[i] = a[i * 32].GetPhyAddr(); } TransDataTo5HD<T>(to, from, {false, false, 1, 0, 1})",
        lambda a, b: a[:512].reshape(16, 32)[:, 16:].T,
    ),
    (
        "Transpose(d, a, spare, {2, 3, 4, 8, TransposeType::TRANSPOSE_NCHW2NHWC})",
        lambda a, b: a[:192].reshape(2, 3, 32).swapaxes(1, 2),
    ),
    (
        "Transpose(d, a, spare, {2, 3, 4, 8, TransposeType::TRANSPOSE_NHWC2NCHW})",
        lambda a, b: a[:192].reshape(2, 32, 3).swapaxes(1, 2),
    ),
    (broadcast("16, 19", "16, 1", "BroadCast<T, 2, 1>(d, a, to, from, spare)"), lambda a, b: a[:16].repeat(19)),
    (broadcast("3, 32", "1, 32", "Broadcast<T, 2, 0>(d, a, to, from)"), lambda a, b: np.tile(a[:32], 3)),
    (broadcast("9", "1", "Broadcast<T, 1, 0>(d, a, to, from)"), lambda a, b: a[:1].repeat(9)),
    (
        "Select(d, a, s, b.ReinterpretCast<uint16_t>(), spare, {3, 16, 32})",
        lambda a, b: np.where(b.view("u2")[:96].reshape(3, 32)[:, :16], a.dtype.type(7), a[:48].reshape(3, 16)),
    ),
    (
        "ConfusionTranspose(d, a, spare, TransposeType::TRANSPOSE_ND2ND_ONLY, {16, 32, 48})",
        lambda a, b: a[:1536].reshape(32, 48).T,
    ),
    ("ArithProgression(d, s, T(0.5), 99)", lambda a, b: 7 + np.arange(99) / 2),
    (
        "Pad(d, a, {1, 2, 9}, spare, {16, 13, 13})",
        lambda a, b: np.pad(a[:208].reshape(16, 13), ((0, 0), (1, 2)), constant_values=9),
    ),
    ("UnPad(d, a, {0, 3}, spare, {4, 16})", lambda a, b: a[:64].reshape(4, 16)[:, :13]),
)
def test_halves_move_with_every_bit(bench, text, dtype, expected):
    check_moved(bench, text, dtype, expected)


@each(ALL, "int32", (turned(4), lambda a, b: a[:384].reshape(16, 24).T))
def test_words_turn_into_two_blocks(bench, text, dtype, expected):
    check_moved(bench, text, dtype, expected)


@each(ALL, "int8", (turned(1, 1), None))
def test_bytes_turn_into_half_a_block(bench, text, dtype, expected):
    a = sample(dtype, 1)
    values = a[:1536].reshape(16, 3, 32)[..., 16:].transpose(1, 2, 0)
    assert_result(bench(text, dtype, a), np.arange(1536).reshape(3, 16, 32)[..., 16:], values)


ANY_RANK = "BroadcastTiling t; GetBroadcastTilingInfo<T>(4, to, from, false, t); Broadcast<T>(d, a, to, from, &t)"


@each(
    NEW,
    "int64",
    (broadcast("2, 3, 4, 5", "2, 1, 4, 1", ANY_RANK), lambda a, b: np.tile(a[:8].reshape(2, 1, 4, 1), (1, 3, 1, 5))),
    ("Sort(d, a, 77)", lambda a, b: np.sort(a[:77])),
    ("Sort(c, d, b, a, spare, 77)", lambda a, b: a[np.argsort(b[:77], kind="stable")]),
    (by_pattern("ReduceMax", "RA").replace("p[0]", "7").replace("p[1]", "3"), lambda a, b: a[:21].reshape(7, 3).max(0)),
)
def test_the_ascend950_takes_long_integers(bench, text, dtype, expected):
    check_moved(bench, text, dtype, expected)


@each(
    NEW,
    "int8",
    *[
        (f"Transpose(d, a, TransposeType::TRANSPOSE_ND2ND_{axes}, {{3, 5, 7}})", [int(axis) for axis in axes])
        for axes in ("021", "102", "210")
    ],
)
def test_the_ascend950_swaps_any_two_axes(bench, text, dtype, expected):
    check_moved(bench, text, dtype, lambda a, b: a[:105].reshape(3, 5, 7).transpose(expected))


@each(
    NEW,
    "uint32",
    ("PhiloxRandom<10>(d, {0, 0}, {0, 0, 0, 0}, 4)", 0),
    ("PhiloxRandom<10>(d, {0, 0}, {~0u - 1, ~0u, ~0u, ~0u}, PhiloxRandomParams{8, 2, 4})", 4),
)
def test_philox_gives_its_known_answer_for_a_counter_of_zero(bench, text, dtype, expected):
    assert bench(text, dtype)[expected:][:4].tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


@each(ALL, "int16", ("ReduceXorSum(d, a, b, spare, p[0])", None))
def test_a_sum_of_xors_saturates(bench, text, dtype, expected):
    a, b = np.int16([-3, 5, 30000, 30000]), np.int16([1, 6, 0, 0])
    assert [bench(text, dtype, a, b, p=[count])[0] for count in (2, 4)] == [(a ^ b)[:2].sum(), 32767]


def descending(x):
    """NaNs first, and ties as they stand."""
    return np.argsort(np.where(np.isnan(x), -np.inf, -x), kind="stable")


def scores(dtype):
    x = np.round(sample(dtype, 1)[:128])
    x[5] = np.nan
    return x


SPLIT = "; Extract(d, d[256].ReinterpretCast<uint32_t>(), c, 4)"
LISTS = (
    "Sort32(blank, a, index, 4); auto n = GetSortLen<T>(32); uint16_t lengths[] = {32, 32, 32, 32};"
    "MrgSortSrcList<T> lists(blank, blank[n], blank[2 * n], blank[3 * n]);"
)
SORTS = [
    ("Sort32(c, a, index, 4)" + SPLIT, 32),
    ("LocalTensor<T> in; Concat(in, a, blank, 8); Sort<T, true>(c, in, index, blank, 4)" + SPLIT, 128),
    (LISTS + "MrgSort(c, lists, {lengths, false, 15, 1})" + SPLIT, 128),
]


def check_sorted(bench, text, dtype, group):
    x, indices = scores(dtype), sample("uint32", 2)[:128]
    order = (descending(x.reshape(-1, group)) + np.arange(0, 128, group)[:, None]).ravel()
    result = bench(text, dtype, x, indices)
    np.testing.assert_array_equal(result[:128], x[order])
    np.testing.assert_array_equal(result[256:].view("u4")[:128], indices[order])


@each(SORTING, "float32", *SORTS)
def test_floats_sort_with_their_indices(bench, text, dtype, expected):
    check_sorted(bench, text, dtype, expected)


@each(SORTING, "float16", *SORTS)
def test_halves_sort_with_their_indices(bench, text, dtype, expected):
    check_sorted(bench, text, dtype, expected)


@each(
    SORTING,
    "float32",
    (
        LISTS + "uint32_t took[4]; MrgSort<T, true>(c, lists, lengths, took, 7, 1);"
        "for (int i : {0, 1, 2, 3}) d(i) = took[i]",
        0,
    ),
    (
        LISTS + "MrgSort(c, lists, {lengths, true, 7, 1}); uint16_t took[4];"
        "GetMrgSortResult(took[0], took[1], took[2], took[3]); for (int i : {0, 1, 2, 3}) d(i) = took[i]",
        0,
    ),
)
def test_a_merge_stops_when_a_list_ends(bench, text, dtype, expected):
    x = np.float32([*range(100, 132), *range(90, 122), *range(32), *range(200, 232)])
    assert bench(text, dtype, x)[:4].tolist() == [32, 21, 0, 0]


def top_k(options, shape, largest):
    tensors = "d, d[256].ReinterpretCast<int32_t>(), a, b.ReinterpretCast<int32_t>(), c.ReinterpretCast<bool>()"
    return f"TopK<T, {options}>({tensors}, spare, 3, {{}}, {{{shape}}}, {largest})"


@each(
    ALL,
    "float32",
    (top_k("true, true", "2, 64, 64", "true"), 64, 8, 1),
    (top_k("true, false, false, TopKMode::TOPK_NSMALL", "4, 32, 32", "false"), 32, 3, -1),
)
def test_top_k(bench, text, dtype, expected):
    length, pitch, sign = expected
    x, indices = scores(dtype).reshape(-1, length), np.arange(128, dtype="i4") % length + 100
    best = descending(sign * x)[:, :3]
    result = bench(text, dtype, x, indices, [False, True])
    values, places = (part[: len(x) * pitch].reshape(-1, pitch)[:, :3] for part in (result, result[256:].view("i4")))
    np.testing.assert_array_equal(values, np.take_along_axis(x, best, 1))
    np.testing.assert_array_equal(places, [best[0] + 100, [64] * 3] if pitch == 8 else best + 100)


PIPE = f"TPipe pipe; TBufPool<TPosition::VECCALC> ours; pipe.InitBufPool(ours, {6 * BYTES}); auto to = Gm((T*)memory);"
BACK = "; PipeBarrier<PIPE_ALL>(); DataCopy(d, to, 1024)"
POP = PIPE + "LocalTensor<T> rest; PopStackBuffer<T, TPosition::LCM>(rest); rest(9) = 4;"


@each(
    SORTING,
    "float32",
    (PIPE + "InitOutput(to, 3, s); InitOutput(to[3], 998, s)" + BACK, 1001),
    (PIPE + "pipe.InitBufPool(ours, p[0]); InitGlobalMemory(to, 1001, s)" + BACK, 1001),
    (PIPE + "Fill(to, 5, s)" + BACK, 5),
)
def test_gm_is_filled_through_the_free_ub(bench, text, dtype, expected):
    """One case leaves too little UB for a single copy."""
    a = sample(dtype, 1)
    result = bench(text, dtype, a, s=7, p=[(247 if bench.soc in NEW else 191) * 1024 - 6 * BYTES])
    np.testing.assert_array_equal(result, np.where(np.arange(1024) < expected, 7, a))


@each(
    ALL,
    "float32",
    (POP + "d(0) = rest(9); d(1) = rest.GetSize(); TBuf<> x, y; pipe.InitBuffer(x, 32); pipe.InitBuffer(y, 32)", 0),
)
def test_the_stack_is_the_ub_that_is_left(bench, text, dtype, expected):
    end = {"ascend950": 248 << 10, "ascend910b": (192 << 10) - 128, "ascend310p": 256 << 10}[bench.soc]
    assert bench(text, dtype)[:2].tolist() == [4, (end - 6 * BYTES) / 4]


@each(
    ALL,
    "float16",
    ("DumpTensor(a, 7, 2)", "desc=7, addr=0, data_type=float16, position=UB, dump_size=2\n[0.500000, -3.000000]\n"),
    ("DumpAccChkPoint(Gm((int16_t*)memory), 1, 1, 1)", "data_type=int16, position=GM, dump_size=1\n[-15872]\n"),
    ("uint32_t n[] = {2, 2}; blank(0) = 1; DumpTensor(blank, 0, 3, {2, n})", "\n[[1.000000, ?],\n[?, -]]\n"),
)
def test_a_dump_prints_what_is_there(bench, text, dtype, expected, capfd):
    bench(text, dtype, np.float16([0.5, -3]))
    assert capfd.readouterr().out.endswith(expected)


@each(
    SORTING,
    "float32",
    (PIPE + "Fill(to, 8, 1.f); Fill(to[8], 8, 2.f)", "missing_sync", "MTE3_V"),
    (POP + "SoftMax(d, a, SoftMaxTiling(), {1, 64, 1, 64}); d(0) = rest(9)", "uninitialised", "the scalar unit"),
    ("SoftMax(d, a, spare, {}, {2, 12, 2, 12})", "misaligned", "rows of whole 32-byte blocks"),
    ("uint32_t n[] = {2, 8}; ReduceSum<T, Pattern::Reduce::AR, true>(c, d, n, true)", "uninitialised", "never written"),
    (broadcast("4, 8", "2, 8", "Broadcast<T, 2, 0>(d, a, to, from)"), "argument", "axis 0 from 2 to 4"),
    (broadcast("400, 8", "1, 8", "Broadcast<T, 2, 0>(d, a, to, from)"), "out_of_bounds", "Broadcast"),
    ("Sort32(d, blank, index, 1)", "uninitialised", "never written"),
    (LISTS + "MrgSort(blank, lists, {lengths, false, 15, 1})", "argument", "overlaps a source"),
    (LISTS + "MrgSort(c, lists, {lengths, false, 5, 1})", "argument", "validBit of 5"),
    (turned(4).replace("= d[", "= a["), "argument", "reads what it wrote"),
)
def test_misuse_is_reported(bench, text, dtype, expected):
    bench.refuses(*expected, text, dtype)
