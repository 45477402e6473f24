"""What other authors' kernels expect of CANN's compiler and headers, and the errors for what is not emulated."""

import re

import numpy as np
import pytest
import small_kernels as kernels

from ascquant.emulator import ABSENT, CompileError, Output
from ascquant.emulator.missing import _missing_names

# Each statement leaves its integer in `r`. `n` is 0x0100000000000020 at run time.
VALUES = {
    "r = GetBitCount<1>(n) * 100 + ScalarGetCountOfValue<0>(n)": 262,
    "r = GetSFFValue<1>(n) * 10 + ScalarGetSFFValue<0>(n - 1)": 55,
    "r = GetSFFValue<1>(n - n)": -1,
    "r = CountLeadingZero(n) * 100 + ScalarCountLeadingZero(n - n)": 764,
    "r = CountBitsCntSameAsSignBit(n) * 10 + CountBitsCntSameAsSignBit(~n)": 66,
    "r = CountBitsCntSameAsSignBit(n - n - 1)": -1,
    "uint32_t m, s; GetUintDivMagicAndShift(m, s, 7U); r = ((uint64_t(m) * 699 >> 32) + 699) >> s": 99,
    "uint64_t m, s; GetUintDivMagicAndShift(m, s, 1000UL); r = ((__int128(m) * n >> 64) + n) >> s": (2**56 + 32)
    // 1000,
    "r = sqrt(float(n)) / abs(-0.5f)": 2**29,
    "r = sqrt(int64_t(n) - 33)": 2**28 - 1,
    "r = min(3, n) + Std::max(4, 5)": 8,
    "auto t = Std::make_tuple(1, 2); r = Std::get<1>(t) + Std::tuple_size<decltype(t)>::value": 4,
    "r = Std::is_floating_point_v<float16_t> + 2 * SupportType<half, int, half>() + 4 * SupportBytes<half, 4>()": 3,
    "r = likely(g_coreType == AIV) + (get_ctrl() >> 48 & 1) + AscendCUtils::GetC0Count(2)": 18,
    "uint32_t axes[] = {3, 4}; a.SetShapeInfo(ShapeInfo(2, axes)); r = GetShapeSize(a.GetShapeInfo())": 12,
    "Duplicate(a, 1.5f, 64); ReduceSum(a, a, a[64], 64); r = GetAccVal()": int(np.float32(96).view(np.int32)),
    "Duplicate(a, 1.f, 64); uint64_t c; GatherMask(a, a, 1, true, 10, {1, 1, 8, 0}, c);"
    "r = AscendCUtils::GetRsvdCnt()": 5,
    "Duplicate(a, 0.f, 64); AscendCUtils::SetMask<float>(3); Adds<float, false>(a, a, 2.f, 0UL, 1, {}); ResetMask();"
    "r = a(2) * 10 + a(3)": 20,
    "auto b = a[64]; Duplicate(a, 3.f, 128); b = b * a; b = b - a; r = b(63)": 6,
    "auto b = a[64].ReinterpretCast<int>(); Duplicate(b, 0x50003, 64); b = b | b; r = b(63)": 0x50003,
    "auto bits = a.ReinterpretCast<uint8_t>(); Duplicate(a, 1.f, 128); bits = a[64] >= a[64]; r = bits(0)": 255,
    "void (*f)(const Floats&, const Floats&, const Floats&, uint64_t, uint8_t, const BinaryRepeatParams&) = Mul;"
    "void (*g)(const Floats&, const Floats&, const float&, uint64_t, uint8_t, const UnaryRepeatParams&) = Adds<float>;"
    "DuplicateImpl((float*)a.GetPhyAddr(), 3.f, 8); f(a, a, a, 8, 1, {}); g(a, a, 1, 8, 1, {}); r = a(7)": 10,
    "r = sizeof(n) == 1 ? float(*(bfloat16_t*)out) : 4.f": 4,
    "Duplicate(buffer.AllocTensor<float>(), 6.f, 8); r = buffer.DeQue<float>()(7)": 6,
    "auto t = queue.AllocTensor<float>(); queue.EnQue(t); queue.FreeBuffer(queue.DeQue());r = queue.HasIdleBuffer()": 1,
    "auto t = queue.AllocTensor<int64_t>(); DataCopyGM2UBImpl((int64_t*)t.GetPhyAddr(), out + 4, {1, 1, 0, 0});"
    "queue.EnQue<TPosition::GM, TPosition::VECIN>(t); queue.DeQue<TPosition::GM, TPosition::VECIN, int64_t>();"
    "Adds(t.ReinterpretCast<int>(), t.ReinterpretCast<int>(), 0, 8); r = t(1); queue.FreeTensor(t)": 5,
    "DataCopyPad(a.ReinterpretCast<int4b_t>(), Gm((int4b_t*)(out + 6)), {1, 8, 0, 0, 0}, {});"
    "set_flag(PIPE_MTE2, PIPE_V, EVENT_ID1); wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID1); Adds(a, a, 0.f, 1);"
    "pipe_barrier(PIPE_ALL); r = a.ReinterpretCast<int>()(1)": 0,
    "\n#if __CCE_AICORE__ == 220 && defined(__DAV_C220_VEC__)\nr = TOTAL_UB_SIZE + 56 * 1024"
    "\n#elif __CCE_AICORE__ == 310 && defined(__DAV_C310__)\nr = TOTAL_UB_SIZE\n#endif\n": 248 * 1024,
    "r = GetSysWorkSpacePtr() != nullptr && optional == nullptr": 1,
    "ListTensorDesc tensors(list); TensorDesc<int> desc; uint64_t shape[2]; desc.SetShapeAddr(shape);"
    "tensors.GetDesc(desc, 1); r = tensors.GetSize() * 1000 + desc.GetShape(1) * 100 + desc.GetDataPtr()[5]": 2305,
}
FAULTS = {
    "Trap()": ("crash", "the kernel traps"),
    'ASSERT(n == 0 && "none")': ("crash", "n == 0"),
    'assert(n == 0, "n is %lu", n)': ("crash", "n == 0"),
    'ASCENDC_ASSERT(n == 0, { KERNEL_LOG(KERNEL_ERROR, "n is %lu", n); })': ("crash", "n == 0"),
    "SetSysWorkspace(optional)": ("argument", "null pointer"),
    "*GetSysWorkSpacePtr() = 1": ("out_of_bounds", "no argument"),
    "ListTensorDesc(list).GetDataPtr<int>(2)": ("out_of_bounds", "tensor 2 of 2"),
    "ListTensorDesc(list).GetDataPtr<int>(0)[2] = 1": ("out_of_bounds", "tensor 0 of argument 2"),
    "uint32_t m, s; GetUintDivMagicAndShift(m, s, 0U)": ("argument", "divisor of 0"),
    "DataCopyGM2UBImpl((int64_t*)a[120].GetPhyAddr(), out, {1, 2, 0, 0})": ("out_of_bounds", "64 bytes of UB"),
    "queue.EnQue<TPosition::VECOUT, TPosition::GM>(queue.AllocTensor<int>()); queue.DeQue()": ("deadlock", "EnQue"),
}
STATEMENTS = [*VALUES, *FAULTS]
SOURCE = """
#include "kernel_operator_list_tensor_intf.h"
#include <adv_api/math/erf.h>
using Floats = LocalTensor<float>;
__global__ __aicore__ void run(__gm__ int64_t* out, GM_ADDR optional, GM_ADDR list, int which, uint64_t n)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_VECTOR_CORE);
    TPipe pipe;
    TBuf<> buffer;
    TQue<TPosition::VECCALC, 1> queue;
    pipe.InitBuffer(buffer, 512);
    pipe.InitBuffer(queue, 1, 32);
    auto a = buffer.Get<float>();
    int64_t r = 0;
    switch (which) { CASES }
    *out = r;
}
void OnTheHost(void* stream) { run<<<8, nullptr, stream>>>(nullptr, nullptr, nullptr, 0, 0); }
""".replace("CASES", "\n".join(f"case {index}: {{ {text}; break; }}" for index, text in enumerate(STATEMENTS)))


