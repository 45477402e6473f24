// Sums, maxima and minima: of pairs, of blocks, of repeats, and of whole tensors.
#pragma once

#include "../algorithms.h"
#include "../reg/enums.h"
#include "irregular.h"

namespace AscendC {

enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

}  // namespace AscendC

namespace aqemu::vec {

using AscendC::ReduceOrder;
using AscendC::ReduceType;

template <ReduceType type, typename T>
struct Partial {
    Bytes value = {};  // in every lane
    uint64_t index = 0;
    bool empty = true;
    bool undefined = false;

    template <typename U>
    AQ_INLINE static Partial OfLane(const Instruction& instruction, uint32_t repeat, const Row& row, uint32_t at)
    {
        if (!instruction.IsActive(repeat, at)) {
            return {};
        }
        return {lane::Broadcast(static_cast<T>(row.Get<U>(at))), at, false, row.IsUndefined(at, 8 * sizeof(U))};
    }

    // Of equal extremes the first gives the index.
    AQ_INLINE Partial With(const Partial& later) const
    {
        if (empty || later.empty) {
            return empty ? later : *this;
        }
        const lane::Modes modes = ArithmeticModes(thisCore->ctrl);
        if constexpr (type == ReduceType::SUM) {
            return {lane::Add<T>(value, later.value, modes), 0, false, undefined || later.undefined};
        } else {
            using AscendC::CMPMODE;
            constexpr bool MAX = type == ReduceType::MAX;
            const bool stays = lane::Compare<T>(value, later.value, MAX ? CMPMODE::GE : CMPMODE::LE)[0] ||
                               lane::Compare<T>(value, value, CMPMODE::NE)[0];
            return {lane::Extreme<T, MAX>(value, later.value, modes), stays ? index : later.index, false,
                    undefined || later.undefined};
        }
    }

    // The device combines neighbours, then their results, and so on. That order decides how a sum rounds.
    template <typename Leaf>
    AQ_INLINE static Partial Tree(uint32_t count, Leaf leaf)
    {
        Partial pending[32];
        for (uint32_t at = 0; at < count; ++at) {
            Partial merged = leaf(at);
            uint32_t level = 0;
            for (; at >> level & 1; ++level) {
                merged = pending[level].With(merged);
            }
            pending[level] = merged;
        }
        Partial all;
        for (uint32_t level = 0; count >> level != 0; ++level) {
            all = count >> level & 1 ? pending[level].With(all) : all;
        }
        return all;
    }

    template <typename U>
    AQ_INLINE static Partial OfLanes(const Instruction& instruction, uint32_t repeat, const Row& row, uint32_t begin,
                                     uint32_t count)
    {
        return Tree(count, [&](uint32_t at) AQ_LAMBDA { return OfLane<U>(instruction, repeat, row, begin + at); });
    }

    AQ_INLINE static uint32_t BytesIn(ReduceOrder order)
    {
        return order == ReduceOrder::ORDER_ONLY_VALUE   ? sizeof(T)
               : order == ReduceOrder::ORDER_ONLY_INDEX ? 4
                                                        : 2 * sizeof(T);
    }

