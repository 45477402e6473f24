// One decoder and one encoder for each format, on the tensor API of the ascend910b, ascend910_93 and ascend310p.
// The first two need a FloatsOverflow and a CastsSaturate. A call takes at most 8160 elements.
#ifndef AQ_OP_KERNEL_COMMON_CODECS_910B_H
#define AQ_OP_KERNEL_COMMON_CODECS_910B_H

#include "formats.h"
#include "tile_bits.h"

#if __NPU_ARCH__ == 2002
#include "casts_310p.h"
#else
#include "overflow.h"
#include "saturation.h"
#include "soft_float8.h"
#include "soft_float8_decoder.h"
#include "soft_hifloat8.h"
#endif

namespace aq {

// Each function gives `src` itself if that needs no work, and otherwise `dst`.
template <Format format>
class TileDecoder {
public:
    __aicore__ inline void Init([[maybe_unused]] AscendC::TPipe& pipe, const Scratch& scratch)
    {
        scratch_ = scratch;
#if __NPU_ARCH__ != 2002
        if constexpr (format == Format::HIF8) {
            hifloat8_.Init(pipe);
        }
#endif
    }

    // Integers of 8 bits or fewer convert only to half.
    __aicore__ inline HalfTile ToHalves(const HalfTile& dst, const ByteTile& src, uint32_t count) const
    {
        const Ordered v(count);
        if constexpr (format == Format::U1) {
            const HalfTile ones = As<half>(scratch_.b);
            v.Duplicate(ones, static_cast<half>(1.0f));
            v.Select(dst, src, ones, static_cast<half>(0.0f), AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE);
        } else if constexpr (format == Format::I4) {
            v.Cast(dst, As<AscendC::int4b_t>(src), Round::CAST_NONE);
        } else if constexpr (format == Format::I8) {
            v.Cast(dst, As<int8_t>(src), Round::CAST_NONE);
        } else {
            static_assert(IS_ANY<format, Format::U8, Format::BOOLEAN>);
            v.Cast(dst, src, Round::CAST_NONE);
            if constexpr (format == Format::BOOLEAN) {
                v.Mins(dst, dst, static_cast<half>(1.0f));
            }
        }
        return dst;
    }

    // An integer's low 16 bits.
    __aicore__ inline ShortTile ToShorts(const ShortTile& dst, const ByteTile& src, uint32_t count) const
    {
        if constexpr (BITS<format> == 16) {
            return As<int16_t>(src);
        } else if constexpr (BITS<format> < 16) {
            Ordered(count).Cast(dst, ToHalves(As<half>(scratch_.a), src, count), Round::CAST_RINT);
        } else {
            PickLanes<BITS<format> / 16>(dst, As<int16_t>(src), count);
        }
        return dst;
    }

    // An integer's low 32 bits.
    __aicore__ inline Ints ToInts(const Ints& dst, const ByteTile& src, uint32_t count) const
    {
        const Ordered v(count);
        if constexpr (BITS<format> == 32) {
            return As<int32_t>(src);
        } else if constexpr (BITS<format> == 64) {
            PickLanes<2>(dst, As<int32_t>(src), count);
        } else if constexpr (BITS<format> == 16) {
            v.Cast(AsFloats(scratch_.a), As<int16_t>(src), Round::CAST_NONE);
            v.Cast(format == Format::I16 ? dst : scratch_.b, AsFloats(scratch_.a), Round::CAST_RINT);
            if constexpr (format == Format::U16) {
                KeepBits(dst, scratch_.b, 0xFFFF, count);
            }
        } else {
            v.Cast(dst, ToHalves(As<half>(scratch_.a), src, count), Round::CAST_RINT);
        }
        return dst;
    }

    // What a float cannot hold is rounded to nearest even, or else to odd, after which a narrower format still rounds
    // as if from the exact value.
    template <bool odd = false>
    __aicore__ inline FloatTile ToFloats(const FloatTile& dst, const ByteTile& src, uint32_t count) const
    {
        const Ordered v(count);
        if constexpr (format == Format::F32) {
            return As<float>(src);
        } else if constexpr (IS_WHOLE<format> && BITS<format> <= 8) {
            v.Cast(dst, ToHalves(As<half>(scratch_.a), src, count), Round::CAST_NONE);
#if __NPU_ARCH__ == 2002
        } else if constexpr (format == Format::F16) {
            HalfToFloat(dst, As<half>(src), scratch_, count);
        } else if constexpr (format == Format::I16) {
            ShortToFloat(dst, As<int16_t>(src), scratch_, count);
        } else if constexpr (format == Format::I32) {
            v.Cast(dst, As<int32_t>(src), Round::CAST_NONE);
        } else {
            static_assert(format == Format::I64);
            LongToFloatForHalf(dst, As<int32_t>(src), scratch_, count);
        }
#else
        } else if constexpr (format == Format::F16) {
            v.Cast(dst, As<half>(src), Round::CAST_NONE);
        } else if constexpr (format == Format::BF16) {
            v.Cast(dst, As<bfloat16_t>(src), Round::CAST_NONE);
        } else if constexpr (format == Format::I16) {
            v.Cast(dst, As<int16_t>(src), Round::CAST_NONE);
        } else if constexpr (format == Format::I32) {
            RoundIntegers<odd>(dst, As<int32_t>(src), count);
        } else if constexpr (format == Format::I64) {
            RoundIntegers<odd>(dst, As<int64_t>(src), count);
        } else if constexpr (format == Format::HIF8) {
            hifloat8_.Decode(dst, src, scratch_, count);
        } else {
            static_assert(IS_FLOAT8<format>);
            DecodeFloat8<static_cast<Float8>(format)>(dst, src, scratch_, count);
        }
#endif
        return dst;
    }

private:
    using Round = AscendC::RoundMode;

