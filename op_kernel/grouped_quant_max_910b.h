// GroupedQuantMax's arithmetic on the tensor API. Only amax and the multiply depend on the group; the long encoding
// then runs once over the whole tile.
#ifndef AQ_OP_KERNEL_GROUPED_QUANT_MAX_910B_H
#define AQ_OP_KERNEL_GROUPED_QUANT_MAX_910B_H

#include "common/magnitudes_910b.h"
#include "common/repeats.h"
#include "common/soft_float8.h"
#include "grouped_quant_max_tiling.h"

namespace aq {

template <typename X, Float8 format>
class QuantMaxTile {
public:
    using Bits = MagnitudeBits<X>;

    __aicore__ inline void Init(AscendC::TPipe& pipe, const AqGroupedQuantMaxTiling& tiling)
    {
        encoder_.Init(pipe, tiling.split.tile, tiling.hybrid);
        pipe.InitBuffer(buffer_, tiling.split.tile * sizeof(float));
        scaled_ = buffer_.Get<float>();
        largest_.Init(pipe, encoder_.Spare<Bits>());
    }

    __aicore__ inline void Begin(const AscendC::LocalTensor<uint8_t>& y, const AscendC::LocalTensor<X>& x,
                                 uint32_t count)
    {
        y_ = y;
        if constexpr (sizeof(X) == sizeof(float)) {
            values_ = x;
        } else {
            Ordered(count).Cast(scaled_, x, AscendC::RoundMode::CAST_NONE);
            values_ = scaled_;
        }
        largest_.Begin(x, count);
    }

    // Takes the elements [from, to) with the scale in this slot, and raises the slot's maximum.
    __aicore__ inline void Group(const AscendC::LocalTensor<float>& scales, const AscendC::LocalTensor<Bits>& maxima,
                                 uint32_t slot, uint32_t from, uint32_t to)
    {
        if (!largest_.IsAt(slot)) {
            scale_ = scales.GetValue(slot);
            Await<AscendC::HardEvent::S_V>();
        }
        largest_.Raise(maxima, slot, from, to);
        for (Repeats steps(from, to); steps.Next();) {
            AscendC::Muls(scaled_[steps.start], values_[steps.start], scale_, steps.mask, steps.repeats, {1, 1, 8, 8});
        }
        AscendC::PipeBarrier<PIPE_V>();
    }

    __aicore__ inline void End(uint32_t count) { encoder_.Encode<format>(y_, scaled_, count); }

    __aicore__ inline void OpenWindow() { Await<AscendC::HardEvent::MTE2_S>(); }

    __aicore__ inline void CloseWindow(const AscendC::LocalTensor<Bits>& maxima) { largest_.Settle(maxima); }

private:
    SoftFloat8 encoder_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
    AscendC::LocalTensor<uint8_t> y_;
    AscendC::LocalTensor<float> values_;
    AscendC::LocalTensor<float> scaled_;
    RunningMaximum<X> largest_;
    float scale_;
};

}  // namespace aq

#endif
