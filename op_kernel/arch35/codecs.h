// Each format's decoder, and its encoder that overflows, on the register API. Each takes a register's worth of
// consecutive elements. The encoders need a TraitsDecideSaturation.
#pragma once

#include "float64.h"

namespace aq {

using Longs = Reg::RegTensor<int64_t, Reg::RegTraitNumTwo>;

// Extends an integer or a bool to its lane, and with `toLong` through `high` too.
template <Format format, bool toLong = false, typename Lane>
__simd_callee__ inline void DecodeInteger(Reg::RegTensor<Lane>& low, Words& high, __ubuf__ uint8_t* src,
                                          Reg::MaskReg& all)
{
    LoadCodes<BITS<format>>(low, high, src);
    if constexpr (format == Format::BOOLEAN) {
        Reg::Mins(low, low, Lane{1}, all);
    } else if constexpr (IS_SIGNED_WHOLE<format> && BITS<format> < 8 * sizeof(Lane)) {
        using Signed = Either<sizeof(Lane) == 2, int16_t, int32_t>;
        CastLanes<Signed, typename CastType<format>::Type>(low, all);
    }
    if constexpr (toLong && BITS<format> < 64 && IS_SIGNED_WHOLE<format>) {
        Reg::ShiftRights((SignedWords&)high, (SignedWords&)low, int16_t{31}, all);
    } else if constexpr (toLong && BITS<format> < 64) {
        Reg::Duplicate(high, 0U);
    }
}

// Keeps the low bits.
template <Format format, typename Lane>
__simd_callee__ inline void EncodeInteger(__ubuf__ uint8_t* dst, Reg::RegTensor<Lane>& low, Words& high,
                                          Reg::MaskReg& all)
{
    if constexpr (format == Format::I4) {
        Reg::Pack<uint16_t, uint32_t>((HalfWords&)low, low);
        CastLanes<int4x2_t, int16_t, RoundMode::UNKNOWN, Reg::SatMode::NO_SAT>(low, all);
    }
    StoreCodes<BITS<format>>(dst, low, high, all);
}

template <uint32_t bits, RoundMode rounding>
__simd_callee__ inline void RoundSigned(Words& result, Words& low, Words& high, Reg::MaskReg& all)
{
    if constexpr (bits == 64) {
        Longs whole;
        Reg::Move((Words&)whole.reg[0], low);
        Reg::Move((Words&)whole.reg[1], high);
        Reg::Cast<float, int64_t, CAST_TRAIT<false, rounding>>((FloatWords&)result, whole, all);
    } else {
        Reg::Move(result, low);
        CastLanes<float, int32_t, rounding>(result, all);
    }
}

// An integer of 32 or 64 bits becomes a float in `low`, rounded to nearest even or to odd.
template <uint32_t bits, bool isSigned, bool odd>
__simd_callee__ inline void IntegerToFloat(Words& low, Words& high, Reg::MaskReg& all)
{
    if constexpr (!isSigned) {
        // Cast takes only signed integers, so a value with its top bit set goes as its half, rounded to odd.
        Words& top = bits == 64 ? high : low;
        Words halving;
        Words part;
        Reg::ShiftRights(halving, top, int16_t{31}, all);
        Reg::And(part, low, halving, all);
        Reg::ShiftRight(low, low, (SignedWords&)halving, all);
        Reg::Or(low, low, part, all);
        if constexpr (bits == 64) {
            Reg::And(part, high, halving, all);
            Reg::ShiftLefts(part, part, int16_t{31}, all);
            Reg::Or(low, low, part, all);
            Reg::ShiftRight(high, high, (SignedWords&)halving, all);
        }
        IntegerToFloat<bits, true, odd>(low, high, all);
        Reg::ShiftLefts(halving, halving, int16_t{23}, all);
        Reg::Add(low, low, halving, all);
    } else if constexpr (odd) {
        Words down;
        Words up;
        RoundSigned<bits, RoundMode::CAST_FLOOR>(down, low, high, all);
        RoundSigned<bits, RoundMode::CAST_CEIL>(up, low, high, all);
        Reg::Min(low, down, up, all);
        Reg::Xor(up, up, down, all);
        Stick(low, up, all);
    } else {
        RoundSigned<bits, RoundMode::CAST_RINT>(low, low, high, all);
    }
}

// The float in `low` becomes an integer of 32 or 64 bits. It truncates and saturates, and NaN gives 0.
template <uint32_t bits, bool isSigned>
__simd_callee__ inline void FloatToInteger(Words& low, Words& high, Reg::MaskReg& all)
{
    FloatWords& values = (FloatWords&)low;
    if constexpr (!isSigned) {
        // The top bit comes off as a float, exactly, and goes back on as a bit.
        constexpr uint32_t TOP_BIT_AS_FLOAT = (127 + bits - 1) << 23;
        Words topBit;
        Reg::MaskReg where;
        Where<CMPMODE::LT>(where, low, 0, all);
        SetWhere(low, 0, where);
        Reg::Compares<float, CMPMODE::GE>(where, values, bits == 64 ? 0x1p63f : 0x1p31f, all);
        Reg::Duplicate(topBit, 0U);
        SetWhere(topBit, TOP_BIT_AS_FLOAT, where);
        Reg::Sub(values, values, (FloatWords&)topBit, all);
        FloatToInteger<bits, true>(low, high, all);
        Words& top = bits == 64 ? high : low;
        OrWith(topBit, top, SIGN_BIT, all);
        Reg::Select(top, topBit, top, where);
    } else if constexpr (bits == 64) {
        Longs whole;
        Reg::Cast<int64_t, float, CAST_TRAIT<false, RoundMode::CAST_TRUNC, Reg::SatMode::SAT>>(whole, values, all);
        Reg::Move(low, (Words&)whole.reg[0]);
        Reg::Move(high, (Words&)whole.reg[1]);
    } else {
        CastLanes<int32_t, float, RoundMode::CAST_TRUNC, Reg::SatMode::SAT>(low, all);
    }
}

// The values of 64 elements, or their real parts. What a float cannot hold is rounded to nearest even, or else to odd,
// after which a narrower format still rounds as if from the exact value.
template <Format format, bool odd = false>
__simd_callee__ inline void DecodeFloat(FloatWords& values, __ubuf__ uint8_t* src, Reg::MaskReg& all)
{
    constexpr Format REAL = PART<format>;
    Words& low = (Words&)values;
    Words high;
    if constexpr (BITS<format> == 4) {
        Words zeros;
        Reg::Duplicate(zeros, 0U);
        LoadCodes<4>(low, high, src);
        CastLanes<bfloat16_t, typename CastType<format>::Type>(low, all);
        Reg::Interleave((HalfWords&)low, (HalfWords&)high, (HalfWords&)zeros, (HalfWords&)low);
    } else if constexpr (IS_WHOLE<format>) {
        constexpr bool SHORT = BITS<format> < 32;
        DecodeInteger<format>(low, high, src, all);
        IntegerToFloat<SHORT ? 32 : BITS<format>, SHORT || IS_SIGNED_WHOLE<format>, odd && !SHORT>(low, high, all);
    } else {
        LoadCodes<BITS<format>>(low, high, src);
        if constexpr (REAL == Format::F64) {
            float64::ToFloat<odd>(low, high, all);
        } else if constexpr (REAL != Format::F32) {
            CastLanes<float, typename CastType<REAL>::Type>(low, all);
        }
    }
}

// Stores 64 values in a float format, or as real parts, rounded once. It overwrites them. Overflow gives inf, or NaN
// where there is no inf. The 4-bit formats have neither: they clamp, and NaN gives 0.
template <Format format>
__simd_callee__ inline void EncodeFloat(__ubuf__ uint8_t* dst, FloatWords& values, Reg::MaskReg& all)
{
    constexpr Format REAL = PART<format>;
    Words& low = (Words&)values;
    Words high;
    if constexpr (BITS<format> == 4) {
        OddBfloat16<Reg::RegLayout::ZERO>(high, low, all);
        Reg::Pack<uint16_t, uint32_t>((HalfWords&)low, high);
        CastLanes<typename CastType<format>::Type, bfloat16_t, RoundMode::CAST_RINT>(low, all);
    } else if constexpr (REAL == Format::F64) {
        float64::FromFloat(low, high, all);
    } else if constexpr (REAL == Format::F32) {
        Reg::Duplicate(high, 0U);
    } else {
        constexpr RoundMode NEAREST = format == Format::HIF8 ? RoundMode::CAST_ROUND : RoundMode::CAST_RINT;
        CastLanes<typename CastType<REAL>::Type, float, NEAREST, Reg::SatMode::NO_SAT>(low, all);
    }
    StoreCodes<BITS<format>>(dst, low, high, all);
}

}  // namespace aq
