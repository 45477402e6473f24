// hifloat8 on chips that have no instruction for it, with the bits that the ascend950's Cast gives.
// These chips have no shift by a vector either, so powers of two are made as floats.
#pragma once

#include "bits.h"

namespace aq {

// Ties go away from zero, so a float's sign, exponent and top 4 bits of mantissa decide its code. A Gather from a table
// of those takes half the time of the arithmetic for hifloat8's tapered fields, which only fills the table.
template <bool saturates>
class Hifloat8Encoder {
public:
    // The length is a multiple of 64. Saturation turns NaN into 0; without it, an overflow takes the code after the
    // largest value. The chip's own saturation mode makes no difference.
    __aicore__ inline void Init(TPipe& pipe, uint32_t length, bool hybrid)
    {
        length_ = length;
        hybrid_ = hybrid;
        table_ = Allocate<half>(pipe, Hifloat8EncoderUb(hybrid).For(length));
        scratch_ = As<int32_t>(table_[2 * MAGNITUDES]);
        FillTable();
    }

    // Overwrites the values. Each NaN must be a quiet one, as the results of arithmetic are: the table cannot tell
    // every signalling NaN from inf.
    __aicore__ inline void Encode(const Tile<uint8_t>& codes, const Tile<float>& values, uint32_t count) const
    {
        const Ordered v(count);
        const Tile<int32_t> bits = As<int32_t>(values);
        if (hybrid_) {
            // The table leaves a value of the format as it is. The sign stays behind, with whatever lies beyond the
            // largest value, so NaN stays NaN. The bound's low bits keep it from rounding up.
            const Tile<int32_t> magnitudes = scratch_[3 * length_];
            v.KeepLowBits(magnitudes, bits, 31);
            v.Mins(magnitudes, magnitudes, FloatBits(15) + (1 << THRESHOLD_BITS) - 1);
            v.Sub(bits, bits, magnitudes);
            RoundHybrid(v, magnitudes);
            v.Add(bits, bits, magnitudes);
        }
        v.ShiftRightLogical(bits, bits, 19);
        v.ShiftLeftLogical(bits, bits, 1);
        AscendC::Gather(As<half>(scratch_), table_, As<uint32_t>(bits), 0, count);
        AscendC::PipeBarrier<PIPE_V>();
        // The only way to a byte is through half.
        v.Cast(codes, As<half>(scratch_), RoundMode::CAST_RINT);
    }

private:
    using Short = int16_t;
    static constexpr int32_t BIAS = 127;
    static constexpr int32_t THRESHOLD_BITS = 14;
    // Entries of the table: for each exponent, and for each sign.
    static constexpr int32_t ROW = 16;
    static constexpr uint32_t MAGNITUDES = 256 * ROW;
    static_assert(Hifloat8EncoderUb(false).For(0) == 2 * MAGNITUDES * sizeof(half));

    __aicore__ inline void FillTable() const
    {
        constexpr int32_t LEAST = -23;
        constexpr uint32_t BELOW = (BIAS + LEAST) * ROW;
        constexpr uint32_t INSIDE = (16 - LEAST) * ROW;
        constexpr Short LARGEST = saturates ? 0x6E : 0x6F;
        const Tile<int16_t> positive = As<int16_t>(table_);
        const Tile<int16_t> negative = positive[MAGNITUDES];
        const Ordered inside(INSIDE);
        inside.CreateVecIndex(positive[BELOW], Short{LEAST * ROW});
        inside.Mins(positive[BELOW], positive[BELOW], Short{15 * ROW + (saturates ? 0 : ROW / 2)});
        FindCodes(inside, positive[BELOW], negative);
        Ordered(BELOW).Duplicate(positive, Short{0});
        Ordered(MAGNITUDES - BELOW - INSIDE).Duplicate(positive[BELOW + INSIDE], LARGEST);
        // There is one zero: with the sign bit it would be NaN.
        const Ordered all(MAGNITUDES);
        all.Mins(negative, positive, Short{1});
        all.Muls(negative, negative, Short{0x80});
        all.Add(negative, negative, positive);
        // Each sign's last row has inf, and then NaN.
        uint64_t nans[2] = {(1 << ROW) - 2, 0};
        AscendC::Duplicate(positive[MAGNITUDES - ROW], Short{saturates ? 0 : 0x80}, nans, 1, 1, REPEAT_BLOCKS);
        AscendC::Duplicate(negative[MAGNITUDES - ROW], Short{saturates ? 0 : 0x80}, nans, 1, 1, REPEAT_BLOCKS);
        AscendC::PipeBarrier<PIPE_V>();
        Ordered(2 * MAGNITUDES).Cast(table_, positive, RoundMode::CAST_RINT);
    }

