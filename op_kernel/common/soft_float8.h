// e4m3fn and e5m2 on chips that have no instruction for them, with the bits that the ascend950's Cast gives.
//
// e5m2 is the top byte of a half. So is e4m3, subnormals included, after a division by 256 and without the top bit of
// the exponent. The floats are narrowed once, rounding to odd, which keeps a half off every tie that its float was not
// on. All else is integer arithmetic on 16-bit lanes, and then on pairs of bytes.
#ifndef AQ_OP_KERNEL_COMMON_SOFT_FLOAT8_H
#define AQ_OP_KERNEL_COMMON_SOFT_FLOAT8_H

#include "float8.h"
#include "ordered.h"
#include "repeats.h"

namespace aq {

// The caller multiplies the values by this, and can often do so for free.
template <Float8 format>
constexpr float FP8_PRESCALE = format == Float8::E4M3 ? 1.0f / 256.0f : 1.0f;

// Needs a CastsSaturate. To saturate it also needs a FloatsSaturate, which turns NaN into 0; otherwise an overflow
// takes the code after the largest value.
//
// With the count rounded up to 512, `steps` holds two lanes for each element and FP8_SKEW_BYTES, and `spare` one lane.
// `steps` may be where the values are. An instruction takes twice as long if its two sources share banks of UB, or if
// it writes where it is about to read. Neither happens if the codes, `steps` and `spare` each lie in 64 KiB of their
// own, the last two an odd multiple of 256 bytes apart.
template <Float8 format, bool saturates>
__aicore__ inline void EncodeFp8(const AscendC::LocalTensor<uint8_t>& codes, const AscendC::LocalTensor<float>& values,
                                 const AscendC::LocalTensor<int16_t>& steps, const AscendC::LocalTensor<int16_t>& spare,
                                 uint32_t count)
{
    using Short = int16_t;
    using Shorts = AscendC::LocalTensor<Short>;
    constexpr Short DROPPED = format == Float8::E4M3 ? 7 : 8;
    constexpr Short STEP = 1 << DROPPED;
    // What lifts the largest code to 127, where a cast to int8 saturates.
    constexpr Short LIFT = !saturates ? 0 : format == Float8::E4M3 ? 1 : 4;
    constexpr uint32_t SKEW = FP8_SKEW_BYTES / sizeof(Short);
    const AscendC::LocalTensor<half> halves = spare.ReinterpretCast<half>();
    if (count % 2 != 0) {
        // The last code needs a partner.
        uint64_t partner[2] = {1ULL << count % REPEAT_WORDS, 0};
        AscendC::Duplicate(values[count - count % REPEAT_WORDS], 0.0f, partner, 1, 1, REPEAT_BLOCKS);
        AscendC::PipeBarrier<PIPE_V>();
        ++count;
    }
    const Ordered v(count);
    if constexpr (saturates) {
        v.Cast(halves, values, AscendC::RoundMode::CAST_ODD);
    } else {
        // Every NaN becomes the one that gives code 7F. Compare takes only whole repeats.
        constexpr Short ONE_NAN = 0x7F00;
        Ordered(AscendC::AlignUp(count, REPEAT_WORDS)).Compare(codes, values, values, AscendC::CMPMODE::EQ);
        v.Cast(halves, values, AscendC::RoundMode::CAST_ODD);
        v.Duplicate(steps, ONE_NAN);
        v.Select(halves, codes, halves, steps.ReinterpretCast<half>(), AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE);
    }

    // Rounding to nearest even steps up to an odd code just past a tie, and to an even one at the tie. Each kind of
    // step is counted by a shift. One shift is logical and one is not, so the sign cancels in their sum.
    const Shorts& evenSteps = steps;
    const Shorts oddSteps = steps[AscendC::AlignUp(count, 4 * SKEW) + SKEW];
    v.Adds(oddSteps, spare, Short{3 * STEP / 2 - 1 + (LIFT == 1 ? 2 * STEP : 0)});
    v.ShiftRightLogical(oddSteps, oddSteps, DROPPED + 1);
    if constexpr (LIFT > 1) {
        v.Adds(oddSteps, oddSteps, LIFT);  // before the shift it would overflow
    }
    v.Adds(spare, spare, Short{STEP / 2});
    v.ShiftRight(evenSteps, spare, Short{DROPPED + 1});
    // The difference is far beyond 127 where the sign is set, and is not positive elsewhere.
    v.SubReluCast(codes.ReinterpretCast<int8_t>(), evenSteps, spare);
    v.AddReluCast(spare.ReinterpretCast<int8_t>(), oddSteps, evenSteps);

    // Modulo 2^16, this times 127 is 128.
    constexpr Short TO_SIGN_BITS = -0x4080;
    static_assert(static_cast<uint16_t>(TO_SIGN_BITS * 127) == 128);
    const Ordered pairs(count / 2);
    const Shorts& signs = steps;
    pairs.Muls(signs, codes.ReinterpretCast<Short>(), TO_SIGN_BITS);
    if constexpr (LIFT > 0) {
        pairs.Adds(spare, spare, Short{-LIFT * 0x0101});
    }
    pairs.Or(codes.ReinterpretCast<Short>(), spare, signs);
}

}  // namespace aq

#endif
