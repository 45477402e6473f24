// Instructions that fill a register: with another, with one value, or with a count.
#pragma once

#include "elements.h"

namespace aqemu {

template <AscendC::Reg::MaskMergeMode mode, typename Tensor>
AQ_INLINE void CopySelected(Tensor& dst, const Tensor& src, const Mask& mask)
{
    static_assert(mode != AscendC::Reg::MaskMergeMode::UNKNOWN, "Duplicate takes MaskMergeMode::ZEROING or MERGING");
    AQ_UNROLL
    for (int index = 0; index < Tensor::REG_NUM; ++index) {
        CopyLanes<LaneOf<Tensor>, mode>(RegisterOf(dst, index), RegisterOf(src, index), mask);
    }
}

}  // namespace aqemu

namespace AscendC::Reg {

template <typename T = DefaultType, typename U>
AQ_INLINE void Move(U& dstReg, U& srcReg)
{
    static_assert(aqemu::takes::MOVABLE<aqemu::ElementOf<T, U>>, "Move does not take this type");
    dstReg = srcReg;
    if constexpr (aqemu::CHECKED) {
        aqemu::Register& first = aqemu::RegisterOf(dstReg, 0);
        aqemu::Trace(first, [&](int i) AQ_LAMBDA { return aqemu::Undefined(first, i); }, first);
    }
}

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, typename U>
AQ_INLINE void Move(U& dstReg, U& srcReg, MaskReg mask)
{
    AQ_TIMED({"Move"});
    static_assert(aqemu::takes::MOVABLE<aqemu::ElementOf<T, U>>, "Move does not take this type");
    static_assert(mode == MaskMergeMode::MERGING, "Move takes only MaskMergeMode::MERGING");
    aqemu::CopySelected<MaskMergeMode::MERGING>(dstReg, srcReg, mask);
}

template <typename T = DefaultType, typename U, typename S>
AQ_INLINE void Duplicate(S& dstReg, U scalarValue)
{
    AQ_TIMED({"Duplicate"});
    using namespace aqemu;
    using E = ElementOf<T, S>;
    static_assert(!std::is_same_v<E, int4x2_t>, "Duplicate does not take this type");
    const auto bits = BitCast<BitsOf<E>>(static_cast<E>(scalarValue));
    AQ_UNROLL
    for (int index = 0; index < S::REG_NUM; ++index) {
        const LaneOf<S> lane = bits >> (index * 4 * sizeof(E));
        Generate(RegisterOf(dstReg, index), [lane](int) AQ_LAMBDA { return Splat(lane); });
    }
}

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U, typename S>
AQ_INLINE void Duplicate(S& dstReg, U scalarValue, MaskReg& mask)
{
    AQ_TIMED({"Duplicate"});
    S all;
    Duplicate<T>(all, scalarValue);
    aqemu::CopySelected<mode>(dstReg, all, mask);
}

template <typename T = DefaultType, HighLowPart pos = HighLowPart::LOWEST, MaskMergeMode mode = MaskMergeMode::ZEROING,
          typename S>
AQ_INLINE void Duplicate(S& dstReg, S& srcReg, MaskReg& mask)
{
    AQ_TIMED({"Duplicate from a register"});
    using namespace aqemu;
    static_assert(!std::is_same_v<ElementOf<T, S>, int4x2_t>, "Duplicate does not take this type");
    static_assert(pos == HighLowPart::LOWEST, "Duplicate takes only HighLowPart::LOWEST");
    S all;
    AQ_UNROLL
    for (int index = 0; index < S::REG_NUM; ++index) {
        BroadcastFirst<LaneOf<S>>(RegisterOf(all, index), RegisterOf(srcReg, index));
    }
    CopySelected<mode>(dstReg, all, mask);
}

// scalarValue is the lowest value in either order. Integers wrap around.
template <typename T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, typename U, typename S>
AQ_INLINE void Arange(S& dstReg, U scalarValue)
{
    AQ_TIMED(aqemu::OperationOn<aqemu::ElementOf<T, S>>("Arange"));
    using namespace aqemu;
    using E = ElementOf<T, S>;
    constexpr bool RISING = order == IndexOrder::INCREASE_ORDER;
    static_assert(IS_ONE_OF<E, int8_t, int16_t, int32_t, int64_t, half, float>, "Arange does not take this type");
    static_assert(RISING || sizeof(LaneOf<S>) < 8,
                  "Arange of int64_t ignores DECREASE_ORDER on the device, unless it has RegTraitNumTwo");
    const E start = static_cast<E>(scalarValue);
    ElementsOf<S> values;
    for (int i = 0; i < values.COUNT; ++i) {
        const int step = RISING ? i : values.COUNT - 1 - i;
        if constexpr (std::is_integral_v<E>) {
            values.value[i] = static_cast<BitsOf<E>>(start) + step;
        } else if constexpr (IS_ONE_OF<E, half, float>) {
            values.value[i] = BitCast<BitsOf<E>>(E(static_cast<float>(start) + static_cast<float>(step)));
        }
    }
    values.Give(dstReg);
}

}  // namespace AscendC::Reg
