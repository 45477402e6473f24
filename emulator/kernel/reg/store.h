// Aligned, contiguous stores to UB, in each distribution, and the barrier that orders them with loads.
#pragma once

#include "address.h"
#include "elements.h"

namespace aqemu {

struct StoreRule {
    enum Shape { UNDOCUMENTED, WHOLE, FIRST, HALVES, QUARTERS, DUAL };

    Shape shape = UNDOCUMENTED;
    int laneBytes = 1;

    constexpr int Alignment() const { return shape == FIRST ? laneBytes : BLOCK_BYTES; }
};

template <typename T>
constexpr StoreRule RuleOf(AscendC::Reg::StoreDist dist)
{
    using Dist = AscendC::Reg::StoreDist;
    // clang-format off
    switch (dist) {
        case Dist::DIST_NORM:              return {StoreRule::WHOLE, sizeof(T)};
        case Dist::DIST_NORM_B8:           return {StoreRule::WHOLE, 1};
        case Dist::DIST_NORM_B16:          return {StoreRule::WHOLE, 2};
        case Dist::DIST_NORM_B32:          return {StoreRule::WHOLE, 4};
        case Dist::DIST_FIRST_ELEMENT_B8:  return {StoreRule::FIRST, 1};
        case Dist::DIST_FIRST_ELEMENT_B16: return {StoreRule::FIRST, 2};
        case Dist::DIST_FIRST_ELEMENT_B32: return {StoreRule::FIRST, 4};
        case Dist::DIST_PACK_B16:          return {StoreRule::HALVES, 2};
        case Dist::DIST_PACK_B32:          return {StoreRule::HALVES, 4};
        case Dist::DIST_PACK_B64:          return {StoreRule::HALVES, 8};
        case Dist::DIST_PACK4_B32:         return {StoreRule::QUARTERS, 4};
        case Dist::DIST_INTLV_B8:          return {StoreRule::DUAL, 1};
        case Dist::DIST_INTLV_B16:         return {StoreRule::DUAL, 2};
        case Dist::DIST_INTLV_B32:         return {StoreRule::DUAL, 4};
        default:                           return {};
    }
    // clang-format on
}

// CANN says that a packing store writes the selected elements "contiguously". That may close the gaps or keep them,
// and its own library never leaves one.
template <typename Lane>
AQ_INLINE void CheckNoGap([[maybe_unused]] const Mask& mask)
{
    if constexpr (CHECKED) {
        const Elements<Lane> selected(mask);
        int gap = 0;
        while (gap < selected.COUNT && selected.MaySelect(gap)) {
            ++gap;
        }
        for (int i = gap; i < selected.COUNT; ++i) {
            AQ_CHECK(!selected.Selects(i), UNSUPPORTED,
                     "a packing StoreAlign's mask skips element %d and selects element %d; CANN does not say where "
                     "that goes",
                     gap, i);
        }
    }
}

// Stores the low Narrow of each selected Lane.
template <typename Lane, typename Narrow>
AQ_INLINE void StorePacked(void* dst, const Register& src, const Mask& mask)
{
    CheckNoGap<Lane>(mask);
    Register values = src;
    Register selected = mask;
    if constexpr (sizeof(Lane) == 4 * sizeof(Narrow)) {
        PackLowHalves<HalfOf<Lane>>(values, values);
        PackLowHalves<HalfOf<Lane>>(selected, selected);
    }
    PackLowHalves<Narrow>(values, values);
    PackLowHalves<Narrow>(selected, selected);
    StoreBytes<REGISTER_BYTES / sizeof(Lane) * sizeof(Narrow)>(dst, values, SelectedBytes<Narrow>(selected), src);
}

template <typename T, int half>
AQ_INLINE void StoreHalf(void* dst, const RegisterPair& src, const Mask& mask)
{
    IssueAt("StoreAlign", dst, BLOCK_BYTES);
    StoreBytes<REGISTER_BYTES>(dst, WholeElements<T, half>(src), SelectedBytes<T>(WholeElements<T, half>(mask)),
                               src.reg[0]);
}

// `second` is where the second half of a pair goes.
template <typename T, AscendC::Reg::StoreDist dist, typename U>
AQ_INLINE void StoreShaped(T* dst, [[maybe_unused]] T* second, const U& src, const Mask& mask)
{
    AQ_TIMED({"StoreAlign"});
    constexpr StoreRule RULE = RuleOf<ElementOf<T, U>>(dist);
    using Lane = UnsignedOfSize<RULE.laneBytes>;
    static_assert(RULE.shape != StoreRule::UNDOCUMENTED,
                  "StoreAlign: this StoreDist is not documented for the ascend950");
    static_assert(RULE.shape != StoreRule::DUAL, "StoreAlign: this StoreDist takes two registers");
    static_assert(sizeof(T) < 8 || sizeof(Lane) == 8,
                  "StoreAlign takes only DIST_NORM and DIST_PACK_B64 for 64-bit elements");
    if constexpr (U::REG_NUM == 2) {
        static_assert(dist == AscendC::Reg::StoreDist::DIST_NORM, "StoreAlign takes only DIST_NORM for RegTraitNumTwo");
        StoreHalf<T, 0>(dst, src, mask);
        StoreHalf<T, 1>(second, src, mask);
    } else {
        IssueAt("StoreAlign", dst, RULE.Alignment());
        if constexpr (RULE.shape == StoreRule::WHOLE) {
            StoreBytes<REGISTER_BYTES>(dst, src, SelectedBytes<Lane>(mask), src);
        } else if constexpr (RULE.shape == StoreRule::FIRST) {
            StoreBytes<sizeof(Lane)>(dst, src, FullMask(), src);
        } else if constexpr (RULE.shape == StoreRule::HALVES || RULE.shape == StoreRule::QUARTERS) {
            StorePacked<Lane, std::conditional_t<RULE.shape == StoreRule::HALVES, HalfOf<Lane>, uint8_t>>(dst, src,
                                                                                                          mask);
        }
    }
}

}  // namespace aqemu

