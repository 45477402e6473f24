// hifloat8 on chips that have no instruction for it, with the bits that the ascend950's Cast gives.
// These chips have no shift by a vector either, so powers of two are made as floats.
#ifndef AQ_OP_KERNEL_COMMON_SOFT_HIFLOAT8_H
#define AQ_OP_KERNEL_COMMON_SOFT_HIFLOAT8_H

#include "float8.h"
#include "ordered.h"
#include "repeats.h"

namespace aq {

// The float32 bits of (1 + eighths / 8) * 2^exponent.
__aicore__ constexpr int32_t FloatBits(int32_t exponent, int32_t eighths = 0)
{
    return ((exponent + 127) << 23) + (eighths << 20);
}

// The values are narrowed once, to 16 bits that still decide the rounding, so that each step takes twice the lanes.
//
// An instruction takes twice as long if its two sources share banks of UB, or if it writes where it is about to read.
// So each has one source among the encoder's own buffers and one in the place of the values. No banks are shared if
// Init allocates first of all, and the values come next: they then lie 256 bytes out of step, and mostly in another 64
// KiB.
class SoftHifloat8 {
public:
    // The length is a multiple of 64, and at most SOFT_FLOAT8_LENGTH.
    __aicore__ inline void Init(AscendC::TPipe& pipe, uint32_t length, bool hybrid = false)
    {
        const uint32_t bytes = length * (hybrid ? SOFT_HYBRID_BYTES : SOFT_FLOAT8_BYTES);
        pipe.InitBuffer(buffer_, bytes + SOFT_FLOAT8_FIXED_BYTES);
        length_ = length;
        hybrid_ = hybrid;
        narrow_ = buffer_.Get<int16_t>();
        code_ = narrow_[length];
        isNumber_ = buffer_.Get<uint8_t>()[bytes];
    }

    // Overwrites the values, up to the next multiple of 256. Saturation turns NaN into 0; without it, an overflow takes
    // the code after the largest value. The chip's own saturation mode makes no difference.
    template <bool saturates>
    __aicore__ inline void Encode(const AscendC::LocalTensor<uint8_t>& codes, const AscendC::LocalTensor<float>& values,
                                  uint32_t count) const
    {
        constexpr int32_t LARGEST = FloatBits(15, saturates ? 0 : 4);
        const Ordered v(count);
        const Shorts a = values.ReinterpretCast<int16_t>();
        // Compare takes only whole repeats.
        Ordered(AscendC::AlignUp(count, REPEAT_WORDS)).Compare(isNumber_, values, values, AscendC::CMPMODE::EQ);
        Narrow<LARGEST>(v, values);
        EncodeNarrowed(v, a, a[AscendC::AlignUp(count, 256)]);
        // The only way to int8 is through half.
        v.Cast(Halves(code_), code_, Round::CAST_RINT);
        v.Select(Halves(code_), isNumber_, Halves(code_), static_cast<half>(saturates ? 0.0f : -128.0f),
                 AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE);
        v.Cast(codes.ReinterpretCast<int8_t>(), Halves(code_), Round::CAST_RINT);
    }

private:
    using Round = AscendC::RoundMode;
    using Shorts = AscendC::LocalTensor<int16_t>;
    using Short = int16_t;
    static constexpr int32_t BIAS = 127;
    static constexpr int32_t BINADE = 1 << 23;

    __aicore__ static inline AscendC::LocalTensor<half> Halves(const Shorts& tensor)
    {
        return tensor.ReinterpretCast<half>();
    }

    // Leaves the signs in narrow_, and in code_ the magnitudes as 32 * exponent + the top 5 bits of the mantissa. Ties
    // go away from zero, so the lower bits do not matter.
    template <int32_t largest>
    __aicore__ inline void Narrow(const Ordered& v, const AscendC::LocalTensor<float>& values) const
    {
        v.Cast(narrow_.ReinterpretCast<bfloat16_t>(), values, Round::CAST_TRUNC);
        if (hybrid_) {
            // What follows leaves a value of the format as it is.
            RoundHybrid<largest>(v, values.ReinterpretCast<int32_t>());
            v.Cast(code_.ReinterpretCast<bfloat16_t>(), values, Round::CAST_TRUNC);
        }
        v.ShiftLeftLogical(code_, hybrid_ ? code_ : narrow_, 1);
        v.ShiftRightLogical(code_, code_, 3);
        v.Mins(code_, code_, Short{largest >> 18});
        v.Adds(code_, code_, Short{-32 * BIAS});
    }

