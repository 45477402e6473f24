// The basics of vector functions, on the ascend950's register API.
#pragma once

#include "../formats/scalar.h"

namespace aq {

namespace Reg = AscendC::Reg;

template <typename T>
constexpr uint32_t LANES = AscendC::GetVecLen() / sizeof(T);

using Words = Reg::RegTensor<uint32_t>;
using SignedWords = Reg::RegTensor<int32_t>;
using FloatWords = Reg::RegTensor<float>;
using HalfWords = Reg::RegTensor<uint16_t>;

__aicore__ inline uint16_t RegistersFor(uint32_t count, uint32_t lanes)
{
    return static_cast<uint16_t>(AscendC::DivCeil(count, lanes));
}

// Selects the lanes [from, to), and moves both bounds on by one register.
template <typename T>
__simd_callee__ inline void UpdateRangeMask(Reg::MaskReg& mask, uint32_t& from, uint32_t& to)
{
    Reg::MaskReg before = Reg::UpdateMask<T>(from);
    Reg::MaskReg upTo = Reg::UpdateMask<T>(to);
    Reg::Not(mask, before, upTo);
}

// The narrower side of a Cast is in the low bits of each lane.
template <bool sameWidth, RoundMode rounding, Reg::SatMode saturation = Reg::SatMode::UNKNOWN>
inline constexpr Reg::CastTrait CAST_TRAIT = {sameWidth ? Reg::RegLayout::UNKNOWN : Reg::RegLayout::ZERO, saturation,
                                              Reg::MaskMergeMode::ZEROING, rounding};

// The narrower side is at this place in each lane.
template <Reg::RegLayout place, RoundMode rounding = RoundMode::UNKNOWN,
          Reg::SatMode saturation = Reg::SatMode::UNKNOWN>
inline constexpr Reg::CastTrait PLACED_TRAIT = {place, saturation, Reg::MaskMergeMode::ZEROING, rounding};

// 64 elements of any real type but int64_t.
template <typename T>
__simd_callee__ inline void LoadWide(Reg::RegTensor<WideLane<T>>& wide, __ubuf__ T* src, Reg::MaskReg& all)
{
    constexpr Reg::LoadDist SPREAD = sizeof(T) == 2 ? Reg::LoadDist::DIST_UNPACK_B16 : Reg::LoadDist::DIST_UNPACK4_B8;
    if constexpr (sizeof(T) == 4) {
        Reg::LoadAlign(wide, src);
    } else if constexpr (IS_AMONG<T, uint8_t>) {
        Reg::LoadAlign<T, SPREAD>((Reg::RegTensor<T>&)wide, src);
    } else {
        Reg::RegTensor<T> narrow;
        Reg::LoadAlign<T, SPREAD>(narrow, src);
        Reg::Cast<WideLane<T>, T, CAST_TRAIT<false, RoundMode::UNKNOWN>>(wide, narrow, all);
    }
}

// The even and the odd elements of a register of floats in 16-bit lanes.
template <typename Float>
__simd_callee__ inline void WidenPairs(FloatWords& even, FloatWords& odd, Reg::RegTensor<Float>& values,
                                       Reg::MaskReg& all)
{
    // An 8-bit float is the low byte of its 16-bit lane.
    constexpr Reg::RegLayout ODD = sizeof(Float) == 2 ? Reg::RegLayout::ONE : Reg::RegLayout::TWO;
    Reg::Cast<float, Float, PLACED_TRAIT<Reg::RegLayout::ZERO>>(even, values, all);
    Reg::Cast<float, Float, PLACED_TRAIT<ODD>>(odd, values, all);
}

// 128 floats of any type, as the even and the odd ones.
template <typename Float>
__simd_callee__ inline void LoadPairs(FloatWords& even, FloatWords& odd, __ubuf__ Float* src, Reg::MaskReg& all)
{
    if constexpr (sizeof(Float) == sizeof(float)) {
        Reg::LoadAlign<float, Reg::LoadDist::DIST_DINTLV_B32>(even, odd, src);
    } else {
        Reg::RegTensor<Float> values;
        Reg::LoadAlign(values, src);
        WidenPairs(even, odd, values, all);
    }
}

// CANN's own sequence, which is correctly rounded wherever nothing is subnormal. The plain Div may be a ULP off.
__simd_callee__ inline void NearestQuotient(FloatWords& y, FloatWords& a, FloatWords& b, Reg::MaskReg& all)
{
    static constexpr Reg::DivSpecificMode NEAREST = {Reg::MaskMergeMode::ZEROING, true,
                                                     AscendC::DivAlgo::PRECISION_0ULP_FTZ_TRUE};
    Reg::Div<float, &NEAREST>(y, a, b, all);
}

__simd_vf__ inline void RepeatInRegisters(__ubuf__ uint32_t* dst, uint32_t word0, uint32_t word1, uint32_t word2,
                                          uint32_t word3, uint16_t registers)
{
    Words first, second, even, odd, spare;
    Reg::Duplicate(first, word0);
    Reg::Duplicate(second, word2);
    Reg::Interleave(even, spare, first, second);
    Reg::Duplicate(first, word1);
    Reg::Duplicate(second, word3);
    Reg::Interleave(odd, spare, first, second);
    Reg::Interleave(first, spare, even, odd);
    Reg::MaskReg all = Reg::CreateMask<uint32_t>();
    for (uint16_t i = 0; i < registers; ++i) {
        Reg::StoreAlign(dst + i * LANES<uint32_t>, first, all);
    }
}

// Fills whole registers with four words, again and again.
__aicore__ inline void RepeatWords(const Tile<uint32_t>& tile, uint32_t count, const uint32_t (&words)[4], uint32_t)
{
    asc_vf_call<RepeatInRegisters>(Address(tile), words[0], words[1], words[2], words[3],
                                   RegistersFor(count, LANES<uint32_t>));
}

__simd_vf__ inline void ZeroRegisters(__ubuf__ int32_t* dst, uint32_t count, uint16_t registers)
{
    SignedWords zero;
    Reg::Duplicate(zero, 0);
    for (uint16_t i = 0; i < registers; ++i) {
        Reg::MaskReg mask = Reg::UpdateMask<int32_t>(count);
        Reg::StoreAlign(dst + i * LANES<int32_t>, zero, mask);
    }
}

__aicore__ inline void ZeroWords(const Tile<int32_t>& tile, uint32_t count)
{
    asc_vf_call<ZeroRegisters>(Address(tile), count, RegistersFor(count, LANES<int32_t>));
    AscendC::PipeBarrier<PIPE_V>();
}

}  // namespace aq
