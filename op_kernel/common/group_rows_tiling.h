#ifndef AQ_OP_KERNEL_COMMON_GROUP_ROWS_TILING_H
#define AQ_OP_KERNEL_COMMON_GROUP_ROWS_TILING_H

#include "tiling.h"

namespace aq {

// In UB a row takes a multiple of this many elements: one step of the arithmetic, and whole blocks even as int4.
// Rows with fewer columns are narrow. One at a time they would make slow copies, so they stay end to end.
constexpr uint32_t ROW_UNIT = 128;

// The cores form a grid. Each takes its rectangle of x in strips of columns, and a strip in tiles of rows.
// The short fields keep an operator's tiling data within one 64-byte cache line.
struct RowTiling {
    GroupLayout layout;
    int64_t coreRows;
    int64_t coreColumns;
    uint16_t coresAcross;
    uint16_t tileRows;
    uint16_t tileColumns;
    uint16_t tileLength;   // elements in a tile's buffer
    uint16_t scaleLength;  // elements in a buffer of scales as they are loaded
    uint16_t rowLength;    // elements in the longest row of scales that the arithmetic is given
    uint8_t scaleBuffers;
    uint8_t perGroup;  // one scale for each group, and not a row of them
};

}  // namespace aq

#endif
