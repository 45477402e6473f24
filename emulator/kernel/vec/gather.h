// Instructions that move elements by offsets, by a bit pattern, or in turns.
#pragma once

#include "irregular.h"

namespace AscendC {

struct GatherRepeatParams {
    GatherRepeatParams() = default;
    AQ_INLINE GatherRepeatParams(uint8_t dstBlk, uint8_t dstRep) : dstBlkStride(dstBlk), dstRepStride(dstRep) {}

    uint8_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint16_t dstRepStride = DEFAULT_REPEAT_STRIDE;
};

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };

constexpr GatherMaskMode defaultGatherMaskMode =
    aqemu::ARCH == 2002 ? GatherMaskMode::VERSION_V1 : GatherMaskMode::VERSION_V2;

struct GatherMaskParams {
    GatherMaskParams() = default;
    AQ_INLINE GatherMaskParams(uint8_t src0Blk, uint16_t times, uint16_t src0Rep, uint8_t src1Rep)
        : src0BlockStride(src0Blk), repeatTimes(times), src0RepeatStride(src0Rep), src1RepeatStride(src1Rep)
    {
    }

    uint8_t src0BlockStride = DEFAULT_BLK_STRIDE;
    uint16_t repeatTimes = 0;
    uint16_t src0RepeatStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src1RepeatStride = DEFAULT_REPEAT_STRIDE;
};

}  // namespace AscendC