@pytest.fixture(scope="module", params=["ascend950", "ascend910b"])
def kernel(request):
    return kernels.build(SOURCE, request.param)


def result(statement, kernel, out=None):
    out = np.arange(8) if out is None else out
    tensors = [np.zeros((1, 2), np.int32), np.arange(6, dtype=np.int32).reshape(2, 3)]
    kernel(out, ABSENT, tensors, STATEMENTS.index(statement), 2**56 + 32)
    return out


@pytest.mark.parametrize(("statement", "value"), VALUES.items(), ids=range(len(VALUES)))
def test_values(kernel, statement, value):
    assert result(statement, kernel)[0] == value


@pytest.mark.parametrize(("statement", "fault"), FAULTS.items(), ids=range(len(FAULTS)))
def test_faults(kernel, statement, fault):
    with kernels.fault(*fault):
        result(statement, kernel)


def test_only_the_950_converts_a_scalar_bfloat16():
    with pytest.raises(CompileError, match=r"(?s)cpp:\d+:.*use ToFloat"):
        kernels.build("__global__ void run(float* x, bfloat16_t* y) { *x = *y; }", "ascend910b")


def test_an_output_must_be_written_whole(kernel):
    assert result(STATEMENTS[0], kernel, Output(np.zeros(1, np.int64))).array[0] == 262
    with kernels.fault("uninitialised", "byte 8 of argument 0 was never written"):
        result(STATEMENTS[0], kernel, Output(np.zeros(2, np.int64)))
    with pytest.raises(ValueError, match="argument 0 is an Output, so it must be an array that can be written"):
        result(STATEMENTS[0], kernel, Output(bytes(8)))