    AQ_INLINE Row In(ReduceOrder order) const
    {
        const bool valueFirst = order == ReduceOrder::ORDER_VALUE_INDEX || order == ReduceOrder::ORDER_ONLY_VALUE;
        Row row;
        row.Set<BitsOf<T>>(valueFirst, index);
        if (order != ReduceOrder::ORDER_ONLY_INDEX) {
            row.Set(!valueFirst, ((lane::Unsigned<T>)value)[0]);
        }
        std::memset(row.undefined, undefined ? 0xFF : 0, BytesIn(order));
        return row;
    }
};

// Here the destination's repeat stride counts a repeat's results, not blocks.
template <bool isSetMask>
AQ_INLINE Form Reducing(const char* name, ConstMask mask, int32_t times, int32_t dstRep, int32_t srcBlk, int32_t srcRep)
{
    CheckRange(name, "repeatTime", InCounterMode() ? 0 : times, 0, AscendC::MAX_REPEAT_TIMES);
    CheckRange(name, "dstRepStride", dstRep, 0, UINT16_MAX);
    CheckRange(name, "srcBlkStride", srcBlk, 0, UINT16_MAX);
    CheckRange(name, "srcRepStride", srcRep, 0, UINT16_MAX);
    return Repeated<isSetMask>(mask, times, Strides{1, dstRep}, {srcBlk, srcRep});
}

template <ReduceType type, typename T, typename U>
AQ_INLINE void ReduceRepeats(const char* name, const Form& form, const LocalTensor<T>& dst, const LocalTensor<U>& src,
                             ReduceOrder order)
{
    AQ_REQUIRE_TYPE(ReduceRepeat or WholeReduce, U, false, WORDS & ~BF16, 0, FLOATS, FLOATS);
    using Wide = std::conditional_t<std::is_signed_v<U>, int32_t, uint32_t>;
    static_assert(type != ReduceType::NONE &&
                      std::is_same_v<T, std::conditional_t<type == ReduceType::SUM && std::is_integral_v<U>, Wide, U>>,
                  "ReduceRepeat and WholeReduce give their source's type, or 32 bits for a sum of integers");
    using Result = Partial<type, T>;
    AQ_CHECK(type == ReduceType::SUM || ARCH != 2002 || order <= ReduceOrder::ORDER_INDEX_VALUE, UNSUPPORTED,
             "the ascend310p's %s always gives both the value and the index", name);
    order = type == ReduceType::SUM ? ReduceOrder::ORDER_ONLY_VALUE : order;
    const uint32_t bytes = Result::BytesIn(order);
    Irregular instruction(name, form, 8 * sizeof(U));
    for (uint32_t repeat = 0; repeat < instruction.repeats; ++repeat) {
        const Row row = instruction.Load({src, form.strides[1]}, repeat);
        const Result result = Result::template OfLanes<U>(instruction, repeat, row, 0, instruction.lanes);
        instruction.Write(dst, repeat * form.strides[0].repeat * bytes, result.In(order), 0, bytes, bytes);
    }
}

// For a pair or block with no active lane, the ascend950 writes what changes no result, and the others nothing. The
// ascend310p's blocks are undocumented.
template <ReduceType type, bool pairs, typename T, typename U>
AQ_INLINE void ReduceGroups(const char* name, const Form& form, const LocalTensor<T>& dst, const LocalTensor<U>& src)
{
    AQ_REQUIRE_TYPE(reduction of blocks or pairs, T, false, FLOATS, 0, FLOATS, FLOATS);
    static_assert(std::is_same_v<T, U>, "ReduceDataBlock and ReducePairElem give their source's type");
    static_assert(pairs ? type == ReduceType::SUM : type != ReduceType::NONE, "ReducePairElem has only SUM");
    using Result = Partial<type, T>;
    constexpr uint32_t GROUP = pairs ? 2 : BLOCK_BYTES / sizeof(T);
    constexpr uint32_t BYTES = REGISTER_BYTES / GROUP;
    constexpr T NEUTRAL = type == ReduceType::SUM ? 0 : type == ReduceType::MAX ? -INFINITE : INFINITE;
    Irregular instruction(name, form, 8 * sizeof(T));
    for (uint32_t repeat = 0; repeat < instruction.repeats; ++repeat) {
        const Row row = instruction.Load({src, form.strides[1]}, repeat);
        for (uint32_t group = 0; group < instruction.lanes / GROUP; ++group) {
            Result result = Result::template OfLanes<T>(instruction, repeat, row, group * GROUP, GROUP);
            if (result.empty && (ARCH == 2201 || (ARCH == 2002 && pairs))) {
                continue;
            }
            result = result.empty ? Result{lane::Broadcast(NEUTRAL), 0, false, ARCH == 2002} : result;
            instruction.Write(dst, repeat * form.strides[0].repeat * BYTES + group * sizeof(T),
                              result.In(ReduceOrder::ORDER_ONLY_VALUE), 0, sizeof(T), Smaller(BYTES, BLOCK_BYTES));
        }
    }
}

// Each round keeps a result for each of its repeats. An index needs all rounds at once, and never fewer than two.
AQ_INLINE uint64_t BytesOfRounds(uint64_t repeats, uint32_t resultBytes, bool keepsAll)
{
    uint64_t bytes = RoundUpToBlock(repeats * resultBytes);
    for (int round = 1; keepsAll && (round == 1 || repeats > 1); ++round) {
        repeats = (repeats * resultBytes + REGISTER_BYTES - 1) / REGISTER_BYTES;
        bytes += RoundUpToBlock(repeats * resultBytes);
    }
    return bytes;
}

// The older SoCs reduce the results of the repeats in further rounds, and the scalar unit then moves the last result to
// its place. The ascend950 has rounds only for a sum, which the scalar unit fetches for GetAccVal.
template <bool sum, bool counted, typename T>
AQ_INLINE void TimeRounds(const Instruction& instruction, bool withIndex)
{
    bool fetches = sum && counted && sizeof(T) < 8;
    if constexpr (ARCH != 3510 && !(ARCH == 2201 && sum && counted)) {
        const bool many = instruction.repeats > 1;
        const bool third = instruction.repeats > instruction.lanes / (sum ? 1 : 2) || !(sum || withIndex);
        Split(many ? 1 + third : 0);
        fetches = fetches || (sum ? !third : many || !withIndex);
        // A partial last repeat is reduced by itself, and so are the two results.
        if (counted && many && !instruction.IsActive(instruction.repeats - 1, instruction.lanes - 1)) {
            for (int round = 0; round < 2; ++round) {
                Stall<Pipe::V>();
                Issue(Pipe::V, instruction.name);
            }
        }
    }
    if (ARCH == 3510 && sum && instruction.repeats > 4) {
        Split(instruction.repeats > instruction.lanes ? 2 : 1);
    }
    if (fetches) {
        Stall<Pipe::V>();
    }
}

template <ReduceType type, bool counted, typename T>
AQ_INLINE void ReduceAll(const char* name, const Form& form, const LocalTensor<T>& dst, const LocalTensor<T>& src,
                         const LocalView& work, bool withIndex)
{
    constexpr bool SUM = type == ReduceType::SUM;
    AQ_REQUIRE_TYPE(ReduceSum or ReduceMax or ReduceMin, T, counted, SUM ? FLOATS : WORDS & ~BF16, INTS64, FLOATS,
                    FLOATS);
    using Result = Partial<type, T>;
    const Operand source(src, form.strides[1]);
    CheckRange(name, "srcRepStride", counted ? 0 : source.strides.repeat, 0, UINT16_MAX);
    Irregular instruction(name, form, 8 * sizeof(T));
    const uint32_t repeats = instruction.repeats;
    if (repeats == 0) {
        return;
    }
    const auto ofRepeat = [&](uint32_t repeat) AQ_LAMBDA {
        Result result =
            Result::template OfLanes<T>(instruction, repeat, instruction.Load(source, repeat), 0, instruction.lanes);
        result.index += uint64_t{repeat} * instruction.lanes;
        return result;
    };
    Result result;
    if (SUM && ARCH == 2201 && counted) {
        for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
            result = result.With(ofRepeat(repeat));
        }
    } else if (SUM && ARCH == 3510 && instruction.counts && repeats <= 4) {
        // So few repeats are first added lane by lane.
        Row rows[4];
        for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
            rows[repeat] = instruction.Load(source, repeat);
        }
        result = Result::Tree(instruction.lanes, [&](uint32_t at) AQ_LAMBDA {
            return Result::Tree(repeats, [&](uint32_t repeat) AQ_LAMBDA {
                return Result::template OfLane<T>(instruction, repeat, rows[repeat], at);
            });
        });
    } else {
        result = Result::Tree(repeats, ofRepeat);
        if (ARCH != 3510 || (SUM && sizeof(T) < 8)) {
            Row junk;
            junk.MarkUndefined(0, 8 * BLOCK_BYTES);
            const uint64_t bytes = BytesOfRounds(repeats, SUM ? sizeof(T) : 2 * sizeof(T), withIndex);
            Reach(name, work, bytes);
            for (uint64_t at = 0; at < bytes; at += BLOCK_BYTES) {
                instruction.Write(work, at, junk, 0, BLOCK_BYTES);
            }
        }
    }
    AQ_CHECK(!withIndex || sizeof(T) > 2 || result.index <= UINT16_MAX, ARGUMENT,
             "%s finds the index %lu, which does not fit 16 bits", name, result.index);
    const ReduceOrder order = withIndex ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE;
    instruction.Write(dst, 0, result.In(order), 0, Result::BytesIn(order), Result::BytesIn(order));
    if constexpr (SUM && counted) {
        Keep(thisCore->lastSum, result.In(order));
    }
    TimeRounds<SUM, counted, T>(instruction, withIndex);
}

}  // namespace aqemu::vec

