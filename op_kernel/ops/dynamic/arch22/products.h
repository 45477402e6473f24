// Multiplies each block by its factor on the way from one format to another, on the tensor API.
#pragma once

#include "../../../arch22/codecs.h"
#include "../../../arch22/saturating.h"
#include "../../../arch22/scale_rows.h"
#include "descales.h"

namespace aq {

// The pieces of a tile, each of which it can multiply by the workbench's factors.
template <bool mx>
class ScaledPiece : public Piece {
public:
    __aicore__ inline ScaledPiece(const BlockTile& tile, const Workbench& bench)
        : Piece(tile, Limit(tile, bench), IsFlat(tile)), tile_(tile), bench_(bench)
    {
    }

    __aicore__ inline void Scale(const Tile<float>& dst, const Tile<float>& src) const
    {
        if (mx && tile_.block == Block::MX_COLUMN) {
            ByRow<Multiply>(dst, src, bench_.factors[row / MX_BLOCK * columns], rows, columns);
        } else if (mx) {
            ScaleMxRow(dst, src);
        } else if (tile_.block == Block::TOKEN || tile_.Blocks() == 1) {
            ScaleRows(dst, src);
        } else {
            ScaleBlocks(dst, src);
        }
        AscendC::PipeBarrier<PIPE_V>();
    }

private:
    // An instruction has at most 255 repeats, and the workbench's spare 256 cells.
    static constexpr uint32_t HALF_PIECE = 8192;

    __aicore__ static inline uint32_t Limit(const BlockTile& tile, const Workbench& bench)
    {
        return tile.block == Block::MX_COLUMN
                   ? MX_BLOCK * tile.pitch
                   : PieceLength(0, bench.length, mx || tile.Blocks() == 1 ? HALF_PIECE : 2 * HALF_PIECE);
    }

    __aicore__ static inline bool IsFlat(const BlockTile& tile)
    {
        return tile.block == Block::ROW || tile.block == Block::MX_ROW || tile.Blocks() == 1;
    }

    // Gives each of these factors `copies` cells. Brcb starts at a multiple of eight.
    __aicore__ inline Tile<float> Cells(uint32_t first, uint32_t count, uint16_t copies = 1) const
    {
        const uint32_t skipped = first % CELL;
        const uint8_t repeats = static_cast<uint8_t>(AscendC::DivCeil(skipped + count, CELL));
        for (uint32_t copy = 0; copy < copies; ++copy) {
            AscendC::Brcb(bench_.spare[copy * CELL], bench_.factors[first - skipped], repeats,
                          {copies, static_cast<uint16_t>(copies * REPEAT_BLOCKS)});
        }
        AscendC::PipeBarrier<PIPE_V>();
        return bench_.spare[skipped * copies * CELL];
    }

    // Each repeat is multiplied by one cell. The strides count 32 bytes.
    __aicore__ static inline void ByCells(const Tile<float>& dst, const Tile<float>& src, const Tile<float>& cells,
                                          uint32_t repeats, uint32_t stride, uint8_t cellStride,
                                          uint64_t lanes = REPEAT_WORDS)
    {
        const uint8_t step = static_cast<uint8_t>(stride);
        AscendC::Mul(dst, src, cells, lanes, static_cast<uint8_t>(repeats), {1, 1, 0, step, step, cellStride});
    }

    // Along each row or down each column of repeats, whichever is longer.
    __aicore__ inline void ScaleRows(const Tile<float>& dst, const Tile<float>& src) const
    {
        const Tile<float> cells = Cells(row, rows);
        if (rows * REPEAT_WORDS <= columns) {
            for (uint32_t i = 0; i < rows; ++i) {
                ByCells(dst[i * columns], src[i * columns], cells[i * CELL], columns / REPEAT_WORDS, REPEAT_BLOCKS, 0);
            }
        } else {
            for (uint32_t column = 0; column < columns; column += REPEAT_WORDS) {
                ByCells(dst[column], src[column], cells, rows, columns / CELL, 1);
            }
        }
    }

    // Half a repeat at a time: the first block of each pair, and then the second.
    __aicore__ inline void ScaleMxRow(const Tile<float>& dst, const Tile<float>& src) const
    {
        const Tile<float> cells = Cells(left / MX_BLOCK, columns / MX_BLOCK);
        for (uint32_t half = 0; half < 2; ++half) {
            ByCells(dst[half * MX_BLOCK], src[half * MX_BLOCK], cells[half * CELL], columns / MX_PAIR, REPEAT_BLOCKS, 2,
                    MX_BLOCK);
        }
    }

