// A 256-byte register as host vectors, and the lane-wise loop that most instructions share.
#pragma once

#include "../types.h"
#include "enums.h"

namespace aqemu {

constexpr int PARTS = REGISTER_BYTES / VECTOR_BYTES;

// Kernels reinterpret a register by casting its reference, so every element type has this one layout.
struct Register {
    Bytes part[PARTS];
};

// The hardware has one mask bit for each byte of a register, and an element obeys the bit of its lowest byte. Here a
// bit is a byte, 00 or FF. A constant mask therefore folds into the instructions that use it, and a full one is free.
struct Mask {
    Bytes part[PARTS];

    // All ones in the lanes of the selected elements.
    template <typename T>
    AQ_INLINE Bytes Lanes(int index) const
    {
        constexpr int REST = 8 * sizeof(T) - 8;
        return (Bytes)((Vec<std::make_signed_t<BitsOf<T>>>)((Vec<BitsOf<T>>)part[index] << REST) >> REST);
    }
};

AQ_INLINE Bytes Blend(Bytes lanes, Bytes selected, Bytes others) { return (selected & lanes) | (others & ~lanes); }

// dst = function(sources...) in the selected lanes of type T.
template <typename T, AscendC::Reg::MaskMergeMode mode, typename Function, typename... Sources>
AQ_INLINE void MapLanes(Register& dst, const Mask& mask, Function function, const Sources&... sources)
{
    AQ_UNROLL
    for (int i = 0; i < PARTS; ++i) {
        const Bytes result = (Bytes)function((Vec<T>)sources.part[i]...);
        if constexpr (mode == AscendC::Reg::MaskMergeMode::MERGING) {
            dst.part[i] = Blend(mask.Lanes<T>(i), result, dst.part[i]);
        } else {
            dst.part[i] = result & mask.Lanes<T>(i);
        }
    }
}

// The low half of every element of twice the size of Narrow, in the first half of the result.
template <typename Narrow, int parts>
AQ_INLINE void PackLowHalves(Bytes* dst, const Bytes* src)
{
    AQ_UNROLL
    for (int i = 0; i < parts / 2; ++i) {
        dst[i] = EvenLanes<Narrow>(src[2 * i], src[2 * i + 1]);
    }
}

// An instruction's element type. Its first template argument may repeat the type, but not contradict it.
template <typename Stated, typename Tensor>
struct Element {
    using Type = typename Tensor::ActualT;
    static_assert(IS_ONE_OF<Stated, AscendC::Reg::DefaultType, Type>,
                  "the template argument is not the register's type");
};

template <typename Stated, typename Tensor>
using ElementOf = typename Element<Stated, Tensor>::Type;

}  // namespace aqemu

namespace AscendC::Reg {

template <typename T>
struct RegTensor : aqemu::Register {
    using ActualT = T;
};

using MaskReg = aqemu::Mask;

}  // namespace AscendC::Reg

namespace AscendC {
namespace MicroAPI = Reg;
}
