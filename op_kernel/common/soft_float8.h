// The 8-bit floats on chips that have no instruction for them, with the bits that the ascend950's Cast gives.
// These chips have no shift by a vector either, so powers of two are made as floats.
#ifndef AQ_OP_KERNEL_COMMON_SOFT_FLOAT8_H
#define AQ_OP_KERNEL_COMMON_SOFT_FLOAT8_H

#include "float8.h"
#include "ordered.h"

namespace aq {

// The float32 bits of (1 + eighths / 8) * 2^exponent.
__aicore__ constexpr int32_t FloatBits(int32_t exponent, int32_t eighths = 0)
{
    return ((exponent + 127) << 23) + (eighths << 20);
}

class SoftFloat8 {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, uint32_t tile)
    {
        pipe.InitBuffer(buffer_, SOFT_FLOAT8_BUFFERS * tile * sizeof(int32_t));
        code_ = buffer_.Get<int32_t>();
        isNumber_ = code_[tile];
        a_ = code_[2 * tile];
        b_ = code_[3 * tile];
        c_ = code_[4 * tile];
    }

    // A buffer that is free between calls of Encode.
    __aicore__ inline const Ints& Spare() const { return code_; }

    // Overwrites the values. Only hifloat8 has a hybrid rule. Saturation turns NaN into 0; without it, an overflow
    // takes the code after the largest value.
    template <Float8 format, bool saturates = true>
    __aicore__ inline void Encode(const AscendC::LocalTensor<uint8_t>& codes, const AscendC::LocalTensor<float>& values,
                                  uint32_t count, bool hybrid) const
    {
        const Ordered v(count);
        const Ints sign = values.ReinterpretCast<int32_t>();
        v.KeepLowBits(code_, sign, 31);
        v.ShiftRightLogical(sign, sign, 31);
        v.Adds(isNumber_, code_, -(FloatBits(128) + 1));
        v.ShiftRightLogical(isNumber_, isNumber_, 31);
        if constexpr (format == Float8::E5M2) {
            EncodeMagnitude<2, -14, FloatBits(15, saturates ? 6 : 8)>(v);
        } else if constexpr (format == Float8::E4M3) {
            EncodeMagnitude<3, -6, FloatBits(8, saturates ? 6 : 7)>(v);
        } else {
            RoundToHifloat8<FloatBits(15, saturates ? 0 : 4)>(v, hybrid);
            EncodeExactHifloat8(v);
            v.Min(sign, sign, code_);  // there is one zero: with the sign bit it would be NaN
        }
        // As an int8, a code with the sign bit is 128 less. The only way there is through half.
        v.Muls(sign, sign, -128);
        v.Add(code_, code_, sign);
        v.Mul(code_, code_, isNumber_);
        if constexpr (!saturates) {
            v.Adds(isNumber_, isNumber_, -1);
            v.Muls(isNumber_, isNumber_, format == Float8::HIFLOAT8 ? 128 : -0x7F);
            v.Add(code_, code_, isNumber_);
        }
        v.Cast(AsFloats(a_), code_, AscendC::RoundMode::CAST_RINT);
        v.Cast(b_.ReinterpretCast<half>(), AsFloats(a_), AscendC::RoundMode::CAST_RINT);
        v.Cast(codes.ReinterpretCast<int8_t>(), b_.ReinterpretCast<half>(), AscendC::RoundMode::CAST_RINT);
    }

private:
    static constexpr int32_t BIAS = 127;
    static constexpr int32_t BINADE = 1 << 23;

    // Each step below takes the bits of a magnitude in code_, and leaves its result there.

    // To nearest, ties to even. Adding a float whose last bit is one step of the binade makes the hardware round, and
    // leaves the count of steps in the low bits. The binade's code is even, so it rides along without changing a tie.
    template <int32_t mantissaBits, int32_t smallestExponent, int32_t largest>
    __aicore__ inline void EncodeMagnitude(const Ordered& v) const
    {
        v.Mins(code_, code_, largest);
        v.ShiftRight(a_, code_, 23);
        v.Maxs(a_, a_, BIAS + smallestExponent);
        v.Muls(a_, a_, BINADE + (1 << mantissaBits));
        v.Adds(a_, a_, (23 - mantissaBits) * BINADE - ((BIAS + smallestExponent) << mantissaBits));
        v.Add(AsFloats(code_), AsFloats(code_), AsFloats(a_));
        v.KeepLowBits(code_, code_, 7);
    }

