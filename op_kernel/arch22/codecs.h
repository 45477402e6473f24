// The floats' decoders, and their encoders that overflow, on the ascend910b and ascend910_93. They need a
// FloatsOverflow and a CastsSaturate.
#pragma once

#include "float4.h"
#include "hifloat8.h"
#include "integers.h"

namespace aq {

template <Format format>
class FloatDecoder {
public:
    // What stands for inf among the values that are to be truncated to integers.
    static constexpr float INFINITE = __builtin_inff();

    __aicore__ inline explicit FloatDecoder([[maybe_unused]] TPipe& pipe)
    {
        if constexpr (format == Format::HIF8) {
            hifloat8_.Init(pipe);
        }
    }

    // Gives `src` itself if that needs no work, and otherwise `dst`. What a float cannot hold is rounded to nearest
    // even, or else to odd, after which a narrower format still rounds as if from the exact value.
    template <bool odd = false>
    __aicore__ inline Tile<float> Decode(const Tile<float>& dst, const Tile<uint8_t>& src, const Scratch& scratch,
                                         uint32_t count) const
    {
        const Ordered v(count);
        if constexpr (format == Format::F32) {
            return As<float>(src);
        } else if constexpr (IS_WHOLE<format> && BITS<format> <= 8) {
            v.Cast(dst, ToHalves<format>(As<half>(scratch.a), src, scratch, count), RoundMode::CAST_NONE);
        } else if constexpr (BITS<format> == 16) {
            using Narrow = Either<format == Format::F16, half, Either<format == Format::BF16, bfloat16_t, int16_t>>;
            static_assert(format != Format::U16);
            v.Cast(dst, As<Narrow>(src), RoundMode::CAST_NONE);
        } else if constexpr (IS_ANY<format, Format::I32, Format::I64>) {
            RoundIntegers<odd>(dst, As<Either<format == Format::I32, int32_t, int64_t>>(src), scratch, count);
        } else if constexpr (format == Format::HIF8) {
            hifloat8_.Decode(dst, src, scratch, count);
        } else if constexpr (format == Format::E2M1) {
            DecodeFloat4(dst, src, scratch, count);
        } else {
            DecodeFloat8<format>(dst, src, scratch, count);
        }
        return dst;
    }

private:
    template <bool odd, typename T>
    __aicore__ static inline void RoundIntegers(const Tile<float>& dst, const Tile<T>& src, const Scratch& scratch,
                                                uint32_t count)
    {
        const Ordered v(count);
        if constexpr (odd) {
            // The two neighbours have one sign, so their bits order them by magnitude, and differ by 1 or not at all.
            const Tile<int32_t> bits = As<int32_t>(dst);
            v.Cast(As<float>(scratch.a), src, RoundMode::CAST_FLOOR);
            v.Cast(As<float>(scratch.b), src, RoundMode::CAST_CEIL);
            v.Min(bits, scratch.a, scratch.b);
            v.Max(scratch.a, scratch.a, scratch.b);
            v.Sub(scratch.a, scratch.a, bits);
            OrBits(bits, scratch.a, count);
        } else {
            v.Cast(dst, src, RoundMode::CAST_RINT);
        }
    }

    Hifloat8Decoder hifloat8_;
};

// To a narrower float, rounded once. Overflow gives inf, or NaN where there is no inf.
template <Format format>
class FloatEncoder {
public:
    // The 8-bit floats take buffers of their own, for `length` elements, a multiple of 512.
    __aicore__ inline FloatEncoder([[maybe_unused]] TPipe& pipe, uint32_t length) : length_(length)
    {
        if constexpr (format == Format::HIF8) {
            hifloat8_.Init(pipe, length, false);
        } else if constexpr (IS_FLOAT8<format>) {
            steps_ = Allocate<int16_t>(pipe, Float8EncoderUb().For(length));
        }
    }

    // It may overwrite the values.
    __aicore__ inline void Encode(const Tile<uint8_t>& dst, const Tile<float>& values, const Scratch&,
                                  uint32_t count) const
    {
        if constexpr (BITS<format> == 16) {
            Ordered(count).Cast(As<Either<format == Format::F16, half, bfloat16_t>>(dst), values, RoundMode::CAST_RINT);
        } else if constexpr (format == Format::HIF8) {
            Ordered(count).Adds(values, values, 0.0f);  // makes a signalling NaN quiet
            hifloat8_.Encode(dst, values, count);
        } else {
            if constexpr (format == Format::E4M3) {
                const float prescale = PRESCALE<format>;
                Ordered(count).Muls(values, values, prescale);
            }
            EncodeFloat8<format, false>(dst, values, steps_, steps_[2 * length_ + BANK_SHIFT / sizeof(int16_t)], count);
        }
    }

private:
    uint32_t length_;
    Hifloat8Encoder<false> hifloat8_;
    Tile<int16_t> steps_;
};

__aicore__ inline void IntToLong(const Tile<int32_t>& words, const Tile<int32_t>& src, const Scratch&, uint32_t count)
{
    Ordered(count).Cast(As<int64_t>(words), src, RoundMode::CAST_NONE);
}

}  // namespace aq
