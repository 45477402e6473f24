// A core's identity and its control register.
#pragma once

#include "../runtime/core.h"
#include "types.h"

namespace aqemu {

// CTRL cannot change inside a vector function, and each of those is a function of its own. Declaring the read constant
// lets the compiler lift it out of their loops.
__attribute__((const, noinline)) inline uint64_t CtrlInVectorFunction() noexcept { return thisCore->ctrl; }

template <int first, int last>
constexpr uint64_t CTRL_FIELD = ((2ULL << (last - first)) - 1) << first;

template <int first, int last>
inline void SetCtrl(uint64_t value)
{
    thisCore->ctrl = (thisCore->ctrl & ~CTRL_FIELD<first, last>) | value << first;
}

template <typename T, AtomicOperation operation>
inline void SetAtomic()
{
    static_assert(IS_ONE_OF<T, int16_t, int32_t>, "the emulator has atomic copies for int16_t and int32_t");
    constexpr AtomicType TYPE = sizeof(T) == 2 ? AtomicType::INT16 : AtomicType::INT32;
    SetCtrl<ctrl::ATOMIC_TYPE, ctrl::ATOMIC_TYPE + 2>(static_cast<uint64_t>(TYPE));
    SetCtrl<ctrl::ATOMIC_OPERATION, ctrl::ATOMIC_OPERATION + 1>(static_cast<uint64_t>(operation));
}

inline bool CopiesAreAtomic() { return thisCore->ctrl & CTRL_FIELD<ctrl::ATOMIC_TYPE, ctrl::ATOMIC_TYPE + 2>; }

}  // namespace aqemu

namespace AscendC {

inline int64_t GetBlockIdx() { return aqemu::thisCore->blockIdx; }
inline int64_t GetBlockNum() { return aqemu::thisCore->blockNum; }
constexpr uint32_t GetVecLen() { return aqemu::REGISTER_BYTES; }

template <int8_t startBit, int8_t endBit>
inline void SetCtrlSpr(int64_t value)
{
    aqemu::SetCtrl<startBit, endBit>(value);
}

template <int8_t startBit, int8_t endBit>
inline int64_t GetCtrlSpr()
{
    return (aqemu::thisCore->ctrl & aqemu::CTRL_FIELD<startBit, endBit>) >> startBit;
}

template <typename T>
inline void SetAtomicMax()
{
    aqemu::SetAtomic<T, aqemu::AtomicOperation::MAX>();
}

inline void SetAtomicNone() { aqemu::SetCtrl<aqemu::ctrl::ATOMIC_TYPE, aqemu::ctrl::ATOMIC_OPERATION + 1>(0); }

}  // namespace AscendC
