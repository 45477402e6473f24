#pragma once

#include <limits>

#include "register.h"

namespace AscendC::Reg {

// Lane 0 gets the largest selected element, and lane 1 the index of its first occurrence.
template <ReduceType type, typename T = DefaultType, typename U = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, typename V>
AQ_INLINE void Reduce(S& dstReg, V srcReg, MaskReg mask)
{
    using E = aqemu::ElementOf<U, V>;
    static_assert(std::is_same_v<E, aqemu::ElementOf<T, S>> && std::is_integral_v<E> && sizeof(E) > 1,
                  "the emulator has no Reduce for this type");
    constexpr int LANES = aqemu::REGISTER_BYTES / sizeof(E);
    constexpr E LOWEST = std::numeric_limits<E>::lowest();
    E elements[LANES];
    AQ_UNROLL
    for (int i = 0; i < aqemu::PARTS; ++i) {
        const aqemu::Bytes part = aqemu::Blend(mask.Lanes<E>(i), srcReg.part[i], (aqemu::Bytes)aqemu::Splat(LOWEST));
        std::memcpy(elements + i * LANES / aqemu::PARTS, &part, sizeof(part));
    }
    E largest = LOWEST;
    for (const E element : elements) {
        largest = aqemu::Larger(largest, element);
    }
    E index = LANES;
    for (E lane = 0; lane < LANES; ++lane) {
        index = aqemu::Smaller<E>(index, elements[lane] == largest ? lane : LANES);
    }
    const auto undefinedPart = [&](int part) AQ_LAMBDA {
        bool spoilt = false;
        for (int i = 0; i < aqemu::PARTS; ++i) {
            const aqemu::Bytes bytes =
                (Undefined(srcReg, i) & mask.Lanes<E>(i)) | aqemu::SpreadLowestByte<E>(Undefined(mask, i));
            spoilt |= std::memchr(&bytes, 0xFF, sizeof(bytes)) != nullptr;
        }
        return (aqemu::Bytes)(part == 0 && spoilt ? aqemu::Vec<E>{E(-1), E(-1)} : aqemu::Vec<E>{});
    };
    aqemu::Trace(dstReg, undefinedPart, srcReg, mask);
    static_cast<aqemu::Plane&>(dstReg) = {{(aqemu::Bytes)aqemu::Vec<E>{largest, index}}};
}

}  // namespace AscendC::Reg