    // From 16 * exponent + sixteenths, for magnitudes from 2^-23 on. With n the size of the exponent, the format keeps
    // 3 bits of mantissa, but 2 from n = 4, 1 from 8 and none from 16.
    __aicore__ static inline void FindCodes(const Ordered& v, const Tile<int16_t>& code, const Tile<int16_t>& exponent)
    {
        const Tile<int16_t> b = exponent[v.Count()];
        const Tile<int16_t> c = b[v.Count()];
        // In 16ths, half a step is half the largest power of two in n, and at least 1.
        v.ShiftRight(b, code, Short{4});
        v.Cast(As<half>(b), b, RoundMode::CAST_RINT);
        v.ShiftLeftLogical(b, b, 1);
        v.ShiftRightLogical(b, b, 11);
        v.Muls(b, b, Short{1 << 10});
        v.Cast(b, As<half>(b), RoundMode::CAST_RINT);
        v.ShiftRight(b, b, Short{1});
        v.Maxs(b, b, Short{1});
        v.Add(code, code, b);
        // From 8 * exponent + eighths to k = 8n + eighths.
        v.ShiftRight(exponent, code, Short{4});
        v.ShiftRight(code, code, Short{1});
        v.Muls(b, exponent, Short{-16});
        v.Add(b, b, code);
        v.Max(code, code, b);
        // Count the format's values up to there: the least of k, k / 2 + 16 and k / 4 + 32.
        for (Short offset = 16; offset <= 24; offset += 8) {
            v.ShiftRight(b, code, Short{1});
            v.Adds(b, b, offset);
            v.Min(code, code, b);
        }
        // Each 16 of them are followed by the 16 with a negative exponent, but for n = 0, and 8 subnormals come first.
        v.ShiftRight(b, code, Short{4});
        v.Muls(b, b, Short{16});
        v.Maxs(b, b, Short{8});
        v.Add(code, code, b);
        v.Muls(b, exponent, Short{-8});
        v.Mins(b, b, Short{16});
        v.Maxs(b, b, Short{0});
        v.Add(code, code, b);
        // Below 2^-15 that gives 128 or more. The right code is exponent + 23, and all of the binade of 2^-23 rounds up
        // to 1. This bound is that, there, and at least 128 elsewhere.
        v.Muls(c, exponent, Short{128});
        v.Adds(c, c, Short{128 * 16});
        v.Adds(b, exponent, Short{23});
        v.Max(b, b, c);
        v.Maxs(b, b, Short{1});
        v.Min(code, code, b);
    }

