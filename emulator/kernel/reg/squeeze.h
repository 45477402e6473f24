// Squeeze and Unsqueeze, and the AR register, which counts the bytes that squeezes have stored.
#pragma once

#include "elements.h"

namespace aqemu {

AQ_INLINE int64_t ReadAr(const char* name)
{
    AQ_CHECK(thisCore->ar != Core::UNSET, STATE, "%s reads AR, which holds an earlier kernel's value until ClearSpr",
             name);
    AQ_CHECK(thisCore->squeezedBytes == Core::UNSET, STATE,
             "%s comes between a Squeeze with STORE_REG and its StoreUnAlign", name);
    return thisCore->ar;
}

}  // namespace aqemu

namespace AscendC {

template <SpecialPurposeReg spr>
AQ_INLINE int64_t GetSpr()
{
    aqemu::Stall<aqemu::Pipe::V>();
    return aqemu::ReadAr("GetSpr");
}

template <SpecialPurposeReg spr>
AQ_INLINE void ClearSpr()
{
    aqemu::thisCore->ar = 0;
}

namespace Reg {

using AscendC::ClearSpr, AscendC::GetSpr;

template <typename T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, typename U>
AQ_INLINE void Squeeze(U& dstReg, U& srcReg, MaskReg& mask)
{
    AQ_TIMED({"Squeeze"});
    using namespace aqemu;
    using E = ElementOf<T, U>;
    static_assert(takes::REALS<E> && sizeof(E) < 8 && !std::is_same_v<E, bfloat16_t>,
                  "Squeeze does not take this type");
    const ElementsOf<U> source(srcReg);
    const ElementsOf<U> selected(mask);
    ElementsOf<U> kept;
    int count = 0;
    int certain = kept.COUNT;  // after an undefined mask bit, any element may be anywhere
    int most = 0;
    for (int i = 0; i < source.COUNT; ++i) {
        certain = selected.IsUndefined(i) ? Smaller(certain, count) : certain;
        kept.Copy(count, source, i);
        count += selected.Selects(i);
        most += selected.MaySelect(i);
    }
    if (count < kept.COUNT) {
        kept.Copy(count, ElementsOf<U>(), 0);
    }
    for (int i = certain; i < most; ++i) {
        kept.SpoilIf(true, i);
    }
    kept.DependOn(source, selected);
    kept.Give(dstReg);
    if constexpr (store == GatherMaskMode::STORE_REG) {
        AQ_CHECK(most == count, UNINITIALISED, "Squeeze counts a mask that comes from memory that was never written");
        AQ_CHECK(thisCore->squeezedBytes == Core::UNSET, STATE,
                 "Squeeze with STORE_REG must alternate with StoreUnAlign");
        thisCore->squeezedBytes = count * sizeof(E);
    }
}

// Each element becomes the number of selected elements before it.
template <typename T = DefaultType, typename U>
AQ_INLINE void Unsqueeze(U& dstReg, MaskReg& mask)
{
    AQ_TIMED({"Unsqueeze"});
    using namespace aqemu;
    using E = ElementOf<T, U>;
    static_assert(takes::INTEGERS<E> && sizeof(E) < 8, "Unsqueeze does not take this type");
    const ElementsOf<U> selected(mask);
    ElementsOf<U> counts;
    for (int i = 1; i < counts.COUNT; ++i) {
        counts.value[i] = counts.value[i - 1] + selected.Selects(i - 1);
        counts.SpoilIf(counts.IsUndefined(i - 1) || selected.IsUndefined(i - 1), i);
    }
    counts.DependOn(selected);
    counts.Give(dstReg);
}

}  // namespace Reg
}  // namespace AscendC
