"""What a SoC's tensor-level API lacks does not compile."""

import pytest

from kernels import assert_refused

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
REFUSED = {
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


@pytest.mark.parametrize("soc", REFUSED)
def test_refusals_name_the_api(soc):
    tensors = "LocalTensor<T> a; LocalTensor<uint8_t> bits; LocalTensor<uint32_t> offsets"
    calls = {f"{{ using T = {dtype}; {tensors}; {call}; }}": text for dtype, call, text in REFUSED[soc]}
    assert_refused(calls, soc=soc)
