#pragma once

#include "../cast_table.h"
#include "../system.h"
#include "logic.h"
#include "pair.h"

namespace aqemu {

// `slot` says where in a lane the narrower side lies. The mask selects source elements.
template <typename To, typename From, Rounding rounding, int slot>
AQ_INLINE void CastRegister(Register& dst, const Register& src, const Mask& mask, Overflow mode)
{
    using Lane = CastLane<To, From>;
    using Bits = typename Lane::Bits;
    constexpr int FROM_SHIFT = Lane::FROM_BYTES < Lane::BYTES ? 8 * Lane::FROM_BYTES * slot : 0;
    constexpr int TO_SHIFT = Lane::TO_BYTES < Lane::BYTES ? 8 * Lane::TO_BYTES * slot : 0;
    const auto fromSlot = [](Bytes bytes) AQ_LAMBDA { return (Bytes)((Vec<Bits>)bytes >> FROM_SHIFT); };
    const auto toSlot = [](Bytes bytes) AQ_LAMBDA { return (Bytes)((Vec<Bits>)bytes << TO_SHIFT); };
    const auto selected = [&](Bytes bits) AQ_LAMBDA { return SpreadLowestByte<Bits>(fromSlot(bits)); };
    const auto undefinedPart = [&](int i) AQ_LAMBDA {
        const auto lowest = [](int bytes) AQ_LAMBDA { return (Bytes)Splat<Bits>(~0ULL >> (64 - 8 * bytes)); };
        const Bytes spoilt = SpreadAnyByte<Bits>(fromSlot(Undefined(src, i)) & lowest(Lane::FROM_BYTES));
        return toSlot(((spoilt & selected(mask.part[i])) | selected(Undefined(mask, i))) & lowest(Lane::TO_BYTES));
    };
    Trace(dst, undefinedPart, src, mask);
    U32 lanes[PARTS];
    AQ_UNROLL
    for (int i = 0; i < PARTS; ++i) {
        lanes[i] = (U32)fromSlot(src.part[i]);
    }
    Convert<To, From, rounding>(lanes, mode);
    AQ_UNROLL
    for (int i = 0; i < PARTS; ++i) {
        dst.part[i] = toSlot((Bytes)lanes[i]) & selected(mask.part[i]);
    }
}

// Between a pair and a full register of 32-bit elements, so there is no slot to choose.
template <typename To, typename From, Rounding rounding, int>
AQ_INLINE void CastRegister(RegisterPair& dst, const Register& src, const Mask& mask, Overflow mode)
{
    const auto widen = [mode](U32 word) AQ_LAMBDA -> SplitLongs {
        if constexpr (std::is_same_v<From, float>) {
            return FloatsToLongs<rounding>((F32)word, mode);
        } else {
            return {word, (I32)word >> 31};
        }
    };
    constexpr auto ZEROING = AscendC::Reg::MaskMergeMode::ZEROING;
    const Register source = src;  // it may be one of the pair
    MapLanes<uint32_t, ZEROING>(dst.reg[0], mask, [&](U32 word) AQ_LAMBDA { return widen(word).low; }, source);
    MapLanes<uint32_t, ZEROING>(dst.reg[1], mask, [&](U32 word) AQ_LAMBDA { return widen(word).high; }, source);
}

template <typename To, typename From, Rounding rounding, int>
AQ_INLINE void CastRegister(Register& dst, const RegisterPair& src, const Mask& mask, Overflow mode)
{
    if constexpr (std::is_same_v<To, float> && rounding != Rounding::AWAY) {
        const auto narrow = [](U32 low, U32 high) AQ_LAMBDA { return LongsToFloats<rounding>({low, (I32)high}); };
        return MapLanes<uint32_t, AscendC::Reg::MaskMergeMode::ZEROING>(dst, mask, narrow, src.reg[0], src.reg[1]);
    }
    Register first = WholeElements<From, 0>(src);
    Register second = WholeElements<From, 1>(src);
    CastRegister<To, From, rounding, 0>(first, first, WholeElements<From, 0>(mask), mode);
    CastRegister<To, From, rounding, 0>(second, second, WholeElements<From, 1>(mask), mode);
    Unzip<To, 0>(dst, first, second);
}

// The table knows 4-bit integers by their name in tensors, and a register has no elements of that name.
template <typename T>
using TableType =
    std::conditional_t<std::is_same_v<T, int4x2_t>, int4b_t, std::conditional_t<std::is_same_v<T, int4b_t>, void, T>>;

}  // namespace aqemu

