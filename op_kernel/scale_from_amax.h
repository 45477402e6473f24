// ScaleFromAmax works on the floats' bits, with the scalar unit's integers. There are few scales, and the hardware's
// divide may be a step off and flushes subnormals.
#ifndef AQ_OP_KERNEL_SCALE_FROM_AMAX_H
#define AQ_OP_KERNEL_SCALE_FROM_AMAX_H

#include "common/widen.h"
#include "scale_from_amax_tiling.h"

namespace aq {

class ScaleRule {
public:
    __aicore__ inline explicit ScaleRule(const AqScaleFromAmaxTiling& tiling) : tiling_(tiling) {}

    static constexpr uint32_t ONE = 0x3F800000;

    __aicore__ inline uint32_t Of(uint32_t amax, uint32_t previous) const
    {
        const uint32_t scale = amax > 0 && amax < INF ? Fresh(amax) : previous;
        return tiling_.inverse ? (scale & SIGN) | Inverse(scale & ~SIGN) : scale;
    }

private:
    static constexpr uint32_t SIGN = 0x80000000;
    static constexpr uint32_t INF = 0x7F800000;
    static constexpr uint32_t LARGEST = INF - 1;
    static constexpr uint32_t LEADING = 1 << 23;  // a significand's leading bit, and the smallest normal number

    __aicore__ inline uint32_t Fresh(uint32_t amax) const
    {
        uint32_t scale = Divide(Reinterpret<uint32_t>(tiling_.target), amax);
        if (tiling_.margin > 0 && scale > 0) {
            scale = Divide(scale, ONE + tiling_.margin * LEADING);
        }
        if (!tiling_.powerOfTwo) {
            return scale;
        }
        if (scale >= LEADING) {
            return scale & INF;
        }
        while ((scale & (scale - 1)) != 0) {
            scale &= scale - 1;
        }
        return scale;
    }

    __aicore__ static inline uint32_t Inverse(uint32_t magnitude)
    {
        return magnitude == 0 ? LARGEST : magnitude < INF ? Divide(ONE, magnitude) : magnitude == INF ? 0 : magnitude;
    }

    // Leaves the significand, with its leading bit in place, and returns the biased exponent that goes with it.
    __aicore__ static inline int32_t Normalize(uint32_t& bits)
    {
        int32_t exponent = static_cast<int32_t>(bits >> 23);
        if (exponent > 0) {
            bits = bits % LEADING + LEADING;
            return exponent;
        }
        for (exponent = 1; bits < LEADING; --exponent) {
            bits <<= 1;
        }
        return exponent;
    }

    // Of two positive, finite numbers. It rounds once, to nearest even, and gives the largest finite number for inf.
    __aicore__ static inline uint32_t Divide(uint32_t top, uint32_t bottom)
    {
        int32_t exponent = 127 + Normalize(top) - Normalize(bottom);
        if (top < bottom) {
            top <<= 1;
            --exponent;
        }
        if (exponent < -23 || exponent > 254) {
            return exponent < 0 ? 0 : LARGEST;
        }
        // One bit beyond the last place, which for a subnormal is a higher one. The leading bit adds 1 to the exponent.
        const uint64_t dividend = static_cast<uint64_t>(top) << (exponent > 0 ? 24 : 23 + exponent);
        const uint64_t halves = dividend / bottom;
        const uint32_t down = static_cast<uint32_t>(halves >> 1) + (exponent > 0 ? exponent - 1 : 0) * LEADING;
        const bool up = halves % 2 == 1 && (halves * bottom != dividend || down % 2 == 1);
        return up && down < LARGEST ? down + 1 : down;
    }

    AqScaleFromAmaxTiling tiling_;
};

template <typename Amax>
class ScaleFromAmax {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR amax, GM_ADDR previous, GM_ADDR scale,
                                const AqScaleFromAmaxTiling& tiling)
    {
        tiling_ = tiling;
        amax_.SetGlobalBuffer((__gm__ Amax*)amax);
        if (tiling.hasPrevious) {
            previous_.SetGlobalBuffer((__gm__ uint32_t*)previous);
        }
        scale_.SetGlobalBuffer((__gm__ uint32_t*)scale);
        pipe.InitBuffer(amaxBuffer_, tiling.split.tile * sizeof(Amax));
        pipe.InitBuffer(scaleBuffer_, tiling.split.tile * sizeof(uint32_t));
    }

    __aicore__ inline void Process()
    {
        const ScaleRule rule(tiling_);
        const AscendC::LocalTensor<Amax> amax = amaxBuffer_.Get<Amax>();
        const AscendC::LocalTensor<uint32_t> scales = scaleBuffer_.Get<uint32_t>();
        const Span share = ThisCoresShare(tiling_.split);
        for (int64_t at = share.begin; at < share.end; at += tiling_.split.tile) {
            const uint32_t count = PieceLength(at, share.end, tiling_.split.tile);
            CopyIn(amax, amax_[at], count);
            if (tiling_.hasPrevious) {
                CopyIn(scales, previous_[at], count);
            }
            Await<AscendC::HardEvent::MTE2_S>();
            for (uint32_t i = 0; i < count; ++i) {
                const uint32_t previous = tiling_.hasPrevious ? scales.GetValue(i) : ScaleRule::ONE;
                scales.SetValue(i, rule.Of(Reinterpret<uint32_t>(Widen(amax.GetValue(i))), previous));
            }
            Await<AscendC::HardEvent::S_MTE3>();
            CopyOut(scale_[at], scales, count);
            Await<AscendC::HardEvent::MTE3_MTE2>();
        }
    }

private:
    AqScaleFromAmaxTiling tiling_;
    AscendC::GlobalTensor<Amax> amax_;
    AscendC::GlobalTensor<uint32_t> previous_;
    AscendC::GlobalTensor<uint32_t> scale_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> amaxBuffer_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> scaleBuffer_;
};

}  // namespace aq

#endif
