// The register API's bitwise instructions, comparisons and Select. These can discard undefined bytes, as when a kernel
// masks or shifts away half of a lane, so most follow them byte by byte.
#pragma once

#include "compute.h"

namespace aqemu {

// dst = function(a, b) in the selected lanes. spoilt(a, b, undefined in a, undefined in b) has the undefined bits.
template <typename T, typename Function, typename Spoilt>
AQ_INLINE void MapBits(Register& dst, const Mask& mask, Function function, Spoilt spoilt, const Register& a,
                       const Register& b)
{
    const auto undefinedPart = [&](int i) AQ_LAMBDA {
        const Bytes bytes = SpreadAnyByte<uint8_t>(spoilt(a.part[i], b.part[i], Undefined(a, i), Undefined(b, i)));
        return (bytes & mask.Lanes<T>(i)) | SpreadLowestByte<T>(Undefined(mask, i));
    };
    Trace(dst, undefinedPart, mask, a, b);
    AQ_UNROLL
    for (int i = 0; i < PARTS; ++i) {
        dst.part[i] = function(a.part[i], b.part[i]) & mask.Lanes<T>(i);
    }
}

template <typename T, bool left>
AQ_INLINE void Shift(Register& dst, const Mask& mask, const Register& src, const Register& counts)
{
    const auto shift = [](Bytes x, Bytes by)
                           AQ_LAMBDA { return left ? lane::ShiftLeft<T>(x, by) : lane::ShiftRight<T>(x, by); };
    const auto spoilt = [&](Bytes, Bytes by, Bytes inX, Bytes inCounts)
                            AQ_LAMBDA { return shift(inX, by) | SpreadAnyByte<T>(inCounts); };
    MapBits<T>(dst, mask, shift, spoilt, src, counts);
}

template <typename T>
AQ_INLINE void CheckCounts([[maybe_unused]] const char* name, const Mask& mask, const Register& counts)
{
    if constexpr (CHECKED) {
        for (int i = 0; i < PARTS; ++i) {
            const Bytes unknown = SpreadAnyByte<T>(Undefined(counts, i)) | SpreadLowestByte<T>(Undefined(mask, i));
            const auto used = (lane::Signed<T>)(counts.part[i] & mask.Lanes<T>(i) & ~unknown);
            for (size_t k = 0; k < VECTOR_BYTES / sizeof(T); ++k) {
                AQ_CHECK(used[k] >= 0, ARGUMENT, "%s by %ld is undefined", name, static_cast<long>(used[k]));
            }
        }
    }
}

// Sets the bit of each element's lowest byte. For a pair, that is the lowest byte of its half in reg[0].
template <typename T, typename Function, typename Tensor, typename... Others>
AQ_INLINE void SetMaskWhere(Mask& dst, const Mask& mask, Function holds, const Tensor& first, const Others&... others)
{
    Tensor result;
    Compute<T>(result, mask, holds, first, others...);
    if constexpr (Tensor::REG_NUM == 2) {
        KeepLowBytes<HalfOf<T>, 1>(dst, result.reg[0]);
    } else {
        KeepLowBytes<T, 1>(dst, result);
    }
}

}  // namespace aqemu

