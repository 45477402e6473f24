// Fixed rearrangements of registers.
#pragma once

#include "compute.h"

namespace aqemu {

template <typename T, typename U>
AQ_INLINE void CheckInterleaving(const char* name, const U& dst0, const U& dst1)
{
    static_assert(takes::MOVABLE<ElementOf<T, U>>, "Interleave and DeInterleave do not take this type");
    static_assert(sizeof(LaneOf<U>) < 8, "Interleave and DeInterleave take 64-bit elements only with RegTraitNumTwo");
    CheckTwoDestinations(name, &dst0, &dst1);
}

template <typename Narrow, typename Wide>
constexpr bool IS_HALF_OF = takes::INTEGERS<Narrow> && takes::INTEGERS<Wide> && sizeof(Wide) == 2 * sizeof(Narrow);

}  // namespace aqemu

namespace AscendC::Reg {

template <typename T = DefaultType, typename U>
AQ_INLINE void Interleave(U& dstReg0, U& dstReg1, U& srcReg0, U& srcReg1)
{
    AQ_TIMED({"Interleave"});
    using namespace aqemu;
    CheckInterleaving<T>("Interleave", dstReg0, dstReg1);
    AQ_UNROLL
    for (int i = 0; i < U::REG_NUM; ++i) {
        ZipBoth<LaneOf<U>>(RegisterOf(dstReg0, i), RegisterOf(dstReg1, i), RegisterOf(srcReg0, i),
                           RegisterOf(srcReg1, i));
    }
}

template <typename T = DefaultType, typename U>
AQ_INLINE void DeInterleave(U& dstReg0, U& dstReg1, U& srcReg0, U& srcReg1)
{
    AQ_TIMED({"DeInterleave"});
    using namespace aqemu;
    CheckInterleaving<T>("DeInterleave", dstReg0, dstReg1);
    AQ_UNROLL
    for (int i = 0; i < U::REG_NUM; ++i) {
        UnzipBoth<LaneOf<U>>(RegisterOf(dstReg0, i), RegisterOf(dstReg1, i), RegisterOf(srcReg0, i),
                             RegisterOf(srcReg1, i));
    }
}

// The other half is zeros: CANN's library joins two packed halves with Or.
template <typename T = DefaultType, typename U = DefaultType, HighLowPart part = HighLowPart::LOWEST, typename S,
          typename V>
AQ_INLINE void Pack(S& dstReg, V& srcReg)
{
    AQ_TIMED({"Pack"});
    using namespace aqemu;
    using Narrow = ElementOf<T, S>;
    static_assert(IS_HALF_OF<Narrow, ElementOf<U, V>> && std::is_unsigned_v<Narrow>,
                  "Pack takes an integer to the unsigned type of half its size");
    if constexpr (V::REG_NUM == 2) {
        static_assert(part == HighLowPart::LOWEST, "Pack takes only HighLowPart::LOWEST for RegTraitNumTwo");
        RegisterOf(dstReg, 0) = srcReg.reg[0];
    } else {
        PackLowHalves<Narrow, part == HighLowPart::HIGHEST>(dstReg, srcReg);
    }
}

template <typename T = DefaultType, typename U = DefaultType, HighLowPart part = HighLowPart::LOWEST, typename S,
          typename V>
AQ_INLINE void UnPack(S& dstReg, V& srcReg)
{
    AQ_TIMED({"UnPack"});
    using namespace aqemu;
    using Wide = ElementOf<T, S>;
    using Narrow = ElementOf<U, V>;
    static_assert(IS_HALF_OF<Narrow, Wide> && std::is_signed_v<Narrow> == std::is_signed_v<Wide>,
                  "UnPack takes an integer to twice its size, with the same sign");
    const Register low = srcReg;
    Register high = Zeros();
    if constexpr (std::is_signed_v<Narrow>) {
        MapLanes<Narrow, MaskMergeMode::ZEROING>(high, FullMask(), [](Vec<Narrow> a) AQ_LAMBDA { return a < 0; }, low);
    }
    if constexpr (S::REG_NUM == 2) {
        static_assert(part == HighLowPart::LOWEST, "UnPack takes only HighLowPart::LOWEST for RegTraitNumTwo");
        dstReg.reg[0] = low;
        dstReg.reg[1] = high;
    } else {
        Zip<Narrow, part == HighLowPart::HIGHEST>(dstReg, low, high);
    }
}

}  // namespace AscendC::Reg
