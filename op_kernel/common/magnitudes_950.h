// The largest magnitude of part of a tile, on the register API.
#ifndef AQ_OP_KERNEL_COMMON_MAGNITUDES_950_H
#define AQ_OP_KERNEL_COMMON_MAGNITUDES_950_H

#include "group_amax.h"
#include "registers.h"

namespace aq {

// Raises one maximum in UB to the largest magnitude in any number of registers. `magnitude` holds a constant.
template <typename X>
struct RunningMaximum {
    using Bits = MagnitudeBits<X>;
    static constexpr bool NARROW = sizeof(X) == 2;
    static constexpr Bits ALL_BUT_SIGN = NARROW ? 0x7FFF : 0x7FFFFFFF;

    __simd_callee__ static inline void Begin(Reg::RegTensor<Bits>& largest, Reg::RegTensor<Bits>& magnitude,
                                             __ubuf__ Bits* amax)
    {
        constexpr Reg::LoadDist BROADCAST = NARROW ? Reg::LoadDist::DIST_BRC_B16 : Reg::LoadDist::DIST_BRC_B32;
        Reg::LoadAlign<Bits, BROADCAST>(largest, amax);
        Reg::Duplicate(magnitude, ALL_BUT_SIGN);
    }

    __simd_callee__ static inline void Observe(Reg::RegTensor<Bits>& largest, Reg::RegTensor<X>& values,
                                               Reg::RegTensor<Bits>& magnitude, Reg::MaskReg& valid, Reg::MaskReg& all)
    {
        Reg::RegTensor<Bits> bits;
        Reg::And(bits, (Reg::RegTensor<Bits>&)values, magnitude, valid);
        Reg::Max(largest, largest, bits, all);
    }

    // The store needs no barrier after Begin's load of the same address: both go through one register.
    __simd_callee__ static inline void Finish(__ubuf__ Bits* amax, Reg::RegTensor<Bits>& largest, Reg::MaskReg& all)
    {
        constexpr Reg::StoreDist FIRST =
            NARROW ? Reg::StoreDist::DIST_FIRST_ELEMENT_B16 : Reg::StoreDist::DIST_FIRST_ELEMENT_B32;
        Reg::Reduce<Reg::ReduceType::MAX>(largest, largest, all);
        Reg::StoreAlign<Bits, FIRST>(amax, largest, all);
    }
};

}  // namespace aq

#endif