namespace AscendC::Reg {

#define AQ_BITWISE(Name, op, undefinedBits)                                                              \
    template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U>         \
    AQ_INLINE void Name(U& dstReg, U& srcReg0, U& srcReg1, MaskReg& mask)                                \
    {                                                                                                    \
        AQ_ELEMENT(Name, U, (takes::INTEGERS<E> || std::is_same_v<E, bool>));                            \
        AQ_ZEROING(Name, mode);                                                                          \
        using Lanes = lane::Unsigned<E>; /* on Bytes, g++ spends more loads */                           \
        const auto function = [](Bytes a, Bytes b) AQ_LAMBDA { return (Bytes)(Lanes(a) op Lanes(b)); };  \
        const auto spoilt = []([[maybe_unused]] Bytes a, [[maybe_unused]] Bytes b, Bytes inA, Bytes inB) \
                                AQ_LAMBDA { return undefinedBits; };                                     \
        const auto map = [&](Register& dst, const Mask& lanes, const Register& a, const Register& b)     \
                             AQ_LAMBDA { MapBits<E>(dst, lanes, function, spoilt, a, b); };              \
        ForEachRegister<E>(dstReg, mask, map, srcReg0, srcReg1);                                         \
    }

AQ_BITWISE(And, &, (inA | inB) & (inA | a) & (inB | b))
AQ_BITWISE(Or, |, (inA | inB) & (inA | ~a) & (inB | ~b))
AQ_BITWISE(Xor, ^, inA | inB)

#undef AQ_BITWISE

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U>
AQ_INLINE void Not(U& dstReg, U& srcReg, MaskReg& mask)
{
    AQ_ELEMENT(Not, U, takes::INTEGERS<E> || takes::FLOATS<E>);
    AQ_ZEROING(Not, mode);
    MapLanes<E, mode, uint8_t>(dstReg, mask, [](Bytes a) AQ_LAMBDA { return ~a; }, srcReg);
}

#define AQ_SHIFTS(Name, left)                                                                                          \
    template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING,         \
              typename S, typename V>                                                                                  \
    AQ_INLINE void Name(S& dstReg, S& srcReg0, V& srcReg1, MaskReg& mask)                                              \
    {                                                                                                                  \
        AQ_ELEMENT(Name, S, takes::INTEGERS<E>);                                                                       \
        AQ_ZEROING(Name, mode);                                                                                        \
        static_assert(std::is_same_v<ElementOf<U, V>, std::make_signed_t<BitsOf<E>>> && S::REG_NUM == V::REG_NUM,      \
                      "Reg::" #Name " takes signed counts as wide as its elements");                                   \
        const auto shift = [](Register& dst, const Mask& lanes, const Register& x, const Register& counts) AQ_LAMBDA { \
            CheckCounts<E>(#Name, lanes, counts);                                                                      \
            Shift<E, left>(dst, lanes, x, counts);                                                                     \
        };                                                                                                             \
        ForEachRegister<E>(dstReg, mask, shift, srcReg0, srcReg1);                                                     \
    }                                                                                                                  \
    template <typename T = DefaultType, typename U, MaskMergeMode mode = MaskMergeMode::ZEROING, typename S>           \
    AQ_INLINE void Name##s(S& dstReg, S& srcReg, U scalarValue, MaskReg& mask)                                         \
    {                                                                                                                  \
        AQ_ELEMENT(Name##s, S, takes::INTEGERS<E>);                                                                    \
        AQ_ZEROING(Name##s, mode);                                                                                     \
        static_assert(std::is_same_v<U, int16_t>, "Reg::" #Name "s takes an int16_t count");                           \
        AQ_CHECK(scalarValue >= 0, ARGUMENT, #Name "s by %d is undefined", static_cast<int>(scalarValue));             \
        Register counts;                                                                                               \
        Generate(counts, [&](int) AQ_LAMBDA { return Splat<BitsOf<E>>(Smaller<int>(scalarValue, 127)); });             \
        const auto shift = [&](Register& dst, const Mask& lanes, const Register& x)                                    \
                               AQ_LAMBDA { Shift<E, left>(dst, lanes, x, counts); };                                   \
        ForEachRegister<E>(dstReg, mask, shift, srcReg);                                                               \
    }

AQ_SHIFTS(ShiftLeft, true)
AQ_SHIFTS(ShiftRight, false)

#undef AQ_SHIFTS

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U>
AQ_INLINE void Compare(MaskReg& dst, U& srcReg0, U& srcReg1, MaskReg& mask)
{
    AQ_ELEMENT(Compare, U, takes::REALS<E>);
    const auto holds = [](lane::Modes, Bytes a, Bytes b) AQ_LAMBDA { return lane::Compare<E>(a, b, mode); };
    SetMaskWhere<E>(dst, mask, holds, srcReg0, srcReg1);
}

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U, typename S>
AQ_INLINE void Compares(MaskReg& dst, U& srcReg, S scalarValue, MaskReg& mask)
{
    AQ_ELEMENT(Compares, U, takes::REALS<E>);
    const Bytes b = lane::Broadcast(static_cast<E>(scalarValue));
    SetMaskWhere<E>(dst, mask, [b](lane::Modes, Bytes a) AQ_LAMBDA { return lane::Compare<E>(a, b, mode); }, srcReg);
}

// Its name in earlier releases.
template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U, typename S>
AQ_INLINE void CompareScalar(MaskReg& dst, U& srcReg, S scalarValue, MaskReg& mask)
{
    Compares<T, mode>(dst, srcReg, scalarValue, mask);
}

template <typename T = DefaultType, typename U>
AQ_INLINE void Select(U& dstReg, U& srcReg0, U& srcReg1, MaskReg& mask)
{
    AQ_ELEMENT(Select, U, (takes::REALS<E> || std::is_same_v<E, bool>));
    const auto select = [](Register& dst, const Mask& lanes, const Register& a, const Register& b) AQ_LAMBDA {
        Register chosen = b;
        MapLanes<E, MaskMergeMode::MERGING, uint8_t>(chosen, lanes, [](Bytes x) AQ_LAMBDA { return x; }, a);
        dst = chosen;
    };
    ForEachRegister<E>(dstReg, mask, select, srcReg0, srcReg1);
}

}  // namespace AscendC::Reg
