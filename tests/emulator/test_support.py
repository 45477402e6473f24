"""What a SoC lacks does not compile. The register API's and Cast's refusals are beside their own tests."""

import pytest
from small_kernels import assert_refused

NO = "this SoC has no tensor-level {} for"
OLDER = [
    ("uint32_t", "And(a, a, a, 8)", NO.format("And")),
    ("int32_t", "Div(a, a, a, 8)", NO.format("Div")),
    ("int8_t", "Duplicate(a, T(0), 8)", NO.format("Duplicate")),
    ("float", "Subs(a, a, 1.0f, 8)", NO.format("Subs")),
    ("float", "Neg(a, a, 8)", NO.format("Neg")),
    ("float", "Copy(a, a, 8)", NO.format("Copy")),
    ("float", "Duplicate(a, a, 8)", "only the ascend950 has Duplicate from a tensor"),
    ("int16_t", "ShiftLeft(a, a, a, 8)", "only the ascend950 has ShiftLeft by a tensor"),
    ("int32_t", "Select(a, bits, a, a, SELMODE::VSEL_CMPMASK_SPR, 8)", NO.format("Select")),
    ("int32_t", "ReduceMax(a, a, a, 8)", NO.format("ReduceSum or ReduceMax or ReduceMin")),
]
TENSOR_CALLS = {
    "ascend950": [
        ("int8_t", "Add(a, a, a, 8, 1, {})", NO.format("Add")),
        ("uint8_t", "Copy(a, a, 8, 1, {})", NO.format("Copy")),
        ("float", "MulCast(bits, a, a, 8)", "this SoC has no MulCast for this pair"),
        ("int8_t", "Mul(a, a, a, 8)", NO.format("Mul")),
        ("bfloat16_t", "Exp(a, a, 8)", NO.format("Exp")),
        ("uint32_t", "Adds(a, a, T(1), 8)", NO.format("Adds")),
        ("uint8_t", "Gather(a, a, offsets, 0, 8, 1, 8)", NO.format("Gather")),
        ("half", "static constexpr SqrtConfig C = {SqrtAlgo::FAST_INVERSE}; Sqrt<T, C>(a, a, 8)", "Sqrt has no such"),
        ("half", "MulAddDst(a, LocalTensor<float>(), LocalTensor<float>(), 8)", "MulAddDst has no such pair"),
        ("half", "ReducePairElem<ReduceType::MAX>(a, a, 8, 1, 1, 1, 8)", "ReducePairElem has only SUM"),
        ("int16_t", "WholeReduceSum(a, a, 8, 1, 1, 1, 8)", "32 bits for a sum of integers"),
        ("half", "uint64_t n; GatherMask(a, a, offsets, false, 0, {}, n)", "as wide as the data"),
    ],
    "ascend910b": [
        *OLDER,
        ("bfloat16_t", "Add(a, a, a, 8)", NO.format("Add")),
        ("float", "Scatter(a, a, offsets, 0, 8)", NO.format("Scatter")),
        ("float", "Gatherb(a, a, offsets, 1, {})", NO.format("Gatherb")),
    ],
    "ascend310p": [
        *OLDER,
        ("int32_t", "ShiftRight(a, a, 1, 8)", NO.format("ShiftRight")),
        ("int32_t", "Compare(bits, a, a, CMPMODE::EQ, 64)", NO.format("Compare or Compares")),
        ("uint32_t", "Gatherb(a, a, offsets, 1, {})", NO.format("Gatherb")),
        ("float", "GetAccVal<T>()", NO.format("GetReduceRepeatSumSpr")),
    ],
}

OLDER_STATEMENTS = {
    "hifloat8_t a": "hifloat8_t",
    "complex64 b": "complex64",
    "RoundMode::CAST_HYBRID": "CAST_HYBRID",
    "NumericLimits<float>::Max()": "only the ascend950 has NumericLimits",
    "static_assert(!std::is_same_v<fp8_e5m2_t, uint8_t> || !std::is_same_v<fp8_e4m3fn_t, uint8_t>)": "assertion",
}
STATEMENTS = {
    "ascend950": {
        "PipeBarrier<PIPE_S>()": "PIPE_S",
        "SetCtrlSpr<47, 47>(0)": "does not expose these CTRL bits",
        "SyncAll<false>()": "hangs in SyncAll<false>",
        "asc_vf_call<Takes>(gm)": "no references",
        "SetAtomicType<uint32_t>()": "take float, half and int16_t",
        "AtomicMin<int16_t>(nullptr, 1)": "AtomicMin take float",
        "AtomicCas<int>(nullptr, 1, 2)": "AtomicCas takes",
        "AtomicExch<float>(nullptr, 1)": "AtomicExch takes",
        "Cast<float, int32_t, RoundMode::CAST_TRUNC>(1)": "the scalar Cast takes",
        "Cast<float, half, RoundMode::CAST_RINT>(1)": "the scalar Cast takes",
        "ToFloat(half(1))": "no ToFloat for this type",
        "NumericLimits<int32_t>::Infinity()": "no such value for an integer",
        "NumericLimits<int64_t>::Max()": "integers of 8 to 32 bits",
    },
    "ascend910b": {
        **OLDER_STATEMENTS,
        "Reg::MaskReg mask": "Reg",
        "SetCtrlSpr<60, 60>(0)": "does not expose these CTRL bits",
        "ResetCtrlSpr<48, 48>()": "only the ascend950 has ResetCtrlSpr",
        "GetVecLen()": "GetVecLen",
        "DataCopyPad(GlobalTensor<__int128>(), LocalTensor<__int128>(), DataCopyParams())": "no DataCopyPad for this",
        "DataCopyPad<int, PaddingMode::Compact>({}, {}, DataCopyParams())": "has DataCopyPad's Compact mode",
        "SetPadValue<int, TPosition::GM>(1)": "SetPadValue's position",
    },
    "ascend310p": {
        **OLDER_STATEMENTS,
        "SyncAll()": "only the software SyncAll",
        "SetCtrlSpr<48, 48>(0)": "does not expose these CTRL bits",
        "gm.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE)": "has no SetL2CacheHint",
        "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY)": "lacks this kernel type",
        "CrossCoreWaitFlag(0)": "the ascend310p has none",
        "DataCopyPad(GlobalTensor<half>(), LocalTensor<half>(), DataCopyExtParams())": "has no DataCopyPad",
        "DataCopy(LocalTensor<bool>(), GlobalTensor<bool>(), 32)": "no DataCopy for this type",
        "SetPadValue(1)": "no SetPadValue",
        "SetAtomicAdd<int32_t>()": "take float, half and int16_t",
        "SetAtomicMax<half>()": "neither SetAtomicMax",
        "AtomicAdd<int>(nullptr, 1)": "only the ascend950 has AtomicAdd",
        "bfloat16_t c": "bfloat16_t",
        "ToBfloat16(1.0f)": "ToBfloat16",
    },
}


@pytest.mark.parametrize("soc", STATEMENTS)
def test_refusals_name_the_api(soc):
    tensors = "LocalTensor<T> a; LocalTensor<uint8_t> bits; LocalTensor<uint32_t> offsets"
    calls = {f"{{ using T = {dtype}; {tensors}; {call}; }}": text for dtype, call, text in TENSOR_CALLS[soc]}
    assert_refused(calls | STATEMENTS[soc], "void Takes(GlobalTensor<float>&); GlobalTensor<float> gm;", soc)
