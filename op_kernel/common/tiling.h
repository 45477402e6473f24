// The parts of tiling data that operators share. The host fills them and the kernels read them.
#ifndef AQ_OP_KERNEL_COMMON_TILING_H
#define AQ_OP_KERNEL_COMMON_TILING_H

#include <cstdint>

namespace aq {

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
constexpr uint32_t GROUP_WINDOW = 1024;
// A search of the group list takes this many groups at a step. It holds a window of the list, a word of scratch
// for each group, and a word for each run.
constexpr uint32_t GROUP_RUN = 16;
constexpr uint32_t GROUP_WALKER_BYTES =
    GROUP_WINDOW * (sizeof(int64_t) + sizeof(float)) + GROUP_WINDOW / GROUP_RUN * sizeof(float);

// Buffers in a queue that overlaps its copies with computation.
constexpr uint8_t DOUBLE_BUFFER = 2;

// What each core takes of the workspace and of UB for a Rendezvous.
constexpr uint32_t FLAG_BYTES = 32;

}  // namespace aq

#endif
