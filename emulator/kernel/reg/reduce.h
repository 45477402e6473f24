// Sums and extremes of a whole register, of each block, and of each two neighbours. Lanes without a result are zeros.
#pragma once

#include <limits>

#include "fill.h"

namespace aqemu {

template <typename E>
AQ_INLINE void AddRegisters(Register& sums, const Register& a, const Register& b)
{
    Compute<E>(
        sums, FullMask(), [](lane::Modes modes, Bytes x, Bytes y) AQ_LAMBDA { return lane::Add<E>(x, y, modes); }, a,
        b);
}

// The sum of each `group` elements. The device adds neighbours, then neighbouring sums, and rounds each time.
template <typename Sum, typename E, int group>
AQ_INLINE Register Sums(const Register& src, const Mask& mask)
{
    Register sums;
    CopyLanes<E, AscendC::Reg::MaskMergeMode::ZEROING>(sums, src, mask);
    if constexpr (sizeof(Sum) > sizeof(E)) {
        const auto addHalves = [](Vec<Sum> both)
                                   AQ_LAMBDA { return ((Vec<Sum>)((U32)both << 16) >> 16) + (both >> 16); };
        MapLanes<Sum, AscendC::Reg::MaskMergeMode::ZEROING>(sums, FullMask(), addHalves, sums);
    }
    for (int done = sizeof(Sum) / sizeof(E); done < group; done *= 2) {
        Register odd;
        UnzipBoth<Sum>(sums, odd, sums, Zeros());
        AddRegisters<Sum>(sums, sums, odd);
    }
    return sums;
}

// Maps elements to integer keys, of which the largest wins. A NaN beats everything, and -0 is less than +0.
template <AscendC::ReduceType type, typename E>
struct Ranking {
    using Key = std::conditional_t<std::is_unsigned_v<E>, E, std::make_signed_t<BitsOf<E>>>;
    using Keys = Vec<Key>;
    static constexpr bool FLOAT = lane::IS_FLOAT<E>;
    static constexpr Key NOT_A_NUMBER = lane::MAGNITUDE<E>;
    static constexpr Key INFINITE = static_cast<Key>(sizeof(E) == 2 ? 0x7C00 : 0x7F800000);
    // What an element counts as if it is not selected.
    static constexpr Key WORST = FLOAT ? ~INFINITE : std::is_signed_v<E> ? ~NOT_A_NUMBER : 0;

    struct Best {
        Key key = WORST;
        bool undefined = false;
    };

    // A negative float's magnitude counts backwards. Each of these is its own inverse.
    AQ_INLINE static Keys Rising(Keys bits) { return FLOAT ? bits ^ ((Keys)(bits < 0) & NOT_A_NUMBER) : bits; }
    AQ_INLINE static Keys Directed(Keys keys) { return type == AscendC::ReduceType::MIN ? ~keys : keys; }

    AQ_INLINE static BitsOf<E> ValueOf(Key key)
    {
        Bytes value = (Bytes)(FLOAT && key == NOT_A_NUMBER ? Splat(key) : Rising(Directed(Splat(key))));
        if constexpr (std::is_same_v<E, half>) {
            value = lane::Saturated<E>(value, ArithmeticModes(CtrlInVectorFunction()));
        }
        return ((Keys)value)[0];
    }

    template <typename Tensor>
    AQ_INLINE static ElementsOf<Tensor> Rank(const Tensor& src, const Mask& mask)
    {
        const auto rank = [](Keys bits) AQ_LAMBDA {
            const Keys isNan = FLOAT ? (Keys)((bits & NOT_A_NUMBER) > INFINITE) : Keys{};
            return Blend((Bytes)isNan, lane::Broadcast(NOT_A_NUMBER), (Bytes)Directed(Rising(bits)));
        };
        AscendC::Reg::RegTensor<Key, Tensor::REG_NUM == 2 ? AscendC::Reg::RegTraitNumTwo : AscendC::Reg::RegTraitNumOne>
            keys;
        AscendC::Reg::Duplicate(keys, WORST);
        MapLanes<Key, AscendC::Reg::MaskMergeMode::MERGING>(keys, mask, rank, src);
        return ElementsOf<Tensor>(keys);
    }

