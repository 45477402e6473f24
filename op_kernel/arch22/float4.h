// e2m1 on chips that have no instruction for it, with the bits that the ascend950's Cast gives.
//
// After PRESCALE, a code's magnitude is three bits of a half, subnormal included. Codes are packed and unpacked as
// int4, in which the sign bit counts -8.
#pragma once

#include "float8.h"

namespace aq {

constexpr int16_t FLOAT4_SHIFT = 9;

// Needs a FloatsSaturate, which turns NaN into 0. It overwrites the values, and `spare`, which has a lane for each.
__aicore__ inline void EncodeFloat4(const Tile<uint8_t>& codes, const Tile<float>& values, const Tile<int16_t>& spare,
                                    uint32_t count)
{
    using Short = int16_t;
    const Ordered v(count);
    const Tile<int16_t> steps = As<int16_t>(values);
    const Tile<int16_t> isOdd = steps[AscendC::AlignUp(count, 16)];
    // Rounding to odd keeps a half off every tie that its float was not on.
    v.Cast(As<half>(spare), values, RoundMode::CAST_ODD);
    v.KeepLowBits(steps, spare, 15);
    v.Mins(steps, steps, Short{7 << FLOAT4_SHIFT});
    v.ShiftLeftLogical(isOdd, steps, 15 - FLOAT4_SHIFT);
    v.ShiftRightLogical(isOdd, isOdd, 15);
    v.Add(steps, steps, isOdd);
    v.Adds(steps, steps, Short{(1 << FLOAT4_SHIFT) / 2 - 1});
    v.ShiftRightLogical(steps, steps, FLOAT4_SHIFT);
    v.ShiftRightLogical(spare, spare, 15);
    v.Muls(spare, spare, Short{-8});
    v.Add(steps, steps, spare);
    v.Cast(As<half>(spare), steps, RoundMode::CAST_RINT);
    v.Cast(As<AscendC::int4b_t>(codes), As<half>(spare), RoundMode::CAST_RINT);
}

__aicore__ inline void DecodeFloat4(const Tile<float>& dst, const Tile<uint8_t>& codes, const Scratch& scratch,
                                    uint32_t count)
{
    const Ordered v(count);
    const Tile<int16_t> bits = As<int16_t>(scratch.a);
    v.Cast(As<half>(bits), As<AscendC::int4b_t>(codes), RoundMode::CAST_NONE);
    v.Cast(bits, As<half>(bits), RoundMode::CAST_RINT);
    v.Muls(bits, bits, int16_t{1 << FLOAT4_SHIFT});
    KeepBitsInPlace(bits, 0x8000 | 7 << FLOAT4_SHIFT, As<int16_t>(dst), count);
    v.Cast(dst, As<half>(bits), RoundMode::CAST_NONE);
    v.Muls(dst, dst, 1.0f / PRESCALE<Format::E2M1>);
}

}  // namespace aq
