// The one data flow of the quantizers that find their own scales. For each tile it takes the source's values, finds
// each block's largest magnitude, turns those into descales and their reciprocals, and multiplies and encodes.
#pragma once

#include "sources.h"
#include AQ_PATH(AQ_API/maxima.h)
#include AQ_PATH(AQ_API/products.h)

namespace aq {

// The block and the rule are the tiling's. Only `mx` is fixed, so that a kernel lacks the other blocks' code.
template <typename Source, Format format, bool mx>
class BlockQuant {
public:
    template <typename... Options>
    __aicore__ inline BlockQuant(TPipe& pipe, GM_ADDR x, GM_ADDR y, GM_ADDR descale, const BlockTiling& tiling,
                                 const Options&... ofSource)
        : tiling_(tiling),
          tiles_(tiling),
          rule_(RuleFor<format>(tiling, mx)),
          quantizer_(pipe, tiling),
          bench_(pipe, tiling),
          source_(pipe, x, tiling, ofSource...),
          y_(pipe, y, tiling.TileLength(), tiling.buffers),
          descales_(pipe, descale, DESCALE_BYTES)
    {
        bench_.AllocateRest(pipe);
        Maxima::Prepare(bench_);
    }

    template <typename Bands>
    __aicore__ inline void Run(Bands bands)
    {
        for (bool more = bands.Next(next_); more;) {
            const Band band = next_;
            more = bands.Next(next_);
            readsNext_ = more && !next_.isPadding;
            if (band.unused.begin < band.unused.end) {
                ClearUnused(band);
            }
            // Rows of no columns have nothing to read either.
            if (band.isPadding || tiling_.columns == 0) {
                Pad(band);
            } else {
                Quantize(band);
            }
        }
    }

private:
    using Values = Tile<typename Source::Value>;
    using Maxima = BlockMaxima<typename Source::Value, mx>;

    __aicore__ inline void Quantize(const Band& band)
    {
        BlockTile tile = tiles_.First(band);
        // A row that is wider than a tile is read twice, first for its descale alone.
        const bool isWide = !mx && tile.block == Block::TOKEN && !tiles_.IsLast(tile);
        if (isWide) {
            do {
                Maxima::Find(source_.Read(tile, bench_), tile, bench_);
                source_.Release();
            } while (tiles_.Advance(tile));
            FindDescales<mx>(tile, rule_, bench_);
            tile = tiles_.First(band);
        }
        do {
            const Values values = source_.Read(tile, bench_);
            // The scalar unit may soon wait for the vector unit, and would then ask too late.
            if (readsNext_ && tiles_.IsLast(tile)) {
                source_.Prefetch(tiles_.First(next_));
            }
            if (!isWide) {
                Maxima::Find(values, tile, bench_);
            }
            const Tile<uint8_t> y = y_.Acquire();
            if (isWide) {
                quantizer_.template Compute<mx>(y, values, tile, bench_);
            } else {
                quantizer_.template FindAndCompute<mx>(y, values, tile, rule_, bench_);
            }
            source_.Release();
            WriteCodes(y, tile);
            WriteDescales(band, tile);
        } while (tiles_.Advance(tile));
    }

    // Padding gets the descales of zeros, but has none where the blocks follow the groups.
    __aicore__ inline void Pad(const Band& band)
    {
        BlockTile tile = tiles_.First(band);
        do {
            if (tile.Count() > 0) {
                const Tile<uint8_t> y = y_.Acquire();
                Zero(y, BytesOf<format>(tile.Count()));
                WriteCodes(y, tile);
            }
            if (tile.block != Block::MX_COLUMN && tile.Descales() > 0) {
                ZeroWords(As<int32_t>(bench_.maxima), tile.Blocks());
                FindDescales<mx>(tile, rule_, bench_);
                WriteDescales(band, tile);
            }
        } while (tiles_.Advance(tile));
    }

    __aicore__ inline void WriteCodes(const Tile<uint8_t>& y, const BlockTile& tile)
    {
        y_.Write(y, tile.Start<format>(tiling_.columns), tile.Part<format>(tiling_.columns));
    }

    // A row's one descale goes with its last tile.
    __aicore__ inline void WriteDescales(const Band& band, const BlockTile& tile)
    {
        if (tile.block != Block::TOKEN || tiles_.IsLast(tile)) {
            const Tile<uint8_t> descales = descales_.Acquire();
            NarrowDescales<mx>(descales, tile, tiling_.descaleBytes, bench_);
            descales_.Write(descales, tiles_.DescaleStart(band.descaleRow, tile),
                            tile.Descales() * tiling_.descaleBytes);
        }
    }

    __aicore__ inline void ClearUnused(const Band& band)
    {
        BlockTile tile = tiles_.First(band);
        for (bool more = tile.columns > 0; more; more = tiles_.Advance(tile)) {
            const Tile<uint8_t> zeros = descales_.Acquire();
            Zero(zeros, tile.Descales());
            descales_.WriteRepeatedly(zeros, tiles_.DescaleStart(band.unused.begin, tile), tile.Descales(),
                                      tiles_.DescalePitch(), tiles_.DescaleStart(band.unused.end, tile));
        }
    }

    const BlockTiling& tiling_;
    BlockTiles tiles_;
    Rule rule_;
    BlockQuantizer<typename Source::Value, format> quantizer_;
    Workbench bench_;
    Source source_;
    TileWriter<uint8_t> y_;
    TileWriter<uint8_t> descales_;
    Band next_;
    bool readsNext_ = false;
};

// Per token, or in blocks with float descales.
template <typename X, Format format>
__aicore__ inline void DynamicQuant(GM_ADDR x, GM_ADDR y, GM_ADDR descale, const BlockTiling& tiling)
{
    TPipe pipe;
    BlockQuant<PlainSource<X>, format, false>(pipe, x, y, descale, tiling, tiling.columns).Run(EvenBands(tiling));
}

template <typename X, Format format>
__aicore__ inline void DynamicMxQuant(GM_ADDR x, GM_ADDR list, GM_ADDR y, GM_ADDR descale, const BlockTiling& tiling)
{
    TPipe pipe;
    BlockQuant<PlainSource<X>, format, true> kernel(pipe, x, y, descale, tiling, tiling.columns);
    RunOnMxBands(pipe, list, tiling, kernel);
}

template <typename X, Format format, bool mx>
__aicore__ inline void SwigluQuant(GM_ADDR x, GM_ADDR list, GM_ADDR y, GM_ADDR descale, const BlockTiling& tiling,
                                   const Activation& activation)
{
    TPipe pipe;
    BlockQuant<SwigluSource<X>, format, mx> kernel(pipe, x, y, descale, tiling, activation);
    EvenBands bands(tiling);
    if (tiling.listBytes == sizeof(int32_t)) {
        bands.EndWithList<int32_t>(pipe, list);
    } else if (tiling.listBytes == sizeof(int64_t)) {
        bands.EndWithList<int64_t>(pipe, list);
    }
    kernel.Run(bands);
}

}  // namespace aq
