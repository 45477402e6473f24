// The parts of tiling data that operators share. The host fills them and the kernels read them.
#ifndef AQ_OP_KERNEL_COMMON_TILING_H
#define AQ_OP_KERNEL_COMMON_TILING_H

#include <cstdint>

namespace aq {

// Shares and tiles are multiples of this many elements. GM copies are fastest at 512-byte addresses, cores that touch
// one such line take turns, and a tile then holds whole registers.
constexpr int64_t SPLIT_UNIT = 512;

// Core i takes the elements [i * perCore, (i + 1) * perCore) of a flat tensor, a tile at a time.
struct ElementSplit {
    int64_t total;
    int64_t perCore;
    uint32_t tile;
};

// How a group list divides a flat tensor.
struct GroupLayout {
    int64_t rows;
    int64_t rowElements;
    uint32_t groups;
    uint32_t holdsCounts;
};

// Per-group data passes through UB this many groups at a time, so the group count never takes room from the tiles.
constexpr uint32_t GROUP_WINDOW = 512;
// A search of the group list takes this many groups at a step.
constexpr uint32_t GROUP_RUN = 16;
// It holds a window of the list twice, as entries and as floats. 256 bytes more have a word for each run and a bit for
// each group, and put the next buffer in other banks.
constexpr uint32_t GROUP_WALKER_BYTES = 2 * GROUP_WINDOW * (sizeof(int64_t) + sizeof(float)) + 256;
static_assert(GROUP_WINDOW / GROUP_RUN * sizeof(float) + GROUP_WINDOW / 8 <= 256);

// On the tensor API, 16-bit magnitudes are folded before they are cut into groups, if rows are multiples of this.
constexpr uint32_t FOLDED_ROW = 64;
// This many groups at a time have a repeat of running maxima. There are also two repeats of a mask, and a window.
constexpr uint32_t RUNNING_MAXIMA = 16;
constexpr uint32_t RUNNING_MAXIMA_BYTES = (RUNNING_MAXIMA + 2) * 256 + GROUP_WINDOW * sizeof(float);

// Buffers in a queue that overlaps its copies with computation.
constexpr uint8_t DOUBLE_BUFFER = 2;

// What each core takes of the workspace and of UB for a Rendezvous.
constexpr uint32_t FLAG_BYTES = 32;

}  // namespace aq

#endif
