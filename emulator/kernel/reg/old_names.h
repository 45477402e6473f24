// The names that these instructions had before CANN 9, which its headers still accept.
#pragma once

#include "blocks.h"
#include "fill.h"
#include "load.h"
#include "mask_memory.h"
#include "reduce.h"
#include "store.h"
#include "unaligned.h"

namespace AscendC::Reg {

// Old takes whatever New takes, with these template arguments.
#define AQ_FORWARD(Old, parameters, ...)                                                     \
    template <AQ_SPREAD parameters typename... Args>                                         \
    AQ_INLINE auto Old(Args&&... args) -> decltype(__VA_ARGS__(std::forward<Args>(args)...)) \
    {                                                                                        \
        return __VA_ARGS__(std::forward<Args>(args)...);                                     \
    }
#define AQ_SPREAD(...) __VA_ARGS__

#define AQ_OLD_NAME(Old, New)                             \
    AQ_FORWARD(Old, (typename... Types, ), New<Types...>) \
    AQ_FORWARD(Old, (typename T, auto option, auto... options, ), New<T, option, options...>)

#define AQ_OLD_REDUCTION(Old, New, type) \
    AQ_FORWARD(Old, (typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, ), New<type, T, mode>)

AQ_OLD_NAME(DataCopy, LoadAlign)
AQ_OLD_NAME(DataCopy, StoreAlign)
AQ_OLD_NAME(DataCopyUnAlignPre, LoadUnAlignPre)
AQ_OLD_NAME(DataCopyUnAlign, LoadUnAlign)
AQ_OLD_NAME(DataCopyUnAlign, StoreUnAlign)
AQ_OLD_NAME(DataCopyUnAlignPost, StoreUnAlignPost)
AQ_OLD_NAME(DataCopyGather, Gather)
AQ_OLD_NAME(DataCopyGatherB, GatherB)
AQ_OLD_NAME(DataCopyScatter, Scatter)
AQ_OLD_NAME(Copy, Move)
AQ_OLD_NAME(GatherMask, Squeeze)
AQ_OLD_NAME(PrefixSum, Unsqueeze)

AQ_FORWARD(ReduceSum,
           (typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, ),
           Reduce<ReduceType::SUM, T, U, mode>)
AQ_FORWARD(ReduceMax, (typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, ),
           Reduce<ReduceType::MAX, T, T, mode>)
AQ_FORWARD(ReduceMin, (typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, ),
           Reduce<ReduceType::MIN, T, T, mode>)
AQ_OLD_REDUCTION(ReduceSumWithDataBlock, ReduceDataBlock, ReduceType::SUM)
AQ_OLD_REDUCTION(ReduceMaxWithDataBlock, ReduceDataBlock, ReduceType::MAX)
AQ_OLD_REDUCTION(ReduceMinWithDataBlock, ReduceDataBlock, ReduceType::MIN)
AQ_OLD_REDUCTION(PairReduceSum, PairReduceElem, PairReduce::SUM)

#undef AQ_OLD_REDUCTION
#undef AQ_OLD_NAME
#undef AQ_SPREAD
#undef AQ_FORWARD

AQ_INLINE void MaskNot(MaskReg& dst, MaskReg& src, MaskReg& mask) { Not(dst, src, mask); }
AQ_INLINE void MaskAnd(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask) { And(dst, src0, src1, mask); }
AQ_INLINE void MaskOr(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask) { Or(dst, src0, src1, mask); }
AQ_INLINE void MaskXor(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask) { Xor(dst, src0, src1, mask); }
AQ_INLINE void MaskSel(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask) { Select(dst, src0, src1, mask); }
AQ_INLINE void MaskMov(MaskReg& dst, MaskReg& src, MaskReg& mask) { Move(dst, src, mask); }
AQ_INLINE void MaskMov(MaskReg& dst, MaskReg& src) { Move(dst, src); }

template <typename T>
AQ_INLINE void MaskInterleave(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1)
{
    Interleave<T>(dst0, dst1, src0, src1);
}

template <typename T>
AQ_INLINE void MaskDeInterleave(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1)
{
    DeInterleave<T>(dst0, dst1, src0, src1);
}

template <HighLowPart part = HighLowPart::LOWEST>
AQ_INLINE void MaskPack(MaskReg& dst, MaskReg& src)
{
    Pack<part>(dst, src);
}

template <HighLowPart part = HighLowPart::LOWEST>
AQ_INLINE void MaskUnPack(MaskReg& dst, MaskReg& src)
{
    UnPack<part>(dst, src);
}

}  // namespace AscendC::Reg
