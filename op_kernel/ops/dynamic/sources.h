// Where a quantizer gets a tile's values. They stay in UB from Read until Release, padded with zeros to the pitch.
#pragma once

#include "../../pipeline/block_tiles.h"
#include AQ_PATH(AQ_API/swiglu.h)

namespace aq {

// Columns of a tensor of `width` of them, from the column `first` on.
template <typename X>
class PlainSource {
public:
    using Value = X;

    __aicore__ inline PlainSource(TPipe& pipe, GM_ADDR x, const BlockTiling& tiling, int64_t width, int64_t first = 0)
        : reader_(pipe, x, tiling.TileLength() * sizeof(X), BYPASS_CACHE, tiling.buffers),
          width_(width),
          first_(first),
          buffers_(tiling.buffers)
    {
    }

    // Starts to load the tile that will be read next, if a buffer is free.
    __aicore__ inline void Prefetch(const BlockTile& tile)
    {
        if (!isHeld_ || buffers_ > 1) {
            reader_.Request(tile.Start<FORMAT_OF<X>>(width_) + first_ * sizeof(X), tile.Part<FORMAT_OF<X>>(width_));
            isRequested_ = true;
        }
    }

    __aicore__ inline Tile<X> Read(const BlockTile& tile, const Workbench&)
    {
        if (!isRequested_) {
            Prefetch(tile);
        }
        bytes_ = reader_.Take();
        isRequested_ = false;
        isHeld_ = true;
        if (tile.columns < tile.pitch) {
            constexpr uint32_t SHORTS = sizeof(X) / sizeof(int16_t);
            ZeroColumns(As<int16_t>(bytes_), tile.rows, tile.columns * SHORTS, tile.pitch * SHORTS);
        }
        return As<X>(bytes_);
    }

    __aicore__ inline void Release()
    {
        reader_.Release(bytes_);
        isHeld_ = false;
    }

private:
    TileReader<uint8_t> reader_;
    Tile<uint8_t> bytes_;
    int64_t width_;
    int64_t first_;
    uint8_t buffers_;
    bool isRequested_ = false;
    bool isHeld_ = false;
};

// The activation of a tensor's two halves. That of their padding is zero too.
template <typename X>
class SwigluSource {
public:
    using Value = float;

    __aicore__ inline SwigluSource(TPipe& pipe, GM_ADDR x, const BlockTiling& tiling, const Activation& activation)
        : gate_(pipe, x, tiling, 2 * tiling.columns),
          up_(pipe, x, tiling, 2 * tiling.columns, tiling.columns),
          values_(Allocate<float>(pipe, tiling.TileLength() * sizeof(float))),
          activation_(activation)
    {
    }

    __aicore__ inline void Prefetch(const BlockTile& tile)
    {
        gate_.Prefetch(tile);
        up_.Prefetch(tile);
    }

    __aicore__ inline Tile<float> Read(const BlockTile& tile, const Workbench& bench)
    {
        const Tile<X> gate = gate_.Read(tile, bench);
        const Tile<X> up = up_.Read(tile, bench);
        Swiglu(values_, gate, up, tile.Count(), activation_, bench);
        gate_.Release();
        up_.Release();
        return values_;
    }

    __aicore__ inline void Release() {}

private:
    PlainSource<X> gate_;
    PlainSource<X> up_;
    Tile<float> values_;
    Activation activation_;
};

}  // namespace aq
