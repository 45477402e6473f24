// What the passes over a tile of blocks share, on the tensor API. They work on a piece of the tile at a time, so that
// their scratch leaves room in UB for a long row or a whole square.
#pragma once

#include "../../../arch22/bits.h"
#include "../../../pipeline/block_tiles.h"
#include "../rule.h"

namespace aq {

// A cell is 32 bytes that hold one block's word in each lane, or eight candidates for its maximum.
constexpr uint32_t CELL = REPEAT_WORDS / REPEAT_BLOCKS;

// Scratch for a piece, and the buffers with a word for each of a tile's blocks.
//
// An instruction takes twice as long if it writes to the bank of UB that it is about to read, and each 64 KiB has banks
// of its own. So the floats come first in UB, then the queue of the wider elements, that of the codes, and the rest.
struct Workbench {
    __aicore__ inline Workbench(TPipe& pipe, const BlockTiling& tiling)
        : length(tiling.piece), floats(Allocate<float>(pipe, length * sizeof(float) + BANK_SHIFT))
    {
    }

    __aicore__ inline void AllocateRest(TPipe& pipe)
    {
        masks = Allocate<int16_t>(pipe, WorkbenchUb(ARCH).For(0) - BANK_SHIFT);
        ones = As<float>(masks[2 * REPEAT_SHORTS]);
        maxima = ones[REPEAT_WORDS];
        descales = maxima[TILE_BLOCKS];
        factors = descales[TILE_BLOCKS];
        spare = factors[TILE_BLOCKS];
    }

    uint32_t length;
    Tile<float> floats;
    Tile<int16_t> masks;
    Tile<float> ones;
    Tile<float> maxima;
    // Until the maxima are found, the rest is one buffer of scratch.
    Tile<float> descales;
    Tile<float> factors;  // what each block is multiplied by
    Tile<float> spare;    // two words for each
};

// Whole rows of a tile, or a part of one. So its elements are consecutive.
class Piece {
public:
    // `limit` is a multiple of CUT. With `flat`, the tile counts as one long row.
    __aicore__ inline Piece(const BlockTile& tile, uint32_t limit, bool flat)
        : tileRows_(flat ? 1 : tile.rows), pitch_(flat ? tile.Count() : tile.pitch)
    {
        const uint32_t cuts = AscendC::DivCeil(pitch_, limit);
        width_ = cuts > 1 ? AscendC::AlignUp(AscendC::DivCeil(pitch_, cuts), CUT) : pitch_;
        height_ = cuts > 1 ? 1 : limit / pitch_;
    }

    __aicore__ inline bool Next()
    {
        left += columns;
        if (left == pitch_) {
            left = 0;
            row += rows;
        }
        rows = PieceLength(row, tileRows_, height_);
        columns = PieceLength(left, pitch_, width_);
        return rows > 0;
    }

    __aicore__ inline uint32_t At() const { return row * pitch_ + left; }
    __aicore__ inline uint32_t Count() const { return rows * columns; }

    uint32_t row = 0;
    uint32_t rows = 0;
    uint32_t left = 0;
    uint32_t columns = 0;

private:
    // The words of this many elements' blocks fill whole cells.
    static constexpr uint32_t CUT = CELL * BLOCK_SIDE;

    uint32_t tileRows_;
    uint32_t pitch_;
    uint32_t width_;
    uint32_t height_;
};

// Each within a ULP. It takes at most 255 whole repeats. Reciprocal is less precise than Div.
__aicore__ inline void Reciprocals(const Tile<float>& dst, const Tile<float>& src, uint32_t count,
                                   const Workbench& bench)
{
    const uint8_t repeats = static_cast<uint8_t>(AscendC::DivCeil(count, REPEAT_WORDS));
    AscendC::Div(dst, bench.ones, src, uint64_t{REPEAT_WORDS}, repeats, {1, 1, 1, 8, 0, 8});
    AscendC::PipeBarrier<PIPE_V>();
}

// Clears each row from the column `first` on, which is fewer than two repeats.
__aicore__ inline void ZeroColumns(const Tile<int16_t>& tile, uint32_t rows, uint32_t first, uint32_t pitch)
{
    const uint32_t stride = pitch * sizeof(int16_t) / AscendC::ONE_BLK_SIZE;
    // An instruction holds its stride in 8 bits.
    const uint32_t together = stride <= UINT8_MAX ? rows : 1;
    for (Repeats part(first, pitch, REPEAT_SHORTS); part.Next();) {
        for (uint32_t row = 0; row < rows; row += together) {
            AscendC::Duplicate(tile[row * pitch + part.start], int16_t{0}, part.mask, static_cast<uint8_t>(together), 1,
                               static_cast<uint8_t>(stride));
        }
    }
    AscendC::PipeBarrier<PIPE_V>();
}

// The values as floats, in `room` unless they are that already.
template <typename X>
__aicore__ inline Tile<float> Floats(const Tile<float>& room, const Tile<X>& values, uint32_t count)
{
    if constexpr (sizeof(X) == sizeof(float)) {
        return values;
    } else {
        Ordered(count).Cast(room, values, RoundMode::CAST_NONE);
        return room;
    }
}

}  // namespace aq