CASTS = """
template <typename T> __simd_vf__ void Convert(__ubuf__ T* ub)
{
    // Local to a template, with a layout and a SatMode that int32_t to float does not use.
    static constexpr Reg::CastTrait TRAIT = {Reg::RegLayout::ONE, Reg::SatMode::SAT, Reg::MaskMergeMode::ZEROING,
                                             RoundMode::CAST_NONE};
    static constexpr Reg::CastTrait MERGING = {Reg::RegLayout::ZERO, Reg::SatMode::SAT, Reg::MaskMergeMode::MERGING,
                                               RoundMode::CAST_CEIL};
    Reg::RegTensor<int32_t> whole;
    Reg::RegTensor<float> real;
    uint32_t two = 2;
    vector_bool all = pset_b32(PAT_ALL), some = plt_b32(two, POST_UPDATE);
    LOAD(whole, ub);
    Reg::Cast<float, int32_t, TRAIT>(real, whole, all);
    Reg::Cast<int32_t, float, MERGING>(whole, real, some);
    Reg::StoreAlign(ub, whole, all);
    mem_bar(VST_VLD);
    LOAD((Reg::RegTensor<int>&)real, ub);
}
template <typename T> void Fetch(const LocalTensor<int>& ub, const GlobalTensor<int>& gm)
{
    FETCH;
}
__global__ __aicore__ void run(__gm__ int* x)
{
    LocalTensor<int> ub(TPosition::VECCALC, 0, 64);
    Fetch<int>(ub, Gm(x));
    PipeBarrier<PIPE_ALL>();
    VF_CALL<Convert<int>>((__ubuf__ int*)ub.GetPhyAddr());
    PipeBarrier<PIPE_ALL>();
    DataCopy(Gm(x), ub, 64);
}
"""
IN_CPP17 = "#define LOAD Reg::LoadAlign\n#define FETCH DataCopy(ub, gm, 64)\n"
# A function template that only its arguments' namespace finds, and a config that is local to a template.
AS_IN_CLANG = """#define LOAD LoadAlign<int, Reg::LoadDist::DIST_NORM>
#define FETCH static constexpr NdDmaConfig C = {}; const NdDmaParams<int, 1> p = {{{1}, {1}, {64}, {0}, {0}}, 0}; \\
    DataCopy<int, 1, C>(ub, gm, p)
"""


@pytest.mark.parametrize("macros", [IN_CPP17, AS_IN_CLANG], ids=["c++17", "clang"])
def test_code_that_gcc_12_crashes_on_builds(macros):
    x = np.full(64, 2**24 + 3, np.int32)
    kernels.build(macros + CASTS)(x)
    assert x.tolist() == [2**24 + 4] * 2 + [2**24 + 3] * 62


def test_a_crash_that_remains_names_a_compiler():
    own = "template <int, int, const int& v> void F() {}"
    own += "template <int> void G() { static constexpr int V = 1; F<0, 0, V>(); }"
    try:
        kernel = kernels.build(f"{own} __global__ void run() {{ G<0>(); }}", "ascend310p")
    except CompileError as error:
        assert "set CXX to g++ 13" in str(error)  # noqa: PT017
    else:
        assert kernel().blocks == 1


def test_what_is_not_emulated_is_named():
    cube, simt, other = "needs the cube unit", "belongs to SIMT", "the emulator does not have it"
    statements = {
        "MmadParams params; Mmad(a, a, a, params)": cube,
        "matmul::MatmulImpl<int> product": cube,
        "TQue<TPosition::A1, 1> queue": cube,
        "SetFlag<HardEvent::M_FIX>(0)": cube,
        "Simt::GetThreadIdx()": simt,
        "int x = threadIdx.x": simt,
        "AscendC::Hccl<> link": "communication between devices",
        "GroupBarrier<0> barrier": other,
        "GetTPipePtr()->InitSpmBuffer(32)": other,
        "vadd(0, 0, 0)": other,
        "Reg::MaskReg mask": "only for the ascend950",
    }
    headers = '#include "lib/matmul_intf.h"\n#include "simt_api/asc_simt.h"\nLocalTensor<float> a;'
    assert "declared" not in kernels.assert_refused(statements, headers, "ascend910b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("void run() { Mmadd(); InitSpmBuffer(); }", r"(?s)Mmadd. was not declared.*InitSpmBuffer. was not declared"),
        ('#include "kernel_operater.h"', "kernel_operater.h: No such file"),
    ],
)
def test_a_typo_stays_a_typo(text, message):
    with pytest.raises(CompileError, match=message):
        kernels.build(text, "ascend310p")


def test_no_name_that_is_listed_as_missing_exists():
    listed = [name for kind, names in _missing_names().items() if kind != "950" for name in names]
    names = [name for name in listed if re.fullmatch(r"[A-Z]\w+", name)]
    assert len(names) > 100
    kernels.build(f"namespace AscendC {{ extern struct Absent {', '.join(names)}; }} __global__ void run() {{}}")