    // How many of its 3 mantissa bits hifloat8 gives up, for a float that is the exponent's size times 2^scale.
    __aicore__ static inline void Taper(const Ordered& v, const Ints& lost, const Ints& size, int32_t scale)
    {
        v.ShiftRight(lost, size, 23);
        v.Adds(lost, lost, -(BIAS + 1 + scale));
        v.Maxs(lost, lost, 0);
    }

    template <int32_t largest>
    __aicore__ inline void RoundToHifloat8(const Ordered& v, bool hybrid) const
    {
        constexpr int32_t FRACTION_BITS = 14;
        constexpr int32_t ONE_HALF = 1 << (FRACTION_BITS - 1);
        const Ints& step = a_;
        const Ints& lost = b_;
        const Ints& nudge = c_;
        v.Mins(code_, code_, largest);
        v.ShiftRight(step, code_, 23);
        v.Adds(step, step, -BIAS);
        if (hybrid) {
            v.Adds(nudge, step, 24);  // positive from 2^-23 on
        }
        v.Maxs(step, step, -22);
        v.Cast(AsFloats(lost), step, AscendC::RoundMode::CAST_RINT);
        v.Abs(AsFloats(lost), AsFloats(lost));
        Taper(v, lost, lost, 0);
        v.Add(step, step, lost);  // a step of the format is 2^(this - 3)
        if (hybrid) {
            // Where bits are lost, the source's lowest 14 take the place of one half as the threshold.
            v.Min(nudge, nudge, lost);
            v.Mins(nudge, nudge, 1);
            v.Maxs(nudge, nudge, 0);
            v.KeepLowBits(b_, code_, FRACTION_BITS);
            v.Adds(b_, b_, -ONE_HALF);
            v.Mul(nudge, nudge, b_);
        }
        // Count steps, with 14 bits of fraction.
        v.Muls(b_, step, -BINADE);
        v.Adds(b_, b_, FloatBits(3 + FRACTION_BITS));
        v.Mul(AsFloats(b_), AsFloats(b_), AsFloats(code_));
        v.Cast(code_, AsFloats(b_), AscendC::RoundMode::CAST_TRUNC);
        v.Adds(code_, code_, ONE_HALF);
        if (hybrid) {
            v.Sub(code_, code_, nudge);
        }
        v.ShiftRight(code_, code_, FRACTION_BITS);
        // And back to a magnitude.
        v.Cast(AsFloats(b_), code_, AscendC::RoundMode::CAST_RINT);
        v.Muls(step, step, BINADE);
        v.Adds(step, step, FloatBits(-3));
        v.Mul(AsFloats(code_), AsFloats(b_), AsFloats(step));
        v.Mins(code_, code_, largest);
    }

    // With n the size of the exponent, a code is a prefix, the exponent's sign, and (8n + eighths) >> lost. The prefix
    // is h + 32 * lost and the sign is worth h, where h is 8n held between 8 and 16.
    __aicore__ inline void EncodeExactHifloat8(const Ordered& v) const
    {
        const Ints& exponent = a_;
        const Ints& size = b_;
        v.ShiftRight(exponent, code_, 23);
        v.Adds(exponent, exponent, -BIAS);
        v.Muls(size, exponent, -1);
        v.Max(size, size, exponent);
        v.Muls(size, size, 8);
        v.ShiftLeftLogical(code_, code_, 9);
        v.ShiftRightLogical(code_, code_, 29);
        v.Add(code_, code_, size);
        v.Cast(AsFloats(code_), code_, AscendC::RoundMode::CAST_RINT);
        Taper(v, c_, code_, 3);
        v.Muls(c_, c_, BINADE);
        v.Sub(code_, code_, c_);
        v.Cast(code_, AsFloats(code_), AscendC::RoundMode::CAST_TRUNC);
        v.ShiftRight(c_, c_, 23 - 5);
        v.Add(code_, code_, c_);
        v.Maxs(size, size, 8);
        v.Mins(size, size, 16);
        v.ShiftRightLogical(c_, exponent, 31);
        v.Adds(c_, c_, 1);
        v.Mul(c_, c_, size);
        v.Add(code_, code_, c_);
        // Below 2^-15 that gives 128 or more, and the right code is exponent + 23, or 0. This bound is that, there, and
        // at least 128 elsewhere.
        v.Adds(exponent, exponent, 16);
        v.Muls(c_, exponent, 128);
        v.Adds(exponent, exponent, 7);
        v.Max(c_, c_, exponent);
        v.Maxs(c_, c_, 0);
        v.Min(code_, code_, c_);
    }

    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
    Ints code_;
    Ints isNumber_;
    Ints a_;
    Ints b_;
    Ints c_;
};

}  // namespace aq

#endif
