// Lane-wise arithmetic and logic, and reductions.
#pragma once

#include <limits>

#include "register.h"

namespace AscendC::Reg {

#define AQ_BINARY_INSTRUCTION(Name, supported, expression)                                          \
    template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U>    \
    AQ_INLINE void Name(U& dstReg, U& srcReg0, U& srcReg1, MaskReg& mask)                           \
    {                                                                                               \
        using E = aqemu::ElementOf<T, U>;                                                           \
        static_assert(supported, "the emulator has no " #Name " for this type");                    \
        const auto compute = [](aqemu::Vec<E> a, aqemu::Vec<E> b) AQ_LAMBDA { return expression; }; \
        aqemu::MapLanes<E, mode>(dstReg, mask, compute, srcReg0, srcReg1);                          \
    }

AQ_BINARY_INSTRUCTION(And, std::is_integral_v<E>, (a & b))
AQ_BINARY_INSTRUCTION(Or, std::is_integral_v<E>, (a | b))
AQ_BINARY_INSTRUCTION(Max, std::is_integral_v<E>, aqemu::Larger(a, b))
AQ_BINARY_INSTRUCTION(Mul, (std::is_same_v<E, float>), (a * b))

#undef AQ_BINARY_INSTRUCTION

// Lane 0 gets the largest selected element, and lane 1 the index of its first occurrence.
template <ReduceType type, typename T = DefaultType, typename U = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, typename V>
AQ_INLINE void Reduce(S& dstReg, V srcReg, MaskReg mask)
{
    using E = aqemu::ElementOf<U, V>;
    static_assert(std::is_same_v<E, aqemu::ElementOf<T, S>> && std::is_integral_v<E> && sizeof(E) > 1,
                  "the emulator has no Reduce for this type");
    constexpr int LANES = aqemu::REGISTER_BYTES / sizeof(E);
    constexpr E LOWEST = std::numeric_limits<E>::lowest();
    E elements[LANES];
    AQ_UNROLL
    for (int i = 0; i < aqemu::PARTS; ++i) {
        const aqemu::Bytes part = aqemu::Blend(mask.Lanes<E>(i), srcReg.part[i], (aqemu::Bytes)aqemu::Splat(LOWEST));
        std::memcpy(elements + i * LANES / aqemu::PARTS, &part, sizeof(part));
    }
    E largest = LOWEST;
    for (const E element : elements) {
        largest = aqemu::Larger(largest, element);
    }
    E index = LANES;
    for (E lane = 0; lane < LANES; ++lane) {
        index = aqemu::Smaller<E>(index, elements[lane] == largest ? lane : LANES);
    }
    static_cast<aqemu::Register&>(dstReg) = {{(aqemu::Bytes)aqemu::Vec<E>{largest, index}}};
}

}  // namespace AscendC::Reg
