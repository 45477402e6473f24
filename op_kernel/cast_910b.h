// Cast on the tensor API, for the ascend310p too: the source's decoder, and then the target's encoder. Where the target
// is what the decoder gives, it decodes straight into y.
#ifndef AQ_OP_KERNEL_CAST_910B_H
#define AQ_OP_KERNEL_CAST_910B_H

#include "cast_tiling.h"
#include "common/codecs_910b.h"

namespace aq {

template <Format from, Format to>
class Converter {
public:
    static constexpr bool CHUNKED = from != to;

    __aicore__ inline void Init(AscendC::TPipe& pipe)
    {
        pipe.InitBuffer(buffer_, (IS_FLOAT8<to> ? 1 : CAST_SCRATCH_BUFFERS) * CAST_SCRATCH_WORDS * sizeof(int32_t));
        values_ = buffer_.Get<int32_t>();
        if constexpr (!IS_FLOAT8<to>) {
            scratch_ = {values_[CAST_SCRATCH_WORDS], values_[2 * CAST_SCRATCH_WORDS], values_[3 * CAST_SCRATCH_WORDS]};
        }
        decoder_.Init(pipe, scratch_);
        encoder_.Init(pipe, scratch_, CAST_CHUNK);
    }

    __aicore__ inline void Convert(const ByteTile& y, const ByteTile& x, uint32_t count) const
    {
        if constexpr (from == to) {
            static_assert(to == Format::U8);
            AscendC::DataCopy(y, x, AscendC::AlignUp(count, AscendC::ONE_BLK_SIZE));
        } else if constexpr (to == Format::BOOLEAN) {
            encoder_.FromShorts(y, FoldToShorts(x, count), count);
        } else if constexpr (IS_WHOLE<to> && !IS_WHOLE<from>) {
            Truncate(y, x, count);
        } else if constexpr (IS_WHOLE<to> && BITS<to> == 8) {
            encoder_.FromShorts(y, decoder_.ToShorts(As<int16_t>(values_), x, count), count);
        } else if constexpr (IS_WHOLE<to> && BITS<to> == 16) {
            decoder_.ToShorts(As<int16_t>(y), x, count);
        } else if constexpr (IS_WHOLE<to> && BITS<to> == 32) {
            decoder_.ToInts(As<int32_t>(y), x, count);
        } else if constexpr (IS_WHOLE<to>) {
            encoder_.template FromInts<from != Format::U32>(y, decoder_.ToInts(values_, x, count), count);
        } else if constexpr (to == Format::F32) {
            decoder_.ToFloats(As<float>(y), x, count);
        } else if constexpr (to == Format::F16 && BITS<from> <= 8 && !IS_FLOAT8<from>) {
            decoder_.ToHalves(As<half>(y), x, count);
        } else {
            // An integer that a float cannot hold overflows every narrower format but bfloat16.
            encoder_.FromFloats(y, decoder_.template ToFloats<to == Format::BF16>(AsFloats(values_), x, count), count);
        }
    }

private:
    using Round = AscendC::RoundMode;

    // One instruction gives a half's low byte, if casts do not saturate.
    static constexpr bool WRAPS = from == Format::F16 && IS_ANY<to, Format::I8, Format::U8>;

    // Zero only where the element is. By the bits, so that no mode can flush a subnormal.
    __aicore__ inline ShortTile FoldToShorts(const ByteTile& x, uint32_t count) const
    {
        const ShortTile folded = As<int16_t>(values_);
        if constexpr (IS_WHOLE<from> && BITS<from> <= 16) {
            return decoder_.ToShorts(folded, x, count);
        } else if constexpr (BITS<from> == 16) {
            KeepBits(folded, As<int16_t>(x), 0x7FFF, count);
        } else if constexpr (from == Format::F32) {
            KeepBits(values_, As<int32_t>(x), 0x7FFFFFFF, count);
            Ordered(count).Cast(As<int16_t>(scratch_.c), values_, Round::CAST_NONE);  // it saturates
            return As<int16_t>(scratch_.c);
        } else if constexpr (BITS<from> == 32) {
            Ordered(count).Cast(folded, As<int32_t>(x), Round::CAST_NONE);
        } else {
            PickLanes<2, 0>(scratch_.a, As<int32_t>(x), count);
            PickLanes<2, 1>(scratch_.b, As<int32_t>(x), count);
            OrBits(scratch_.a, scratch_.b, count);
            Ordered(count).Cast(folded, scratch_.a, Round::CAST_NONE);
        }
        return folded;
    }

