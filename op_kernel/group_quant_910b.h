// GroupQuant's arithmetic on the tensor API. Only the multiply depends on the group; the rest runs once over a tile.
#ifndef AQ_OP_KERNEL_GROUP_QUANT_910B_H
#define AQ_OP_KERNEL_GROUP_QUANT_910B_H

#include "common/saturation.h"
#include "common/scale_rows_910b.h"

namespace aq {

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

    __aicore__ inline void NewScales(const AscendC::LocalTensor<float>&, uint32_t) {}

    // Takes these rows, from the element `at` on, with one row of scales.
    __aicore__ inline void Rows(const AscendC::LocalTensor<float>& scales, uint32_t at, uint32_t rows, uint32_t pitch)
    {
        ByRow<Multiply>(products_[at], values_[at], scales, rows, pitch);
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