    template <int count, typename Ranked>
    AQ_INLINE static Best BestOf(const Ranked& keys, int first)
    {
        Best best;
        for (int i = 0; i < count; ++i) {
            best.key = Larger<Key>(best.key, keys.value[first + i]);
            best.undefined |= keys.IsUndefined(first + i);
        }
        return best;
    }
};

// The extreme, followed by the index of its first occurrence.
template <typename Order, typename Tensor>
AQ_INLINE Register Extreme(const Tensor& src, const Mask& mask)
{
    using Bits = typename ElementsOf<Tensor>::Bits;
    constexpr Bits COUNT = ElementsOf<Tensor>::COUNT;
    const auto keys = Order::Rank(src, mask);
    const auto best = Order::template BestOf<COUNT>(keys, 0);
    Bits index = COUNT;
    for (Bits i = 0; i < COUNT; ++i) {
        index = Smaller<Bits>(index, keys.value[i] == static_cast<Bits>(best.key) ? i : COUNT);
    }
    Register result = Zeros();
    result.part[0] = (Bytes)Vec<Bits>{Order::ValueOf(best.key), index};
    if constexpr (CHECKED) {
        std::memset(&result.shadow.undefined, best.undefined ? 0xFF : 0, 2 * sizeof(Bits));
        result.shadow.lineage = keys.lineage;
    }
    return result;
}

template <typename Order, int group, typename Tensor>
AQ_INLINE void ExtremesOfGroups(Tensor& dst, const Tensor& src, const Mask& mask)
{
    const auto keys = Order::Rank(src, mask);
    ElementsOf<Tensor> results;
    for (int i = 0; i < keys.COUNT / group; ++i) {
        const auto best = Order::template BestOf<group>(keys, i * group);
        results.value[i] = Order::ValueOf(best.key);
        results.SpoilIf(best.undefined, i);
    }
    results.DependOn(keys);
    results.Give(dst);
}

// The same for integers of one register, by halving.
template <AscendC::ReduceType type, typename E, int group>
AQ_INLINE Register ExtremesOfWholeGroups(const Register& src, const Mask& mask)
{
    using Limits = std::numeric_limits<E>;
    constexpr bool LARGEST = type == AscendC::ReduceType::MAX;
    Register best;
    Generate(best, [](int) AQ_LAMBDA { return Splat<E>(LARGEST ? Limits::min() : Limits::max()); });
    CopyLanes<E, AscendC::Reg::MaskMergeMode::MERGING>(best, src, mask);
    AQ_UNROLL
    for (int done = 1; done < group; done *= 2) {
        Register odd;
        UnzipBoth<E>(best, odd, best, Zeros());
        const auto better = [](Vec<E> a, Vec<E> b) AQ_LAMBDA { return LARGEST ? Larger(a, b) : Smaller(a, b); };
        MapLanes<E, AscendC::Reg::MaskMergeMode::ZEROING>(best, FullMask(), better, best, odd);
    }
    return best;
}

template <typename E>
using SumOf = std::conditional_t<std::is_same_v<E, int16_t>, int32_t,
                                 std::conditional_t<std::is_same_v<E, uint16_t>, uint32_t, E>>;

template <AscendC::ReduceType type, AscendC::Reg::MaskMergeMode mode, int group, typename Result, typename E,
          typename S, typename V>
AQ_INLINE void ReduceGroups(S& dst, const V& src, const Mask& mask)
{
    constexpr bool SUMS = type == AscendC::ReduceType::SUM;
    constexpr bool KNOWN_TYPE = takes::REALS<E> && sizeof(E) > 1 && !std::is_same_v<E, bfloat16_t>;
    constexpr bool KNOWN_RESULT =
        std::is_same_v<Result, std::conditional_t<SUMS, SumOf<E>, E>> && S::REG_NUM == V::REG_NUM;
    static_assert(type != AscendC::ReduceType::NONE, "Reduce and ReduceDataBlock take ReduceType::SUM, MAX or MIN");
    static_assert(mode == AscendC::Reg::MaskMergeMode::ZEROING,
                  "Reduce, ReduceDataBlock and PairReduceElem take only MaskMergeMode::ZEROING");
    static_assert(KNOWN_TYPE, "Reduce and ReduceDataBlock do not take this type");
    static_assert(KNOWN_RESULT,
                  "Reduce and ReduceDataBlock give their source's type, or 32 bits for a sum of 16-bit integers");
    if constexpr (!KNOWN_TYPE || !KNOWN_RESULT) {
        return;
    } else if constexpr (!SUMS && group < ElementsOf<V>::COUNT && std::is_integral_v<E> && V::REG_NUM == 1) {
        RegisterOf(dst, 0) = ExtremesOfWholeGroups<type, E, group>(src, mask);
    } else if constexpr (!SUMS && group < ElementsOf<V>::COUNT) {
        ExtremesOfGroups<Ranking<type, E>, group>(dst, src, mask);
    } else {
        Register result;
        if constexpr (!SUMS) {
            result = Extreme<Ranking<type, E>>(src, mask);
        } else if constexpr (V::REG_NUM == 2) {
            AddRegisters<E>(result, Sums<E, E, group / 2>(WholeElements<E, 0>(src), WholeElements<E, 0>(mask)),
                            Sums<E, E, group / 2>(WholeElements<E, 1>(src), WholeElements<E, 1>(mask)));
        } else {
            result = Sums<Result, E, group>(src, mask);
        }
        if constexpr (S::REG_NUM == 2) {
            SetWholeElements<E>(dst, result, Zeros());
        } else {
            RegisterOf(dst, 0) = result;
        }
    }
}

}  // namespace aqemu

