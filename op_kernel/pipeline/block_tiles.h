// Cuts a band into tiles, and says where each one's elements and descales are.
#pragma once

#include "bands.h"

namespace aq {

struct BlockTile {
    Block block;
    uint32_t rows;
    uint32_t columns;
    uint32_t pitch;
    int64_t row;
    int64_t left;

    // The elements that it takes in UB.
    __aicore__ inline uint32_t Count() const { return rows * pitch; }

    // In UB, the upper blocks of MX columns all come before the lower ones. In GM they alternate.
    __aicore__ inline uint32_t Blocks() const
    {
        // clang-format off
        return block == Block::TOKEN  ? rows :
               block == Block::ROW    ? Count() / BLOCK_SIDE :
               block == Block::SQUARE ? pitch / BLOCK_SIDE :
               block == Block::MX_ROW ? Count() / MX_BLOCK : 2 * pitch;
        // clang-format on
    }

    __aicore__ inline uint32_t Descales() const { return block == Block::MX_COLUMN ? 2 * columns : Blocks(); }

    // It is a later part of a row that has one descale.
    __aicore__ inline bool ContinuesRow() const { return block == Block::TOKEN && left > 0; }

    // The rows of the upper or the lower MX blocks.
    __aicore__ inline uint32_t RowsOfHalf(uint32_t half) const
    {
        return rows > half * MX_BLOCK ? PieceLength(half * MX_BLOCK, rows, MX_BLOCK) : 0;
    }

    // In bytes, of a tensor that has `width` columns.
    template <Format format>
    __aicore__ inline int64_t Start(int64_t width) const
    {
        return BytesOf<format>(row * width + left);
    }

    template <Format format>
    __aicore__ inline Rectangle Part(int64_t width) const
    {
        return {rows, BytesOf<format>(columns), BytesOf<format>(width), BytesOf<format>(pitch)};
    }
};

class BlockTiles {
public:
    __aicore__ inline explicit BlockTiles(const BlockTiling& tiling)
        : tiling_(tiling),
          columns_(Share(static_cast<uint32_t>(AscendC::GetBlockIdx()) % tiling.coresAcross, tiling.coreColumns,
                         tiling.columns)),
          descalesInRow_(tiling.block == Block::TOKEN ? 1 : DescalesBefore(tiling.columns))
    {
    }

    // A band of no columns has one empty tile.
    __aicore__ inline BlockTile First(const Band& band) const { return At(band.row, band.rows, columns_.begin); }

    __aicore__ inline bool IsLast(const BlockTile& tile) const { return tile.left + tile.columns == columns_.end; }

    __aicore__ inline bool Advance(BlockTile& tile) const
    {
        if (IsLast(tile)) {
            return false;
        }
        tile = At(tile.row, tile.rows, tile.left + tile.columns);
        return true;
    }

    // These two are in bytes. A tile's descales are consecutive.
    __aicore__ inline int64_t DescaleStart(int64_t descaleRow, const BlockTile& tile) const
    {
        return descaleRow * DescalePitch() + DescalesBefore(tile.left) * tiling_.descaleBytes;
    }

    __aicore__ inline int64_t DescalePitch() const { return descalesInRow_ * tiling_.descaleBytes; }

private:
    __aicore__ inline BlockTile At(int64_t row, uint32_t rows, int64_t left) const
    {
        const uint32_t columns = PieceLength(left, columns_.end, tiling_.tileColumns);
        return {tiling_.block, rows, columns, PitchOf(tiling_.block, columns), row, left};
    }

    __aicore__ inline int64_t DescalesBefore(int64_t column) const
    {
        // clang-format off
        return tiling_.block == Block::TOKEN     ? 0 :
               tiling_.block == Block::MX_COLUMN ? 2 * column :
               tiling_.block == Block::MX_ROW    ? (column + MX_PAIR - 1) / MX_PAIR * 2 :
                                                   (column + BLOCK_SIDE - 1) / BLOCK_SIDE;
        // clang-format on
    }

    const BlockTiling& tiling_;
    Span columns_;
    int64_t descalesInRow_;
};

}  // namespace aq
