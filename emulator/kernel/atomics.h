// Atomic copies to GM, and the scalar unit's atomics.
#pragma once

#include "../simd/lanes.h"
#include "system.h"

namespace aqemu {

template <typename T>
constexpr AtomicType ATOMIC_TYPE_OF = std::is_same_v<T, float>        ? AtomicType::FLOAT
                                      : std::is_same_v<T, half>       ? AtomicType::HALF
                                      : std::is_same_v<T, int16_t>    ? AtomicType::INT16
                                      : ARCH == 2002                  ? AtomicType::NONE
                                      : std::is_same_v<T, int32_t>    ? AtomicType::INT32
                                      : std::is_same_v<T, int8_t>     ? AtomicType::INT8
                                      : std::is_same_v<T, bfloat16_t> ? AtomicType::BFLOAT16
                                                                      : AtomicType::NONE;

template <typename T>
AQ_INLINE void SetAtomicTypeField()
{
    static_assert(ATOMIC_TYPE_OF<T> != AtomicType::NONE,
                  "SetAtomicAdd, Max, Min and Type take float, half and int16_t, and but for the ascend310p also "
                  "int8_t, int32_t and bfloat16_t");
    SetCtrl<ctrl::ATOMIC_TYPE, ctrl::ATOMIC_TYPE + 2>(static_cast<uint64_t>(ATOMIC_TYPE_OF<T>));
}

template <typename T, AtomicOperation operation>
AQ_INLINE void SetAtomic()
{
    static_assert(ARCH != 2002 || operation == AtomicOperation::ADD,
                  "the ascend310p has neither SetAtomicMax nor SetAtomicMin");
    SetAtomicTypeField<T>();
    SetCtrl<ctrl::ATOMIC_OPERATION, ctrl::ATOMIC_OPERATION + 1>(static_cast<uint64_t>(operation));
}

// The type in CTRL, not the tensor's, says what an element is.
AQ_INLINE void CheckAtomicCopy(const void* gm, size_t bytes)
{
    constexpr uint8_t ELEMENT_BYTES[] = {1, 4, 2, 2, 4, 1, 2, 0};
    const AtomicType type = ctrl::AtomicTypeIn(thisCore->ctrl);
    const size_t element = ELEMENT_BYTES[static_cast<int>(type)];
    AQ_CHECK(
        type == AtomicType::NONE || (element != 0 && ctrl::AtomicOperationIn(thisCore->ctrl) <= AtomicOperation::MIN),
        ARGUMENT, "CTRL[10:6] names no atomic operation");
    CheckAlignment("an atomic copy", gm, element);
    AQ_CHECK(bytes % element == 0, MISALIGNED, "an atomic copy of %zu bytes ends inside an element of %zu", bytes,
             element);
}

// Replaces a value in GM with update(value), and returns the old one.
template <typename T, typename Update>
AQ_INLINE T UpdateAtomically(T* address, Update update)
{
    static_assert(IF_USED<ARCH == 3510, T>, "only the ascend950 has AtomicAdd and the other scalar atomics");
    AnnounceUncached(address, Effect::ATOMIC);
    T held;
    T next;
    __atomic_load(address, &held, __ATOMIC_SEQ_CST);
    do {
        next = update(held);
    } while (!__atomic_compare_exchange(address, &held, &next, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
    return held;
}

template <typename T, Bytes (*combine)(Bytes, Bytes, lane::Modes)>
AQ_INLINE T CombineAtomically(T* address, T value)
{
    static_assert(IS_ONE_OF<T, int32_t, uint32_t, float, int64_t, uint64_t>,
                  "AtomicAdd, AtomicMax and AtomicMin take float and the 32-bit and 64-bit integers");
    return UpdateAtomically(address, [value](T held) AQ_LAMBDA {
        return ((Vec<T>)combine(lane::Broadcast(held), lane::Broadcast(value), {}))[0];
    });
}

}  // namespace aqemu

namespace AscendC {

template <typename T>
AQ_INLINE void SetAtomicType()
{
    aqemu::SetAtomicTypeField<T>();
}

#define AQ_ATOMIC(Name, OPERATION)                                                \
    template <typename T>                                                         \
    AQ_INLINE void SetAtomic##Name()                                              \
    {                                                                             \
        aqemu::SetAtomic<T, aqemu::AtomicOperation::OPERATION>();                 \
    }                                                                             \
    template <typename T>                                                         \
    AQ_INLINE T Atomic##Name(T* address, T value)                                 \
    {                                                                             \
        return aqemu::CombineAtomically<T, aqemu::lane::Name<T>>(address, value); \
    }
AQ_ATOMIC(Add, ADD)
AQ_ATOMIC(Max, MAX)
AQ_ATOMIC(Min, MIN)
#undef AQ_ATOMIC

AQ_INLINE void DisableDmaAtomic() { aqemu::SetCtrl<aqemu::ctrl::ATOMIC_TYPE, aqemu::ctrl::ATOMIC_OPERATION + 1>(0); }
AQ_INLINE void SetAtomicNone() { DisableDmaAtomic(); }

template <typename T>
AQ_INLINE T AtomicCas(T* address, T value1, T value2)
{
    static_assert(aqemu::IS_ONE_OF<T, uint32_t, uint64_t>, "AtomicCas takes uint32_t and uint64_t");
    return aqemu::UpdateAtomically(address, [=](T held) AQ_LAMBDA { return held == value1 ? value2 : held; });
}

template <typename T>
AQ_INLINE T AtomicExch(T* address, T value)
{
    static_assert(aqemu::IS_ONE_OF<T, uint32_t, uint64_t>, "AtomicExch takes uint32_t and uint64_t");
    return aqemu::UpdateAtomically(address, [=](T) AQ_LAMBDA { return value; });
}

}  // namespace AscendC