namespace AscendC {

#define AQ_REDUCE_TENSORS(T, U) const LocalTensor<T>&dst, const LocalTensor<U>&src
#define AQ_REDUCE_STRIDES const int32_t dstRepStride, const int32_t srcBlkStride, const int32_t srcRepStride
#define AQ_REDUCE_ARGUMENTS(Name) \
    #Name, aqemu::vec::Reducing<isSetMask>(#Name, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride), dst, src

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
AQ_INLINE void ReduceRepeat(AQ_REDUCE_TENSORS(T, U), aqemu::vec::ConstMask mask, const int32_t repeatTime,
                            AQ_REDUCE_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX)
{
    aqemu::vec::ReduceRepeats<reduceType>(AQ_REDUCE_ARGUMENTS(ReduceRepeat), order);
}

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
AQ_INLINE void ReduceDataBlock(AQ_REDUCE_TENSORS(T, U), aqemu::vec::ConstMask mask, const int32_t repeatTime,
                               AQ_REDUCE_STRIDES)
{
    aqemu::vec::ReduceGroups<reduceType, false>(AQ_REDUCE_ARGUMENTS(ReduceDataBlock));
}

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
AQ_INLINE void ReducePairElem(AQ_REDUCE_TENSORS(T, U), aqemu::vec::ConstMask mask, const int32_t repeatTime,
                              AQ_REDUCE_STRIDES)
{
    aqemu::vec::ReduceGroups<reduceType, true>(AQ_REDUCE_ARGUMENTS(ReducePairElem));
}

template <typename T, bool isSetMask = true, typename U = T>
AQ_INLINE void WholeReduceSum(AQ_REDUCE_TENSORS(U, T), aqemu::vec::ConstMask mask, const int32_t repeatTime,
                              AQ_REDUCE_STRIDES)
{
    aqemu::vec::ReduceRepeats<ReduceType::SUM>(AQ_REDUCE_ARGUMENTS(WholeReduceSum), ReduceOrder::ORDER_ONLY_VALUE);
}

template <typename T, bool isSetMask = true, typename U = T>
AQ_INLINE void RepeatReduceSum(AQ_REDUCE_TENSORS(U, T), const int32_t repeatTime, const int32_t mask, const int32_t,
                               const int32_t srcBlkStride, const int32_t dstRepStride, const int32_t srcRepStride)
{
    aqemu::vec::ReduceRepeats<ReduceType::SUM>(AQ_REDUCE_ARGUMENTS(RepeatReduceSum), ReduceOrder::ORDER_ONLY_VALUE);
}

// Under their old names these take repeatTime before the mask.
#define AQ_OLD_GROUP_REDUCTION(Name, type, pairs)                                                      \
    template <typename T, bool isSetMask = true>                                                       \
    AQ_INLINE void Name(AQ_REDUCE_TENSORS(T, T), const int32_t repeatTime, aqemu::vec::ConstMask mask, \
                        AQ_REDUCE_STRIDES)                                                             \
    {                                                                                                  \
        aqemu::vec::ReduceGroups<ReduceType::type, pairs>(AQ_REDUCE_ARGUMENTS(Name));                  \
    }

AQ_OLD_GROUP_REDUCTION(BlockReduceSum, SUM, false)
AQ_OLD_GROUP_REDUCTION(BlockReduceMax, MAX, false)
AQ_OLD_GROUP_REDUCTION(BlockReduceMin, MIN, false)
AQ_OLD_GROUP_REDUCTION(PairReduceSum, SUM, true)

#define AQ_EXTREME(Name, type)                                                                                      \
    template <typename T, bool isSetMask = true>                                                                    \
    AQ_INLINE void Whole##Name(AQ_REDUCE_TENSORS(T, T), aqemu::vec::ConstMask mask, const int32_t repeatTime,       \
                               AQ_REDUCE_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX)               \
    {                                                                                                               \
        aqemu::vec::ReduceRepeats<ReduceType::type>(AQ_REDUCE_ARGUMENTS(Whole##Name), order);                       \
    }                                                                                                               \
    template <typename T>                                                                                           \
    AQ_INLINE void Name(AQ_REDUCE_TENSORS(T, T), const LocalTensor<T>& sharedTmpBuffer, const int32_t count,        \
                        bool calIndex = false)                                                                      \
    {                                                                                                               \
        using namespace aqemu::vec;                                                                                 \
        ReduceAll<ReduceType::type, true>(#Name, Counted(count), dst, src, sharedTmpBuffer, calIndex);              \
    }                                                                                                               \
    template <typename T>                                                                                           \
    AQ_INLINE void Name(AQ_REDUCE_TENSORS(T, T), const LocalTensor<T>& sharedTmpBuffer, aqemu::vec::ConstMask mask, \
                        const int32_t repeatTime, const int32_t srcRepStride, bool calIndex = false)                \
    {                                                                                                               \
        using namespace aqemu::vec;                                                                                 \
        const Form form = Repeated<true>(mask, repeatTime, Strides{}, {1, srcRepStride});                           \
        ReduceAll<ReduceType::type, false>(#Name, form, dst, src, sharedTmpBuffer, calIndex);                       \
    }

AQ_EXTREME(ReduceMax, MAX)
AQ_EXTREME(ReduceMin, MIN)

// Only the ascend910b heeds isSetMask.
template <typename T, bool isSetMask = true>
AQ_INLINE void ReduceSum(AQ_REDUCE_TENSORS(T, T), const LocalTensor<T>& sharedTmpBuffer, const int32_t count)
{
    using namespace aqemu::vec;
    const Form form = Counted < isSetMask || aqemu::ARCH != 2201 > (count);
    ReduceAll<ReduceType::SUM, true>("ReduceSum", form, dst, src, sharedTmpBuffer, false);
}

template <typename T>
AQ_INLINE void ReduceSum(AQ_REDUCE_TENSORS(T, T), const LocalTensor<T>& sharedTmpBuffer, aqemu::vec::ConstMask mask,
                         const int32_t repeatTime, const int32_t srcRepStride)
{
    using namespace aqemu::vec;
    const Form form = Repeated<true>(mask, repeatTime, Strides{}, {1, srcRepStride});
    ReduceAll<ReduceType::SUM, false>("ReduceSum", form, dst, src, sharedTmpBuffer, false);
}

template <typename T>
AQ_INLINE T GetReduceRepeatSumSpr()
{
    using namespace aqemu::vec;
    AQ_REQUIRE_TYPE(GetReduceRepeatSumSpr, T, true, FLOATS, 0, FLOATS);
    const Row row = Kept(aqemu::thisCore->lastSum);
    AQ_CHECK(!row.IsUndefined(0, 8 * sizeof(T)), UNINITIALISED,
             "GetReduceRepeatSumSpr needs a ReduceSum with a count, of memory that was written");
    return row.Get<T>(0);
}

template <typename T>
AQ_INLINE T GetAccVal()
{
    return GetReduceRepeatSumSpr<T>();
}

}  // namespace AscendC
