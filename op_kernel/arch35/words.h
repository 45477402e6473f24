// Registers as plain bits on the ascend950, and their way from and to densely packed codes of any width.
#pragma once

#include "vector.h"

namespace aq {

// What Reg::Cast calls a narrow format.
// clang-format off
template <Format format> struct CastType;
template <> struct CastType<Format::F16> { using Type = half; };
template <> struct CastType<Format::BF16> { using Type = bfloat16_t; };
template <> struct CastType<Format::HIF8> { using Type = hifloat8_t; };
template <> struct CastType<Format::E5M2> { using Type = fp8_e5m2_t; };
template <> struct CastType<Format::E4M3> { using Type = fp8_e4m3fn_t; };
template <> struct CastType<Format::E2M1> { using Type = fp4x2_e2m1_t; };
template <> struct CastType<Format::E1M2> { using Type = fp4x2_e1m2_t; };
template <> struct CastType<Format::I4> { using Type = int4x2_t; };
template <> struct CastType<Format::I8> { using Type = int8_t; };
template <> struct CastType<Format::I16> { using Type = int16_t; };
// clang-format on

// Converts in place.
template <typename To, typename From, RoundMode rounding = RoundMode::UNKNOWN,
          Reg::SatMode saturation = Reg::SatMode::UNKNOWN, typename Lanes>
__simd_callee__ inline void CastLanes(Lanes& lanes, Reg::MaskReg& all)
{
    Reg::Cast<To, From, CAST_TRAIT<sizeof(To) == sizeof(From), rounding, saturation>>(
        (Reg::RegTensor<To>&)lanes, (Reg::RegTensor<From>&)lanes, all);
}

// The bitwise instructions and Select take no scalar.
__simd_callee__ inline void AndWith(Words& dst, Words& src, uint32_t bits, Reg::MaskReg& all)
{
    Words constant;
    Reg::Duplicate(constant, bits);
    Reg::And(dst, src, constant, all);
}

__simd_callee__ inline void OrWith(Words& dst, Words& src, uint32_t bits, Reg::MaskReg& all)
{
    Words constant;
    Reg::Duplicate(constant, bits);
    Reg::Or(dst, src, constant, all);
}

__simd_callee__ inline void SetWhere(Words& words, uint32_t bits, Reg::MaskReg& where)
{
    Words constant;
    Reg::Duplicate(constant, bits);
    Reg::Select(words, constant, words, where);
}

// dst = minuend - src
__simd_callee__ inline void SubtractFrom(Words& dst, uint32_t minuend, Words& src, Reg::MaskReg& all)
{
    Words constant;
    Reg::Duplicate(constant, minuend);
    Reg::Sub(dst, constant, src, all);
}

// A signed comparison.
template <CMPMODE relation>
__simd_callee__ inline void Where(Reg::MaskReg& where, Words& words, int32_t bound, Reg::MaskReg& all)
{
    Reg::Compares<int32_t, relation>(where, (SignedWords&)words, bound, all);
}

// Sets the last bit of `words` where `lost` is not zero. After a truncation, that is rounding to odd.
__simd_callee__ inline void Stick(Words& words, Words& lost, Reg::MaskReg& all)
{
    Words any;
    Reg::Mins(any, lost, 1U, all);
    Reg::Or(words, words, any, all);
}

// The 4-bit floats come only from bfloat16, which is a float's upper half. Rounded to odd, it keeps every tie apart.
// The result takes one half of each word, and the other is zero.
template <Reg::RegLayout place>
__simd_callee__ inline void OddBfloat16(Words& dst, Words& floats, Reg::MaskReg& all)
{
    Words lost;
    AndWith(lost, floats, 0xFFFF, all);
    Reg::ShiftRights(dst, floats, int16_t{16}, all);
    Stick(dst, lost, all);
    if constexpr (place == Reg::RegLayout::ONE) {
        Reg::ShiftLefts(dst, dst, int16_t{16}, all);
    }
}

// Fills the lanes with consecutive codes. Of a code longer than a lane, `high` gets the next word, and the rest is
// dropped. A load reads at least 64 bytes, so 4-bit codes need 32 bytes of padding. They stay two to a lane.
template <uint32_t bits, typename Lane>
__simd_callee__ inline void LoadCodes(Reg::RegTensor<Lane>& low, Words& high, __ubuf__ uint8_t* src)
{
    using Dist = Reg::LoadDist;
    constexpr uint32_t LANE_BITS = 8 * sizeof(Lane);
    __ubuf__ Lane* lanes = (__ubuf__ Lane*)src;
    if constexpr (bits == 128) {
        Words nextLow;
        Words nextHigh;
        Words dropped;
        LoadCodes<64>(low, high, src);
        LoadCodes<64>(nextLow, nextHigh, src + 2 * LANES<uint8_t>);
        Reg::DeInterleave(low, dropped, low, nextLow);
        Reg::DeInterleave(high, dropped, high, nextHigh);
    } else if constexpr (bits == 64) {
        Reg::LoadAlign<Lane, Dist::DIST_DINTLV_B32>(low, high, lanes);
    } else if constexpr (bits == LANE_BITS) {
        Reg::LoadAlign(low, lanes);
    } else if constexpr (bits == 16) {
        Reg::LoadAlign<uint16_t, Dist::DIST_UNPACK_B16>((HalfWords&)low, (__ubuf__ uint16_t*)src);
    } else {
        constexpr Dist SPREAD = LANE_BITS == 16 ? Dist::DIST_UNPACK_B8 : Dist::DIST_UNPACK4_B8;
        Reg::LoadAlign<uint8_t, SPREAD>((Reg::RegTensor<uint8_t>&)low, src);
    }
}

// The reverse. A code of 128 bits ends in zeros.
template <uint32_t bits, typename Lane>
__simd_callee__ inline void StoreCodes(__ubuf__ uint8_t* dst, Reg::RegTensor<Lane>& low, Words& high, Reg::MaskReg& all)
{
    using Dist = Reg::StoreDist;
    constexpr uint32_t LANE_BITS = 8 * sizeof(Lane);
    __ubuf__ Lane* lanes = (__ubuf__ Lane*)dst;
    if constexpr (bits == 128) {
        Words nextLow;
        Words nextHigh;
        Words zeros;
        Reg::Duplicate(zeros, 0U);
        Reg::Interleave(low, nextLow, low, zeros);
        Reg::Interleave(high, nextHigh, high, zeros);
        StoreCodes<64>(dst, low, high, all);
        StoreCodes<64>(dst + 2 * LANES<uint8_t>, nextLow, nextHigh, all);
    } else if constexpr (bits == 64) {
        Reg::StoreAlign<Lane, Dist::DIST_INTLV_B32>(lanes, low, high, all);
    } else if constexpr (bits == LANE_BITS) {
        Reg::StoreAlign(lanes, low, all);
    } else if constexpr (bits == 4) {
        Reg::MaskReg pairs = Reg::CreateMask<Lane, Reg::MaskPattern::VL32>();
        Reg::StoreAlign<Lane, Dist::DIST_PACK4_B32>(lanes, low, pairs);
    } else {
        constexpr Dist PACK = LANE_BITS == 16 ? Dist::DIST_PACK_B16
                              : bits == 16    ? Dist::DIST_PACK_B32
                                              : Dist::DIST_PACK4_B32;
        Reg::StoreAlign<Lane, PACK>(lanes, low, all);
    }
}

}  // namespace aq
