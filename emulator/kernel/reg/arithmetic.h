// Lane-wise arithmetic and logic.
#pragma once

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

}  // namespace AscendC::Reg
