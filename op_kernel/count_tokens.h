// CountTokens is a histogram in which each id is its own bin number. One out of range gets the number of experts,
// which is not counted.
#ifndef AQ_OP_KERNEL_COUNT_TOKENS_H
#define AQ_OP_KERNEL_COUNT_TOKENS_H

#include "common/widen.h"
#include "histogram_v2_counts.h"

namespace aq {

template <typename Id>
class CountTokens {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR ids, const AqHistogramV2Tiling& tiling)
    {
        split_ = tiling.split;
        experts_ = tiling.bins;
        ids_.Init(pipe, ids, DOUBLE_BUFFER, split_.tile);
        pipe.InitBuffer(found_, split_.tile * sizeof(int32_t));
#if __NPU_ARCH__ != 3510
        pipe.InitBuffer(scratch_, split_.tile * sizeof(int32_t));
#endif
    }

    __aicore__ inline void Process(BinCounts& counts)
    {
        const Span share = ThisCoresShare(split_);
        for (int64_t at = share.begin; at < share.end; at += split_.tile) {
            const uint32_t count = PieceLength(at, share.end, split_.tile);
            AscendC::LocalTensor<Id> ids = ids_.Read(at, count);
            Find(found_.Get<int32_t>(), ids, count);
            ids_.Release(ids);
            counts.Add(found_.Get<int32_t>(), count);
        }
    }

private:
#if __NPU_ARCH__ == 3510
    __aicore__ inline void Find(const AscendC::LocalTensor<int32_t>& found, const AscendC::LocalTensor<Id>& ids,
                                uint32_t count)
    {
        asc_vf_call<Steps>((__ubuf__ uint32_t*)Address(found), Address(ids), experts_, RegistersFor(count, WIDE_LANES));
        AscendC::PipeBarrier<PIPE_V>();
    }

    // Without a sign, a negative id is a large one.
    __simd_vf__ static inline void Steps(__ubuf__ uint32_t* found, __ubuf__ Id* ids, uint32_t experts, uint16_t steps)
    {
        Reg::RegTensor<uint32_t> id;
        Reg::MaskReg all = Reg::CreateMask<uint32_t>();
        for (uint16_t i = 0; i < steps; ++i) {
            if constexpr (sizeof(Id) == sizeof(int64_t)) {
                Reg::RegTensor<uint32_t> high;
                Reg::LoadAlign<uint32_t, Reg::LoadDist::DIST_DINTLV_B32>(id, high,
                                                                         (__ubuf__ uint32_t*)(ids + i * WIDE_LANES));
                Reg::Mins(high, high, 1U, all);
                Reg::Muls(high, high, experts, all);
                Reg::Max(id, id, high, all);
            } else {
                LoadWide((Reg::RegTensor<int32_t>&)id, ids + i * WIDE_LANES, all);
            }
            Reg::Mins(id, id, experts, all);
            Reg::StoreAlign(found + i * WIDE_LANES, id, all);
        }
    }
#else
    __aicore__ inline void Find(const Ints& found, const AscendC::LocalTensor<Id>& ids, uint32_t count)
    {
        const Ordered v(count);
        const Ints scratch = scratch_.Get<int32_t>();
        const int32_t experts = static_cast<int32_t>(experts_);
        if constexpr (sizeof(Id) == sizeof(int64_t)) {
            // A float holds every id in range, and keeps the others out of it in any saturation mode.
            const AscendC::LocalTensor<float> floats = AsFloats(scratch);
            v.Cast(floats, ids, AscendC::RoundMode::CAST_RINT);
            v.Maxs(floats, floats, -1.0f);
            v.Mins(floats, floats, static_cast<float>(experts));
            v.Cast(found, floats, AscendC::RoundMode::CAST_RINT);
        } else {
            v.Mins(found, WidenTile(v, found, ids, scratch), experts);
        }
        v.ShiftRight(scratch, found, 31);
        v.Muls(scratch, scratch, -experts);
        v.Max(found, found, scratch);
    }

    AscendC::TBuf<AscendC::TPosition::VECCALC> scratch_;
#endif

    ElementSplit split_;
    uint32_t experts_;
    TileReader<Id> ids_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> found_;
};

}  // namespace aq

#endif