namespace aqemu::vec {

// In bytes. An undefined one could point anywhere.
AQ_INLINE uint64_t OffsetAt(Irregular& instruction, const LocalView& offsets, uint64_t index, uint64_t base,
                            uint32_t size)
{
    const char* name = instruction.name;
    Row row;
    instruction.Read(offsets, 4 * index, row, 0, 4);
    AQ_CHECK(!row.IsUndefined(0, 32), UNINITIALISED, "%s's offset %lu comes from memory that was never written", name,
             index);
    const uint64_t offset = row.Get<uint32_t>(0);
    AQ_CHECK((offset | base) % size == 0, MISALIGNED,
             "%s needs multiples of %u bytes, and has a base of %lu and an offset of %lu at %lu", name, size, base,
             offset, index);
    if (ARCH == 3510 && size <= 2) {
        CheckRange(name, "byte offset", offset, 0, 65536 * size - 1);
    }
    return base + offset;
}

// `unit` is the size of what one offset fetches.
AQ_INLINE void GatherRows(const char* name, const Form& form, Operand dst, const LocalView& src,
                          const LocalView& offsets, uint32_t base, uint32_t unit)
{
    Irregular instruction(name, form, ApplyStrides(form, &dst, 1));
    const uint32_t units = REGISTER_BYTES / unit;
    for (uint32_t repeat = 0; repeat < instruction.repeats; ++repeat) {
        Row row;
        for (uint32_t at = 0; at < units; ++at) {
            if (instruction.IsActive(repeat, at)) {
                instruction.Read(src, OffsetAt(instruction, offsets, repeat * units + at, base, unit), row, at * unit,
                                 unit, true);
            }
        }
        instruction.Store(dst, repeat, row);
    }
}

template <bool counted, typename T>
AQ_INLINE void GatherOf(const Form& form, const LocalTensor<T>& dst, const LocalView& src, const LocalView& offsets,
                        uint32_t base)
{
    AQ_REQUIRE_TYPE(Gather, T, counted, WORDS | INTS64, INTS8, WORDS, WORDS & ~BF16);
    GatherRows("Gather", form, dst, src, offsets, base, sizeof(T));
}

template <bool counted, typename T>
AQ_INLINE void ScatterOf(const Form& form, const LocalView& dst, const LocalTensor<T>& src, const LocalView& offsets,
                         uint32_t base)
{
    AQ_REQUIRE_TYPE(Scatter, T, counted, WORDS | INTS64, INTS8, 0, TYPES<uint16_t, uint32_t> | FLOATS);
    Irregular instruction("Scatter", form, 8 * sizeof(T));
    for (uint32_t repeat = 0; repeat < instruction.repeats; ++repeat) {
        const Row row = instruction.Load({src, form.strides[1]}, repeat);
        for (uint32_t at = 0; at < instruction.lanes; ++at) {
            if (instruction.IsActive(repeat, at)) {
                const uint64_t offset =
                    OffsetAt(instruction, offsets, repeat * instruction.lanes + at, base, sizeof(T));
                AQ_CHECK(!instruction.HasWritten(dst, offset, sizeof(T)), ARGUMENT,
                         "Scatter is given the offset %lu twice", offset - base);
                instruction.Write(dst, offset, row, at * sizeof(T), sizeof(T));
            }
        }
    }
}

// Takes the bits from `pattern`, or repeats the byte `fixed` if that is null. Returns how many elements it kept.
// A count is that of each repeat, except on the ascend310p, where it is the total.
AQ_INLINE uint64_t Compress(const LocalView& dst, Operand src, const LocalView* pattern, uint8_t fixed, bool counts,
                            uint32_t count, const AscendC::GatherMaskParams& params)
{
    const bool longRepeats = counts && ARCH != 2002;
    if (counts) {
        CheckRange("GatherMask", "mask", count, 1, INT32_MAX);
        CheckNotEmpty("GatherMask", longRepeats && params.repeatTimes == 0);
    }
    Irregular instruction("GatherMask", counts ? Unmasked(Counted(count)) : WholeRepeats(params.repeatTimes), src.bits);
    src.strides = {params.src0BlockStride, params.src0RepeatStride};
    const uint32_t size = src.bits / 8;
    const uint64_t patternPitch = params.src1RepeatStride * BLOCK_BYTES;
    uint64_t kept = 0;
    for (uint32_t outer = 0; outer < (longRepeats ? params.repeatTimes : 1); ++outer) {
        for (uint32_t inner = 0; inner < instruction.repeats; ++inner) {
            Row bits;
            std::memset(bits.data, fixed, sizeof(bits.data));
            if (pattern != nullptr) {
                const uint64_t offset =
                    longRepeats ? outer * patternPitch + inner * instruction.lanes / 8 : inner * patternPitch;
                bits = instruction.ReadBits(*pattern, offset, inner);
            }
            Row row = instruction.Load(longRepeats ? LongRepeat(src, outer) : src, inner);
            uint32_t taken = 0;
            for (uint32_t at = 0; at < instruction.lanes && instruction.IsActive(inner, at); ++at) {
                AQ_CHECK(!BitAt(bits.undefined, at), UNINITIALISED,
                         "GatherMask's pattern comes from memory that was never written");
                if (BitAt(bits.data, at)) {
                    CopySpan(row, size * taken++, row, size * at, size);
                }
            }
            instruction.Write(dst, kept * size, row, 0, taken * size);
            kept += taken;
        }
    }
    AscendC::SetMaskNorm();
    if constexpr (ARCH != 3510) {
        SetMaskRegister(0, count);
    }
    // The scalar unit fetches the count whether or not the kernel uses it. The ascend950 works out that of whole
    // repeats.
    if (ARCH != 3510 || counts || fixed != 0xFF) {
        Stall<Pipe::V>();
    }
    return kept;
}

template <typename T>
constexpr void RequireGatherMask()
{
    AQ_REQUIRE_TYPE(GatherMask, T, false, WORDS | INTS8, 0, WORDS, WORDS & ~BF16);
}

// Between two tensors that take turns, and the sequence that they make, which is cut in two after `first` elements.
template <typename T, bool weaves>
AQ_INLINE void Weave(const char* name, const LocalView (&turns)[2], const LocalView (&sequence)[2], int32_t first,
                     int parts)
{
    AQ_REQUIRE_TYPE(Interleave or DeInterleave, T, true, WORDS | INTS8 | INTS64);
    Irregular instruction(name, Counted(first), 8 * sizeof(T));
    AQ_CHECK(first % 2 == 0, ARGUMENT, "%s is given a count of %d, which must be even", name, first);
    Row row;
    for (int64_t at = 0; at < int64_t{first} * parts; ++at) {
        const uint64_t inTurn = at / 2 * sizeof(T);
        const uint64_t inSequence = at % first * sizeof(T);
        instruction.Read(weaves ? turns[at % 2] : sequence[at / first], weaves ? inTurn : inSequence, row, 0, sizeof(T),
                         true);
        instruction.Write(weaves ? sequence[at / first] : turns[at % 2], weaves ? inSequence : inTurn, row, 0,
                          sizeof(T));
    }
}

}  // namespace aqemu::vec