    // Rounds the bits of finite magnitudes.
    __aicore__ inline void RoundHybrid(const Ordered& v, const Tile<int32_t>& bits) const
    {
        constexpr int32_t ONE_HALF = 1 << (THRESHOLD_BITS - 1);
        const Tile<int32_t>& step = scratch_;
        const Tile<int32_t> b = step[length_];
        const Tile<int32_t> nudge = b[length_];
        v.ShiftRight(step, bits, 23);
        v.Adds(step, step, -BIAS);
        v.Adds(nudge, step, 24);  // positive from 2^-23 on
        v.Maxs(step, step, -22);
        // How many of its 3 mantissa bits the format gives up.
        v.Cast(As<float>(b), step, RoundMode::CAST_RINT);
        v.Abs(As<float>(b), As<float>(b));
        v.ShiftRight(b, b, 23);
        v.Adds(b, b, -(BIAS + 1));
        v.Maxs(b, b, 0);
        v.Add(step, step, b);  // a step of the format is 2^(this - 3)
        // Where bits are lost, the source's lowest 14 take the place of one half as the threshold.
        v.Min(nudge, nudge, b);
        v.Mins(nudge, nudge, 1);
        v.Maxs(nudge, nudge, 0);
        v.KeepLowBits(b, bits, THRESHOLD_BITS);
        v.Adds(b, b, -ONE_HALF);
        v.Mul(nudge, nudge, b);
        // Count steps, with 14 bits of fraction.
        v.Muls(b, step, -BINADE);
        v.Adds(b, b, FloatBits(3 + THRESHOLD_BITS));
        v.Mul(As<float>(b), As<float>(b), As<float>(bits));
        v.Cast(bits, As<float>(b), RoundMode::CAST_TRUNC);
        v.Adds(bits, bits, ONE_HALF);
        v.Sub(bits, bits, nudge);
        v.ShiftRight(bits, bits, THRESHOLD_BITS);
        // And back to a magnitude.
        v.Cast(As<float>(bits), bits, RoundMode::CAST_RINT);
        v.Muls(step, step, BINADE);
        v.Adds(step, step, FloatBits(-3));
        v.Mul(As<float>(bits), As<float>(bits), As<float>(step));
    }

    Tile<half> table_;
    Tile<int32_t> scratch_;
    uint32_t length_;
    bool hybrid_;
};

// A table too, with a float for each code.
class Hifloat8Decoder {
public:
    __aicore__ inline void Init(TPipe& pipe)
    {
        table_ = Allocate<int32_t>(pipe, HIFLOAT8_TABLE_BYTES);
        for (int32_t code = 1; code < 8; ++code) {
            Enter(code, FloatBits(code - 23));
        }
        for (int32_t exponent = -15; exponent <= 15; ++exponent) {
            const int32_t size = exponent < 0 ? -exponent : exponent;
            const int32_t lost = size < 4 ? 0 : size < 8 ? 1 : 2;
            const int32_t sign = size < 2 ? 8 : 16;
            const int32_t first = (exponent < 0 ? 2 * sign : sign) + 32 * lost;
            for (int32_t eighths = 0; eighths < 8; eighths += 1 << lost) {
                Enter(first + ((8 * size + eighths) >> lost), FloatBits(exponent, eighths));
            }
        }
        Enter(0x6F, FloatBits(128));
        table_.SetValue(0x00, 0);
        table_.SetValue(0x80, FloatBits(128, 4));
        Await<HardEvent::S_V>();
    }

    __aicore__ inline void Decode(const Tile<float>& dst, const Tile<uint8_t>& codes, const Scratch& scratch,
                                  uint32_t count) const
    {
        const Ordered v(count);
        const Tile<half> offsets = As<half>(scratch.a);
        v.Cast(offsets, codes, RoundMode::CAST_NONE);
        v.Muls(offsets, offsets, static_cast<half>(4.0f));
        v.Cast(scratch.b, offsets, RoundMode::CAST_RINT);
        AscendC::Gather(dst, As<float>(table_), As<uint32_t>(scratch.b), 0, count);
        AscendC::PipeBarrier<PIPE_V>();
    }

private:
    __aicore__ inline void Enter(int32_t code, int32_t bits)
    {
        table_.SetValue(code, bits);
        table_.SetValue(code | 0x80, bits | INT32_MIN);
    }

    Tile<int32_t> table_;
};

}  // namespace aq
