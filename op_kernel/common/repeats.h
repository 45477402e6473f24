#ifndef AQ_OP_KERNEL_COMMON_REPEATS_H
#define AQ_OP_KERNEL_COMMON_REPEATS_H

#include "tiles.h"

namespace aq {

// One repeat of a tensor instruction, in 32-bit lanes and in blocks.
constexpr uint32_t REPEAT_WORDS = 64;
constexpr uint16_t REPEAT_BLOCKS = 8;

// Instructions start at aligned addresses, so a range of elements is a masked repeat, whole ones, and another masked
// one. A repeat has 64 or 128 lanes.
struct Repeats {
    __aicore__ inline Repeats(uint32_t first, uint32_t last, uint32_t width = REPEAT_WORDS)
        : from(first), to(last), lanes(width)
    {
    }

    __aicore__ inline bool Next()
    {
        if (from >= to) {
            return false;
        }
        start = from & ~(lanes - 1);
        const uint32_t skipped = from - start;
        const uint32_t end = PieceLength(start, to, lanes);
        mask[0] = LowBits(end) & ~LowBits(skipped);
        mask[1] = end > 64 ? LowBits(end - 64) & ~LowBits(skipped > 64 ? skipped - 64 : 0) : 0;
        const uint32_t whole = lanes == REPEAT_WORDS ? (to - start) / REPEAT_WORDS : (to - start) / (2 * REPEAT_WORDS);
        repeats = end - skipped == lanes ? PieceLength(0, whole, UINT8_MAX) : 1;
        from = start + repeats * lanes;
        return true;
    }

    __aicore__ static inline uint64_t LowBits(uint32_t count) { return count < 64 ? (1ULL << count) - 1 : ~0ULL; }

    uint32_t from;
    uint32_t to;
    uint32_t lanes;
    uint32_t start = 0;
    uint64_t mask[2] = {0, 0};
    uint8_t repeats = 0;
};

}  // namespace aq

#endif
