#pragma once

#include "../../simd/float16.h"
#include "../../simd/hifloat8.h"
#include "../system.h"
#include "register.h"

namespace aqemu {

AQ_INLINE Saturation FloatSaturation(bool traitSaturates)
{
    const auto bit = [](int index) AQ_LAMBDA { return static_cast<int32_t>(CtrlInVectorFunction() >> index & 1); };
    const int32_t global = bit(ctrl::GLOBAL_SATURATION);
    const int32_t overflows = (global & bit(ctrl::FLOATS_OVERFLOW)) | (~global & !traitSaturates);
    return {overflows, overflows | bit(ctrl::SATURATION_KEEPS_NAN)};
}

template <typename Y, AscendC::RoundMode rounding>
AQ_INLINE void EncodeFloat8(U32 (&lanes)[PARTS], Saturation mode)
{
    using AscendC::RoundMode;
    if constexpr (std::is_same_v<Y, hifloat8_t>) {
        static_assert(rounding == RoundMode::CAST_ROUND || rounding == RoundMode::CAST_HYBRID,
                      "Cast to hifloat8_t takes CAST_ROUND or CAST_HYBRID");
        hif8::Encode<rounding == RoundMode::CAST_HYBRID>(lanes, mode);
    } else {
        static_assert(rounding == RoundMode::CAST_RINT, "Cast to FP8 takes CAST_RINT");
        AQ_UNROLL
        for (U32& part : lanes) {
            part = EncodeFloat<std::conditional_t<std::is_same_v<Y, fp8_e5m2_t>, E5M2, E4M3>>((F32)part, mode);
        }
    }
}

}  // namespace aqemu

namespace AscendC::Reg {

// The layout says which slot of each 32-bit lane holds the narrow element. The mask selects source elements.
template <typename T = DefaultType, typename U = DefaultType, const CastTrait& trait = castTrait, typename S,
          typename V>
AQ_INLINE void Cast(S& dstReg, V& srcReg, MaskReg& mask)
{
    using namespace aqemu;
    using To = ElementOf<T, S>;
    using From = ElementOf<U, V>;
    constexpr int SLOT = static_cast<int>(trait.layoutMode);
    static_assert(trait.mrgMode == MaskMergeMode::ZEROING, "Cast takes MaskMergeMode::ZEROING");
    if constexpr (std::is_same_v<To, float> && IS_ONE_OF<From, half, bfloat16_t>) {
        static_assert(SLOT == 0 || SLOT == 1, "this Cast takes RegLayout::ZERO or ONE");
        const auto undefinedPart = [&](int i) AQ_LAMBDA {
            const Bytes spoilt =
                (Undefined(srcReg, i) & mask.Lanes<From>(i)) | SpreadLowestByte<From>(Undefined(mask, i));
            return SpreadAnyByte<float>((Bytes)((U32)spoilt >> (16 * SLOT) & 0xFFFF));
        };
        Trace(dstReg, undefinedPart, srcReg, mask);
        AQ_UNROLL
        for (int i = 0; i < PARTS; ++i) {
            const U32 code = (U32)(srcReg.part[i] & mask.Lanes<From>(i)) >> (16 * SLOT);
            dstReg.part[i] = (Bytes)(std::is_same_v<From, half> ? DecodeHalf(code) : DecodeBfloat16(code));
        }
    } else {
        static_assert(std::is_same_v<From, float> && IS_ONE_OF<To, hifloat8_t, fp8_e5m2_t, fp8_e4m3fn_t>,
                      "the emulator has no Cast for this pair");
        static_assert(SLOT >= 0 && trait.satMode != SatMode::UNKNOWN, "this Cast needs a RegLayout and a SatMode");
        const auto undefinedPart = [&](int i) AQ_LAMBDA {
            const Bytes spoilt =
                (Undefined(srcReg, i) & mask.Lanes<float>(i)) | SpreadLowestByte<float>(Undefined(mask, i));
            return (Bytes)((U32)SpreadAnyByte<float>(spoilt) & 0xFFU << (8 * SLOT));
        };
        Trace(dstReg, undefinedPart, srcReg, mask);
        U32 lanes[PARTS];
        AQ_UNROLL
        for (int i = 0; i < PARTS; ++i) {
            lanes[i] = (U32)srcReg.part[i];
        }
        EncodeFloat8<To, trait.roundMode>(lanes, FloatSaturation(trait.satMode == SatMode::SAT));
        AQ_UNROLL
        for (int i = 0; i < PARTS; ++i) {
            dstReg.part[i] = (Bytes)(lanes[i] << (8 * SLOT)) & mask.Lanes<float>(i);
        }
    }
}

}  // namespace AscendC::Reg