namespace AscendC {

template <typename T>
AQ_INLINE void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& srcOffset,
                      const uint32_t srcBaseOffset, const uint32_t count)
{
    aqemu::vec::GatherOf<true>(aqemu::vec::Counted(count), dst, src, srcOffset, srcBaseOffset);
}

template <typename T>
AQ_INLINE void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& srcOffset,
                      const uint32_t srcBaseOffset, aqemu::vec::ConstMask mask, aqemu::vec::Repeats repeatTime,
                      const uint16_t dstRepStride)
{
    using namespace aqemu::vec;
    GatherOf<false>(Repeated<true>(mask, repeatTime, Strides{1, dstRepStride}), dst, src, srcOffset, srcBaseOffset);
}

template <typename T>
AQ_INLINE void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offset,
                       aqemu::vec::Repeats repeatTime, const GatherRepeatParams& repeatParams)
{
    using namespace aqemu::vec;
    AQ_REQUIRE_TYPE(Gatherb, T, false, WORDS | INTS8 | INTS64, 0, TYPES<uint16_t, uint32_t>);
    Form form = WholeRepeats(repeatTime);
    const bool meansOne = aqemu::ARCH == 2201 && repeatParams.dstBlkStride == 0;
    form.strides[0] = {meansOne ? 1 : repeatParams.dstBlkStride, repeatParams.dstRepStride};
    GatherRows("Gatherb", form, dst, src, offset, 0, aqemu::BLOCK_BYTES);
    if constexpr (aqemu::ARCH == 2201) {
        ResetMask();
    }
}

template <typename T>
AQ_INLINE void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& dstOffset,
                       const uint32_t dstBaseAddr, const uint32_t count)
{
    aqemu::vec::ScatterOf<true>(aqemu::vec::Counted(count), dst, src, dstOffset, dstBaseAddr);
}

template <typename T>
AQ_INLINE void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& dstOffset,
                       const uint32_t dstBaseAddr, aqemu::vec::ConstMask mask, aqemu::vec::Repeats repeatTime,
                       const uint8_t srcRepStride)
{
    using namespace aqemu::vec;
    ScatterOf<false>(Repeated<true>(mask, repeatTime, Strides{}, {1, srcRepStride}), dst, src, dstOffset, dstBaseAddr);
}

template <typename T, typename U, GatherMaskMode mode = defaultGatherMaskMode>
AQ_INLINE void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<U>& src1Pattern,
                          const bool reduceMode, const uint32_t mask, const GatherMaskParams& gatherMaskParams,
                          uint64_t& rsvdCnt)
{
    aqemu::vec::RequireGatherMask<T>();
    static_assert(std::is_same_v<U, aqemu::BitsOf<T>>,
                  "GatherMask's pattern must be unsigned, and as wide as the data");
    rsvdCnt = aqemu::Sanitizer().lastGathered =
        aqemu::vec::Compress(dst, src0, &src1Pattern, 0, reduceMode, mask, gatherMaskParams);
}

template <typename T, GatherMaskMode mode = defaultGatherMaskMode>
AQ_INLINE void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const uint8_t src1Pattern,
                          const bool reduceMode, const uint32_t mask, const GatherMaskParams& gatherMaskParams,
                          uint64_t& rsvdCnt)
{
    using namespace aqemu::vec;
    RequireGatherMask<T>();
    constexpr uint8_t PATTERNS[] = {0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF};
    CheckRange("GatherMask", "src1Pattern", src1Pattern, 1, aqemu::ARCH == 2002 ? 6 : 7);
    rsvdCnt = aqemu::Sanitizer().lastGathered =
        Compress(dst, src0, nullptr, PATTERNS[src1Pattern - 1], reduceMode, mask, gatherMaskParams);
}

template <typename T>
AQ_INLINE void Interleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                          const LocalTensor<T>& src1, const int32_t count)
{
    aqemu::vec::Weave<T, true>("Interleave", {src0, src1}, {dst0, dst1}, count, 2);
}

template <typename T>
AQ_INLINE void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                            const LocalTensor<T>& src1, const int32_t count)
{
    aqemu::vec::Weave<T, false>("DeInterleave", {dst0, dst1}, {src0, src1}, count, 2);
}

template <typename T>
AQ_INLINE void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src,
                            const int32_t srcCount)
{
    aqemu::vec::Weave<T, false>("DeInterleave", {dst0, dst1}, {src, src}, srcCount, 1);
}

}  // namespace AscendC
