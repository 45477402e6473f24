// HistogramV2's data flow: each tile of x becomes a tile of bin numbers, which are then counted.
#ifndef AQ_OP_KERNEL_HISTOGRAM_V2_H
#define AQ_OP_KERNEL_HISTOGRAM_V2_H

#include "histogram_v2_bins.h"
#include "histogram_v2_counts.h"
#if __NPU_ARCH__ == 2201
#include "histogram_v2_910b.h"
#endif

namespace aq {

template <typename Bound>
__aicore__ inline Wide<Bound> ReadBound(GM_ADDR bound)
{
    return Widen(ReadScalar<Bound>(bound));
}

template <typename X>
class HistogramV2 {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR x, const ElementSplit& split)
    {
        split_ = split;
        x_.Init(pipe, x, DOUBLE_BUFFER, split.tile);
        x_.BypassCache();
        pipe.InitBuffer(found_, split.tile * sizeof(int32_t));
#if __NPU_ARCH__ != 2002
        vector_.Init(pipe, split.tile);
#endif
    }

    __aicore__ inline void Process(BinCounts& counts, Wide<X> min, Wide<X> max, uint32_t bins)
    {
        if (!bins_.Init(min, max, static_cast<int32_t>(bins))) {
            return;
        }
        const AscendC::LocalTensor<int32_t> found = found_.Get<int32_t>();
        const Span share = ThisCoresShare(split_);
        for (int64_t at = share.begin; at < share.end; at += split_.tile) {
            const uint32_t count = PieceLength(at, share.end, split_.tile);
            AscendC::LocalTensor<X> x = x_.Read(at, count);
            Find(found, x, count);
            x_.Release(x);
            counts.Add(found, count);
        }
    }

private:
    __aicore__ inline void Find(const AscendC::LocalTensor<int32_t>& found, const AscendC::LocalTensor<X>& x,
                                uint32_t count)
    {
#if __NPU_ARCH__ != 2002
        if constexpr (sizeof(X) <= sizeof(int32_t)) {
            if (bins_.SuitsVectorUnit()) {
                vector_.Find(found, x, count, bins_);
                return;
            }
        }
#endif
        // The queue hands x to the vector unit, and takes it back from there.
        Await<AscendC::HardEvent::V_S>();
        const Bins<Wide<X>> bins = bins_;
        __ubuf__ int32_t* dst = Address(found);
        for (uint32_t i = 0; i < count; ++i) {
            dst[i] = bins.Of(Widen(x.GetValue(i)));
        }
        Await<AscendC::HardEvent::S_V>();
    }

    ElementSplit split_;
    Bins<Wide<X>> bins_;
    TileReader<X> x_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> found_;
#if __NPU_ARCH__ != 2002
    VectorBinner vector_;
#endif
};

}  // namespace aq

#endif
