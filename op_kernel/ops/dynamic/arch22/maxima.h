// The largest magnitude of each block, on the tensor API.
#pragma once

#include "../../../arch22/magnitudes.h"
#include "pieces.h"

namespace aq {

// Finds them in the workbench's maxima, where inf also stands for NaN. A tile that continues a row raises its maximum.
// A square's tile is one block.
template <typename X, bool mx>
class BlockMaxima {
public:
    __aicore__ static inline void Prepare(const Workbench& bench)
    {
        PrepareMasks<X>(bench.masks);
        Ordered(REPEAT_WORDS).Duplicate(bench.ones, 1.0f);
    }

    __aicore__ static inline void Find(const Tile<X>& x, const BlockTile& tile, const Workbench& bench)
    {
        if (mx && tile.block == Block::MX_COLUMN) {
            ZeroWords(As<int32_t>(bench.maxima[tile.pitch]), tile.pitch);
            for (uint32_t half = 0; half * MX_BLOCK < tile.rows; ++half) {
                DownColumns(bench.maxima[half * tile.pitch], x[half * MX_BLOCK * tile.pitch], tile.RowsOfHalf(half),
                            tile.pitch, bench);
            }
            return;
        }
        // A piece's magnitudes must fit the workbench's floats, and half of them its scratch.
        const uint32_t words = PieceLength(0, bench.length, 8 * TILE_BLOCKS);
        for (Piece piece(tile, words * sizeof(float) / sizeof(X), tile.block != Block::TOKEN); piece.Next();) {
            Cells cells = FoldToCells(x[piece.At()], piece.Count(), bench);
            if (mx || tile.block == Block::ROW) {
                const uint32_t repeats = AscendC::DivCeil(piece.Count() / WIDTH, REPEAT_BLOCKS);
                AscendC::ReduceDataBlock<AscendC::ReduceType::MAX>(bench.maxima[piece.At() / WIDTH],
                                                                   As<float>(cells.words), int32_t{REPEAT_WORDS},
                                                                   static_cast<int32_t>(repeats), 1, 1, REPEAT_BLOCKS);
                AscendC::PipeBarrier<PIPE_V>();
            } else if (piece.left == 0 && !tile.ContinuesRow()) {
                ReduceRows(bench.maxima[piece.row], cells, piece);
            } else {
                // A tile of one block is the only kind that cuts a row.
                ReduceRows(bench.maxima[CELL], cells, piece);
                Ordered(1).Max(bench.maxima, bench.maxima, bench.maxima[CELL]);
            }
        }
    }

private:
    using Bits = MagnitudeBits<X>;
    // The elements for each cell.
    static constexpr uint32_t WIDTH = mx ? MX_BLOCK : BLOCK_SIDE;

    // Two buffers, between which Fold goes back and forth.
    template <typename T>
    struct Folding {
        __aicore__ inline void Halve(uint32_t count)
        {
            const Tile<T> folded = spare;
            Fold(folded, words, count);
            spare = words;
            words = folded;
        }

        Tile<T> words;
        Tile<T> spare;
    };
    using Cells = Folding<int32_t>;

    __aicore__ static inline Cells FoldToCells(const Tile<X>& x, uint32_t count, const Workbench& bench)
    {
        Folding<Bits> magnitudes = {As<Bits>(bench.floats), As<Bits>(bench.descales)};
        FindMagnitudes(As<int16_t>(bench.floats), x, bench.masks, count);
        for (uint32_t left = WIDTH; left > AscendC::ONE_BLK_SIZE / sizeof(X); left /= 2, count /= 2) {
            magnitudes.Halve(count);
        }
        NanToInfinity(magnitudes.words, count);
        if constexpr (sizeof(X) == sizeof(float)) {
            return magnitudes;
        } else {
            Cells cells = {As<int32_t>(magnitudes.spare), As<int32_t>(magnitudes.words)};
            Ordered(count).Cast(As<float>(cells.words), As<X>(magnitudes.words), RoundMode::CAST_NONE);
            cells.Halve(count);
            return cells;
        }
    }

    // The reductions take only floats, and a widened NaN might be negative.
    __aicore__ static inline void NanToInfinity(const Tile<Bits>& magnitudes, uint32_t count)
    {
        const Bits infinity = INFINITE_MAGNITUDE<X>;
        Ordered(count).Mins(magnitudes, magnitudes, infinity);
    }

    // A reduction takes one repeat of each row.
    __aicore__ static inline void ReduceRows(const Tile<float>& maxima, Cells& cells, const Piece& piece)
    {
        uint32_t inRow = piece.columns / WIDTH;
        for (; inRow > REPEAT_BLOCKS && inRow % 2 == 0; inRow /= 2) {
            cells.Halve(piece.rows * inRow * CELL);
        }
        const uint8_t stride = static_cast<uint8_t>(inRow);
        for (uint32_t at = REPEAT_WORDS; at < inRow * CELL; at += REPEAT_WORDS) {
            const uint64_t lanes = PieceLength(at, inRow * CELL, REPEAT_WORDS);
            AscendC::Max(cells.words, cells.words, cells.words[at], lanes, static_cast<uint8_t>(piece.rows),
                         {1, 1, 1, stride, stride, stride});
            AscendC::PipeBarrier<PIPE_V>();
        }
        AscendC::ReduceRepeat<AscendC::ReduceType::MAX>(
            maxima, As<float>(cells.words), static_cast<int32_t>(PieceLength(0, inRow * CELL, REPEAT_WORDS)),
            static_cast<int32_t>(piece.rows), 1, 1, stride, AscendC::ReduceOrder::ORDER_ONLY_VALUE);
        AscendC::PipeBarrier<PIPE_V>();
    }

    __aicore__ static inline void DownColumns(const Tile<float>& maxima, const Tile<X>& x, uint32_t rows,
                                              uint32_t pitch, const Workbench& bench)
    {
        const Tile<Bits> magnitudes = As<Bits>(bench.floats);
        FindMagnitudes(As<int16_t>(magnitudes), x, bench.masks, rows * pitch);
        for (; rows > 1; rows -= rows / 2) {
            Ordered(rows / 2 * pitch).Max(magnitudes, magnitudes, magnitudes[(rows - rows / 2) * pitch]);
        }
        NanToInfinity(magnitudes, pitch);
        if constexpr (sizeof(X) == sizeof(float)) {
            Ordered(pitch).Adds(As<int32_t>(maxima), magnitudes, 0);
        } else {
            Floats(maxima, As<X>(magnitudes), pitch);
        }
    }
};

}  // namespace aq
