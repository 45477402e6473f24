// MinMax's data flow. The vector unit takes whole rows of 64 elements, and the scalar unit the rest, all of int64_t,
// and everything on the ascend310p. Cores hand their extremes to the first.
#ifndef AQ_OP_KERNEL_MIN_MAX_H
#define AQ_OP_KERNEL_MIN_MAX_H

#include "common/rendezvous.h"
#include "common/widen.h"
#include "min_max_tiling.h"
#if __NPU_ARCH__ != 2002
#include "min_max_lanes.h"
#endif

namespace aq {

template <typename X>
class MinMax {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR x, GM_ADDR workspace, const ElementSplit& split)
    {
        split_ = split;
        x_.Init(pipe, x, DOUBLE_BUFFER, split.tile);
        cores_.Init(pipe, workspace);
        pipe.InitBuffer(shares_, cores_.Cores() * EXTREMES_BYTES);
#if __NPU_ARCH__ != 2002
        lanes_.Init(pipe, split.tile);
#endif
        AscendC::GlobalTensor<X> first;
        first.SetGlobalBuffer((__gm__ X*)x);
        low_ = high_ = split.total > 0 ? Widen(first.GetValue(0)) : 0;
    }

    __aicore__ inline void Process(GM_ADDR min, GM_ADDR max)
    {
        Scan();
        const AscendC::LocalTensor<Value> shares = shares_.template Get<Value>();
        const AscendC::GlobalTensor<Value> exchange = cores_.template Exchange<Value>();
        for (uint32_t i = 0; i < SHARE; ++i) {
            shares.SetValue(i, i == 0 ? low_ : high_);
        }
        Await<AscendC::HardEvent::S_MTE3>();
        CopyOut(exchange[AscendC::GetBlockIdx() * SHARE], shares, SHARE);
        cores_.Meet();
        if (AscendC::GetBlockIdx() == 0) {
            CopyIn(shares, exchange, cores_.Cores() * SHARE);
            Await<AscendC::HardEvent::MTE2_S>();
            for (uint32_t core = 1; core < cores_.Cores(); ++core) {
                Observe(shares[core * SHARE], 0, 2);
            }
            Write(min, low_);
            Write(max, high_);
        }
    }

private:
    using Value = Wide<X>;
    static constexpr uint32_t SHARE = EXTREMES_BYTES / sizeof(Value);
    static constexpr bool USES_LANES = __NPU_ARCH__ != 2002 && sizeof(X) <= sizeof(int32_t);

    __aicore__ inline void Scan()
    {
#if __NPU_ARCH__ != 2002
        if constexpr (USES_LANES) {
            for (uint32_t i = 0; i < 2 * WIDE_LANES; ++i) {
                lanes_.Values().SetValue(i, static_cast<WideLane<X>>(low_));
            }
            Await<AscendC::HardEvent::S_V>();
        }
#endif
        const Span share = ThisCoresShare(split_);
        for (int64_t at = share.begin; at < share.end; at += split_.tile) {
            const uint32_t count = PieceLength(at, share.end, split_.tile);
            const uint32_t rows = USES_LANES ? count / WIDE_LANES : 0;
            AscendC::LocalTensor<X> x = x_.Read(at, count);
#if __NPU_ARCH__ != 2002
            if constexpr (USES_LANES) {
                if (rows > 0) {
                    lanes_.Observe(x, rows);
                }
            }
#endif
            if (rows * WIDE_LANES < count) {
                // The queue hands x to the vector unit, and takes it back from there.
                Await<AscendC::HardEvent::V_S>();
                Observe(x, rows * WIDE_LANES, count);
                Await<AscendC::HardEvent::S_V>();
            }
            x_.Release(x);
        }
#if __NPU_ARCH__ != 2002
        if constexpr (USES_LANES) {
            Await<AscendC::HardEvent::V_S>();
            Observe(lanes_.Values(), 0, 2 * WIDE_LANES);
        }
#endif
    }

    template <typename T>
    __aicore__ inline void Observe(const AscendC::LocalTensor<T>& values, uint32_t from, uint32_t to)
    {
        Value low = low_;
        Value high = high_;
        for (uint32_t i = from; i < to; ++i) {
            const Value value = Widen(values.GetValue(i));
            low = IsNan(value) || (!IsNan(low) && value < low) ? value : low;
            high = IsNan(value) || (!IsNan(high) && value > high) ? value : high;
        }
        low_ = low;
        high_ = high;
    }

    // Which of two zeros is the smaller depends on the unit and the order, so both give +0.
    __aicore__ inline void Write(GM_ADDR output, Value value)
    {
        AscendC::GlobalTensor<Value> tensor;
        tensor.SetGlobalBuffer((__gm__ Value*)output);
        const AscendC::LocalTensor<Value> staged = shares_.template Get<Value>();
        staged.SetValue(0, !IsNan(value) && value == 0 ? static_cast<Value>(0) : value);
        Await<AscendC::HardEvent::S_MTE3>();
        CopyOut(tensor, staged, 1);
        Await<AscendC::HardEvent::MTE3_S>();
    }

    ElementSplit split_;
    TileReader<X> x_;
    Rendezvous cores_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> shares_;
#if __NPU_ARCH__ != 2002
    LaneExtremes<X> lanes_;
#endif
    Value low_;
    Value high_;
};

}  // namespace aq

#endif
