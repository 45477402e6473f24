// Moves between UB and registers.
#pragma once

#include "pair.h"

namespace aqemu {

// The low half of every element of twice the size of Narrow, in one half of the result.
template <typename Narrow, int half = 0>
AQ_INLINE void PackLowHalves(Register& dst, const Register& src)
{
    const auto pack = [](Plane& packed, const Plane& wide) AQ_LAMBDA {
        AQ_UNROLL
        for (int i = 0; i < PARTS / 2; ++i) {
            packed.part[half * PARTS / 2 + i] = AlternateLanes<Narrow, 0>(wide.part[2 * i], wide.part[2 * i + 1]);
        }
    };
    Rearrange(dst, pack, src);
}

// FF in every byte of the elements that a mask selects.
template <typename T>
AQ_INLINE void SelectedBytes(Register& dst, const Mask& mask)
{
    const auto spread = [](Plane& bytes, const Plane& bits) AQ_LAMBDA {
        AQ_UNROLL
        for (int i = 0; i < PARTS; ++i) {
            bytes.part[i] = SpreadLowestByte<T>(bits.part[i]);
        }
    };
    Rearrange(dst, spread, mask);
}

template <typename Lane>
AQ_INLINE void LoadBroadcast(Register& dst, const void* src)
{
    CheckAlignment("LoadAlign", src, sizeof(Lane));
    LoadBytes<sizeof(Lane)>(dst, src, dst);
    const auto broadcast = [](Plane& all, const Plane& one) AQ_LAMBDA {
        AQ_UNROLL
        for (int i = 0; i < PARTS; ++i) {
            all.part[i] = (Bytes)Splat<Lane>(((Vec<Lane>)one.part[0])[0]);
        }
    };
    Rearrange(dst, broadcast, dst);
}

// Stores the lowest byte of each selected Lane, without gaps.
template <typename Lane>
AQ_INLINE void StoreLowBytes(void* dst, const Register& src, const Mask& mask)
{
    Register values = src;
    Register selected = mask;
    if constexpr (sizeof(Lane) == 4) {
        PackLowHalves<uint16_t>(values, values);
        PackLowHalves<uint16_t>(selected, selected);
    }
    PackLowHalves<uint8_t>(values, values);
    PackLowHalves<uint8_t>(selected, selected);
    StoreBytes<REGISTER_BYTES / sizeof(Lane)>(dst, values, selected, src);
}

}  // namespace aqemu

namespace AscendC::Reg {

template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U>
AQ_INLINE void LoadAlign(U& dstReg, T* srcAddr)
{
    using namespace aqemu;
    static_assert(sizeof(ElementOf<T, U>) <= 8);
    Issue(Pipe::V, "LoadAlign");
    if constexpr (dist == LoadDist::DIST_NORM) {
        CheckAlignment("LoadAlign", srcAddr, BLOCK_BYTES);
        LoadBytes<REGISTER_BYTES>(dstReg, srcAddr, dstReg);
    } else {
        LoadBroadcast<UnsignedOfSize<dist == LoadDist::DIST_BRC_B16 ? 2 : 4>>(dstReg, srcAddr);
    }
}

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U>
AQ_INLINE void StoreAlign(T* dstAddr, U& srcReg, MaskReg& mask)
{
    using namespace aqemu;
    constexpr size_t FIRST = dist == StoreDist::DIST_FIRST_ELEMENT_B16   ? 2
                             : dist == StoreDist::DIST_FIRST_ELEMENT_B32 ? 4
                                                                         : 0;
    Issue(Pipe::V, "StoreAlign");
    CheckAlignment("StoreAlign", dstAddr, FIRST > 0 ? FIRST : BLOCK_BYTES);
    Register selected;
    if constexpr (dist == StoreDist::DIST_NORM) {
        SelectedBytes<ElementOf<T, U>>(selected, mask);
        StoreBytes<REGISTER_BYTES>(dstAddr, srcReg, selected, srcReg);
    } else if constexpr (FIRST > 0) {
        Generate(selected, [](int) AQ_LAMBDA { return ~Bytes{}; });
        StoreBytes<FIRST>(dstAddr, srcReg, selected, srcReg);
    } else {
        StoreLowBytes<UnsignedOfSize<dist == StoreDist::DIST_PACK_B16 ? 2 : 4>>(dstAddr, srcReg, mask);
    }
}

template <typename T = DefaultType, typename U, typename S>
AQ_INLINE void Duplicate(S& dstReg, U scalarValue)
{
    using Element = aqemu::ElementOf<T, S>;
    const auto bits = aqemu::BitCast<aqemu::BitsOf<Element>>(static_cast<Element>(scalarValue));
    aqemu::Generate(dstReg, [bits](int) AQ_LAMBDA { return aqemu::Splat(bits); });
}

template <typename T = DefaultType, typename U = DefaultType, HighLowPart part = HighLowPart::LOWEST, typename S,
          typename V>
AQ_INLINE void Pack(S& dstReg, V& srcReg)
{
    using Narrow = aqemu::ElementOf<T, S>;
    static_assert(std::is_unsigned_v<Narrow> && sizeof(aqemu::ElementOf<U, V>) == 2 * sizeof(Narrow),
                  "Pack takes an integer to the unsigned type of half its size");
    aqemu::PackLowHalves<Narrow, part == HighLowPart::HIGHEST>(dstReg, srcReg);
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
