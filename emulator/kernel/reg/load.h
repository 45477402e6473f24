// Aligned, contiguous loads from UB, in each distribution.
#pragma once

#include "address.h"
#include "elements.h"

namespace aqemu {

struct LoadRule {
    enum Shape { UNDOCUMENTED, WHOLE, BROADCAST, REPEAT, SKIP, WIDEN, WIDEN_TWICE, BLOCK, TO_BLOCKS, DUAL };

    Shape shape = UNDOCUMENTED;
    int laneBytes = 1;
    int alignment = BLOCK_BYTES;
};

constexpr LoadRule RuleOf(AscendC::Reg::LoadDist dist)
{
    using Dist = AscendC::Reg::LoadDist;
    // clang-format off
    switch (dist) {
        case Dist::DIST_NORM:       return {LoadRule::WHOLE};
        case Dist::DIST_BRC_B8:     return {LoadRule::BROADCAST, 1, 1};
        case Dist::DIST_BRC_B16:    return {LoadRule::BROADCAST, 2, 2};
        case Dist::DIST_BRC_B32:    return {LoadRule::BROADCAST, 4, 4};
        case Dist::DIST_US_B8:      return {LoadRule::REPEAT, 1};
        case Dist::DIST_US_B16:     return {LoadRule::REPEAT, 2};
        case Dist::DIST_DS_B8:      return {LoadRule::SKIP, 1};
        case Dist::DIST_DS_B16:     return {LoadRule::SKIP, 2};
        case Dist::DIST_UNPACK_B8:  return {LoadRule::WIDEN, 1};
        case Dist::DIST_UNPACK_B16: return {LoadRule::WIDEN, 2};
        case Dist::DIST_UNPACK_B32: return {LoadRule::WIDEN, 4};
        case Dist::DIST_UNPACK4_B8: return {LoadRule::WIDEN_TWICE, 1};
        case Dist::DIST_BLK:        return {LoadRule::BLOCK};
        case Dist::DIST_E2B_B16:    return {LoadRule::TO_BLOCKS, 2, 16};
        case Dist::DIST_E2B_B32:    return {LoadRule::TO_BLOCKS, 4};
        case Dist::DIST_DINTLV_B8:  return {LoadRule::DUAL, 1};
        case Dist::DIST_DINTLV_B16: return {LoadRule::DUAL, 2};
        case Dist::DIST_DINTLV_B32: return {LoadRule::DUAL, 4};
        default:                    return {};
    }
    // clang-format on
}

// The even and the odd lanes of two registers' worth of UB.
template <typename Lane>
AQ_INLINE void LoadUnzipped(Register& even, Register& odd, const void* src)
{
    Register low;
    Register high;
    if constexpr (CHECKED) {
        // As one access, since the second half may lie wholly past the end of the buffer.
        Elements<uint8_t, 2> both;
        both.Load(0, src, 2 * REGISTER_BYTES, &even);
        both.Give(low, 0);
        both.Give(high, 1);
    } else {
        LoadBytes<REGISTER_BYTES>(low, src, even);
        LoadBytes<REGISTER_BYTES>(high, AddBytes(src, REGISTER_BYTES), even);
    }
    UnzipBoth<Lane>(even, odd, low, high);
}

template <LoadRule::Shape shape, typename Lane>
AQ_INLINE void LoadShaped(Register& dst, const void* src)
{
    constexpr int BLOCKS = REGISTER_BYTES / BLOCK_BYTES;
    if constexpr (shape == LoadRule::WHOLE) {
        LoadBytes<REGISTER_BYTES>(dst, src, dst);
    } else if constexpr (shape == LoadRule::BROADCAST) {
        LoadBytes<sizeof(Lane)>(dst, src, dst);
        BroadcastFirst<Lane>(dst, dst);
    } else if constexpr (shape == LoadRule::REPEAT) {
        LoadBytes<REGISTER_BYTES / 2>(dst, src, dst);
        Zip<Lane, 0>(dst, dst, dst);
    } else if constexpr (shape == LoadRule::SKIP) {
        Register skipped;
        LoadUnzipped<Lane>(dst, skipped, src);
    } else if constexpr (shape == LoadRule::WIDEN) {
        LoadBytes<REGISTER_BYTES / 2>(dst, src, dst);
        Zip<Lane, 0>(dst, dst, Zeros());
    } else if constexpr (shape == LoadRule::WIDEN_TWICE) {
        LoadBytes<REGISTER_BYTES / 4>(dst, src, dst);
        Zip<uint8_t, 0>(dst, dst, Zeros());
        Zip<uint16_t, 0>(dst, dst, Zeros());
    } else if constexpr (shape == LoadRule::TO_BLOCKS) {
        LoadBytes<BLOCKS * sizeof(Lane)>(dst, src, dst);
        AQ_UNROLL
        for (size_t bytes = sizeof(Lane); bytes < BLOCK_BYTES; bytes *= 2) {
            Zip<Lane, 0>(dst, dst, dst);
        }
    } else {
        constexpr int PER_BLOCK = BLOCK_BYTES / sizeof(Lane);
        Elements<Lane> few;
        Elements<Lane> all;
        few.Load(0, src, BLOCK_BYTES, &dst);
        for (int i = 0; i < all.COUNT; ++i) {
            all.Copy(i, few, i % PER_BLOCK);
        }
        all.DependOn(few);
        all.Give(dst);
    }
}

}  // namespace aqemu