namespace AscendC::Reg {

template <ReduceType type = ReduceType::SUM, typename T = DefaultType, typename U = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, typename V>
AQ_INLINE void Reduce(S& dstReg, V srcReg, MaskReg mask)
{
    AQ_TIMED(aqemu::OperationOn<aqemu::ElementOf<U, V>>(type == ReduceType::SUM ? "ReduceSum" : "Reduce"));
    using namespace aqemu;
    ReduceGroups<type, mode, ElementsOf<V>::COUNT, ElementOf<T, S>, ElementOf<U, V>>(dstReg, srcReg, mask);
}

template <ReduceType type = ReduceType::SUM, typename T = DefaultType, typename U = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, typename V>
AQ_INLINE void ReduceDataBlock(S& dstReg, V srcReg, MaskReg mask)
{
    AQ_TIMED({"ReduceDataBlock"});
    using namespace aqemu;
    using E = ElementOf<U, V>;
    static_assert(sizeof(E) < 8, "ReduceDataBlock does not take 64-bit elements");
    ReduceGroups<type, mode, BLOCK_BYTES / sizeof(E), ElementOf<T, S>, E>(dstReg, srcReg, mask);
}

template <ReduceType type = ReduceType::SUM, typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING,
          typename U>
AQ_INLINE void ReduceDataBlock(U& dstReg, U srcReg, MaskReg mask)
{
    ReduceDataBlock<type, T, T, mode>(dstReg, srcReg, mask);
}

template <PairReduce type = PairReduce::SUM, typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING,
          typename U>
AQ_INLINE void PairReduceElem(U& dstReg, U srcReg, MaskReg mask)
{
    AQ_TIMED({"PairReduceElem"});
    using E = aqemu::ElementOf<T, U>;
    static_assert(aqemu::IS_ONE_OF<E, half, float>, "PairReduceElem takes half or float");
    aqemu::ReduceGroups<ReduceType::SUM, mode, 2, E, E>(dstReg, srcReg, mask);
}

}  // namespace AscendC::Reg
