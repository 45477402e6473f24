// Instructions that fill a tensor, or copy one inside UB.
#pragma once

#include "../algorithms.h"
#include "irregular.h"

namespace AscendC {

struct BrcbRepeatParams {
    BrcbRepeatParams() = default;
    AQ_INLINE BrcbRepeatParams(uint16_t dstBlk, uint16_t dstRep) : dstBlkStride(dstBlk), dstRepStride(dstRep) {}

    uint16_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint16_t dstRepStride = DEFAULT_REPEAT_STRIDE;
};

struct CopyRepeatParams {
    CopyRepeatParams() = default;
    AQ_INLINE CopyRepeatParams(uint16_t dstBlk, uint16_t srcBlk, uint16_t dstRep, uint16_t srcRep)
        : dstStride(dstBlk), srcStride(srcBlk), dstRepeatSize(dstRep), srcRepeatSize(srcRep)
    {
    }

    uint16_t dstStride = 0;
    uint16_t srcStride = 0;
    uint16_t dstRepeatSize = DEFAULT_REPEAT_STRIDE;
    uint16_t srcRepeatSize = DEFAULT_REPEAT_STRIDE;
};

}  // namespace AscendC

namespace aqemu::vec {

AQ_INLINE void CopyLanes(const char* name, const Form& form, const Operand& dst, const Operand& src)
{
    Map<BITWISE | KEEPS_ELEMENT>(
        name, form, [](Row* rows) AQ_LAMBDA { std::memcpy(rows[0].data, rows[1].data, REGISTER_BYTES); }, dst, src);
}

template <typename T, bool counted>
AQ_INLINE void DuplicateOf(const Form& form, const Operand& dst, const Operand& src)
{
    AQ_REQUIRE_TYPE(Duplicate, T, counted, WORDS, TYPES<bool> | INTS8 | FLOATS8 | INTS64 | COMPLEX, WORDS, WORDS);
    CopyLanes("Duplicate", form, dst, src);
}

// CANN makes the first `direct` lanes from their numbers, and the rest by adding, which matters once floats round.
template <typename T, bool counted>
AQ_INLINE void CreateVecIndexOf(const Form& form, const LocalTensor<T>& dst, T first)
{
    AQ_REQUIRE_TYPE(CreateVecIndex, T, counted, BASIC, INT8 | INT64, BASIC, BASIC);
    const Instruction instruction("CreateVecIndex", form, 8 * sizeof(T));
    const auto plus = [](Bytes x, uint32_t step) AQ_LAMBDA {
        return lane::Add<T>(x, lane::Broadcast(static_cast<T>(step)), ArithmeticModes(thisCore->ctrl));
    };
    const uint32_t direct = ARCH == 3510 || form.bits != nullptr ? instruction.lanes : BLOCK_BYTES / sizeof(T);
    Row row;
    for (uint32_t at = 0; at < instruction.lanes; ++at) {
        const Bytes index =
            at < direct ? plus(lane::Broadcast(first), at) : plus(lane::Broadcast(row.Get<T>(at - direct)), direct);
        row.Set(at, ((lane::Unsigned<T>)index)[0]);
    }
    for (uint32_t repeat = 0; repeat < instruction.repeats; ++repeat) {
        instruction.Store({dst, form.strides[0]}, repeat, row);
        for (Bytes& part : row.part) {
            part = plus(part, instruction.lanes);
        }
    }
    // Each further block of the first repeat, and each further repeat, is an Adds of its own.
    if (ARCH != 3510 && instruction.repeats > 0) {
        uint32_t adds = instruction.repeats - 1;
        for (uint32_t at = direct; at < instruction.lanes; at += direct) {
            adds += instruction.IsActive(0, at);
        }
        Split(adds - (adds > 0));
    }
}

}  // namespace aqemu::vec

namespace AscendC {

template <typename T>
AQ_INLINE void Duplicate(const LocalTensor<T>& dst, const T& scalarValue, const int32_t& count)
{
    using namespace aqemu::vec;
    DuplicateOf<T, true>(Counted(count), dst, Value(scalarValue));
}

template <typename T, bool isSetMask = true>
AQ_INLINE void Duplicate(const LocalTensor<T>& dst, const T& scalarValue, aqemu::vec::Mask mask,
                         aqemu::vec::Repeats repeatTime, const uint16_t dstBlockStride, const uint8_t dstRepeatStride)
{
    using namespace aqemu::vec;
    const Form form = Repeated<isSetMask>(mask, repeatTime, Strides{dstBlockStride, dstRepeatStride});
    DuplicateOf<T, false>(form, dst, Value(scalarValue));
}

template <typename T>
AQ_INLINE void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count)
{
    using namespace aqemu::vec;
    static_assert(aqemu::IF_USED<aqemu::ARCH == 3510, T>, "only the ascend950 has Duplicate from a tensor");
    DuplicateOf<T, true>(Counted(count), dst, Element(src));
}