namespace AscendC::Reg {

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U>
AQ_INLINE void StoreAlign(T* dstAddr, U& srcReg, MaskReg& mask)
{
    aqemu::StoreShaped<T, dist>(dstAddr, aqemu::AddBytes(dstAddr, aqemu::REGISTER_BYTES), srcReg, mask);
}

template <typename T = DefaultType, PostLiteral postMode, StoreDist dist = StoreDist::DIST_NORM, typename U>
AQ_INLINE void StoreAlign(T*& dstAddr, U& srcReg, int32_t postUpdateStride, MaskReg& mask)
{
    using namespace aqemu;
    static_assert(UPDATES<postMode>, "StoreAlign with a stride takes only POST_MODE_UPDATE");
    T* const next = Step("StoreAlign", dstAddr, BytesOf<T>(postUpdateStride), RuleOf<T>(dist).Alignment());
    StoreShaped<T, dist>(dstAddr, dstAddr + FirstStride<T>(postUpdateStride), srcReg, mask);
    dstAddr = next;
}

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U>
AQ_INLINE void StoreAlign(T* dstAddr, U& srcReg, AddrReg offset, MaskReg& mask)
{
    static_assert(U::REG_NUM == 1, "StoreAlign with an AddrReg does not take RegTraitNumTwo");
    StoreAlign<T, dist>(aqemu::Step("StoreAlign", dstAddr, offset, aqemu::RuleOf<T>(dist).Alignment()), srcReg, mask);
}

// This one ignores its mask.
template <typename T = DefaultType, StoreDist dist, typename U>
AQ_INLINE void StoreAlign(T* dstAddr, U& srcReg0, U& srcReg1, MaskReg&)
{
    AQ_TIMED({"StoreAlign"});
    using namespace aqemu;
    constexpr StoreRule RULE = RuleOf<T>(dist);
    static_assert(RULE.shape == StoreRule::DUAL, "StoreAlign from two registers takes DIST_INTLV_B8, B16 or B32");
    static_assert(IS_SINGLE<T, U>, "StoreAlign from two registers does not take RegTraitNumTwo");
    IssueAt("StoreAlign", dstAddr, BLOCK_BYTES);
    Register low;
    Register high;
    ZipBoth<UnsignedOfSize<RULE.laneBytes>>(low, high, srcReg0, srcReg1);
    StoreBytes<REGISTER_BYTES>(dstAddr, low, FullMask(), srcReg0);
    StoreBytes<REGISTER_BYTES>(AddBytes(dstAddr, REGISTER_BYTES), high, FullMask(), srcReg0);
}

template <typename T = DefaultType, StoreDist dist, typename U>
AQ_INLINE void StoreAlign(T* dstAddr, U& srcReg0, U& srcReg1, AddrReg offset, MaskReg& mask)
{
    StoreAlign<T, dist>(aqemu::Step("StoreAlign", dstAddr, offset, aqemu::BLOCK_BYTES), srcReg0, srcReg1, mask);
}

template <MemType src, MemType dst>
AQ_INLINE void LocalMemBar()
{
    using namespace aqemu;
    constexpr uint8_t ACCESSES[] = {
        VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_STORE | VEC_LOAD, SCALAR_STORE | SCALAR_LOAD};
    constexpr uint8_t BEFORE = ACCESSES[static_cast<int>(src)];
    constexpr uint8_t AFTER = ACCESSES[static_cast<int>(dst)];
    static_assert(((BEFORE | AFTER) & (VEC_STORE | VEC_LOAD)) && ((BEFORE | AFTER) & (VEC_STORE | SCALAR_STORE)) &&
                      (src >= MemType::VEC_ALL) == (dst >= MemType::VEC_ALL),
                  "LocalMemBar does not support this pair");
    if constexpr (CHECKED) {
        Sanitizer().MemoryBarrier(BEFORE, AFTER);
    }
}

}  // namespace AscendC::Reg
