// Floats without their signs, as integers, on the tensor API.
#pragma once

#include "vector.h"

namespace aq {

// And takes no scalar, so FindMagnitudes needs two repeats of a mask.
template <typename X>
__aicore__ inline void PrepareMasks(const Tile<int16_t>& masks)
{
    Ordered(2 * REPEAT_WORDS).Duplicate(As<int32_t>(masks), sizeof(X) == 2 ? 0x7FFF7FFF : 0x7FFFFFFF);
}

// It takes whole repeats. If x lies a multiple of 512 bytes from the masks, the even and the odd repeats each
// take their mask from the other half of the banks.
template <typename X>
__aicore__ inline void FindMagnitudes(const Tile<int16_t>& dst, const Tile<X>& x, const Tile<int16_t>& masks,
                                      uint32_t count)
{
    constexpr uint64_t LANES = REPEAT_SHORTS;
    const Tile<int16_t> bits = As<int16_t>(x);
    const uint32_t repeats = AscendC::DivCeil(count * sizeof(X), AscendC::ONE_REPEAT_BYTE_SIZE);
    AscendC::And(dst, bits, masks[LANES], LANES, static_cast<uint8_t>(repeats - repeats / 2), {1, 1, 1, 16, 16, 0});
    if (repeats > 1) {
        AscendC::And(dst[LANES], bits[LANES], masks, LANES, static_cast<uint8_t>(repeats / 2), {1, 1, 1, 16, 16, 0});
    }
    AscendC::PipeBarrier<PIPE_V>();
}

// Each 32-byte block of the result is the larger of two neighbours. It reads whole pairs of repeats.
template <typename T>
__aicore__ inline void Fold(const Tile<T>& dst, const Tile<T>& src, uint32_t count)
{
    constexpr uint64_t LANES = AscendC::ONE_REPEAT_BYTE_SIZE / sizeof(T);
    const uint8_t pairs = static_cast<uint8_t>(AscendC::DivCeil(count, 2 * LANES));
    AscendC::Max(dst, src, src[LANES / REPEAT_BLOCKS], LANES, pairs, {1, 2, 2, 8, 16, 16});
    AscendC::PipeBarrier<PIPE_V>();
}

}  // namespace aq
