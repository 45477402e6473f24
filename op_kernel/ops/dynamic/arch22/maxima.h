// The largest magnitude of each block, on the tensor API.
#pragma once

#include "../../../arch22/magnitudes.h"
#include "pieces.h"

namespace aq {

// After Clear, any number of Raises and Finish, they are in the workbench's maxima, where inf also stands for NaN. Only
// whole rows take several Raises. A square's tile is one block.
template <typename X, bool mx>
class BlockMaxima {
public:
    __aicore__ inline explicit BlockMaxima(const Workbench& bench)
        : bench_(bench), cells_(As<int32_t>(bench.factors)), limit_(bench.length * sizeof(float) / sizeof(X))
    {
        PrepareMasks<X>(bench.Masks());
    }

    __aicore__ inline void Clear(const BlockTile& tile) const
    {
        if (HasLongBlocks(tile)) {
            ZeroWords(cells_, AscendC::AlignUp(tile.Blocks() * CELL, REPEAT_WORDS));
        } else {
            ZeroWords(As<int32_t>(bench_.maxima), tile.Blocks());
        }
    }

    __aicore__ inline void Raise(const Tile<X>& x, const BlockTile& tile) const
    {
        if (mx && tile.block == Block::MX_COLUMN) {
            for (uint32_t half = 0; half * MX_BLOCK < tile.rows; ++half) {
                DownColumns(bench_.maxima[half * tile.pitch], x[half * MX_BLOCK * tile.pitch], tile.RowsOfHalf(half),
                            tile.pitch);
            }
            return;
        }
        for (Piece piece(tile, limit_, tile.block != Block::TOKEN); piece.Next();) {
            const Tile<int32_t> cells = FoldToCells(x[piece.At()], piece.Count());
            if (!HasLongBlocks(tile)) {
                Reduce(bench_.maxima[piece.At() / WIDTH], cells, piece.Count() / WIDTH);
                continue;
            }
            // Only in 32-bit lanes may a repeat take up the result of the one before.
            const uint32_t inRow = piece.columns / WIDTH;
            for (uint32_t row = 0; row < piece.rows; ++row) {
                const Tile<int32_t> running = cells_[(piece.row + row) * CELL];
                AscendC::Max(running, cells[row * inRow * CELL], running, uint64_t{CELL}, static_cast<uint8_t>(inRow),
                             {1, 1, 1, 0, 1, 0});
            }
            AscendC::PipeBarrier<PIPE_V>();
        }
    }

    __aicore__ inline void Finish(const BlockTile& tile) const
    {
        if (HasLongBlocks(tile)) {
            Reduce(bench_.maxima, cells_, tile.Blocks());
        }
    }

private:
    using Bits = MagnitudeBits<X>;
    static constexpr bool NARROW = sizeof(X) == 2;
    // The elements for each cell.
    static constexpr uint32_t WIDTH = mx ? MX_BLOCK : BLOCK_SIDE;

    // Those keep a cell each until Finish.
    __aicore__ static inline bool HasLongBlocks(const BlockTile& tile) { return !mx && tile.block != Block::ROW; }

    // Halves the magnitudes again and again, between the two buffers.
    __aicore__ inline Tile<int32_t> FoldToCells(const Tile<X>& x, uint32_t count) const
    {
        Tile<Bits> from = As<Bits>(bench_.floats);
        Tile<Bits> to = As<Bits>(bench_.shorts);
        FindMagnitudes(As<int16_t>(from), x, bench_.Masks(), count);
        for (uint32_t left = WIDTH; left > AscendC::ONE_BLK_SIZE / sizeof(X); left /= 2, count /= 2) {
            Fold(to, from, count);
            const Tile<Bits> folded = to;
            to = from;
            from = folded;
        }
        if constexpr (NARROW) {
            Ordered(count).Cast(As<float>(to), As<X>(from), RoundMode::CAST_NONE);
            Fold(As<int32_t>(from), As<int32_t>(to), count);
        }
        return As<int32_t>(from);
    }

    // The reductions take only floats, so NaN becomes inf first. It writes a multiple of eight maxima.
    __aicore__ static inline void Reduce(const Tile<float>& maxima, const Tile<int32_t>& cells, uint32_t count)
    {
        Ordered(count * CELL).Mins(cells, cells, int32_t{INFINITY_BITS});
        AscendC::ReduceDataBlock<AscendC::ReduceType::MAX>(maxima, As<float>(cells), int32_t{REPEAT_WORDS},
                                                           static_cast<int32_t>(AscendC::DivCeil(count, CELL)), 1, 1,
                                                           REPEAT_BLOCKS);
        AscendC::PipeBarrier<PIPE_V>();
    }

    __aicore__ inline void DownColumns(const Tile<float>& maxima, const Tile<X>& x, uint32_t rows, uint32_t pitch) const
    {
        const Tile<Bits> magnitudes = As<Bits>(bench_.floats);
        FindMagnitudes(As<int16_t>(magnitudes), x, bench_.Masks(), rows * pitch);
        for (; rows > 1; rows -= rows / 2) {
            Ordered(rows / 2 * pitch).Max(magnitudes, magnitudes, magnitudes[(rows - rows / 2) * pitch]);
        }
        const Tile<float> widened = Floats(maxima, As<X>(magnitudes), pitch);
        Ordered(pitch).Mins(As<int32_t>(maxima), As<int32_t>(widened), int32_t{INFINITY_BITS});
    }

    const Workbench& bench_;
    Tile<int32_t> cells_;
    uint32_t limit_;  // of a piece, whose magnitudes fill the workbench's floats
};

}  // namespace aq
