// How the kernels whose blocks each have a descale divide a tensor. The host fills it and the kernels read it.
#pragma once

#include "ub.h"

namespace aq {

// The elements that share a descale: a whole row, 1 x 128, 128 x 128, 1 x 32 and 32 x 1.
enum class Block : uint8_t { TOKEN, ROW, SQUARE, MX_ROW, MX_COLUMN };

// How a descale comes from a block's largest magnitude a, and the format's largest value Q. It is a / Q, or the least
// power of two that is no smaller, or the quotient of the two rounded down to powers of two.
enum class ScaleRule : uint8_t { QUOTIENT, CEIL, FLOOR };

constexpr uint32_t BLOCK_SIDE = 128;
constexpr uint32_t MX_BLOCK = 32;
// MX descales are stored for two blocks at a time.
constexpr uint32_t MX_PAIR = 2 * MX_BLOCK;

// A band is the rows that share one row of descales.
AQ_HOST_AND_DEVICE constexpr uint32_t BandRows(Block block)
{
    return block == Block::SQUARE ? BLOCK_SIDE : block == Block::MX_COLUMN ? MX_PAIR : 1;
}

// In UB a row is padded to a multiple of this. Blocks along the rows then lie end to end, as their descales do in GM.
AQ_HOST_AND_DEVICE constexpr uint32_t PitchOf(Block block, uint32_t columns)
{
    const uint32_t unit = block == Block::MX_ROW ? MX_PAIR : ROW_UNIT;
    return (columns + unit - 1) & ~(unit - 1);
}

// A tile has at most this many rows, and this many blocks.
constexpr uint32_t TILE_ROWS = 128;
constexpr uint32_t TILE_BLOCKS = 1024;
// A buffer of its descales, as they are stored.
constexpr uint32_t DESCALE_BYTES = TILE_BLOCKS;

// The tensor is a stack of matrices, and the cores form a grid over its rows and columns. Where a band is one row, a
// tile is whole rows or a part of one. Else it is rows of one band. The short fields keep this within a cache line.
struct BlockTiling {
    int64_t rows;  // of all the matrices
    int64_t matrixRows;
    int64_t columns;
    int64_t coreRows;
    int64_t coreColumns;
    uint32_t groups;  // 0 without a list
    uint32_t tileColumns;
    uint16_t coresAcross;
    uint16_t piece;  // the tensor API works on this many elements of a tile at a time
    uint8_t tileRows;
    uint8_t buffers;  // in each queue of tiles
    uint8_t descaleBytes;
    uint8_t listBytes;  // of an entry. CANN chooses a kernel without looking at an optional input's type
    uint8_t holdsCounts;
    Block block;
    ScaleRule rule;

    // Cores count rows as if each matrix were padded to whole bands.
    AQ_HOST_AND_DEVICE constexpr int64_t PaddedMatrixRows() const
    {
        return (matrixRows + BandRows(block) - 1) & -static_cast<int64_t>(BandRows(block));
    }

    // The elements in a tile's buffer.
    AQ_HOST_AND_DEVICE constexpr uint32_t TileLength() const
    {
        return (tileRows * PitchOf(block, tileColumns) + SPLIT_UNIT - 1) / SPLIT_UNIT * SPLIT_UNIT;
    }
};

}  // namespace aq
