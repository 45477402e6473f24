#ifndef AQ_OP_KERNEL_COMMON_REPEATS_H
#define AQ_OP_KERNEL_COMMON_REPEATS_H

#include "tiles.h"

namespace aq {

// One repeat of a tensor instruction, in 32-bit lanes and in blocks.
constexpr uint32_t REPEAT_WORDS = 64;
constexpr uint16_t REPEAT_BLOCKS = 8;

// Instructions start at aligned addresses, so a range of words is a masked repeat, whole ones, and another masked one.
struct Repeats {
    __aicore__ inline Repeats(uint32_t first, uint32_t last) : from(first), to(last) {}

    __aicore__ inline bool Next()
    {
        if (from >= to) {
            return false;
        }
        start = from - from % REPEAT_WORDS;
        const uint32_t lanes = PieceLength(start, to, REPEAT_WORDS);
        mask[0] = (~0ULL >> (REPEAT_WORDS - lanes)) & (~0ULL << (from - start));
        repeats = mask[0] == ~0ULL ? PieceLength(0, (to - start) / REPEAT_WORDS, UINT8_MAX) : 1;
        from = start + repeats * REPEAT_WORDS;
        return true;
    }

    uint32_t from;
    uint32_t to;
    uint32_t start = 0;
    uint64_t mask[2] = {0, 0};
    uint8_t repeats = 0;
};

}  // namespace aq

#endif
