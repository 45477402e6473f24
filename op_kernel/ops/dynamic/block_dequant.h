// The data flow that undoes BlockQuant. For each tile it widens the descales, and decodes and multiplies.
#pragma once

#include "../../pipeline/block_tiles.h"
#include AQ_PATH(AQ_API/products.h)

namespace aq {

template <Format from, Format to, bool mx>
class BlockDequant {
public:
    __aicore__ inline BlockDequant(TPipe& pipe, GM_ADDR y, GM_ADDR descale, GM_ADDR x, const BlockTiling& tiling)
        : tiling_(tiling),
          tiles_(tiling),
          bench_(pipe, tiling),
          x_(pipe, x, BytesOf<to>(tiling.TileLength()), tiling.buffers),
          y_(pipe, y, tiling.TileLength(), BYPASS_CACHE, tiling.buffers),
          descales_(pipe, descale, DESCALE_BYTES),
          dequantizer_(pipe, tiling)
    {
        bench_.AllocateRest(pipe);
    }

    template <typename Bands>
    __aicore__ inline void Run(Bands bands)
    {
        for (Band band; bands.Next(band);) {
            BlockTile tile = tiles_.First(band);
            for (bool more = tile.Count() > 0; more; more = tiles_.Advance(tile)) {
                Dequantize(band, tile);
            }
        }
    }

private:
    __aicore__ inline void Dequantize(const Band& band, const BlockTile& tile)
    {
        const Tile<uint8_t> x = x_.Acquire();
        if (band.isPadding) {
            Zero(x, BytesOf<to>(tile.Count()));
        } else {
            descales_.Request(tiles_.DescaleStart(band.descaleRow, tile), tile.Descales() * tiling_.descaleBytes);
            y_.Request(tile.Start<from>(tiling_.columns), tile.Part<from>(tiling_.columns));
            Tile<uint8_t> descales = descales_.Take();
            WidenDescales<mx>(descales, tile, tiling_.descaleBytes, bench_);
            descales_.Release(descales);
            Tile<uint8_t> y = y_.Take();
            dequantizer_.template Compute<mx>(x, y, tile, bench_);
            y_.Release(y);
        }
        x_.Write(x, tile.Start<to>(tiling_.columns), tile.Part<to>(tiling_.columns));
    }

    const BlockTiling& tiling_;
    BlockTiles tiles_;
    Workbench bench_;
    TileWriter<uint8_t> x_;
    TileReader<uint8_t> y_;
    TileReader<uint8_t> descales_;
    BlockDequantizer<from, to> dequantizer_;
};

template <Format from, Format to>
__aicore__ inline void FloatDequant(GM_ADDR y, GM_ADDR descale, GM_ADDR x, const BlockTiling& tiling)
{
    TPipe pipe;
    BlockDequant<from, to, false>(pipe, y, descale, x, tiling).Run(EvenBands(tiling));
}

template <Format from, Format to>
__aicore__ inline void MxDequant(GM_ADDR y, GM_ADDR descale, GM_ADDR list, GM_ADDR x, const BlockTiling& tiling)
{
    TPipe pipe;
    BlockDequant<from, to, true> kernel(pipe, y, descale, x, tiling);
    RunOnMxBands(pipe, list, tiling, kernel);
}

}  // namespace aq