    template <bool odd, typename T>
    __aicore__ inline void RoundIntegers(const FloatTile& dst, const AscendC::LocalTensor<T>& src, uint32_t count) const
    {
        const Ordered v(count);
        if constexpr (odd) {
            // The two neighbours have one sign, so their bits order them by magnitude, and differ by 1 or not at all.
            const Ints bits = As<int32_t>(dst);
            v.Cast(AsFloats(scratch_.a), src, Round::CAST_FLOOR);
            v.Cast(AsFloats(scratch_.b), src, Round::CAST_CEIL);
            v.Min(bits, scratch_.a, scratch_.b);
            v.Max(scratch_.a, scratch_.a, scratch_.b);
            v.Sub(scratch_.a, scratch_.a, bits);
            OrBits(bits, scratch_.a, count);
        } else {
            v.Cast(dst, src, Round::CAST_RINT);
        }
    }

    Scratch scratch_;
#if __NPU_ARCH__ != 2002
    Hifloat8Decoder hifloat8_;
#endif
};

template <Format format>
class TileEncoder {
public:
    // The 8-bit floats take buffers of their own, for `length` elements, a multiple of 512, and leave the scratch
    // alone.
    __aicore__ inline void Init([[maybe_unused]] AscendC::TPipe& pipe, const Scratch& scratch,
                                [[maybe_unused]] uint32_t length)
    {
        scratch_ = scratch;
#if __NPU_ARCH__ != 2002
        if constexpr (format == Format::HIF8) {
            hifloat8_.Init(pipe, length);
        } else if constexpr (IS_FLOAT8<format>) {
            pipe.InitBuffer(buffer_, length * SOFT_FLOAT8_BYTES + FP8_SKEW_BYTES);
            steps_ = buffer_.Get<int16_t>();
            spare_ = steps_[2 * length + FP8_SKEW_BYTES / sizeof(int16_t)];
        }
#endif
    }

    // To a narrower float, rounded once. It may overwrite the values. Overflow gives inf, or NaN where there is no inf.
    __aicore__ inline void FromFloats(const ByteTile& dst, const FloatTile& values, uint32_t count) const
    {
#if __NPU_ARCH__ == 2002
        static_assert(format == Format::F16);
        FloatToHalf(As<half>(dst), values, scratch_, count);
#else
        if constexpr (format == Format::F16) {
            Ordered(count).Cast(As<half>(dst), values, Round::CAST_RINT);
        } else if constexpr (format == Format::BF16) {
            Ordered(count).Cast(As<bfloat16_t>(dst), values, Round::CAST_RINT);
        } else if constexpr (format == Format::HIF8) {
            hifloat8_.template Encode<false>(dst, values, count);
        } else {
            constexpr Float8 FORMAT = static_cast<Float8>(format);
            if constexpr (FORMAT == Float8::E4M3) {
                Ordered(count).Muls(values, values, FP8_PRESCALE<FORMAT>);
            }
            EncodeFp8<FORMAT, false>(dst, values, steps_, spare_, count);
        }
#endif
    }

    // To a byte, which comes only from half: the low bits, or whether any bit is set.
    __aicore__ inline void FromShorts(const ByteTile& dst, const ShortTile& values, uint32_t count) const
    {
        static_assert(BITS<format> == 8);
        const Ordered v(count);
        const HalfTile halves = As<half>(scratch_.b);
        if constexpr (format == Format::BOOLEAN) {
            v.Cast(halves, values, Round::CAST_NONE);
            v.Abs(halves, halves);
            v.Mins(halves, halves, static_cast<half>(1.0f));
        } else {
            KeepBits(As<int16_t>(scratch_.a), values, 0xFF, count);
            v.Cast(halves, As<int16_t>(scratch_.a), Round::CAST_NONE);
        }
        v.Cast(dst, halves, Round::CAST_NONE);
    }

    // To 64 bits, from words that are read as signed or as unsigned.
    template <bool isSigned>
    __aicore__ inline void FromInts(const ByteTile& dst, const Ints& values, uint32_t count) const
    {
        static_assert(BITS<format> == 64);
#if __NPU_ARCH__ == 2002
        IntToLong(As<int32_t>(dst), values, scratch_, count);
#else
        Ordered(count).Cast(As<int64_t>(dst), values, Round::CAST_NONE);
#endif
        if constexpr (!isSigned) {
            uint64_t highWords[2] = {0xAAAAAAAAAAAAAAAA, 0};
            const uint8_t repeats = static_cast<uint8_t>(AscendC::DivCeil(2 * count, REPEAT_WORDS));
            AscendC::Duplicate(As<int32_t>(dst), 0, highWords, repeats, 1, REPEAT_BLOCKS);
            AscendC::PipeBarrier<PIPE_V>();
        }
    }

private:
    using Round = AscendC::RoundMode;

    Scratch scratch_;
#if __NPU_ARCH__ != 2002
    SoftHifloat8 hifloat8_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
    ShortTile steps_;
    ShortTile spare_;
#endif
};

}  // namespace aq

#endif
