// Two registers as one sequence of lanes, and with that, registers of RegTraitNumTwo as ordinary ones.
#pragma once

#include "../../simd/shuffle.h"
#include "register.h"

namespace aqemu {

// One half of even[0], odd[0], even[1], odd[1] and so on, in lanes of type T.
template <typename T, int half>
AQ_INLINE void Zip(Register& dst, const Register& even, const Register& odd)
{
    const auto zip = [](Plane& zipped, const Plane& a, const Plane& b) AQ_LAMBDA {
        AQ_UNROLL
        for (int i = 0; i < PARTS / 2; ++i) {
            const int from = half * PARTS / 2 + i;
            zipped.part[2 * i] = ZipLanes<T, 0>(a.part[from], b.part[from]);
            zipped.part[2 * i + 1] = ZipLanes<T, 1>(a.part[from], b.part[from]);
        }
    };
    Rearrange(dst, zip, even, odd);
}

// Every second T of low and then of high, from lane `first`.
template <typename T, int first>
AQ_INLINE void Unzip(Register& dst, const Register& low, const Register& high)
{
    const auto unzip = [](Plane& picked, const Plane& a, const Plane& b) AQ_LAMBDA {
        AQ_UNROLL
        for (int i = 0; i < PARTS / 2; ++i) {
            picked.part[i] = AlternateLanes<T, first>(a.part[2 * i], a.part[2 * i + 1]);
            picked.part[PARTS / 2 + i] = AlternateLanes<T, first>(b.part[2 * i], b.part[2 * i + 1]);
        }
    };
    Rearrange(dst, unzip, low, high);
}

template <typename T>
using HalfOf = UnsignedOfSize<sizeof(T) / 2>;

// The first or the second half of a pair's elements, whole.
template <typename T, int half>
AQ_INLINE Register WholeElements(const RegisterPair& pair)
{
    Register whole;
    Zip<HalfOf<T>, half>(whole, pair.reg[0], pair.reg[1]);
    return whole;
}

// The mask for those.
template <typename T, int half>
AQ_INLINE Mask WholeElements(const Mask& mask)
{
    Mask whole;
    Zip<HalfOf<T>, half>(whole, mask, mask);
    return whole;
}

template <typename T>
AQ_INLINE void SetWholeElements(RegisterPair& pair, const Register& first, const Register& second)
{
    Unzip<HalfOf<T>, 0>(pair.reg[0], first, second);
    Unzip<HalfOf<T>, 1>(pair.reg[1], first, second);
}

// Lets a lane-wise instruction(Register& dst, const Mask&, const Register&... sources) serve pairs too.
template <typename T, typename Function, typename Tensor, typename... Sources>
AQ_INLINE void ForEachRegister(Tensor& dst, const Mask& mask, Function instruction, const Sources&... sources)
{
    if constexpr (std::is_base_of_v<RegisterPair, Tensor>) {
        Register first = WholeElements<T, 0>(dst);
        Register second = WholeElements<T, 1>(dst);
        instruction(first, WholeElements<T, 0>(mask), WholeElements<T, 0>(sources)...);
        instruction(second, WholeElements<T, 1>(mask), WholeElements<T, 1>(sources)...);
        SetWholeElements<T>(dst, first, second);
    } else {
        instruction(dst, mask, sources...);
    }
}

template <typename T, AscendC::Reg::MaskMergeMode mode, typename Operand = T, typename Function, typename... Sources>
AQ_INLINE void MapLanes(RegisterPair& dst, const Mask& mask, Function function, const Sources&... sources)
{
    const auto map = [&](Register& whole, const Mask& lanes, const auto&... operands)
                         AQ_LAMBDA { MapLanes<T, mode, Operand>(whole, lanes, function, operands...); };
    ForEachRegister<T>(dst, mask, map, sources...);
}

}  // namespace aqemu
