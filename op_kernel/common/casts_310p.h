// The casts that the ascend310p lacks, or would spoil: it always saturates, and promises nothing for inf and NaN. Those
// are therefore found by their bits, kept from the instruction, and put back afterwards.
#ifndef AQ_OP_KERNEL_COMMON_CASTS_310P_H
#define AQ_OP_KERNEL_COMMON_CASTS_310P_H

#include "tile_bits.h"

namespace aq {

constexpr int32_t FLOAT_INFINITY_BITS = 0x7F800000;

__aicore__ inline void HalfToFloat(const FloatTile& dst, const HalfTile& src, const Scratch& scratch, uint32_t count)
{
    constexpr int16_t INFINITE = 0x7C00;
    constexpr int16_t BINADE = 0x400;
    const Ordered v(count);
    const ShortTile finite = As<int16_t>(scratch.a);
    const ShortTile special = As<int16_t>(scratch.b);
    const ShortTile isNan = As<int16_t>(scratch.c);
    const ShortTile spare = As<int16_t>(dst);
    // Both pass as 32768.
    KeepBits(finite, As<int16_t>(src), 0x7FFF, count);
    MarkAbove(v, special, finite, INFINITE - 1);
    MarkAbove(v, isNan, finite, INFINITE);
    v.Mins(finite, finite, INFINITE);
    v.Muls(spare, special, BINADE);
    v.Sub(finite, finite, spare);
    KeepBits(spare, As<int16_t>(src), 0x8000, count);
    OrBits(finite, spare, count);
    v.Cast(dst, As<half>(finite), AscendC::RoundMode::CAST_NONE);
    // In halves of a binade, inf is 226 above that, and NaN one more.
    v.Muls(special, special, int16_t{226});
    v.Add(special, special, isNan);
    v.Cast(As<half>(isNan), special, AscendC::RoundMode::CAST_NONE);
    v.Cast(scratch.a, As<half>(isNan), AscendC::RoundMode::CAST_RINT);
    v.Muls(scratch.a, scratch.a, 1 << 22);
    v.Add(As<int32_t>(dst), As<int32_t>(dst), scratch.a);
}

__aicore__ inline void FloatToHalf(const HalfTile& dst, const FloatTile& src, const Scratch& scratch, uint32_t count)
{
    constexpr int32_t LARGEST = 0x477FE000;         // 65504
    constexpr int32_t FIRST_OVERFLOW = 0x477FF000;  // 65520
    const Ordered v(count);
    const Ints& finite = scratch.a;
    const Ints& excess = scratch.b;
    KeepBits(finite, As<int32_t>(src), 0x7FFFFFFF, count);
    // inf is the next code after the largest value, and a quiet NaN is 0x200 further on.
    MarkAbove(v, excess, finite, FIRST_OVERFLOW - 1);
    MarkAbove(v, scratch.c, finite, FLOAT_INFINITY_BITS);
    v.Muls(scratch.c, scratch.c, 0x200);
    v.Add(excess, excess, scratch.c);
    v.Mins(finite, finite, LARGEST);
    KeepBits(scratch.c, As<int32_t>(src), 0x80000000, count);
    OrBits(finite, scratch.c, count);
    v.Cast(dst, AsFloats(finite), AscendC::RoundMode::CAST_NONE);
    v.Cast(As<int16_t>(scratch.c), excess, AscendC::RoundMode::CAST_NONE);
    v.Add(As<int16_t>(dst), As<int16_t>(dst), As<int16_t>(scratch.c));
}

constexpr float TAMED_INFINITY = 0x1p32f;

// Readies floats for a cast to int32: NaN becomes 0, inf becomes TAMED_INFINITY, and all others stay below it.
__aicore__ inline void Tame(const FloatTile& dst, const FloatTile& src, const Scratch& scratch, uint32_t count)
{
    constexpr int32_t INT32_LIMIT = 0x4F000000;  // 2^31
    const Ordered v(count);
    const Ints& magnitude = scratch.a;
    KeepBits(magnitude, As<int32_t>(src), 0x7FFFFFFF, count);
    MarkAbove(v, scratch.b, magnitude, FLOAT_INFINITY_BITS - 1);
    MarkAbove(v, scratch.c, magnitude, FLOAT_INFINITY_BITS);
    v.Mins(magnitude, magnitude, INT32_LIMIT);
    v.Muls(scratch.b, scratch.b, 1 << 23);
    v.Add(magnitude, magnitude, scratch.b);
    v.Mul(scratch.c, scratch.c, magnitude);
    v.Sub(magnitude, magnitude, scratch.c);
    KeepBits(scratch.b, As<int32_t>(src), 0x80000000, count);
    Ordered(2 * count).Or(As<uint16_t>(dst), As<uint16_t>(magnitude), As<uint16_t>(scratch.b));
}

// Through half, which holds either byte exactly.
__aicore__ inline void ShortToFloat(const FloatTile& dst, const ShortTile& src, const Scratch& scratch, uint32_t count)
{
    const Ordered v(count);
    for (uint32_t byte = 0; byte < 2; ++byte) {
        KeepBits(As<int16_t>(scratch.a), src, 0xFF << 8 * byte, count);
        v.Cast(As<half>(scratch.b), As<int16_t>(scratch.a), AscendC::RoundMode::CAST_NONE);
        v.Cast(byte == 0 ? dst : AsFloats(scratch.a), As<half>(scratch.b), AscendC::RoundMode::CAST_NONE);
    }
    v.Add(dst, dst, AsFloats(scratch.a));
}

// Right within int32's range. Outside it, the result only has the right sign and lies outside too, which half needs.
__aicore__ inline void LongToFloatForHalf(const FloatTile& dst, const Ints& words, const Scratch& scratch,
                                          uint32_t count)
{
    const Ordered v(count);
    const Ints& low = scratch.a;
    const Ints& high = scratch.b;
    PickLanes<2, 0>(low, words, count);
    PickLanes<2, 1>(high, words, count);
    v.Cast(dst, low, AscendC::RoundMode::CAST_NONE);
    // The low word was read as signed, so its sign comes off the high one.
    v.Mins(low, low, 0);
    v.Maxs(low, low, -1);
    v.Mins(high, high, 2);
    v.Sub(high, high, low);
    v.Cast(AsFloats(low), high, AscendC::RoundMode::CAST_NONE);
    v.Muls(AsFloats(low), AsFloats(low), 0x1p32f);
    v.Add(dst, dst, AsFloats(low));
}

__aicore__ inline void IntToLong(const Ints& words, const Ints& src, const Scratch& scratch, uint32_t count)
{
    const Ordered v(count);
    const Ints& offsets = scratch.a;
    const Ints& high = scratch.b;
    v.CreateVecIndex(offsets, 0);
    v.Muls(offsets, offsets, static_cast<int32_t>(sizeof(int64_t)));
    v.Mins(high, src, 0);
    v.Maxs(high, high, -1);
    for (uint32_t word = 0; word < 2; ++word) {
        AscendC::Scatter(As<uint32_t>(words), As<uint32_t>(word == 0 ? src : high), As<uint32_t>(offsets),
                         static_cast<uint32_t>(word * sizeof(int32_t)), count);
        AscendC::PipeBarrier<PIPE_V>();
    }
}

}  // namespace aq

#endif