    // With n the size of the exponent, the format keeps 3 bits of mantissa, but 2 from n = 4, 1 from 8 and none
    // from 16.
    __aicore__ inline void EncodeNarrowed(const Ordered& v, const Shorts& exponent, const Shorts& b) const
    {
        const Shorts c = code_[length_];
        // In 32nds, half a step is the largest power of two in n, and at least 2. All of the binade of 2^-23 rounds up,
        // so n grows faster from there down, yet too slowly to lift a smaller value to 2^-22.
        v.ShiftRight(b, code_, Short{5});
        v.Muls(c, b, Short{16});
        v.Adds(c, c, Short{16 * 21});
        v.Min(b, b, c);
        v.Cast(Halves(b), b, Round::CAST_RINT);
        v.ShiftLeftLogical(b, b, 1);
        v.ShiftRightLogical(b, b, 11);
        v.Muls(b, b, Short{1 << 10});
        v.Cast(b, Halves(b), Round::CAST_RINT);
        v.Maxs(b, b, Short{2});
        v.Add(code_, code_, b);
        // From 8 * exponent + eighths to k = 8n + eighths.
        v.ShiftRight(exponent, code_, Short{5});
        v.ShiftRight(code_, code_, Short{2});
        v.Muls(b, exponent, Short{-16});
        v.Add(b, b, code_);
        v.Max(code_, code_, b);
        // Count the format's values up to there: the least of k, k / 2 + 16 and k / 4 + 32.
        for (Short offset = 16; offset <= 24; offset += 8) {
            v.ShiftRight(b, code_, Short{1});
            v.Adds(b, b, offset);
            v.Min(code_, code_, b);
        }
        // Each 16 of them are followed by the 16 with a negative exponent, but for n = 0, and 8 subnormals come first.
        v.ShiftRight(b, code_, Short{4});
        v.Muls(b, b, Short{16});
        v.Maxs(b, b, Short{8});
        v.Add(code_, code_, b);
        v.Muls(b, exponent, Short{-8});
        v.Mins(b, b, Short{16});
        v.Maxs(b, b, Short{0});
        v.Add(code_, code_, b);
        // Below 2^-15 that gives 128 or more, and the right code is exponent + 23, or 0. This bound is that, there, and
        // at least 128 elsewhere.
        v.Muls(c, exponent, Short{128});
        v.Adds(c, c, Short{128 * 16});
        v.Adds(b, exponent, Short{23});
        v.Max(b, b, c);
        v.Maxs(b, b, Short{0});
        v.Min(code_, code_, b);
        // There is one zero: with the sign bit it would be NaN.
        v.ShiftRightLogical(b, narrow_, 15);
        v.Min(b, b, code_);
        v.Muls(b, b, Short{-128});
        v.Add(code_, code_, b);
    }

    // Replaces the bits of floats with those of their rounded magnitudes.
    template <int32_t largest>
    __aicore__ inline void RoundHybrid(const Ordered& v, const Ints& bits) const
    {
        constexpr int32_t FRACTION_BITS = 14;
        constexpr int32_t ONE_HALF = 1 << (FRACTION_BITS - 1);
        const Ints step = code_.ReinterpretCast<int32_t>();
        const Ints b = step[length_];
        const Ints nudge = b[length_];
        v.KeepLowBits(bits, bits, 31);
        v.Mins(bits, bits, largest);
        v.ShiftRight(step, bits, 23);
        v.Adds(step, step, -BIAS);
        v.Adds(nudge, step, 24);  // positive from 2^-23 on
        v.Maxs(step, step, -22);
        // How many of its 3 mantissa bits the format gives up.
        v.Cast(AsFloats(b), step, Round::CAST_RINT);
        v.Abs(AsFloats(b), AsFloats(b));
        v.ShiftRight(b, b, 23);
        v.Adds(b, b, -(BIAS + 1));
        v.Maxs(b, b, 0);
        v.Add(step, step, b);  // a step of the format is 2^(this - 3)
        // Where bits are lost, the source's lowest 14 take the place of one half as the threshold.
        v.Min(nudge, nudge, b);
        v.Mins(nudge, nudge, 1);
        v.Maxs(nudge, nudge, 0);
        v.KeepLowBits(b, bits, FRACTION_BITS);
        v.Adds(b, b, -ONE_HALF);
        v.Mul(nudge, nudge, b);
        // Count steps, with 14 bits of fraction.
        v.Muls(b, step, -BINADE);
        v.Adds(b, b, FloatBits(3 + FRACTION_BITS));
        v.Mul(AsFloats(b), AsFloats(b), AsFloats(bits));
        v.Cast(bits, AsFloats(b), Round::CAST_TRUNC);
        v.Adds(bits, bits, ONE_HALF);
        v.Sub(bits, bits, nudge);
        v.ShiftRight(bits, bits, FRACTION_BITS);
        // And back to a magnitude.
        v.Cast(AsFloats(bits), bits, Round::CAST_RINT);
        v.Muls(step, step, BINADE);
        v.Adds(step, step, FloatBits(-3));
        v.Mul(AsFloats(bits), AsFloats(bits), AsFloats(step));
    }

    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
    Shorts narrow_;
    Shorts code_;
    AscendC::LocalTensor<uint8_t> isNumber_;
    uint32_t length_;
    bool hybrid_;
};

}  // namespace aq

#endif
