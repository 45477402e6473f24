// The largest magnitude of parts of tiles, on the tensor API.
#ifndef AQ_OP_KERNEL_COMMON_MAGNITUDES_910B_H
#define AQ_OP_KERNEL_COMMON_MAGNITUDES_910B_H

#include "group_amax.h"
#include "ordered.h"
#include "repeats.h"

namespace aq {

// Raises each lane of one repeat to the words [from, to) that fall in it. Only in 32-bit lanes may a repeat take up the
// result of the one before.
__aicore__ inline void RaiseLanes(const Ints& lanes, const Ints& words, uint32_t from, uint32_t to)
{
    for (Repeats steps(from, to); steps.Next();) {
        AscendC::Max(lanes, words[steps.start], lanes, steps.mask, steps.repeats, {1, 1, 1, 0, 8, 0});
        AscendC::PipeBarrier<PIPE_V>();
    }
}

// The largest of some words that are not negative. The reductions take no integers, so halving and the scalar unit
// finish it. The caller must then Await S_V.
__aicore__ inline int32_t LargestWord(const Ints& words, const Ints& lanes, uint32_t count)
{
    constexpr uint32_t BLOCK = REPEAT_WORDS / REPEAT_BLOCKS;
    Ordered(REPEAT_WORDS).Duplicate(lanes, 0);
    RaiseLanes(lanes, words, 0, count);
    for (uint32_t left = REPEAT_WORDS / 2; left >= BLOCK; left /= 2) {
        Ordered(left).Max(lanes, lanes, lanes[left]);
    }
    Await<AscendC::HardEvent::V_S>();
    int32_t most = 0;
    for (uint32_t i = 0; i < BLOCK; ++i) {
        const int32_t lane = lanes.GetValue(i);
        most = lane > most ? lane : most;
    }
    return most;
}

// Each of several neighbouring groups keeps its maximum in a repeat of lanes, from tile to tile, and one reduction
// finishes them all. So a group costs one instruction in each tile, and the scalar unit never waits. The reductions
// take only floats: the bits of a 16-bit magnitude are converted to one, and back at the end.
template <typename X>
class RunningMaxima {
public:
    using Bits = MagnitudeBits<X>;
    using Shorts = AscendC::LocalTensor<int16_t>;

    // The tile is a multiple of 512. Tiles of x should lie a multiple of 512 bytes from what this allocates.
    __aicore__ inline void Init(AscendC::TPipe& pipe, uint32_t tile, int64_t rowElements)
    {
        folded_ = NARROW && rowElements % FOLDED_ROW == 0;
        pipe.InitBuffer(buffer_, RUNNING_MAXIMA_BYTES + (NARROW && !folded_ ? tile * sizeof(float) : 0));
        masks_ = buffer_.Get<int16_t>();
        lanes_ = buffer_.Get<int32_t>()[2 * REPEAT_WORDS];
        Ordered(2 * REPEAT_WORDS).Duplicate(buffer_.Get<int32_t>(), NARROW ? 0x7FFF7FFF : 0x7FFFFFFF);
        Ordered(RUNNING_MAXIMA * REPEAT_WORDS + GROUP_WINDOW).Duplicate(lanes_, 0);
    }

    // Takes room for a copy of x, and a spare byte for each element. Raise reads that copy if x has 32 bits, and
    // otherwise only the spare bytes.
    __aicore__ inline void Begin(const AscendC::LocalTensor<X>& x, const Shorts& magnitudes,
                                 const AscendC::LocalTensor<uint8_t>& spare, uint32_t count)
    {
        // The even and the odd repeats each take their mask from the other half of the banks.
        const Shorts bits = x.template ReinterpretCast<int16_t>();
        const uint8_t pairs = PairsOfRepeats(count * sizeof(X) / sizeof(int16_t));
        AscendC::And(magnitudes, bits, masks_[LANES], LANES, pairs, {1, 1, 1, 16, 16, 0});
        AscendC::And(magnitudes[LANES], bits[LANES], masks_, LANES, pairs, {1, 1, 1, 16, 16, 0});
        AscendC::PipeBarrier<PIPE_V>();
        if constexpr (!NARROW) {
            words_ = magnitudes.ReinterpretCast<int32_t>();
        } else if (folded_) {
            Fold(spare.ReinterpretCast<int16_t>(), magnitudes, count);
            Fold(magnitudes, spare.ReinterpretCast<int16_t>(), count / 2);
            words_ = spare.ReinterpretCast<int32_t>();
            Ordered(count / 4).Cast(AsFloats(words_), magnitudes, AscendC::RoundMode::CAST_NONE);
        } else {
            words_ = buffer_.Get<int32_t>()[RUNNING_MAXIMA_BYTES / sizeof(int32_t)];
            Ordered(count).Cast(AsFloats(words_), magnitudes, AscendC::RoundMode::CAST_NONE);
        }
    }

