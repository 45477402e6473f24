// GroupQuant's arithmetic on the tensor API. Only the multiply depends on the group; the rest runs once over a tile.
#ifndef AQ_OP_KERNEL_GROUP_QUANT_910B_H
#define AQ_OP_KERNEL_GROUP_QUANT_910B_H

#include "common/ordered.h"
#include "common/repeats.h"
#include "common/saturation.h"

namespace aq {

template <typename Scale>
__aicore__ inline void Widen(const AscendC::LocalTensor<float>& dst, const AscendC::LocalTensor<Scale>& src,
                             uint32_t count)
{
    Ordered(count).Cast(dst, src, AscendC::RoundMode::CAST_NONE);
}

// Repeats a short row through a tile.
class RowSpreader {
public:
    // The vector unit cannot divide integers. In floats, i + 0.5 is too far from a multiple of `columns` to round
    // wrong.
    __aicore__ inline void Init(AscendC::TPipe& pipe, const AscendC::LocalTensor<float>& tile, uint32_t length,
                                uint32_t columns)
    {
        tile_ = tile;
        pipe.InitBuffer(buffer_, length * sizeof(int32_t));
        const Ints offsets = buffer_.Get<int32_t>();
        const Ints rows = tile.ReinterpretCast<int32_t>();
        const int32_t width = static_cast<int32_t>(columns);
        const Ordered v(length);
        v.CreateVecIndex(offsets, 0);
        v.Cast(tile, offsets, AscendC::RoundMode::CAST_NONE);
        v.Adds(tile, tile, 0.5f);
        v.Muls(tile, tile, 1.0f / static_cast<float>(width));
        v.Cast(rows, tile, AscendC::RoundMode::CAST_FLOOR);
        v.Muls(rows, rows, width);
        v.Sub(offsets, offsets, rows);
        v.Muls(offsets, offsets, static_cast<int32_t>(sizeof(float)));
    }

    // tile[i] = src[first + i % columns] for i in [from, to).
    __aicore__ inline void Spread(const AscendC::LocalTensor<float>& src, uint32_t first, uint32_t from, uint32_t to)
    {
        const AscendC::LocalTensor<uint32_t> offsets = buffer_.Get<uint32_t>();
        const uint32_t base = first * sizeof(float);
        for (Repeats part(from, to); part.Next();) {
            AscendC::Gather(tile_[part.start], src, offsets[part.start], base, part.mask, part.repeats, REPEAT_BLOCKS);
        }
        AscendC::PipeBarrier<PIPE_V>();
    }

private:
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;  // each element's column, in bytes
    AscendC::LocalTensor<float> tile_;
};

template <typename X, uint32_t packing>
class IntegerTile {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, uint32_t length, float offset)
    {
        offset_ = offset;
        pipe.InitBuffer(buffer_, length * (sizeof(float) + sizeof(int16_t)));
        products_ = buffer_.Get<float>();
        wholes_ = products_[length].ReinterpretCast<int16_t>();
    }

    __aicore__ inline void Begin(const AscendC::LocalTensor<uint8_t>& y, const AscendC::LocalTensor<X>& x,
                                 uint32_t count)
    {
        y_ = y;
        if constexpr (sizeof(X) == sizeof(float)) {
            values_ = x;
        } else {
            Widen(products_, x, count);
            values_ = products_;
        }
    }

    // Takes these rows, from the element `at` on, with one row of scales. An instruction runs along a row or down a
    // column of repeats, whichever is longer. A tile is too small for either of the latter's counts to pass 255.
    __aicore__ inline void Rows(const AscendC::LocalTensor<float>& scales, uint32_t at, uint32_t rows, uint32_t pitch)
    {
        if (rows * REPEAT_WORDS <= pitch) {
            for (uint32_t start = at; start < at + rows * pitch; start += pitch) {
                AscendC::Mul(products_[start], values_[start], scales, static_cast<int32_t>(pitch));
            }
        } else {
            const uint8_t stride = static_cast<uint8_t>(pitch / REPEAT_WORDS * REPEAT_BLOCKS);
            for (uint32_t column = 0; column < pitch; column += REPEAT_WORDS) {
                AscendC::Mul(products_[at + column], values_[at + column], scales[column], uint64_t{REPEAT_WORDS},
                             static_cast<uint8_t>(rows), {1, 1, 1, stride, stride, 0});
            }
        }
        AscendC::PipeBarrier<PIPE_V>();
    }

    // Small integers come only from half. The first cast does the rounding and turns NaN into 0; the second disturbs
    // only values that the third clamps.
    __aicore__ inline void End(uint32_t count)
    {
        using Y = typename AscendC::Std::conditional<packing == 2, AscendC::int4b_t, int8_t>::type;
        const AscendC::LocalTensor<half> halves = products_.ReinterpretCast<half>();
        const Ordered v(count);
        if (offset_ != 0.0f) {
            v.Adds(products_, products_, offset_);
        }
        v.Cast(wholes_, products_, AscendC::RoundMode::CAST_RINT);
        v.Cast(halves, wholes_, AscendC::RoundMode::CAST_RINT);
        v.Cast(y_.ReinterpretCast<Y>(), halves, AscendC::RoundMode::CAST_RINT);
    }

private:
    CastsSaturate saturation_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
    AscendC::LocalTensor<uint8_t> y_;
    AscendC::LocalTensor<float> values_;
    AscendC::LocalTensor<float> products_;
    AscendC::LocalTensor<int16_t> wholes_;
    float offset_;
};

}  // namespace aq

#endif