// Each repeat spreads 8 elements over a block each.
template <typename T>
AQ_INLINE void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, aqemu::vec::Repeats repeatTime,
                    const BrcbRepeatParams& repeatParams)
{
    using namespace aqemu::vec;
    AQ_REQUIRE_TYPE(Brcb, T, false, WORDS | INTS8 | INTS64, 0, WORDS, WORDS & ~BF16);
    Irregular instruction("Brcb", WholeRepeats(repeatTime), 8 * sizeof(T));
    if constexpr (aqemu::ARCH == 2002) {
        UseScratch();
    } else if constexpr (aqemu::ARCH == 2201) {
        ResetMask();
    }
    for (uint32_t repeat = 0; repeat < instruction.repeats; ++repeat) {
        Row row;
        for (uint32_t block = 0; block < DEFAULT_BLK_NUM; ++block) {
            const uint32_t at = block * aqemu::BLOCK_BYTES;
            instruction.Read(src, (repeat * DEFAULT_BLK_NUM + block) * sizeof(T), row, at, sizeof(T), true);
            row.Tile(at, sizeof(T), aqemu::BLOCK_BYTES);
        }
        instruction.Store({dst, {repeatParams.dstBlkStride, repeatParams.dstRepStride}}, repeat, row);
    }
}

template <typename T>
AQ_INLINE void CreateVecIndex(LocalTensor<T> dst, const T& firstValue, uint32_t count)
{
    aqemu::vec::CreateVecIndexOf<T, true>(aqemu::vec::Counted(count), dst, firstValue);
}

template <typename T>
AQ_INLINE void CreateVecIndex(LocalTensor<T>& dst, const T& firstValue, aqemu::vec::Mask mask,
                              aqemu::vec::Repeats repeatTime, uint16_t dstBlkStride, uint8_t dstRepStride)
{
    using namespace aqemu::vec;
    CreateVecIndexOf<T, false>(Repeated<true>(mask, repeatTime, Strides{dstBlkStride, dstRepStride}), dst, firstValue);
}

template <typename T, bool isSetMask = true>
AQ_INLINE void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t count)
{
    using namespace aqemu::vec;
    AQ_REQUIRE_TYPE(Copy, T, true, WORDS | INTS8 | FLOATS8 | INTS64);
    CopyLanes("Copy", Counted(count), dst, src);
}

// In counter mode, unlike elsewhere, the mask is the length of each repeat and repeatTime still counts.
template <typename T, bool isSetMask = true>
AQ_INLINE void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, aqemu::vec::ConstMask mask,
                    aqemu::vec::Repeats repeatTime, const CopyRepeatParams& repeatParams)
{
    using namespace aqemu::vec;
    AQ_REQUIRE_TYPE(Copy, T, false, WORDS, 0, WORDS);
    const Strides to = {repeatParams.dstStride, repeatParams.dstRepeatSize};
    const Strides from = {repeatParams.srcStride, repeatParams.srcRepeatSize};
    CheckRange("Copy", "dstRepeatSize", to.repeat, 0, 4095);
    CheckRange("Copy", "srcRepeatSize", from.repeat, 0, 4095);
    if (!InCounterMode()) {
        CopyLanes("Copy", Repeated<isSetMask>(mask, repeatTime, to, from), dst, src);
        return;
    }
    CheckNotEmpty("Copy", repeatTime == 0);
    Irregular instruction("Copy", Repeated<isSetMask>(mask, 1, Strides{}), 8 * sizeof(T));
    for (uint32_t repeat = 0; repeat < repeatTime; ++repeat) {
        for (uint32_t row = 0; row < instruction.repeats; ++row) {
            instruction.Store(LongRepeat({dst, to}, repeat), row,
                              instruction.Load(LongRepeat({src, from}, repeat), row));
        }
    }
}

}  // namespace AscendC