    // Takes the tile's elements [from, to) into this slot's maximum. A window's slots start at 0 and never go back.
    __aicore__ inline void Raise(const AscendC::LocalTensor<Bits>& maxima, uint32_t slot, uint32_t from, uint32_t to)
    {
        if (settled_) {
            Ordered(RUNNING_MAXIMA * REPEAT_WORDS + GROUP_WINDOW).Duplicate(lanes_, 0);
            settled_ = false;
        } else if (slot - first_ >= RUNNING_MAXIMA) {
            Reduce(maxima);
            Ordered(used_ * REPEAT_WORDS).Duplicate(lanes_, 0);
            first_ = slot;
        }
        used_ = slot - first_ + 1;
        const uint32_t folds = folded_ ? 2 : 0;
        RaiseLanes(lanes_[(slot - first_) * REPEAT_WORDS], words_, from >> folds, to >> folds);
    }

    // Completes the window's first maxima.
    __aicore__ inline void Settle(const AscendC::LocalTensor<Bits>& maxima, uint32_t slots)
    {
        Reduce(maxima);
        if constexpr (NARROW) {
            Ordered(slots).Cast(maxima, Reduced(maxima), AscendC::RoundMode::CAST_RINT);
        }
        first_ = 0;
        settled_ = true;
    }

private:
    static constexpr bool NARROW = sizeof(X) == sizeof(int16_t);
    static constexpr uint64_t LANES = 2 * REPEAT_WORDS;

    __aicore__ static inline uint8_t PairsOfRepeats(uint32_t lanes)
    {
        return static_cast<uint8_t>((lanes + 2 * LANES - 1) / (2 * LANES));
    }

    // Each block of the result is the larger of two neighbours.
    __aicore__ static inline void Fold(const Shorts& dst, const Shorts& src, uint32_t count)
    {
        AscendC::Max(dst, src, src[LANES / REPEAT_BLOCKS], LANES, PairsOfRepeats(count), {1, 2, 2, 8, 16, 16});
        AscendC::PipeBarrier<PIPE_V>();
    }

    __aicore__ inline AscendC::LocalTensor<float> Reduced(const AscendC::LocalTensor<Bits>& maxima) const
    {
        return NARROW ? AsFloats(lanes_[RUNNING_MAXIMA * REPEAT_WORDS]) : AsFloats(maxima);
    }

    __aicore__ inline void Reduce(const AscendC::LocalTensor<Bits>& maxima) const
    {
        AscendC::ReduceRepeat<AscendC::ReduceType::MAX>(Reduced(maxima)[first_], AsFloats(lanes_),
                                                        int32_t{REPEAT_WORDS}, static_cast<int32_t>(used_), 1, 1,
                                                        REPEAT_BLOCKS, AscendC::ReduceOrder::ORDER_ONLY_VALUE);
        AscendC::PipeBarrier<PIPE_V>();
    }

    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
    Shorts masks_;
    Ints lanes_;  // and after them, the reduced maxima of 16-bit elements
    Ints words_;
    uint32_t first_ = 0;  // the slot of the first repeat of lanes
    uint32_t used_ = 0;
    bool folded_;
    bool settled_ = false;
};

}  // namespace aq

#endif
