// Moves between UB and registers.
#pragma once

#include "../prefetch.h"
#include "register.h"

namespace aqemu {

AQ_INLINE Bytes LoadVector(const void* base, int index)
{
    Bytes value;
    std::memcpy(&value, static_cast<const uint8_t*>(base) + index * VECTOR_BYTES, VECTOR_BYTES);
    return value;
}

// UB belongs to one core, so writing back the bytes that are not selected is harmless.
AQ_INLINE void StoreVector(void* base, int index, Bytes value, Bytes lanes)
{
    const Bytes merged = Blend(lanes, value, LoadVector(base, index));
    std::memcpy(static_cast<uint8_t*>(base) + index * VECTOR_BYTES, &merged, VECTOR_BYTES);
}

template <typename Lane>
AQ_INLINE void Broadcast(Register& dst, Lane value)
{
    AQ_UNROLL
    for (int i = 0; i < PARTS; ++i) {
        dst.part[i] = (Bytes)Splat(value);
    }
}

template <typename Lane>
AQ_INLINE void LoadBroadcast(Register& dst, const void* src)
{
    Lane value;
    std::memcpy(&value, src, sizeof(Lane));
    Broadcast(dst, value);
}

// Stores the lowest byte of each selected Lane, without gaps.
template <typename Lane>
AQ_INLINE void StoreLowBytes(void* dst, const Register& src, const Mask& mask)
{
    PrefetchNextCopy<REGISTER_BYTES / sizeof(Lane)>(dst);
    Register values = src;
    Mask lanes = mask;
    if constexpr (sizeof(Lane) == 4) {
        PackLowHalves<uint16_t, PARTS>(values.part, values.part);
        PackLowHalves<uint16_t, PARTS>(lanes.part, lanes.part);
    }
    constexpr int STORED = PARTS / sizeof(Lane);
    PackLowHalves<uint8_t, 2 * STORED>(values.part, values.part);
    PackLowHalves<uint8_t, 2 * STORED>(lanes.part, lanes.part);
    AQ_UNROLL
    for (int i = 0; i < STORED; ++i) {
        StoreVector(dst, i, values.part[i], lanes.part[i]);
    }
}

}  // namespace aqemu

namespace AscendC::Reg {

template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U>
AQ_INLINE void LoadAlign(U& dstReg, T* srcAddr)
{
    static_assert(sizeof(aqemu::ElementOf<T, U>) <= 8);
    if constexpr (dist == LoadDist::DIST_NORM) {
        aqemu::PrefetchNextCopy<aqemu::REGISTER_BYTES>(srcAddr);
        AQ_UNROLL
        for (int i = 0; i < aqemu::PARTS; ++i) {
            dstReg.part[i] = aqemu::LoadVector(srcAddr, i);
        }
    } else if constexpr (dist == LoadDist::DIST_BRC_B16) {
        aqemu::LoadBroadcast<uint16_t>(dstReg, srcAddr);
    } else {
        aqemu::LoadBroadcast<uint32_t>(dstReg, srcAddr);
    }
}

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U>
AQ_INLINE void StoreAlign(T* dstAddr, U& srcReg, MaskReg& mask)
{
    using Element = aqemu::ElementOf<T, U>;
    if constexpr (dist == StoreDist::DIST_NORM) {
        aqemu::PrefetchNextCopy<aqemu::REGISTER_BYTES>(dstAddr);
        AQ_UNROLL
        for (int i = 0; i < aqemu::PARTS; ++i) {
            aqemu::StoreVector(dstAddr, i, srcReg.part[i], mask.Lanes<Element>(i));
        }
    } else if constexpr (dist == StoreDist::DIST_PACK_B16) {
        aqemu::StoreLowBytes<uint16_t>(dstAddr, srcReg, mask);
    } else if constexpr (dist == StoreDist::DIST_PACK4_B32) {
        aqemu::StoreLowBytes<uint32_t>(dstAddr, srcReg, mask);
    } else {
        const aqemu::Bytes first = srcReg.part[0];
        std::memcpy(dstAddr, &first, dist == StoreDist::DIST_FIRST_ELEMENT_B16 ? 2 : 4);
    }
}

template <typename T = DefaultType, typename U, typename S>
AQ_INLINE void Duplicate(S& dstReg, U scalarValue)
{
    using Element = aqemu::ElementOf<T, S>;
    aqemu::Broadcast(dstReg, aqemu::BitCast<aqemu::BitsOf<Element>>(static_cast<Element>(scalarValue)));
}

template <typename T = DefaultType, typename U = DefaultType, HighLowPart part = HighLowPart::LOWEST, typename S,
          typename V>
AQ_INLINE void Pack(S& dstReg, V& srcReg)
{
    using Narrow = aqemu::ElementOf<T, S>;
    static_assert(std::is_unsigned_v<Narrow> && sizeof(aqemu::ElementOf<U, V>) == 2 * sizeof(Narrow),
                  "Pack takes an integer to the unsigned type of half its size");
    aqemu::Register packed = {};
    aqemu::PackLowHalves<Narrow, aqemu::PARTS>(packed.part + (part == HighLowPart::HIGHEST ? aqemu::PARTS / 2 : 0),
                                               srcReg.part);
    static_cast<aqemu::Register&>(dstReg) = packed;
}

}  // namespace AscendC::Reg
