// Multiplies each block by its factor on the way from one format to another, on the tensor API.
#pragma once

#include "../../../arch22/codecs.h"
#include "../../../arch22/saturating.h"
#include "../../../arch22/scale_rows.h"
#include "pieces.h"

namespace aq {

// The pieces of a tile, each of which it can multiply by the workbench's factors.
template <bool mx>
class ScaledPiece : public Piece {
public:
    __aicore__ inline ScaledPiece(const BlockTile& tile, const Workbench& bench)
        : Piece(tile, tile.block == Block::MX_COLUMN ? MX_BLOCK * tile.pitch : bench.length, IsFlat(tile)),
          tile_(tile),
          bench_(bench)
    {
    }

    // It overwrites the workbench's shorts.
    __aicore__ inline void Scale(const Tile<float>& dst, const Tile<float>& src) const
    {
        if (mx && tile_.block == Block::MX_COLUMN) {
            ByRow<Multiply>(dst, src, bench_.factors[row / MX_BLOCK * columns], rows, columns);
        } else if (!mx && (tile_.block == Block::TOKEN || tile_.Blocks() == 1)) {
            ScaleRows(dst, src, Cells(row, rows));
        } else {
            // Every row of a square's tile has the same factors.
            const Tile<float> cells = Cells(left / WIDTH, columns / WIDTH);
            if (!mx && rows * BLOCK_SIDE > columns) {
                ScaleDownRows(dst, src, cells, 0, 1);
            } else {
                for (uint32_t start = 0; start < Count(); start += columns) {
                    ScaleBlocks(dst[start], src[start], cells);
                }
            }
        }
        AscendC::PipeBarrier<PIPE_V>();
    }

private:
    static constexpr uint32_t WIDTH = mx ? MX_BLOCK : BLOCK_SIDE;

    __aicore__ static inline bool IsFlat(const BlockTile& tile)
    {
        return tile.block == Block::ROW || tile.block == Block::MX_ROW || tile.Blocks() == 1;
    }

    // A cell for each of these factors. Brcb starts at a multiple of eight.
    __aicore__ inline Tile<float> Cells(uint32_t first, uint32_t count) const
    {
        const Tile<float> cells = As<float>(bench_.shorts);
        const uint32_t skipped = first % CELL;
        AscendC::Brcb(cells, bench_.factors[first - skipped],
                      static_cast<uint8_t>(AscendC::DivCeil(skipped + count, CELL)), {1, REPEAT_BLOCKS});
        AscendC::PipeBarrier<PIPE_V>();
        return cells[skipped * CELL];
    }

    // Along each row or down each column of repeats, whichever is longer.
    __aicore__ inline void ScaleRows(const Tile<float>& dst, const Tile<float>& src, const Tile<float>& cells) const
    {
        const uint8_t across = static_cast<uint8_t>(columns / REPEAT_WORDS);
        if (rows > across) {
            ScaleDownRows(dst, src, cells, 1, 0);
            return;
        }
        for (uint32_t i = 0; i < rows; ++i) {
            AscendC::Mul(dst[i * columns], src[i * columns], cells[i * CELL], uint64_t{REPEAT_WORDS}, across,
                         {1, 1, 0, 8, 8, 0});
        }
    }

    // The cells move on by `perRow` with each row, and by `perSide` with each 128 columns.
    __aicore__ inline void ScaleDownRows(const Tile<float>& dst, const Tile<float>& src, const Tile<float>& cells,
                                         uint8_t perRow, uint32_t perSide) const
    {
        const uint8_t stride = static_cast<uint8_t>(columns / CELL);
        for (uint32_t column = 0; column < columns; column += REPEAT_WORDS) {
            AscendC::Mul(dst[column], src[column], cells[column / BLOCK_SIDE * perSide * CELL], uint64_t{REPEAT_WORDS},
                         static_cast<uint8_t>(rows), {1, 1, 0, stride, stride, perRow});
        }
    }

