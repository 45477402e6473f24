// Add's arithmetic on the tensor API, which adds only half, float, int16_t and int32_t. Tiling knows each one's
// scratch.
#ifndef AQ_OP_KERNEL_ADD_910B_H
#define AQ_OP_KERNEL_ADD_910B_H

#include "common/broadcast.h"

namespace aq {

// And and Or take only these.
using Shorts = AscendC::LocalTensor<int16_t>;

template <typename T>
__aicore__ inline Shorts AsShorts(const AscendC::LocalTensor<T>& tensor)
{
    return tensor.template ReinterpretCast<int16_t>();
}

template <typename Y>
class Sum {
public:
    __aicore__ inline void Init(AscendC::TPipe&, uint32_t) {}

    template <typename X1, typename X2>
    __aicore__ inline void Compute(const AscendC::LocalTensor<Y>& y, const AscendC::LocalTensor<X1>& x1,
                                   const AscendC::LocalTensor<X2>& x2, uint32_t count)
    {
        if constexpr (sizeof(X1) < sizeof(Y)) {
            Ordered(count).Cast(y, x1, AscendC::RoundMode::CAST_NONE);
            Compute(y, y, x2, count);
        } else if constexpr (sizeof(X2) < sizeof(Y)) {
            Compute(y, x2, x1, count);
        } else {
            Ordered(count).Add(y, x1, x2);
        }
    }
};

#if __NPU_ARCH__ != 2002
// float has over twice the bits, so the two roundings come out as one.
template <>
class Sum<bfloat16_t> {
public:
    using Tile = AscendC::LocalTensor<bfloat16_t>;

    __aicore__ inline void Init(AscendC::TPipe& pipe, uint32_t capacity)
    {
        left_ = Allocate<float>(pipe, 2 * capacity * sizeof(float));
        right_ = left_[capacity];
    }

    __aicore__ inline void Compute(const Tile& y, const Tile& x1, const Tile& x2, uint32_t count)
    {
        const Ordered v(count);
        v.Cast(left_, x1, AscendC::RoundMode::CAST_NONE);
        v.Cast(right_, x2, AscendC::RoundMode::CAST_NONE);
        v.Add(left_, left_, right_);
        v.Cast(y, left_, AscendC::RoundMode::CAST_RINT);
    }

private:
    AscendC::LocalTensor<float> left_;
    AscendC::LocalTensor<float> right_;
};
#endif

// Two bytes to a lane. The low and the high ones are added apart, so that no carry crosses.
template <>
class Sum<uint8_t> {
public:
    using Tile = AscendC::LocalTensor<uint8_t>;

    __aicore__ inline void Init(AscendC::TPipe& pipe, uint32_t capacity)
    {
        const uint32_t lanes = capacity / 2;
        lows_ = Allocate<int16_t>(pipe, 4 * capacity);
        highs_ = lows_[lanes];
        left_ = highs_[lanes];
        right_ = left_[lanes];
        Ordered(lanes).Duplicate(lows_, int16_t{0xFF});
        Ordered(lanes).Duplicate(highs_, int16_t{~0xFF});
    }

    __aicore__ inline void Compute(const Tile& y, const Tile& x1, const Tile& x2, uint32_t count)
    {
        const Ordered v((count + 1) / 2);
        const Shorts sum = AsShorts(y);
        v.And(left_, AsShorts(x1), lows_);
        v.And(right_, AsShorts(x2), lows_);
        v.Add(sum, left_, right_);
        v.And(sum, sum, lows_);
        v.And(left_, AsShorts(x1), highs_);
        v.Add(left_, left_, AsShorts(x2));
        v.And(left_, left_, highs_);
        v.Or(sum, sum, left_);
    }

private:
    Shorts lows_;
    Shorts highs_;
    Shorts left_;
    Shorts right_;
};

// Both words are added at once, and each low word's carry then goes to the high one.
template <>
class Sum<int64_t> {
public:
    using Tile = AscendC::LocalTensor<int64_t>;

    __aicore__ inline void Init(AscendC::TPipe& pipe, uint32_t capacity)
    {
        const uint32_t words = 2 * capacity;
        previous_ = Allocate<int32_t>(pipe, 3 * words * sizeof(int32_t));
        carries_ = previous_[words];
        other_ = carries_[words];
        Ordered(words).CreateVecIndex(previous_, -1);
        // The first word has none. Its lane is masked, but CANN wants every offset inside UB.
        Ordered(words).Maxs(previous_, previous_, 0);
        Ordered(words).Muls(previous_, previous_, static_cast<int32_t>(sizeof(int32_t)));
    }

    __aicore__ inline void Compute(const Tile& y, const Tile& x1, const Tile& x2, uint32_t count)
    {
        const Ints sum = y.ReinterpretCast<int32_t>();
        const Ordered words(2 * count);
        const Ordered bits(4 * count);
        words.Add(sum, x1.ReinterpretCast<int32_t>(), x2.ReinterpretCast<int32_t>());
        // A word carries if its top bit is set in both inputs, or in either and not in the sum.
        bits.Not(AsShorts(carries_), AsShorts(sum));
        bits.Or(AsShorts(other_), AsShorts(x1), AsShorts(x2));
        bits.And(AsShorts(carries_), AsShorts(carries_), AsShorts(other_));
        bits.And(AsShorts(other_), AsShorts(x1), AsShorts(x2));
        bits.Or(AsShorts(carries_), AsShorts(carries_), AsShorts(other_));
        // To -1 or 0. The ascend310p has no shifts.
        words.Maxs(carries_, carries_, -1);
        words.Mins(carries_, carries_, 0);

        uint64_t highWords[2] = {0xAAAAAAAAAAAAAAAA, 0};
        const uint8_t repeats = static_cast<uint8_t>((2 * count + REPEAT_WORDS - 1) / REPEAT_WORDS);
        AscendC::Gather(other_, carries_, previous_.ReinterpretCast<uint32_t>(), 0, highWords, repeats, REPEAT_BLOCKS);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Sub(sum, sum, other_, highWords, repeats, AscendC::BinaryRepeatParams());
    }

private:
    Ints previous_;  // the byte offset of the word before each
    Ints carries_;
    Ints other_;
};

class BoolSum {
public:
    using Tile = AscendC::LocalTensor<uint8_t>;

    __aicore__ inline void Init(AscendC::TPipe& pipe, uint32_t capacity)
    {
        wide_ = Allocate<half>(pipe, capacity * sizeof(half));
    }

    __aicore__ inline void Compute(const Tile& y, const Tile& x1, const Tile& x2, uint32_t count)
    {
        Ordered((count + 1) / 2).Or(AsShorts(y), AsShorts(x1), AsShorts(x2));
        const Ordered v(count);
        v.Cast(wide_, y, AscendC::RoundMode::CAST_NONE);
        v.Mins(wide_, wide_, static_cast<half>(1));
        v.Cast(y, wide_, AscendC::RoundMode::CAST_NONE);
    }

private:
    AscendC::LocalTensor<half> wide_;
};

}  // namespace aq

#endif
