// The running extremes of each of the vector unit's 64 lanes. Its Min and Max pass NaN on.
#ifndef AQ_OP_KERNEL_MIN_MAX_LANES_H
#define AQ_OP_KERNEL_MIN_MAX_LANES_H

#include "common/widen.h"

namespace aq {

template <typename X>
class LaneExtremes {
public:
    using Lane = WideLane<X>;

    __aicore__ inline void Init(AscendC::TPipe& pipe, uint32_t tile)
    {
        pipe.InitBuffer(extremes_, 2 * WIDE_LANES * sizeof(Lane));
#if __NPU_ARCH__ == 2201
        pipe.InitBuffer(wide_, tile * sizeof(Lane));
        pipe.InitBuffer(scratch_, tile * sizeof(Lane));
#endif
    }

    // The minima, and then the maxima.
    __aicore__ inline AscendC::LocalTensor<Lane> Values() { return extremes_.template Get<Lane>(); }

#if __NPU_ARCH__ == 3510
    __aicore__ inline void Observe(const AscendC::LocalTensor<X>& x, uint32_t rows)
    {
        asc_vf_call<ObserveRows>(Address(Values()), Address(x), static_cast<uint16_t>(rows));
        AscendC::PipeBarrier<PIPE_V>();
    }

private:
    __simd_vf__ static inline void ObserveRows(__ubuf__ Lane* extremes, __ubuf__ X* x, uint16_t rows)
    {
        Reg::RegTensor<Lane> value;
        Reg::RegTensor<Lane> low;
        Reg::RegTensor<Lane> high;
        Reg::MaskReg all = Reg::CreateMask<uint8_t>();
        Reg::LoadAlign(low, extremes);
        Reg::LoadAlign(high, extremes + WIDE_LANES);
        for (uint16_t i = 0; i < rows; ++i) {
            LoadWide(value, x + i * WIDE_LANES, all);
            Reg::Min(low, low, value, all);
            Reg::Max(high, high, value, all);
        }
        Reg::StoreAlign(extremes, low, all);
        Reg::StoreAlign(extremes + WIDE_LANES, high, all);
    }
#else
    __aicore__ inline void Observe(const AscendC::LocalTensor<X>& x, uint32_t rows)
    {
        const AscendC::LocalTensor<Lane> values =
            WidenTile(Ordered(rows * WIDE_LANES), wide_.template Get<int32_t>(), x, scratch_.template Get<int32_t>());
        const AscendC::LocalTensor<Lane> low = Values();
        const AscendC::LocalTensor<Lane> high = low[WIDE_LANES];
        // A repeat may read the one before it where the destination and the second source both stand still.
        const AscendC::BinaryRepeatParams accumulating(1, 1, 1, 0, 8, 0);
        AscendC::Min(low, values, low, uint64_t{WIDE_LANES}, static_cast<uint8_t>(rows), accumulating);
        AscendC::Max(high, values, high, uint64_t{WIDE_LANES}, static_cast<uint8_t>(rows), accumulating);
        AscendC::PipeBarrier<PIPE_V>();
    }

private:
    AscendC::TBuf<AscendC::TPosition::VECCALC> wide_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> scratch_;
#endif

    AscendC::TBuf<AscendC::TPosition::VECCALC> extremes_;
};

}  // namespace aq

#endif