    // A block is two repeats. All the rows of a square's tile have the same cells, and short ones get copies of them.
    __aicore__ inline void ScaleBlocks(const Tile<float>& dst, const Tile<float>& src) const
    {
        const Tile<float> cells = Cells(left / BLOCK_SIDE, columns / BLOCK_SIDE, 2);
        const uint32_t inRow = columns / CELL;
        const bool isShort = (rows - 1) * REPEAT_WORDS > 2 * inRow;
        const uint32_t together = isShort ? AscendC::DivCeil(rows, AscendC::DivCeil(Count(), HALF_PIECE)) : 1;
        if (together > 1) {
            const Tile<int32_t> words = As<int32_t>(cells);
            for (uint32_t at = 0; at < inRow; at += REPEAT_WORDS) {
                AscendC::Adds(words[inRow + at], words[at], 0, uint64_t{PieceLength(at, inRow, REPEAT_WORDS)},
                              static_cast<uint8_t>(together - 1), {1, 1, static_cast<uint8_t>(inRow / CELL), 0});
            }
            AscendC::PipeBarrier<PIPE_V>();
        }
        for (uint32_t start = 0; start < Count(); start += together * columns) {
            const uint32_t length = PieceLength(start, Count(), together * columns);
            for (uint32_t at = 0; at < length; at += HALF_PIECE) {
                ByCells(dst[start + at], src[start + at], cells[at / CELL],
                        PieceLength(at, length, HALF_PIECE) / REPEAT_WORDS, REPEAT_BLOCKS, 1);
            }
        }
    }

    const BlockTile& tile_;
    const Workbench& bench_;
};

template <typename X, Format format>
class BlockQuantizer {
public:
    __aicore__ inline BlockQuantizer(TPipe& pipe, const BlockTiling& tiling) : encoder_(pipe, tiling.piece) {}

    // FindDescales, and then Compute. The vector unit takes 19 instructions for any number of quotients, so a few go to
    // the scalar unit, which finds each while the vector unit is at work on the row before.
    template <bool mx>
    __aicore__ inline void FindAndCompute(const Tile<uint8_t>& y, const Tile<X>& x, const BlockTile& tile,
                                          const Rule& rule, const Workbench& bench) const
    {
        constexpr uint32_t FEW = 24;
        if (mx || tile.block != Block::TOKEN || tile.rows > FEW) {
            FindDescales<mx>(tile, rule, bench);
            Compute<mx>(y, x, tile, bench);
            return;
        }
        Milestone<HardEvent::V_S> maxima;
        maxima.Set();
        for (Piece piece(tile, bench.length, false); piece.Next();) {
            const Tile<float> values = Floats(bench.floats, x[piece.At()], piece.Count());
            maxima.Wait();
            for (uint32_t row = 0; row < piece.rows; ++row) {
                const float factor = FindDescale(piece.row + row, rule, bench);
                AscendC::Muls(bench.floats[row * piece.columns], values[row * piece.columns], factor,
                              static_cast<int32_t>(piece.columns));
            }
            AscendC::PipeBarrier<PIPE_V>();
            Encode(y, x, piece, bench);
        }
        Await<HardEvent::S_V>();
    }

    // It overwrites x.
    template <bool mx>
    __aicore__ inline void Compute(const Tile<uint8_t>& y, const Tile<X>& x, const BlockTile& tile,
                                   const Workbench& bench) const
    {
        for (ScaledPiece<mx> piece(tile, bench); piece.Next();) {
            piece.Scale(bench.floats, Floats(bench.floats, x[piece.At()], piece.Count()));
            Encode(y, x, piece, bench);
        }
    }

private:
    __aicore__ inline void Encode(const Tile<uint8_t>& y, const Tile<X>& x, const Piece& piece,
                                  const Workbench& bench) const
    {
        // As a part of the factor, it could make that subnormal.
        if constexpr (PRESCALE<format> != 1.0f) {
            const float prescale = PRESCALE<format>;
            Ordered(piece.Count()).Muls(bench.floats, bench.floats, prescale);
        }
        encoder_.Encode(y[BytesOf<format>(piece.At())], bench.floats, As<int16_t>(x[piece.At()]), piece.Count());
    }

    SaturatingEncoder<format> encoder_;
};

template <Format from, Format to>
class BlockDequantizer {
public:
    __aicore__ inline BlockDequantizer(TPipe& pipe, const BlockTiling& tiling)
        : decoder_(pipe), encoder_(pipe, tiling.piece)
    {
        if constexpr (from == Format::HIF8) {
            offsets_ = Allocate<int32_t>(pipe, tiling.piece * HIFLOAT8_OFFSET_BYTES);
        }
    }

    template <bool mx>
    __aicore__ inline void Compute(const Tile<uint8_t>& x, const Tile<uint8_t>& y, const BlockTile& tile,
                                   const Workbench& bench) const
    {
        for (ScaledPiece<mx> piece(tile, bench); piece.Next();) {
            // These formats need only 16 bits of the first buffer, so the result's place serves.
            const Scratch scratch = {As<int32_t>(x[BytesOf<to>(piece.At())]), offsets_, {}};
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
    Tile<int32_t> offsets_;
};

}  // namespace aq
