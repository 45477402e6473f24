// The quantizers' encoder, on the register API. It needs a TraitsDecideSaturation.
#pragma once

#include "words.h"

namespace aq {

// To an 8-bit float, e2m1, int8 or int4. It rounds to nearest even, but hifloat8 ties away or follows the `hybrid`
// rule. What is too large gives the largest code, and NaN gives 0.
template <Format format, bool hybrid = false>
struct SaturatingEncoder {
    // 64 values. Each code is the low byte of its word.
    __simd_callee__ static inline void Encode(HalfWords& codes, FloatWords& values, Reg::MaskReg& all)
    {
        static_assert(IS_FLOAT8<format>);
        Round<Reg::RegLayout::ZERO>(codes, values, all);
    }

    // 128 values, as the even and the odd ones. Each result takes a 16-bit lane.
    __simd_callee__ static inline void EncodePairs(HalfWords& codes, FloatWords& even, FloatWords& odd,
                                                   Reg::MaskReg& all)
    {
        HalfWords oddCodes;
        Round<Reg::RegLayout::ZERO>(codes, even, all);
        Round<IS_FLOAT8<format> ? Reg::RegLayout::TWO : Reg::RegLayout::ONE>(oddCodes, odd, all);
        Reg::Or(codes, codes, oddCodes, all);
        if constexpr (format == Format::I4) {
            CastLanes<int4x2_t, int16_t, RoundMode::UNKNOWN, Reg::SatMode::SAT>(codes, all);
        } else if constexpr (format == Format::E2M1) {
            CastLanes<fp4x2_e2m1_t, bfloat16_t, RoundMode::CAST_RINT>(codes, all);
        } else if constexpr (format == Format::I8) {
            // No cast leads from int16 to int8.
            Reg::RegTensor<int16_t>& wholes = (Reg::RegTensor<int16_t>&)codes;
            Reg::Maxs(wholes, wholes, int16_t{-128}, all);
            Reg::Mins(wholes, wholes, int16_t{127}, all);
        }
    }

    // Packs what EncodePairs gave.
    __simd_callee__ static inline void StorePairs(__ubuf__ uint8_t* dst, HalfWords& codes, Reg::MaskReg& all)
    {
        constexpr Reg::StoreDist PACK =
            BITS<format> == 4 ? Reg::StoreDist::DIST_PACK4_B32 : Reg::StoreDist::DIST_PACK_B16;
        Reg::StoreAlign<uint8_t, PACK>(dst, (Reg::RegTensor<uint8_t>&)codes, all);
    }

private:
    static constexpr RoundMode ROUNDING = format != Format::HIF8 ? RoundMode::CAST_RINT
                                          : hybrid               ? RoundMode::CAST_HYBRID
                                                                 : RoundMode::CAST_ROUND;

    template <Reg::RegLayout place>
    __simd_callee__ static inline void Round(HalfWords& codes, FloatWords& values, Reg::MaskReg& all)
    {
        if constexpr (format == Format::E2M1) {
            OddBfloat16<place>((Words&)codes, (Words&)values, all);
        } else {
            using Code = typename CastType<IS_FLOAT8<format> ? format : Format::I16>::Type;
            Reg::Cast<Code, float, PLACED_TRAIT<place, ROUNDING, Reg::SatMode::SAT>>((Reg::RegTensor<Code>&)codes,
                                                                                     values, all);
        }
    }
};

}  // namespace aq