    __aicore__ inline void Truncate(const ByteTile& y, const ByteTile& x, uint32_t count) const
    {
        const FloatTile values = AsFloats(values_);
#if __NPU_ARCH__ == 2002
        Tame(values, decoder_.ToFloats(values, x, count), scratch_, count);
        Truncate(y, values, TAMED_INFINITY, count);
#else
        if constexpr (WRAPS) {
            // CANN says what a wrapping cast does with a finite value, but not with inf.
            using Byte = typename AscendC::Std::conditional<to == Format::I8, int8_t, uint8_t>::type;
            ReplaceInfinities(As<half>(x), __builtin_inff(), count);
            Ordered(count).Cast(As<Byte>(y), As<half>(x), Round::CAST_TRUNC);
        } else {
            Truncate(y, decoder_.ToFloats(values, x, count), __builtin_inff(), count);
        }
#endif
    }

    // A narrow target takes the low bits of an int32. For inf those are its own limit only if it is unsigned.
    __aicore__ inline void Truncate(const ByteTile& y, const FloatTile& values, float infinity, uint32_t count) const
    {
        const Ordered v(count);
        if constexpr (BITS<to> == 64) {
            v.Cast(As<int64_t>(y), values, Round::CAST_TRUNC);
        } else if constexpr (BITS<to> == 32) {
            v.Cast(As<int32_t>(y), values, Round::CAST_TRUNC);
        } else {
            if constexpr (IS_SIGNED_WHOLE<to>) {
                ReplaceInfinities(values, infinity, count);
            }
            v.Cast(scratch_.a, values, Round::CAST_TRUNC);
            PickLanes<2>(BITS<to> == 16 ? As<int16_t>(y) : As<int16_t>(values_), As<int16_t>(scratch_.a), count);
            if constexpr (BITS<to> == 8) {
                encoder_.FromShorts(y, As<int16_t>(values_), count);
            }
        }
    }

    // With the target's limits.
    template <typename T>
    __aicore__ inline void ReplaceInfinities(const AscendC::LocalTensor<T>& values, float infinity,
                                             uint32_t count) const
    {
        constexpr float LOWEST = IS_SIGNED_WHOLE<to> ? -(1 << (BITS<to> - 1)) : 0;
        Replace(values, infinity, LOWEST + ((1 << BITS<to>)-1), count);
        Replace(values, -infinity, LOWEST, count);
    }

    template <typename T>
    __aicore__ inline void Replace(const AscendC::LocalTensor<T>& values, float old, float value, uint32_t count) const
    {
        // Compare takes only whole repeats.
        const uint32_t lanes = AscendC::AlignUp(count, AscendC::ONE_REPEAT_BYTE_SIZE / sizeof(T));
        const Ordered v(lanes);
        const ByteTile differs = As<uint8_t>(scratch_.b);
        // On the ascend910b, NE is false for a NaN.
        v.CompareScalar(differs, values, static_cast<T>(old), AscendC::CMPMODE::EQ);
        Ordered(lanes / 16).Not(As<int16_t>(scratch_.b), As<int16_t>(scratch_.b));
        v.Select(values, differs, values, static_cast<T>(value), AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE);
    }

#if __NPU_ARCH__ != 2002
    const FloatsOverflow floatMode_;
    const SaturationScope<AscendC::SaturationMode::CAST, !WRAPS> integerMode_;
#endif
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
    Ints values_;
    Scratch scratch_;
    TileDecoder<from> decoder_;
    TileEncoder<to> encoder_;
};

}  // namespace aq

#endif
