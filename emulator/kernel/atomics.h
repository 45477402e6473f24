// Atomic copies to GM.
#pragma once

#include "system.h"

namespace aqemu {

template <typename T, AtomicOperation operation>
AQ_INLINE void SetAtomic()
{
    static_assert(IS_ONE_OF<T, int16_t, int32_t>, "the emulator has atomic copies for int16_t and int32_t");
    constexpr AtomicType TYPE = sizeof(T) == 2 ? AtomicType::INT16 : AtomicType::INT32;
    SetCtrl<ctrl::ATOMIC_TYPE, ctrl::ATOMIC_TYPE + 2>(static_cast<uint64_t>(TYPE));
    SetCtrl<ctrl::ATOMIC_OPERATION, ctrl::ATOMIC_OPERATION + 1>(static_cast<uint64_t>(operation));
}

}  // namespace aqemu

namespace AscendC {

template <typename T>
AQ_INLINE void SetAtomicMax()
{
    aqemu::SetAtomic<T, aqemu::AtomicOperation::MAX>();
}

AQ_INLINE void SetAtomicNone() { aqemu::SetCtrl<aqemu::ctrl::ATOMIC_TYPE, aqemu::ctrl::ATOMIC_OPERATION + 1>(0); }

}  // namespace AscendC
