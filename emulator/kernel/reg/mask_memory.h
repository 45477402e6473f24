// Aligned loads and stores of masks, which UB holds as bits.
#pragma once

#include "address.h"
#include "mask.h"

namespace aqemu {

// DIST_US for a load and DIST_PACK for a store are one value, and move half as many bytes.
template <AscendC::Reg::MaskDist dist>
constexpr int MASK_ALIGNMENT = dist == AscendC::Reg::MaskDist::DIST_US ? MASK_BYTES / 2 : MASK_BYTES;

}  // namespace aqemu

namespace AscendC::Reg {

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
AQ_INLINE void LoadAlign(MaskReg& mask, T* srcAddr)
{
    AQ_TIMED({"LoadAlign"});
    using namespace aqemu;
    static_assert(IS_REGISTER_SIZE<T>, "LoadAlign of a mask takes a type of 1, 2, 4 or 8 bytes");
    IssueAt("LoadAlign", srcAddr, MASK_ALIGNMENT<dist>);
    Register bits;
    if constexpr (dist == MaskDist::DIST_DS) {
        LoadBytes<2 * MASK_BYTES>(bits, srcAddr, mask);
        Unzip<uint8_t, 0>(mask, MaskOfBits<1>(bits), MaskOfBits<1>(bits, MASK_BYTES));
    } else {
        LoadBytes<MASK_ALIGNMENT<dist>>(bits, srcAddr, mask);
        mask = MaskOfBits<MASK_BYTES / MASK_ALIGNMENT<dist>>(bits);
    }
}

// The offset is in bytes.
template <typename T, PostLiteral postMode, MaskDist dist = MaskDist::DIST_NORM>
AQ_INLINE void LoadAlign(MaskReg& mask, T*& srcAddr, int32_t offset)
{
    static_assert(aqemu::UPDATES<postMode>, "LoadAlign of a mask takes only POST_MODE_UPDATE");
    LoadAlign<T, dist>(mask, srcAddr);
    srcAddr = aqemu::Step("LoadAlign", srcAddr, offset, aqemu::MASK_ALIGNMENT<dist>);
}

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
AQ_INLINE void LoadAlign(MaskReg& mask, T* srcAddr, AddrReg offset)
{
    LoadAlign<T, dist>(mask, aqemu::Step("LoadAlign", srcAddr, offset, aqemu::MASK_ALIGNMENT<dist>));
}

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
AQ_INLINE void StoreAlign(T* dstAddr, MaskReg& mask)
{
    AQ_TIMED({"StoreAlign"});
    using namespace aqemu;
    static_assert(IS_REGISTER_SIZE<T>, "StoreAlign of a mask takes a type of 1, 2, 4 or 8 bytes");
    static_assert(dist != MaskDist::DIST_DS, "StoreAlign of a mask takes DIST_NORM or DIST_PACK");
    constexpr int BYTES = MASK_ALIGNMENT<dist>;
    IssueAt("StoreAlign", dstAddr, BYTES);
    StoreBytes<BYTES>(dstAddr, BitsOfMask<MASK_BYTES / BYTES>(mask), FullMask(), mask);
}

template <typename T, PostLiteral postMode, MaskDist dist = MaskDist::DIST_NORM>
AQ_INLINE void StoreAlign(T*& dstAddr, MaskReg& mask, int32_t offset)
{
    static_assert(aqemu::UPDATES<postMode>, "StoreAlign of a mask takes only POST_MODE_UPDATE");
    StoreAlign<T, dist>(dstAddr, mask);
    dstAddr = aqemu::Step("StoreAlign", dstAddr, offset, aqemu::MASK_ALIGNMENT<dist>);
}

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
AQ_INLINE void StoreAlign(T* dstAddr, MaskReg& mask, AddrReg offset)
{
    StoreAlign<T, dist>(aqemu::Step("StoreAlign", dstAddr, offset, aqemu::MASK_ALIGNMENT<dist>), mask);
}

}  // namespace AscendC::Reg
