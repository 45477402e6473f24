// The largest magnitude of part of a tile, on the tensor API.
#ifndef AQ_OP_KERNEL_COMMON_MAGNITUDES_910B_H
#define AQ_OP_KERNEL_COMMON_MAGNITUDES_910B_H

#include "group_amax.h"
#include "repeats.h"
#include "soft_float8.h"

namespace aq {

template <typename X>
class RunningMaximum {
public:
    using Bits = MagnitudeBits<X>;

    __aicore__ inline void Init(AscendC::TPipe& pipe)
    {
        pipe.InitBuffer(buffer_, REPEAT_WORDS * sizeof(int32_t));
        largest_ = buffer_.Get<int32_t>();
    }

    // The largest of the elements [from, to), which are floats without their signs. The scalar unit has the last word,
    // so the caller must Await S_V.
    __aicore__ inline int32_t Find(const Ints& magnitudes, uint32_t from, uint32_t to)
    {
        // Every repeat folds into the same lanes. The reductions take no integers, so halving and the scalar unit
        // finish.
        Ordered(REPEAT_WORDS).Duplicate(largest_, 0);
        for (Repeats steps(from, to); steps.Next();) {
            AscendC::Max(largest_, magnitudes[steps.start], largest_, steps.mask, steps.repeats, {1, 1, 1, 0, 8, 0});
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
        return widest;
    }

    // Raises a slot's maximum to what Find gives.
    __aicore__ inline void Raise(const AscendC::LocalTensor<Bits>& maxima, uint32_t slot, const Ints& magnitudes,
                                 uint32_t from, uint32_t to)
    {
        const Bits largest = Narrow(Find(magnitudes, from, to));
        if (largest > maxima.GetValue(slot)) {
            maxima.SetValue(slot, largest);
        }
    }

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

    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
    Ints largest_;
};

}  // namespace aq

#endif