namespace AscendC::Reg {

template <typename T = DefaultType, typename U = DefaultType, CastTrait::Code trait = castTrait, typename S, typename V>
AQ_INLINE void Cast(S& dstReg, V& srcReg, MaskReg& mask)
{
    AQ_TIMED(aqemu::OperationOn<aqemu::ElementOf<T, S>, aqemu::ElementOf<U, V>>("Cast"));
    using namespace aqemu;
    using To = ElementOf<T, S>;
    using From = ElementOf<U, V>;
    constexpr cast::Modes MODES = cast::SUPPORT<TableType<From>, TableType<To>>.reg;
    static_assert(MODES != 0, "Reg::Cast has no instruction for this pair of types");
    if constexpr (MODES != 0) {
        using Lane = CastLane<To, From>;
        constexpr int SLOTS = Lane::BYTES / (sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
        // As in CANN's header, a field that the pair has no use for may hold anything.
        constexpr CastTrait TRAIT = CastTrait::Of(trait);
        constexpr bool PAIRED = S::REG_NUM == 2 || V::REG_NUM == 2;
        constexpr int SLOT = SLOTS == 1 || PAIRED ? 0 : static_cast<int>(TRAIT.layoutMode);
        constexpr RoundMode ROUNDING = MODES & cast::UNSET ? RoundMode::UNKNOWN : TRAIT.roundMode;
        constexpr bool LAYOUT_FITS = 0 <= SLOT && SLOT < SLOTS;
        constexpr bool MODE_FITS = (MODES & cast::Only(ROUNDING)) != 0;
        constexpr bool TAKES_SAT = (MODES & cast::SAT) != 0;
        static_assert(LAYOUT_FITS, "Reg::Cast lacks this RegLayout for this pair: it takes a slot of the wider type");
        static_assert(MODE_FITS, "Reg::Cast lacks this RoundMode for this pair");
        static_assert(!TAKES_SAT || TRAIT.satMode != SatMode::UNKNOWN,
                      "Reg::Cast lacks this SatMode for this pair: one that can saturate takes SAT or NO_SAT");
        constexpr bool MERGES = TRAIT.mrgMode == MaskMergeMode::MERGING;
        constexpr bool MAY_MERGE = TRAIT.layoutMode <= RegLayout::ZERO && !IS_NIBBLES<To> && !IS_NIBBLES<From>;
        static_assert(MERGES ? MAY_MERGE : TRAIT.mrgMode == MaskMergeMode::ZEROING,
                      "Reg::Cast takes MaskMergeMode::ZEROING, or MERGING for whole bytes with RegLayout::ZERO");
        if constexpr (LAYOUT_FITS && MODE_FITS) {
            const Overflow mode =
                TAKES_SAT ? OverflowUnder(CtrlInVectorFunction(), TRAIT.satMode == SatMode::SAT) : UNSATURATED_FLOATS;
            if constexpr (MERGES) {
                S converted;
                CastRegister<To, From, RoundingOf(ROUNDING), SLOT>(converted, srcReg, mask, mode);
                using Plain = RegTensor<std::conditional_t<sizeof(To) < 8, BitsOf<To>, To>,
                                        S::REG_NUM == 2 ? RegTraitNumTwo : RegTraitNumOne>;
                Select(reinterpret_cast<Plain&>(dstReg), reinterpret_cast<Plain&>(converted),
                       reinterpret_cast<Plain&>(dstReg), mask);
            } else {
                CastRegister<To, From, RoundingOf(ROUNDING), SLOT>(dstReg, srcReg, mask, mode);
            }
        }
        // CANN imitates these two with shifts, and uses the source register as scratch.
        if constexpr (IS_ONE_OF<fp8_e8m0_t, To, From>) {
            if (static_cast<const Register*>(&dstReg) != &srcReg) {
                Trace(srcReg, [](int) AQ_LAMBDA { return ~Bytes{}; });
            }
        }
    }
}

template <typename T = DefaultType, RoundMode roundMode = RoundMode::CAST_NONE,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S>
AQ_INLINE void Truncate(S& dstReg, S& srcReg, MaskReg& mask)
{
    AQ_TIMED({"Truncate"});
    using namespace aqemu;
    using Float = ElementOf<T, S>;
    static_assert(IS_ONE_OF<Float, half, bfloat16_t, float>, "Reg::Truncate takes half, bfloat16_t or float");
    static_assert(((cast::FIVE | cast::NONE) & cast::Only(roundMode)) != 0, "Reg::Truncate lacks this RoundMode");
    static_assert(mode == MaskMergeMode::ZEROING, "Reg::Truncate takes only MaskMergeMode::ZEROING");
    CastRegister<Float, Float, RoundingOf(roundMode), 0>(dstReg, srcReg, mask,
                                                         OverflowUnder(CtrlInVectorFunction(), false));
}

}  // namespace AscendC::Reg
