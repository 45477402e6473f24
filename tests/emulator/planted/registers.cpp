#include "common.h"

using Pointer = __ubuf__ float*;

__aicore__ inline Pointer Address(uint32_t index) { return (Pointer)Buffer(index).GetPhyAddr(); }

// x arrives in the first pointer's buffer, and y leaves from the second's.
template <auto function>
__aicore__ inline void Through(Case c)
{
    DataCopy(Buffer(0), c.x, N);
    Order<HardEvent::MTE2_V>();
    asc_vf_call<function>(Address(0), Address(1), Address(2), c.bug);
    Order<HardEvent::V_MTE3>();
    DataCopy(c.y, Buffer(1), N);
}

#define VECTOR_FUNCTION(name) __simd_vf__ inline void name(Pointer x, Pointer y, Pointer spare, bool bug)
#define REGISTERS               \
    Reg::RegTensor<float> a, b; \
    Reg::MaskReg all = Reg::CreateMask<float>()

VECTOR_FUNCTION(Forward)
{
    REGISTERS;
    Reg::LoadAlign(a, x);
    Reg::StoreAlign(y, a, all);
}

VECTOR_FUNCTION(StoreThenLoad)
{
    REGISTERS;
    Reg::LoadAlign(a, x);
    Reg::StoreAlign(spare, a, all);
    bug ? Reg::LocalMemBar<Reg::MemType::VEC_LOAD, Reg::MemType::VEC_STORE>()
        : Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>();
    Reg::LoadAlign(b, spare);
    Reg::StoreAlign(y, b, all);
}

CASE(LoadPassesStore)
{
    Through<StoreThenLoad>(c);  // missing_sync: LocalMemBar<VEC_STORE, VEC_LOAD>
}

// The store needs no barrier if its value comes from the load.
VECTOR_FUNCTION(LoadThenStore)
{
    REGISTERS;
    Reg::LoadAlign(a, x);
    Reg::Duplicate(b, 1.0f);
    if (!bug) {
        Reg::Mul(b, a, b, all);
    }
    Reg::StoreAlign(x, b, all);
    Reg::StoreAlign(y, a, all);
}

CASE(StorePassesLoad)
{
    Through<LoadThenStore>(c);  // missing_sync: LocalMemBar<VEC_LOAD, VEC_STORE>
}

VECTOR_FUNCTION(StoreTwice)
{
    REGISTERS;
    Reg::LoadAlign(a, x);
    Reg::Duplicate(b, 0.0f);
    Reg::StoreAlign(y, b, all);
    if (!bug) {
        Reg::LocalMemBar<Reg::MemType::VEC_ALL, Reg::MemType::VEC_ALL>();
    }
    Reg::StoreAlign(y, a, all);
}

CASE(StorePassesStore)
{
    Through<StoreTwice>(c);  // missing_sync: LocalMemBar<VEC_STORE, VEC_STORE>
}

VECTOR_FUNCTION(StoreThenScalarLoad)
{
    REGISTERS;
    Reg::LoadAlign(a, x);
    Reg::StoreAlign(y, a, all);
    if (!bug) {
        Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::SCALAR_LOAD>();
    }
    spare[0] = y[3];
}

CASE(ScalarLoadPassesStore)
{
    Through<StoreThenScalarLoad>(c);  // missing_sync: LocalMemBar<VEC_STORE, SCALAR_LOAD>
}

// Two functions need no barrier between them, even when they are called directly.
CASE(VectorFunctionBeforeTheCopyEnds)
{
    DataCopy(Buffer(0), c.x, N);
    if (!c.bug) {
        Order<HardEvent::MTE2_V>();
    }
    Forward(Address(0), Address(2), nullptr, false);  // missing_sync: <MTE2_V>
    Forward(Address(2), Address(1), nullptr, false);
    Order<HardEvent::V_MTE3>();
    DataCopy(c.y, Buffer(1), N);
}

// A load may run past its buffer, so long as those lanes are masked off.
VECTOR_FUNCTION(Tail)
{
    REGISTERS;
    uint32_t count = 32 + bug;
    Reg::MaskReg tail = Reg::UpdateMask<float>(count);
    for (uint16_t i = 0; i < 2; ++i) {
        Reg::LoadAlign(a, x + 32 * i);
        Reg::StoreAlign(y + 32 * i, a, tail);
        Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_STORE>();
    }
}

CASE(StorePastItsBuffer)
{
    Through<Tail>(c);  // out_of_bounds: 4 bytes past the end
}

VECTOR_FUNCTION(SecondRegister)
{
    REGISTERS;
    Reg::Duplicate(a, 0.0f);
    Reg::StoreAlign(x + bug * N, a, all);
}

CASE(StoreInTheNextBuffer)
{
    Move(c.y, c.x);
    TPipe pipe;
    TBuf<> first;
    TBuf<> second;
    pipe.InitBuffer(first, N * sizeof(float));
    pipe.InitBuffer(second, N * sizeof(float));
    const Pointer ub = (Pointer)first.Get<float>().GetPhyAddr();
    asc_vf_call<SecondRegister>(ub, ub, ub, c.bug);  // out_of_bounds: was not given
}

VECTOR_FUNCTION(Shifted)
{
    REGISTERS;
    Reg::LoadAlign(a, x + bug);
    Reg::StoreAlign(y, a, all);
}

CASE(MisalignedLoad)
{
    Through<Shifted>(c);  // misaligned: LoadAlign
}

VECTOR_FUNCTION(Scale)
{
    REGISTERS;
    Reg::LoadAlign(a, x);
    if (!bug) {
        Reg::Duplicate(b, 1.0f);
    }
    Reg::Mul(a, a, b, all);
    Reg::StoreAlign(y, a, all);
}

CASE(UnwrittenRegisterReachesTheResult)
{
    Through<Scale>(c);  // uninitialised: byte 0 of argument 1
}

CASE(GmPointerInAVectorFunction)
{
    Through<Forward>(c);
    asc_vf_call<Forward>(c.bug ? c.x.GetPhyAddr(0) : Address(0), Address(2), Address(2), false);  // argument: GM
}

CASE(ControlRegisterLeftChanged)
{
    Move(c.y, c.x);
    SetCtrlSpr<60, 60>(0);  // state: CTRL[60]
    if (!c.bug) {
        ResetCtrlSpr<60, 60>();
    }
}

ENTRY
