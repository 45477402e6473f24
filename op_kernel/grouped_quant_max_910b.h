// GroupedQuantMax's arithmetic on the tensor API. Only amax and the multiply depend on the group; the long encoding
// then runs once over the whole tile.
#ifndef AQ_OP_KERNEL_GROUPED_QUANT_MAX_910B_H
#define AQ_OP_KERNEL_GROUPED_QUANT_MAX_910B_H

#include "common/group_amax.h"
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
        hybrid_ = tiling.hybrid;
        encoder_.Init(pipe, tiling.split.tile);
        pipe.InitBuffer(buffer_, (tiling.split.tile + REPEAT_WORDS) * sizeof(float));
        scaled_ = buffer_.Get<float>();
        largest_ = scaled_[tiling.split.tile].ReinterpretCast<int32_t>();
    }

    __aicore__ inline void Begin(const AscendC::LocalTensor<uint8_t>& y, const AscendC::LocalTensor<X>& x,
                                 uint32_t count)
    {
        const Ordered v(count);
        y_ = y;
        if constexpr (sizeof(X) == sizeof(float)) {
            values_ = x;
        } else {
            v.Cast(scaled_, x, AscendC::RoundMode::CAST_NONE);
            values_ = scaled_;
        }
        v.KeepLowBits(encoder_.Spare(), values_.ReinterpretCast<int32_t>(), 31);
    }

    // Takes the elements [from, to) with the scale in this slot, and raises the slot's maximum.
    __aicore__ inline void Group(const AscendC::LocalTensor<float>& scales, const AscendC::LocalTensor<Bits>& maxima,
                                 uint32_t slot, uint32_t from, uint32_t to)
    {
        // Every repeat folds into the same lanes. The reductions take no integers, so halving and the scalar unit
        // finish.
        Ordered(REPEAT_WORDS).Duplicate(largest_, 0);
        for (Repeats steps(from, to); steps.Next();) {
            AscendC::Max(largest_, encoder_.Spare()[steps.start], largest_, steps.mask, steps.repeats,
                         {1, 1, 1, 0, 8, 0});
            AscendC::PipeBarrier<PIPE_V>();
        }
        for (uint32_t lanes = REPEAT_WORDS / 2; lanes >= BLOCK; lanes /= 2) {
            Ordered(lanes).Max(largest_, largest_, largest_[lanes]);
        }
        Await<AscendC::HardEvent::V_S>();
        int32_t widest = 0;
        for (uint32_t lane = 0; lane < BLOCK; ++lane) {
            const int32_t bits = largest_.GetValue(lane);
            widest = bits > widest ? bits : widest;
        }
        const Bits largest = Narrow(widest);
        if (largest > maxima.GetValue(slot)) {
            maxima.SetValue(slot, largest);
        }
        const float scale = scales.GetValue(slot);
        Await<AscendC::HardEvent::S_V>();
        for (Repeats steps(from, to); steps.Next();) {
            AscendC::Muls(scaled_[steps.start], values_[steps.start], scale, steps.mask, steps.repeats, {1, 1, 8, 8});
        }
        AscendC::PipeBarrier<PIPE_V>();
    }

    __aicore__ inline void End(uint32_t count) { encoder_.Encode<format>(y_, scaled_, count, hybrid_); }

private:
    static constexpr uint32_t BLOCK = 8;

    // A widened magnitude's own bits. A conversion would depend on the saturation mode.
    __aicore__ static inline Bits Narrow(int32_t bits)
    {
        if constexpr (!AscendC::IsSameType<X, half>::value) {
            return static_cast<Bits>(bits >> (32 - 8 * sizeof(X)));
        } else if (bits >= FloatBits(128)) {
            return bits > FloatBits(128) ? 0x7FFF : 0x7C00;
        } else if (bits >= FloatBits(-14)) {
            return static_cast<Bits>((bits - FloatBits(-15)) >> 13);
        } else {
            return bits == 0 ? 0 : static_cast<Bits>(((bits & 0x7FFFFF) | 0x800000) >> (126 - (bits >> 23)));
        }
    }

    SoftFloat8 encoder_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
    AscendC::LocalTensor<uint8_t> y_;
    AscendC::LocalTensor<float> values_;
    AscendC::LocalTensor<float> scaled_;
    Ints largest_;
    bool hybrid_;
};

}  // namespace aq

#endif
