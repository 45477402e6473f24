// ScaleFromAmax runs on the scalar unit, since there are few scales.
#ifndef AQ_OP_KERNEL_SCALE_FROM_AMAX_H
#define AQ_OP_KERNEL_SCALE_FROM_AMAX_H

#include "common/soft_divide.h"
#include "common/widen.h"
#include "scale_from_amax_tiling.h"

namespace aq {

class ScaleRule {
public:
    __aicore__ inline explicit ScaleRule(const AqScaleFromAmaxTiling& tiling) : tiling_(tiling) {}

    // Floats go in and out as bits.
    __aicore__ inline uint32_t Of(uint32_t amax, uint32_t previous) const
    {
        const uint32_t scale = amax > 0 && amax < soft::INF ? Fresh(amax) : previous;
        return tiling_.inverse ? DivideSaturating(soft::ONE, scale) : scale;
    }

private:
    __aicore__ inline uint32_t Fresh(uint32_t amax) const
    {
        uint32_t scale = DivideSaturating(Reinterpret<uint32_t>(tiling_.target), amax);
        if (tiling_.margin > 0) {
            scale = soft::Divide(scale, soft::ONE + tiling_.margin * soft::LEADING);
        }
        if (!tiling_.powerOfTwo) {
            return scale;
        }
        if (scale >= soft::LEADING) {
            return scale - scale % soft::LEADING;
        }
        while ((scale & (scale - 1)) != 0) {
            scale &= scale - 1;
        }
        return scale;
    }

    __aicore__ static inline uint32_t DivideSaturating(uint32_t top, uint32_t bottom)
    {
        const uint32_t quotient = soft::Divide(top, bottom);
        return (quotient & ~soft::SIGN) == soft::INF ? quotient - 1 : quotient;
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
                const uint32_t previous = tiling_.hasPrevious ? scales.GetValue(i) : soft::ONE;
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
