// GroupedQuantMax's arithmetic on the tensor API. Only amax and the multiply depend on the group; the long encoding
// then runs once over the whole tile.
#ifndef AQ_OP_KERNEL_GROUPED_QUANT_MAX_910B_H
#define AQ_OP_KERNEL_GROUPED_QUANT_MAX_910B_H

#include "common/magnitudes_910b.h"
#include "common/overflow.h"
#include "common/saturation.h"
#include "common/soft_float8.h"
#include "common/soft_hifloat8.h"
#include "grouped_quant_max_tiling.h"

namespace aq {

template <typename X, Float8 format>
class QuantMaxTile {
public:
    using Bits = MagnitudeBits<X>;
    static constexpr bool IN_SOFTWARE = true;

    __aicore__ inline void Init(AscendC::TPipe& pipe, const AqGroupedQuantMaxTiling& tiling)
    {
        if constexpr (TAPERED) {
            hifloat8_.Init(pipe, tiling.split.tile, tiling.hybrid);
        }
        // With the longest tile of 16-bit elements, this, the tiles of x and those of y each take 64 KiB of their own.
        pipe.InitBuffer(buffer_, tiling.split.tile * sizeof(float) + FP8_SKEW_BYTES);
        scaled_ = buffer_.Get<float>();
        largest_.Init(pipe, tiling.split.tile, tiling.layout.rowElements);
    }

    // Until End, both x and y are scratch.
    __aicore__ inline void Begin(const AscendC::LocalTensor<uint8_t>& y, const AscendC::LocalTensor<X>& x,
                                 uint32_t count)
    {
        y_ = y;
        x_ = x;
        largest_.Begin(x, buffer_.Get<int16_t>(), y, count);
        if constexpr (sizeof(X) < sizeof(float)) {
            Ordered(count).Cast(scaled_, x, AscendC::RoundMode::CAST_NONE);
        }
    }

    // Takes the elements [from, to) with one of the scales, and raises the slot's maximum.
    __aicore__ inline void Group(const AscendC::LocalTensor<float>& scales, uint32_t index,
                                 const AscendC::LocalTensor<Bits>& maxima, uint32_t slot, uint32_t from, uint32_t to)
    {
        largest_.Raise(maxima, slot, from, to);
        loaded_.Wait();
        float scale = scales.GetValue(index);
        AscendC::LocalTensor<float> values = sizeof(X) < sizeof(float) ? scaled_ : AsFloats(x_);
        if constexpr (format == Float8::E4M3) {
            // The prescale goes into the scale, unless that would lose bits. The products' codes are the same.
            constexpr float LEAST = 0x1p-126f / FP8_PRESCALE<format>;
            if (scale >= LEAST || scale <= -LEAST) {
                scale *= FP8_PRESCALE<format>;
            } else {
                Multiply(values, scale, from, to);
                values = scaled_;
                scale = FP8_PRESCALE<format>;
            }
        }
        Multiply(values, scale, from, to);
    }

    __aicore__ inline void End(uint32_t count)
    {
        if constexpr (TAPERED) {
            hifloat8_.template Encode<true>(y_, scaled_, count);
        } else {
            EncodeFp8<format, true>(y_, scaled_, buffer_.Get<int16_t>(), x_.template ReinterpretCast<int16_t>(), count);
        }
    }

    __aicore__ inline void OpenScales() { loaded_.Set(); }

    __aicore__ inline void CloseScales()
    {
        loaded_.Wait();
        Await<AscendC::HardEvent::S_V>();
    }

    __aicore__ inline void CloseWindow(const AscendC::LocalTensor<Bits>& maxima, uint32_t slots)
    {
        largest_.Settle(maxima, slots);
    }

private:
    static constexpr bool TAPERED = format == Float8::HIFLOAT8;

    __aicore__ inline void Multiply(const AscendC::LocalTensor<float>& values, float scale, uint32_t from, uint32_t to)
    {
        for (Repeats steps(from, to); steps.Next();) {
            AscendC::Muls(scaled_[steps.start], values[steps.start], scale, steps.mask, steps.repeats, {1, 1, 8, 8});
        }
        AscendC::PipeBarrier<PIPE_V>();
    }

    const CastsSaturate integerMode_;
    const FloatsSaturate floatMode_;
    SoftHifloat8 hifloat8_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
    AscendC::LocalTensor<uint8_t> y_;
    AscendC::LocalTensor<X> x_;
    AscendC::LocalTensor<float> scaled_;
    RunningMaxima<X> largest_;
    Milestone<AscendC::HardEvent::MTE2_S> loaded_;  // the scales
};

}  // namespace aq

#endif
