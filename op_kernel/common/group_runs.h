// A run of GROUP_RUN groups acts like one entry of the list: the sum of its counts, or the largest of its ends.
#ifndef AQ_OP_KERNEL_COMMON_GROUP_RUNS_H
#define AQ_OP_KERNEL_COMMON_GROUP_RUNS_H

#if __NPU_ARCH__ == 3510
#include "registers.h"
#else
#include "ordered.h"
#include "tiles.h"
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
                                     const AscendC::LocalTensor<RunEntry>&, uint32_t runs, bool holdsCounts)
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

template <typename Index>
__aicore__ inline void SummarizeRuns(const AscendC::LocalTensor<RunEntry>& dst, const AscendC::LocalTensor<Index>& list,
                                     const AscendC::LocalTensor<RunEntry>& scratch, uint32_t runs, bool holdsCounts)
{
    constexpr int32_t LANES = GROUP_RUN;
    constexpr int32_t BLOCKS = GROUP_RUN * sizeof(float) / AscendC::ONE_BLK_SIZE;
    const int32_t repeats = static_cast<int32_t>(runs);
    const Ordered v(runs * GROUP_RUN);
    v.Cast(scratch, list, AscendC::RoundMode::CAST_RINT);
    v.Maxs(scratch, scratch, 0.0f);
    if (holdsCounts) {
        AscendC::ReduceRepeat<AscendC::ReduceType::SUM>(dst, scratch, LANES, repeats, 1, 1, BLOCKS);
    } else {
        AscendC::ReduceRepeat<AscendC::ReduceType::MAX>(dst, scratch, LANES, repeats, 1, 1, BLOCKS,
                                                        AscendC::ReduceOrder::ORDER_ONLY_VALUE);
    }
}
#endif

}  // namespace aq

#endif
