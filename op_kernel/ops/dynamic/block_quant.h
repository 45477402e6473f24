// The one data flow of the quantizers that find their own scales. For each tile it takes the source's values, finds
// each block's largest magnitude, turns those into descales and their reciprocals, and multiplies and encodes.
#pragma once

#include "sources.h"
#include AQ_PATH(AQ_API/descales.h)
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
          rule_(RuleFor<format>(tiling.rule, mx)),
          quantizer_(pipe, tiling),
          bench_(pipe, tiling),
          y_(pipe, y, tiling.TileLength(), tiling.buffers),
          source_(pipe, x, tiling, ofSource...),
          descales_(pipe, descale, DESCALE_BYTES)
    {
        bench_.AllocateRest(pipe, false);
        Maxima::Prepare(bench_);
    }

    template <typename Bands>
    __aicore__ inline void Run(Bands bands)
    {
        for (Band band; bands.Next(band);) {
            if (band.unused.begin < band.unused.end) {
                ClearUnused(band);
            }
            if (band.rows > 0) {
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
            Maxima::Clear(tile, bench_);
            for (bool more = !band.isPadding; more; more = tiles_.Advance(tile)) {
                Maxima::Raise(source_.Read(tile, bench_), tile, bench_);
                source_.Release();
            }
            WriteDescales(band, tile);
            tile = tiles_.First(band);
        }
        do {
            const Values values = band.isPadding ? Values() : source_.Read(tile, bench_);
            // Padding gets the descales of zeros, but has none where the blocks follow the groups.
            if (!isWide && !(band.isPadding && tile.block == Block::MX_COLUMN)) {
                Maxima::Clear(tile, bench_);
                if (!band.isPadding) {
                    Maxima::Raise(values, tile, bench_);
                }
                WriteDescales(band, tile);
            }
            if (tile.columns > 0) {
                WriteCodes(tile, values, band.isPadding);
            }
        } while (tiles_.Advance(tile));
    }

    // It also leaves the reciprocals in the workbench's factors.
    __aicore__ inline void WriteDescales(const Band& band, const BlockTile& tile)
    {
        if (tile.Descales() > 0) {
            const Tile<uint8_t> descales = descales_.Acquire();
            FindDescales<mx>(descales, tile, rule_, tiling_.descaleBytes, bench_);
            descales_.Write(descales, tiles_.DescaleStart(band.descaleRow, tile),
                            tile.Descales() * tiling_.descaleBytes);
        }
    }

    __aicore__ inline void WriteCodes(const BlockTile& tile, const Values& values, bool isPadding)
    {
        const Tile<uint8_t> y = y_.Acquire();
        if (isPadding) {
            Zero(y, BytesOf<format>(tile.Count()));
        } else {
            quantizer_.template Compute<mx>(y, values, tile, bench_);
            source_.Release();
        }
        y_.Write(y, tile.Start<format>(tiling_.columns), tile.Part<format>(tiling_.columns));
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
    TileWriter<uint8_t> y_;
    Source source_;
    TileWriter<uint8_t> descales_;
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
