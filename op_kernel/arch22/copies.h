// Copies between GM and UB, of any length. The ascend950 has the same ones.
#pragma once

#include "../pipeline/core.h"

namespace aq {

constexpr bool COPIES_ONLY_BLOCKS = false;

// Part of a matrix, in elements. A pitch runs from one row's start to the next one's; in UB it is whole 32-byte blocks.
struct Rectangle {
    uint32_t rows;
    uint32_t columns;
    int64_t gmPitch;
    uint32_t ubPitch;
};

template <typename T, bool toUb>
__aicore__ inline AscendC::DataCopyExtParams Extent(uint32_t count)
{
    return AscendC::DataCopyExtParams(1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0);
}

// Rows that lie end to end on both sides move as one piece. A copy counts gaps in bytes in GM, and in blocks in UB.
template <typename T, bool toUb>
__aicore__ inline AscendC::DataCopyExtParams Extent(const Rectangle& part)
{
    if (part.rows == 1 || (part.columns == part.gmPitch && part.columns == part.ubPitch)) {
        return Extent<T, toUb>(part.rows * part.columns);
    }
    const uint32_t gmGap = static_cast<uint32_t>((part.gmPitch - part.columns) * sizeof(T));
    const uint32_t ubGap = static_cast<uint32_t>((part.ubPitch - part.columns) * sizeof(T) / 32);
    return AscendC::DataCopyExtParams(static_cast<uint16_t>(part.rows), static_cast<uint32_t>(part.columns * sizeof(T)),
                                      toUb ? gmGap : ubGap, toUb ? ubGap : gmGap, 0);
}

template <typename T>
__aicore__ inline void CopyIn(const Tile<T>& dst, const AscendC::GlobalTensor<T>& src,
                              const AscendC::DataCopyExtParams& extent)
{
    AscendC::DataCopyPad(dst, src, extent, AscendC::DataCopyPadExtParams<T>());
}

template <typename T>
__aicore__ inline void CopyIn(const Tile<T>& dst, const AscendC::GlobalTensor<T>& src, uint32_t count)
{
    CopyIn(dst, src, Extent<T, true>(count));
}

template <typename T>
__aicore__ inline void CopyOut(const AscendC::GlobalTensor<T>& dst, const Tile<T>& src, uint32_t count)
{
    AscendC::DataCopyPad(dst, src, Extent<T, false>(count));
}

// A copy holds the gap between its rows in 32 bits. Rows that are farther apart move one at a time.
template <typename T>
constexpr int64_t FARTHEST_PITCH = UINT32_MAX / sizeof(T);

template <typename T>
__aicore__ inline void CopyIn(const Tile<T>& dst, const AscendC::GlobalTensor<T>& src, const Rectangle& part)
{
    if (part.gmPitch <= FARTHEST_PITCH<T>) {
        CopyIn(dst, src, Extent<T, true>(part));
        return;
    }
    for (uint32_t row = 0; row < part.rows; ++row) {
        CopyIn(dst[row * part.ubPitch], src[row * part.gmPitch], part.columns);
    }
}

template <typename T>
__aicore__ inline void CopyOut(const AscendC::GlobalTensor<T>& dst, const Tile<T>& src, const Rectangle& part)
{
    if (part.gmPitch <= FARTHEST_PITCH<T>) {
        AscendC::DataCopyPad(dst, src, Extent<T, false>(part));
        return;
    }
    for (uint32_t row = 0; row < part.rows; ++row) {
        CopyOut(dst[row * part.gmPitch], src[row * part.ubPitch], part.columns);
    }
}

// For data that is read once: it would only push useful lines out of L2.
template <typename T>
__aicore__ inline void BypassCache(AscendC::GlobalTensor<T>& tensor)
{
    tensor.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
}

}  // namespace aq
