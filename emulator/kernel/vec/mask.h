// The mask register, and the three forms in which a tensor-level call chooses its elements.
#pragma once

#include "../system.h"

namespace AscendC {

enum class MaskMode : uint8_t { NORMAL, COUNTER };

constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};
constexpr int32_t DEFAULT_BLK_NUM = 8;
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
constexpr int32_t MAX_REPEAT_TIMES = 255;

struct UnaryRepeatParams {
    UnaryRepeatParams() = default;
    AQ_INLINE UnaryRepeatParams(uint16_t dstBlk, uint16_t srcBlk, uint8_t dstRep, uint8_t srcRep, bool upper = false)
        : dstBlkStride(dstBlk), srcBlkStride(srcBlk), dstRepStride(dstRep), srcRepStride(srcRep), halfBlock(upper)
    {
    }

    uint16_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint16_t srcBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t srcRepStride = DEFAULT_REPEAT_STRIDE;
    bool halfBlock = false;
};

// Where a call takes a scalar from a tensor: 0 for the left operand, 1 for the right.
struct BinaryConfig {
    int8_t scalarTensorIndex = 1;
};

inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG = {};

struct BinaryDefaultType {};

struct BinaryRepeatParams {
    BinaryRepeatParams() = default;
    AQ_INLINE BinaryRepeatParams(uint8_t dstBlk, uint8_t src0Blk, uint8_t src1Blk, uint8_t dstRep, uint8_t src0Rep,
                                 uint8_t src1Rep)
        : dstBlkStride(dstBlk),
          src0BlkStride(src0Blk),
          src1BlkStride(src1Blk),
          dstRepStride(dstRep),
          src0RepStride(src0Rep),
          src1RepStride(src1Rep)
    {
    }

    uint8_t dstBlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src0BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t src1BlkStride = DEFAULT_BLK_STRIDE;
    uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src0RepStride = DEFAULT_REPEAT_STRIDE;
    uint8_t src1RepStride = DEFAULT_REPEAT_STRIDE;
};

}  // namespace AscendC

namespace aqemu::vec {

// Stands for both of a call's overloads: a number of leading lanes, or an array with a bit for each lane.
template <typename Word>
struct MaskOf {
    AQ_INLINE MaskOf(uint64_t leading) : count(leading) {}
    AQ_INLINE MaskOf(Word* words) : bits(words) {}

    int64_t count = 0;
    const uint64_t* bits = nullptr;
};

using Mask = MaskOf<uint64_t>;
using ConstMask = MaskOf<const uint64_t>;

// A repeat count. CANN takes a uint8_t, in which 256 becomes 0 without a word.
struct Repeats {
    AQ_INLINE Repeats(int64_t times) : times_(times)
    {
        AQ_CHECK(times == times_, ARGUMENT, "a repeatTime of %ld does not fit its uint8_t, and would become %u", times,
                 times_);
    }

    AQ_INLINE operator uint8_t() const { return times_; }

private:
    uint8_t times_;
};

// In blocks of 32 bytes.
struct Strides {
    static constexpr int64_t DENSE = INT64_MIN;  // each repeat starts where the last one ended

    int64_t block = 1;
    int64_t repeat = DENSE;
};

struct Form {
    bool counted;
    bool setsMask;
    int64_t count;  // of all elements if `counted`, else the contiguous mask
    const uint64_t* bits;
    int64_t times;
    Strides strides[3];  // of the destination, then of the sources that are vectors
    bool ignoresMask = false;
};

// The ascend950 ignores isSetMask in this form.
template <bool isSetMask = true>
AQ_INLINE Form Counted(int64_t count)
{
    return {true, isSetMask || ARCH == 3510, count, nullptr, 1, {}};
}

template <bool isSetMask, typename Word>
AQ_INLINE Form Repeated(MaskOf<Word> mask, int64_t times, Strides dst, Strides src0 = {}, Strides src1 = {})
{
    return {false, isSetMask, mask.count, mask.bits, times, {dst, src0, src1}};
}

template <bool isSetMask, typename Word>
AQ_INLINE Form Repeated(MaskOf<Word> mask, int64_t times, const AscendC::UnaryRepeatParams& p)
{
    return Repeated<isSetMask>(mask, times, Strides{p.dstBlkStride, p.dstRepStride}, {p.srcBlkStride, p.srcRepStride});
}

template <bool isSetMask, typename Word>
AQ_INLINE Form Repeated(MaskOf<Word> mask, int64_t times, const AscendC::BinaryRepeatParams& p)
{
    return Repeated<isSetMask>(mask, times, Strides{p.dstBlkStride, p.dstRepStride}, {p.src0BlkStride, p.src0RepStride},
                               {p.src1BlkStride, p.src1RepStride});
}

// For the instructions that neither use nor change the mask register.
AQ_INLINE Form Unmasked(Form form)
{
    form.setsMask = form.ignoresMask = true;
    form.count = form.counted ? form.count : REGISTER_BYTES;
    form.bits = nullptr;
    return form;
}

AQ_INLINE Form WholeRepeats(int64_t times)
{
    return Unmasked(Repeated<true>(Mask(AscendC::MASK_PLACEHOLDER), times, Strides{}));
}

// One word of a mask whose first `count` bits are set.
AQ_LAMBDA constexpr uint64_t LeadingBits(int64_t count, int word)
{
    const int64_t inWord = count - 64 * word;
    return inWord <= 0 ? 0 : inWord >= 64 ? ~0ULL : (1ULL << inWord) - 1;
}

AQ_INLINE bool InCounterMode() { return thisCore->ctrl >> ctrl::MASK_COUNTS & 1; }

AQ_INLINE void SetMaskRegister(uint64_t high, uint64_t low)
{
    thisCore->vectorMask[0] = low;
    thisCore->vectorMask[1] = high;
}

}  // namespace aqemu::vec

namespace AscendC {

AQ_INLINE void SetMaskCount() { aqemu::SetCtrl<aqemu::ctrl::MASK_COUNTS, aqemu::ctrl::MASK_COUNTS>(1); }

AQ_INLINE void SetMaskNorm()
{
    if (aqemu::vec::InCounterMode()) {
        aqemu::SetCtrl<aqemu::ctrl::MASK_COUNTS, aqemu::ctrl::MASK_COUNTS>(0);
    }
}

AQ_INLINE void ResetMask() { aqemu::vec::SetMaskRegister(~0ULL, ~0ULL); }

template <typename T, MaskMode mode = MaskMode::NORMAL>
AQ_INLINE void SetVectorMask(const uint64_t maskHigh, const uint64_t maskLow)
{
    AQ_CHECK(mode == MaskMode::NORMAL || maskHigh == 0, ARGUMENT,
             "SetVectorMask is given a maskHigh of %lu, and counter mode needs 0", maskHigh);
    aqemu::vec::SetMaskRegister(maskHigh, maskLow);
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
AQ_INLINE void SetVectorMask(int32_t len)
{
    using namespace aqemu::vec;
    AQ_CHECK(len >= 0, ARGUMENT, "SetVectorMask is given a length of %d", len);
    if constexpr (mode == MaskMode::COUNTER) {
        SetMaskRegister(0, len);
    } else {
        SetMaskRegister(LeadingBits(len, 1), LeadingBits(len, 0));
    }
}

}  // namespace AscendC
