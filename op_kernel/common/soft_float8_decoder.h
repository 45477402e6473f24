// The values of the 8-bit floats, on chips that have no instruction for them.
#ifndef AQ_OP_KERNEL_COMMON_SOFT_FLOAT8_DECODER_H
#define AQ_OP_KERNEL_COMMON_SOFT_FLOAT8_DECODER_H

#include "soft_hifloat8.h"
#include "tile_bits.h"

namespace aq {

// A code's fields move to their places in a half, whose Cast then deals with subnormals, inf and NaN.
template <Float8 format>
__aicore__ inline void DecodeFloat8(const FloatTile& dst, const ByteTile& codes, const Scratch& scratch, uint32_t count)
{
    const Ordered v(count);
    const ShortTile bits = As<int16_t>(scratch.a);
    const ShortTile spare = As<int16_t>(scratch.b);
    v.Cast(As<half>(spare), As<int8_t>(codes), AscendC::RoundMode::CAST_NONE);
    v.Cast(bits, As<half>(spare), AscendC::RoundMode::CAST_RINT);
    if constexpr (format == Float8::E5M2) {
        v.Muls(bits, bits, int16_t{1 << 8});
        v.Cast(dst, As<half>(bits), AscendC::RoundMode::CAST_NONE);
    } else {
        static_assert(format == Float8::E4M3);
        // A half's exponent has one more bit. Only NaN sets it, by the carry out of its code's ones.
        const ShortTile fields = As<int16_t>(dst);
        v.Muls(bits, bits, int16_t{1 << 7});
        KeepBits(spare, bits, 0x3F80, count);
        v.Adds(spare, spare, int16_t{0x80});
        KeepBits(fields, spare, 0x4000, count);
        KeepBits(spare, bits, 0xBF80, count);
        OrBits(spare, fields, count);
        v.Cast(dst, As<half>(spare), AscendC::RoundMode::CAST_NONE);
        v.Muls(dst, dst, 256.0f);  // the biases are 15 and 7
    }
}

// A table: a Gather takes half the time of the arithmetic for hifloat8's tapered fields.
class Hifloat8Decoder {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe)
    {
        pipe.InitBuffer(buffer_, HIFLOAT8_TABLE_BYTES);
        table_ = buffer_.Get<int32_t>();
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
        Await<AscendC::HardEvent::S_V>();
    }

    __aicore__ inline void Decode(const FloatTile& dst, const ByteTile& codes, const Scratch& scratch,
                                  uint32_t count) const
    {
        const Ordered v(count);
        const HalfTile offsets = As<half>(scratch.a);
        v.Cast(offsets, codes, AscendC::RoundMode::CAST_NONE);
        v.Muls(offsets, offsets, static_cast<half>(4.0f));
        v.Cast(scratch.b, offsets, AscendC::RoundMode::CAST_RINT);
        AscendC::Gather(dst, AsFloats(table_), As<uint32_t>(scratch.b), 0, count);
        AscendC::PipeBarrier<PIPE_V>();
    }

private:
    __aicore__ inline void Enter(int32_t code, int32_t bits)
    {
        table_.SetValue(code, bits);
        table_.SetValue(code | 0x80, bits | INT32_MIN);
    }

    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
    Ints table_;
};

}  // namespace aq

#endif