    // A repeat has one factor. So it is half of a block of 128, or the first or the second of a pair of MX blocks.
    __aicore__ inline void ScaleBlocks(const Tile<float>& dst, const Tile<float>& src, const Tile<float>& cells) const
    {
        constexpr uint32_t LANES = mx ? MX_BLOCK : REPEAT_WORDS;
        constexpr uint8_t STRIDE = 2 * LANES / CELL;
        const uint8_t repeats = static_cast<uint8_t>(columns / (2 * LANES));
        for (uint32_t half = 0; half < 2; ++half) {
            AscendC::Mul(dst[half * LANES], src[half * LANES], cells[mx ? half * CELL : 0], uint64_t{LANES}, repeats,
                         {1, 1, 0, STRIDE, STRIDE, mx ? 2 : 1});
        }
    }

    const BlockTile& tile_;
    const Workbench& bench_;
};

template <typename X, Format format>
class BlockQuantizer {
public:
    __aicore__ inline BlockQuantizer(TPipe& pipe, const BlockTiling& tiling) : encoder_(pipe, tiling.piece) {}

    template <bool mx>
    __aicore__ inline void Compute(const Tile<uint8_t>& y, const Tile<X>& x, const BlockTile& tile,
                                   const Workbench& bench) const
    {
        for (ScaledPiece<mx> piece(tile, bench); piece.Next();) {
            piece.Scale(bench.floats, Floats(bench.floats, x[piece.At()], piece.Count()));
            // As a part of the factor, it could make that subnormal.
            if constexpr (PRESCALE<format> != 1.0f) {
                const float prescale = PRESCALE<format>;
                Ordered(piece.Count()).Muls(bench.floats, bench.floats, prescale);
            }
            encoder_.Encode(y[BytesOf<format>(piece.At())], bench.floats, bench.shorts, piece.Count());
        }
    }

private:
    SaturatingEncoder<format> encoder_;
};

template <Format from, Format to>
class BlockDequantizer {
public:
    __aicore__ inline BlockDequantizer(TPipe& pipe, const BlockTiling& tiling)
        : decoder_(pipe), encoder_(pipe, tiling.piece)
    {
    }

    template <bool mx>
    __aicore__ inline void Compute(const Tile<uint8_t>& x, const Tile<uint8_t>& y, const BlockTile& tile,
                                   const Workbench& bench) const
    {
        const Scratch scratch = bench.ForDecoder();
        for (ScaledPiece<mx> piece(tile, bench); piece.Next();) {
            Decode(bench.floats, y, piece, tile, scratch);
            if constexpr (to == Format::F32) {
                piece.Scale(As<float>(x)[piece.At()], bench.floats);
            } else {
                piece.Scale(bench.floats, bench.floats);
                encoder_.Encode(x[BytesOf<to>(piece.At())], bench.floats, scratch, piece.Count());
            }
        }
    }

private:
    __aicore__ inline void Decode(const Tile<float>& dst, const Tile<uint8_t>& y, const Piece& piece,
                                  const BlockTile& tile, const Scratch& scratch) const
    {
        if (from != Format::HIF8 || tile.columns == tile.pitch) {
            decoder_.Decode(dst, y[BytesOf<from>(piece.At())], scratch, piece.Count());
            return;
        }
        // These codes index a table, so the gaps between rows stay out.
        const uint32_t end = piece.At() + piece.Count();
        for (uint32_t at = piece.At(); at < end;) {
            const uint32_t rowStart = at - at % tile.pitch;
            decoder_.Decode(dst[at - piece.At()], y[at], scratch, PieceLength(at, rowStart + tile.columns, end - at));
            at = rowStart + tile.pitch;
        }
    }

    const FloatsOverflow overflow_;
    FloatDecoder<from> decoder_;
    FloatEncoder<to> encoder_;
};

}  // namespace aq
