// What the passes over a tile of blocks share, on the register API.
#pragma once

#include "../../../arch35/words.h"
#include "../../../pipeline/block_tiles.h"
#include "../rule.h"

namespace aq {

// The buffers with a word for each of a tile's blocks.
struct Workbench {
    __aicore__ inline Workbench(TPipe&, const BlockTiling&) {}

    __aicore__ inline void AllocateRest(TPipe& pipe)
    {
        maxima = Allocate<float>(pipe, WorkbenchUb(ARCH).For(0));
        descales = maxima[TILE_BLOCKS];
        factors = descales[TILE_BLOCKS];
        spare = factors[TILE_BLOCKS];
    }

    Tile<float> maxima;
    Tile<float> descales;
    Tile<float> factors;  // what each block is multiplied by
    Tile<float> spare;    // two words for each
};

// A pass takes this many consecutive elements at a time, as a register of the even ones and one of the odd.
constexpr uint32_t STEP = 2 * LANES<float>;

// The blocks in a step: one, one for each column, or four. Of those four, each half has a word of its own, since
// instructions work on 32 bytes of a register and not on 64.
enum class Spread { ONE, COLUMNS, EIGHTHS };

template <Spread spread>
constexpr uint32_t WORDS_IN_STEP = spread == Spread::ONE       ? 1
                                   : spread == Spread::COLUMNS ? STEP
                                                               : 8;

// Runs of steps. The steps of a run have the same blocks.
struct Walk {
    uint16_t runs;
    uint16_t steps;
    uint32_t runStride;
    uint32_t stepStride;
};

// For MX columns, it covers one half of the rows.
__aicore__ inline Walk WalkOf(const BlockTile& tile, uint32_t half = 0)
{
    const uint16_t across = static_cast<uint16_t>(tile.pitch / STEP);
    if (tile.block == Block::TOKEN) {
        return {static_cast<uint16_t>(tile.rows), across, tile.pitch, STEP};
    }
    if (tile.block == Block::ROW || tile.block == Block::MX_ROW) {
        return {RegistersFor(tile.Count(), STEP), 1, STEP, 0};
    }
    return {across, static_cast<uint16_t>(tile.block == Block::SQUARE ? tile.rows : tile.RowsOfHalf(half)), STEP,
            tile.pitch};
}

__simd_vf__ inline void ZeroColumnsInRegisters(__ubuf__ int16_t* dst, uint32_t from, uint32_t to, uint32_t pitch,
                                               uint16_t registers, uint16_t rows)
{
    Reg::RegTensor<int16_t> zero;
    Reg::MaskReg mask;
    Reg::Duplicate(zero, int16_t{0});
    for (uint16_t i = 0; i < registers; ++i) {
        UpdateRangeMask<int16_t>(mask, from, to);
        for (uint16_t row = 0; row < rows; ++row) {
            Reg::StoreAlign(dst + row * pitch + i * LANES<int16_t>, zero, mask);
        }
    }
}

// Clears each row from the column `first` on.
__aicore__ inline void ZeroColumns(const Tile<int16_t>& tile, uint32_t rows, uint32_t first, uint32_t pitch)
{
    const uint32_t start = first - first % (AscendC::ONE_BLK_SIZE / sizeof(int16_t));
    asc_vf_call<ZeroColumnsInRegisters>(Address(tile) + start, first - start, pitch - start, pitch,
                                        RegistersFor(pitch - start, LANES<int16_t>), static_cast<uint16_t>(rows));
    AscendC::PipeBarrier<PIPE_V>();
}

}  // namespace aq