namespace AscendC::Reg {

template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U>
AQ_INLINE void LoadAlign(U& dstReg, T* srcAddr)
{
    AQ_TIMED({"LoadAlign"});
    using namespace aqemu;
    constexpr LoadRule RULE = RuleOf(dist);
    static_assert(RULE.shape != LoadRule::UNDOCUMENTED, "LoadAlign: this LoadDist is not documented for the ascend950");
    static_assert(RULE.shape != LoadRule::DUAL, "LoadAlign: this LoadDist fills two registers");
    static_assert((sizeof(ElementOf<T, U>) < 8 && U::REG_NUM == 1) || dist == LoadDist::DIST_NORM,
                  "LoadAlign takes only DIST_NORM for 64-bit elements and for RegTraitNumTwo");
    IssueAt("LoadAlign", srcAddr, RULE.alignment);
    if constexpr (U::REG_NUM == 2) {
        LoadUnzipped<LaneOf<U>>(dstReg.reg[0], dstReg.reg[1], srcAddr);
    } else {
        LoadShaped<RULE.shape, UnsignedOfSize<RULE.laneBytes>>(dstReg, srcAddr);
    }
}

template <typename T = DefaultType, PostLiteral postMode, LoadDist dist = LoadDist::DIST_NORM, typename U>
AQ_INLINE void LoadAlign(U& dstReg, T*& srcAddr, int32_t postUpdateStride)
{
    static_assert(aqemu::UPDATES<postMode>, "LoadAlign with a stride takes only POST_MODE_UPDATE");
    LoadAlign<T, dist>(dstReg, srcAddr);
    srcAddr = aqemu::Step("LoadAlign", srcAddr, aqemu::BytesOf<T>(postUpdateStride), aqemu::RuleOf(dist).alignment);
}

template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U>
AQ_INLINE void LoadAlign(U& dstReg, T* srcAddr, AddrReg offset)
{
    static_assert(U::REG_NUM == 1, "LoadAlign with an AddrReg does not take RegTraitNumTwo");
    LoadAlign<T, dist>(dstReg, aqemu::Step("LoadAlign", srcAddr, offset, aqemu::RuleOf(dist).alignment));
}

template <typename T = DefaultType, LoadDist dist, typename U>
AQ_INLINE void LoadAlign(U& dstReg0, U& dstReg1, T* srcAddr)
{
    AQ_TIMED({"LoadAlign"});
    using namespace aqemu;
    constexpr LoadRule RULE = RuleOf(dist);
    static_assert(RULE.shape == LoadRule::DUAL, "LoadAlign into two registers takes DIST_DINTLV_B8, B16 or B32");
    static_assert(IS_SINGLE<T, U>, "LoadAlign into two registers does not take RegTraitNumTwo");
    IssueAt("LoadAlign", srcAddr, RULE.alignment);
    CheckTwoDestinations("LoadAlign", &dstReg0, &dstReg1);
    LoadUnzipped<UnsignedOfSize<RULE.laneBytes>>(dstReg0, dstReg1, srcAddr);
}

template <typename T = DefaultType, PostLiteral postMode, LoadDist dist, typename U>
AQ_INLINE void LoadAlign(U& dstReg0, U& dstReg1, T*& srcAddr, int32_t postUpdateStride)
{
    static_assert(aqemu::UPDATES<postMode>, "LoadAlign with a stride takes only POST_MODE_UPDATE");
    LoadAlign<T, dist>(dstReg0, dstReg1, srcAddr);
    srcAddr = aqemu::Step("LoadAlign", srcAddr, aqemu::BytesOf<T>(postUpdateStride), aqemu::BLOCK_BYTES);
}

template <typename T = DefaultType, LoadDist dist, typename U>
AQ_INLINE void LoadAlign(U& dstReg0, U& dstReg1, T* srcAddr, AddrReg offset)
{
    LoadAlign<T, dist>(dstReg0, dstReg1, aqemu::Step("LoadAlign", srcAddr, offset, aqemu::BLOCK_BYTES));
}

}  // namespace AscendC::Reg
