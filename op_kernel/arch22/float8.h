// e4m3fn and e5m2 on chips that have no instruction for them, with the bits that the ascend950's Cast gives.
//
// e5m2 is the top byte of a half. So is e4m3, subnormals included, after a division by 256 and without the top bit of
// the exponent. The floats are narrowed once, rounding to odd, which keeps a half off every tie that its float was not
// on. All else is integer arithmetic on 16-bit lanes, and then on pairs of bytes.
#pragma once

#include "bits.h"

namespace aq {

// Before encoding, the caller multiplies the values by this, and can often do so for free.
template <Format format>
constexpr float PRESCALE = format == Format::E4M3   ? 0x1p-8f
                           : format == Format::E2M1 ? 0x1p-14f
                                                    : 1.0f;

// Needs a CastsSaturate. To saturate it also needs a FloatsSaturate, which turns NaN into 0; otherwise an overflow
// takes the code after the largest value.
//
// With the count rounded up to 512, `steps` holds two lanes for each element and BANK_SHIFT, and `spare` one lane.
// `steps` may be where the values are. An instruction takes twice as long if its two sources share banks of UB, or if
// it writes where it is about to read. Neither happens if the codes, `steps` and `spare` each lie in 64 KiB of their
// own, the last two an odd multiple of 256 bytes apart.
template <Format format, bool saturates>
__aicore__ inline void EncodeFloat8(const Tile<uint8_t>& codes, const Tile<float>& values, const Tile<int16_t>& steps,
                                    const Tile<int16_t>& spare, uint32_t count)
{
    using Short = int16_t;
    constexpr Short DROPPED = format == Format::E4M3 ? 7 : 8;
    constexpr Short STEP = 1 << DROPPED;
    // What lifts the largest code to 127, where a cast to int8 saturates.
    constexpr Short LIFT = !saturates ? 0 : format == Format::E4M3 ? 1 : 4;
    constexpr uint32_t SKEW = BANK_SHIFT / sizeof(Short);
    const Tile<half> halves = As<half>(spare);
    if (count % 2 != 0) {
        // The last code needs a partner.
        uint64_t partner[2] = {1ULL << count % REPEAT_WORDS, 0};
        AscendC::Duplicate(values[count - count % REPEAT_WORDS], 0.0f, partner, 1, 1, REPEAT_BLOCKS);
        AscendC::PipeBarrier<PIPE_V>();
        ++count;
    }
    const Ordered v(count);
    if constexpr (saturates) {
        v.Cast(halves, values, RoundMode::CAST_ODD);
    } else {
        // Every NaN becomes the one that gives code 7F. Compare takes only whole repeats.
        constexpr Short ONE_NAN = 0x7F00;
        Ordered(AscendC::AlignUp(count, REPEAT_WORDS)).Compare(codes, values, values, CMPMODE::EQ);
        v.Cast(halves, values, RoundMode::CAST_ODD);
        v.Duplicate(steps, ONE_NAN);
        v.Select(halves, codes, halves, As<half>(steps), AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE);
    }

    // Rounding to nearest even steps up to an odd code just past a tie, and to an even one at the tie. Each kind of
    // step is counted by a shift. One shift is logical and one is not, so the sign cancels in their sum.
    const Tile<int16_t>& evenSteps = steps;
    const Tile<int16_t> oddSteps = steps[AscendC::AlignUp(count, 4 * SKEW) + SKEW];
    v.Adds(oddSteps, spare, Short{3 * STEP / 2 - 1 + (LIFT == 1 ? 2 * STEP : 0)});
    v.ShiftRightLogical(oddSteps, oddSteps, DROPPED + 1);
    if constexpr (LIFT > 1) {
        v.Adds(oddSteps, oddSteps, LIFT);  // before the shift it would overflow
    }
    v.Adds(spare, spare, Short{STEP / 2});
    v.ShiftRight(evenSteps, spare, Short{DROPPED + 1});
    // The difference is far beyond 127 where the sign is set, and is not positive elsewhere.
    v.SubReluCast(As<int8_t>(codes), evenSteps, spare);
    v.AddReluCast(As<int8_t>(spare), oddSteps, evenSteps);

    // Modulo 2^16, this times 127 is 128.
    constexpr Short TO_SIGN_BITS = -0x4080;
    static_assert(static_cast<uint16_t>(TO_SIGN_BITS * 127) == 128);
    const Ordered pairs(count / 2);
    const Tile<int16_t>& signs = steps;
    pairs.Muls(signs, As<Short>(codes), TO_SIGN_BITS);
    if constexpr (LIFT > 0) {
        pairs.Adds(spare, spare, Short{-LIFT * 0x0101});
    }
    pairs.Or(As<Short>(codes), spare, signs);
}

// A code's fields move to their places in a half, whose Cast then deals with subnormals, inf and NaN. Needs a
// FloatsOverflow.
template <Format format>
__aicore__ inline void DecodeFloat8(const Tile<float>& dst, const Tile<uint8_t>& codes, const Scratch& scratch,
                                    uint32_t count)
{
    const Ordered v(count);
    const Tile<int16_t> bits = As<int16_t>(scratch.a);
    const Tile<half> halves = As<half>(bits);
    const Tile<half> spare = As<half>(dst);
    v.Cast(halves, As<int8_t>(codes), RoundMode::CAST_NONE);
    v.Cast(bits, halves, RoundMode::CAST_RINT);
    if constexpr (format == Format::E5M2) {
        v.Muls(bits, bits, int16_t{1 << 8});
    } else {
        static_assert(format == Format::E4M3);
        // A half's exponent has one more bit, which here repeats the sign.
        v.Muls(bits, bits, int16_t{1 << 7});
        KeepBitsInPlace(bits, 0xBF80, As<int16_t>(spare), count);
        // NaN's code has become 1.875, and the largest number 1.75. Only the first overflows, and zero times inf is
        // NaN.
        v.Muls(spare, halves, static_cast<half>(36000.0f));
        v.Muls(halves, halves, static_cast<half>(256.0f));  // the biases are 15 and 7
        v.Axpy(halves, spare, static_cast<half>(0.0f));
    }
    v.Cast(dst, halves, RoundMode::CAST_NONE);
}

}  // namespace aq
