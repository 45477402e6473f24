// The vector unit's help in searching a group list. A run of GROUP_RUN groups acts like one entry of the list: the sum
// of its counts, or the largest of its ends.
#ifndef AQ_OP_KERNEL_COMMON_GROUP_RUNS_H
#define AQ_OP_KERNEL_COMMON_GROUP_RUNS_H

#if __NPU_ARCH__ == 3510
#include "registers.h"
#else
#include "ordered.h"
#include "repeats.h"
#endif

namespace aq {

// A run's entry is exact if it is below this, as every float is. Any other says nothing.
constexpr uint32_t RUN_LIMIT = 1 << 24;

#if __NPU_ARCH__ == 3510
using RunEntry = uint32_t;

// Read without its sign, a negative entry is beyond the limit too.
template <typename Index, Reg::ReduceType type>
__simd_vf__ inline void ReduceRuns(__ubuf__ uint32_t* dst, __ubuf__ uint32_t* list, uint16_t runs)
{
    static_assert(GROUP_RUN == 16);
    Reg::RegTensor<uint32_t> low;
    Reg::RegTensor<uint32_t> high;
    Reg::MaskReg run = Reg::CreateMask<uint32_t, Reg::MaskPattern::VL16>();
    for (uint16_t i = 0; i < runs; ++i) {
        if constexpr (sizeof(Index) == sizeof(uint32_t)) {
            Reg::LoadAlign(low, list + i * GROUP_RUN);
        } else {
            Reg::LoadAlign<uint32_t, Reg::LoadDist::DIST_DINTLV_B32>(low, high, list + i * 2 * GROUP_RUN);
            Reg::Mins(high, high, 1U, run);
            Reg::Muls(high, high, RUN_LIMIT, run);
            Reg::Or(low, low, high, run);
        }
        Reg::Mins(low, low, RUN_LIMIT, run);
        Reg::Reduce<type>(low, low, run);
        Reg::StoreAlign<uint32_t, Reg::StoreDist::DIST_FIRST_ELEMENT_B32>(dst + i, low, run);
    }
}

// The list's buffer goes on for two registers.
template <typename Index>
__aicore__ inline void SummarizeRuns(const AscendC::LocalTensor<RunEntry>& dst, const AscendC::LocalTensor<Index>& list,
                                     uint32_t runs, bool holdsCounts)
{
    __ubuf__ uint32_t* words = (__ubuf__ uint32_t*)Address(list);
    if (holdsCounts) {
        asc_vf_call<ReduceRuns<Index, Reg::ReduceType::SUM>>(Address(dst), words, static_cast<uint16_t>(runs));
    } else {
        asc_vf_call<ReduceRuns<Index, Reg::ReduceType::MAX>>(Address(dst), words, static_cast<uint16_t>(runs));
    }
}
#else
// The reductions take no integers.
using RunEntry = float;

// Sets a bit for each group that may hold rows from `firstRow` on: its count is positive, or its end is beyond both
// that row and the entry before it. Where a float cannot hold an entry, the rounding errs towards setting the bit.
// Counts also need their runs, since the rows before `firstRow` have to be added up.
template <typename Index>
class GroupMarker {
public:
    __aicore__ inline void Init(const AscendC::LocalTensor<Index>& scratch)
    {
        shifted_ = scratch;
        entries_ = AsFloats(scratch)[GROUP_WINDOW * sizeof(int64_t) / sizeof(float)];
        bars_ = entries_[GROUP_WINDOW];
    }

    // While the list loads.
    __aicore__ inline void Prepare(const AscendC::GlobalTensor<Index>& list, uint32_t count, bool holdsCounts) const
    {
        if (!holdsCounts) {
            AscendC::DataCopyPad(shifted_, list, Extent<Index, true>(count - 1),
                                 AscendC::DataCopyPadExtParams<Index>(true, 1, 0, 0));
        }
        Ordered(2 * GROUP_WINDOW).Duplicate(entries_, 0.0f);
    }

    __aicore__ inline void Mark(const AscendC::LocalTensor<uint64_t>& marks, const AscendC::LocalTensor<Index>& list,
                                uint32_t count, bool holdsCounts, int64_t firstRow) const
    {
        const Ordered v(count);
        v.Cast(entries_, list, AscendC::RoundMode::CAST_CEIL);
        if (!holdsCounts) {
            v.Cast(bars_, shifted_, AscendC::RoundMode::CAST_FLOOR);
            v.Maxs(bars_, bars_, static_cast<float>(static_cast<int32_t>(PieceLength(0, firstRow, RUN_LIMIT))));
        }
        // Compare takes only whole repeats.
        Ordered(AscendC::AlignUp(count, REPEAT_WORDS))
            .Compare(marks.ReinterpretCast<uint8_t>(), entries_, bars_, AscendC::CMPMODE::GT);
    }

    // After Mark.
    __aicore__ inline void SumRuns(const AscendC::LocalTensor<RunEntry>& dst, uint32_t runs) const
    {
        constexpr int32_t LANES = GROUP_RUN;
        constexpr int32_t BLOCKS = GROUP_RUN * sizeof(float) / AscendC::ONE_BLK_SIZE;
        Ordered(runs * GROUP_RUN).Maxs(entries_, entries_, 0.0f);
        AscendC::ReduceRepeat<AscendC::ReduceType::SUM>(dst, entries_, LANES, static_cast<int32_t>(runs), 1, 1, BLOCKS);
    }

private:
    AscendC::LocalTensor<Index> shifted_;  // a zero, and then the list
    AscendC::LocalTensor<float> entries_;
    AscendC::LocalTensor<float> bars_;
};
#endif

}  // namespace aq

#endif
