// Tiles as plain bits, with the few instructions that the ascend910b and the ascend310p both have.
#pragma once

#include "vector.h"

namespace aq {

// Three buffers of 32 bits an element, in whole repeats. A function that takes them may overwrite them all.
struct Scratch {
    Tile<int32_t> a;
    Tile<int32_t> b;
    Tile<int32_t> c;
};

// And and Or take only 16-bit lanes, and no scalar.
template <typename T>
__aicore__ inline void OrBits(const Tile<T>& dst, const Tile<T>& src, uint32_t count)
{
    Ordered(count * sizeof(T) / 2).Or(As<uint16_t>(dst), As<uint16_t>(dst), As<uint16_t>(src));
}

// dst = src & bits, where dst is not src.
template <typename T>
__aicore__ inline void KeepBits(const Tile<T>& dst, const Tile<T>& src, uint32_t bits, uint32_t count)
{
    Ordered(count).Duplicate(dst, static_cast<T>(bits));
    Ordered(count * sizeof(T) / 2).And(As<uint16_t>(dst), As<uint16_t>(dst), As<uint16_t>(src));
}

// lanes &= bits, in at most 255 whole repeats. One repeat of `spare` holds the mask for all.
__aicore__ inline void KeepBitsInPlace(const Tile<int16_t>& lanes, uint32_t bits, const Tile<int16_t>& spare,
                                       uint32_t count)
{
    Ordered(REPEAT_SHORTS).Duplicate(spare, static_cast<int16_t>(bits));
    AscendC::And(lanes, lanes, spare, uint64_t{REPEAT_SHORTS},
                 static_cast<uint8_t>(AscendC::DivCeil(count, REPEAT_SHORTS)), {1, 1, 1, 8, 8, 0});
    AscendC::PipeBarrier<PIPE_V>();
}

// 1 where a magnitude is above the bound, and 0 elsewhere.
template <typename T>
__aicore__ inline void MarkAbove(const Ordered& v, const Tile<T>& dst, const Tile<T>& magnitudes, int32_t bound)
{
    v.Adds(dst, magnitudes, static_cast<T>(-bound));
    v.Maxs(dst, dst, T{0});
    v.Mins(dst, dst, T{1});
}

// dst[i] = src[stride * i + first], for a stride of 2 or 4. It reads whole repeats.
template <uint32_t stride, uint32_t first = 0, typename T>
__aicore__ inline void PickLanes(const Tile<T>& dst, const Tile<T>& src, uint32_t count)
{
    constexpr uint8_t PATTERN = stride - 1 + first;
    const uint32_t repeats = AscendC::DivCeil(count * stride * sizeof(T), AscendC::ONE_REPEAT_BYTE_SIZE);
    uint64_t kept = 0;
    AscendC::GatherMask(dst, src, PATTERN, false, 0, {1, static_cast<uint16_t>(repeats), REPEAT_BLOCKS, 0}, kept);
    AscendC::PipeBarrier<PIPE_V>();
}

}  // namespace aq
