// Tiles as plain bits, with the few instructions that the ascend910b and the ascend310p both have.
#ifndef AQ_OP_KERNEL_COMMON_TILE_BITS_H
#define AQ_OP_KERNEL_COMMON_TILE_BITS_H

#include "ordered.h"
#include "repeats.h"

namespace aq {

using ByteTile = AscendC::LocalTensor<uint8_t>;
using ShortTile = AscendC::LocalTensor<int16_t>;
using HalfTile = AscendC::LocalTensor<half>;
using FloatTile = AscendC::LocalTensor<float>;

template <typename To, typename From>
__aicore__ inline AscendC::LocalTensor<To> As(const AscendC::LocalTensor<From>& tensor)
{
    return tensor.template ReinterpretCast<To>();
}

// Three buffers of 32 bits an element, in whole repeats. A function that takes them may overwrite them all.
struct Scratch {
    Ints a;
    Ints b;
    Ints c;
};

// And and Or take only 16-bit lanes, and no scalar.
template <typename T>
__aicore__ inline void OrBits(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src, uint32_t count)
{
    Ordered(count * sizeof(T) / 2).Or(As<uint16_t>(dst), As<uint16_t>(dst), As<uint16_t>(src));
}

// dst = src & bits, where dst is not src.
template <typename T>
__aicore__ inline void KeepBits(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src, uint32_t bits,
                                uint32_t count)
{
    Ordered(count).Duplicate(dst, static_cast<T>(bits));
    Ordered(count * sizeof(T) / 2).And(As<uint16_t>(dst), As<uint16_t>(dst), As<uint16_t>(src));
}

// 1 where a magnitude is above the bound, and 0 elsewhere.
template <typename T>
__aicore__ inline void MarkAbove(const Ordered& v, const AscendC::LocalTensor<T>& dst,
                                 const AscendC::LocalTensor<T>& magnitudes, int32_t bound)
{
    v.Adds(dst, magnitudes, static_cast<T>(-bound));
    v.Maxs(dst, dst, T{0});
    v.Mins(dst, dst, T{1});
}

// dst[i] = src[stride * i + first], for a stride of 2 or 4. It reads whole repeats.
template <uint32_t stride, uint32_t first = 0, typename T>
__aicore__ inline void PickLanes(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src, uint32_t count)
{
    constexpr uint8_t PATTERN = stride - 1 + first;
    const uint32_t repeats = AscendC::DivCeil(count * stride * sizeof(T), AscendC::ONE_REPEAT_BYTE_SIZE);
    uint64_t kept = 0;
    AscendC::GatherMask(dst, src, PATTERN, false, 0, {1, static_cast<uint16_t>(repeats), REPEAT_BLOCKS, 0}, kept);
    AscendC::PipeBarrier<PIPE_V>();
}

}  // namespace aq

#endif
