#ifndef AQ_OP_KERNEL_GROUP_QUANT_TILING_H
#define AQ_OP_KERNEL_GROUP_QUANT_TILING_H

#include "common/tiling.h"

namespace aq {

// In UB a row takes a multiple of this many elements: one step of the arithmetic, and whole blocks even as int4.
// Rows with fewer columns are narrow. One at a time they would make slow copies, so they stay end to end.
constexpr uint32_t ROW_UNIT = 128;

}  // namespace aq

// The cores form a grid. Each takes its rectangle of x in strips of columns, and a strip in tiles of rows.
struct AqGroupQuantTiling {
    aq::GroupLayout layout;
    int64_t coreRows;
    int64_t coreColumns;
    uint32_t coresAcross;
    uint32_t tileRows;
    uint32_t tileColumns;
    uint32_t tileLength;   // elements in a tile's buffer
    uint32_t scaleLength;  // elements in a buffer of scales
    uint32_t hasOffset;
};

#endif
