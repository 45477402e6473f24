// The largest magnitude of each group, on the tensor API.
#pragma once

#include "../pipeline/amax_window.h"
#include "../pipeline/runs.h"
#include "magnitudes.h"

namespace aq {

// Raises each lane of one repeat to the words [from, to) that fall in it. Only in 32-bit lanes may a repeat take up the
// result of the one before.
__aicore__ inline void RaiseLanes(const Tile<int32_t>& lanes, const Tile<int32_t>& words, uint32_t from, uint32_t to)
{
    for (Repeats steps(from, to); steps.Next();) {
        AscendC::Max(lanes, words[steps.start], lanes, steps.mask, steps.repeats, {1, 1, 1, 0, 8, 0});
        AscendC::PipeBarrier<PIPE_V>();
    }
}

// The largest of some words that are not negative. The reductions take no integers, so halving and the scalar unit
// finish it. The caller must then Await S_V.
__aicore__ inline int32_t LargestWord(const Tile<int32_t>& words, const Tile<int32_t>& lanes, uint32_t count)
{
    constexpr uint32_t BLOCK = REPEAT_WORDS / REPEAT_BLOCKS;
    Ordered(REPEAT_WORDS).Duplicate(lanes, 0);
    RaiseLanes(lanes, words, 0, count);
    for (uint32_t left = REPEAT_WORDS / 2; left >= BLOCK; left /= 2) {
        Ordered(left).Max(lanes, lanes, lanes[left]);
    }
    Await<HardEvent::V_S>();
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
class GroupMaxima : public AmaxWindow<MagnitudeBits<X>> {
public:
    using Bits = MagnitudeBits<X>;

    // Tiles of x should come next in UB, where they lie a multiple of 512 bytes from the masks.
    __aicore__ inline GroupMaxima(TPipe& pipe, GM_ADDR amax, const GroupTiling& tiling)
        : AmaxWindow<Bits>(pipe, amax, tiling.layout.groups),
          work_(Allocate<float>(pipe, MaximaUb(sizeof(X), tiling.layout.rowElements).For(tiling.split.tile))),
          masks_(As<int16_t>(work_[tiling.split.tile + BANK_SHIFT / sizeof(float)])),
          lanes_(As<int32_t>(masks_[2 * REPEAT_SHORTS])),
          folded_(NARROW && tiling.layout.rowElements % FOLDED_ROW == 0)
    {
        PrepareMasks<X>(masks_);
        ZeroWords(lanes_, RUNNING_MAXIMA * REPEAT_WORDS + GROUP_WINDOW);
    }

    // Raises the maxima with each run of the current tile.
    template <typename Tiles>
    __aicore__ inline void Observe(Tiles& tiles)
    {
        const uint32_t magnitudeBytes = AscendC::AlignUp(tiles.Count(), SPLIT_UNIT) * sizeof(int16_t);
        Prepare(tiles.Values(), As<uint8_t>(work_)[magnitudeBytes], tiles.Count());
        for (GroupRun run; tiles.Next(run);) {
            Raise(run);
        }
    }

    // A tile of floats and BANK_SHIFT. It is free after Prepare if x has 16 bits, and else after each run's Raise.
    __aicore__ inline const Tile<float>& Work() const { return work_; }

    // Comes before a tile's runs. If x has 16 bits, it needs a spare byte for each element until the last of them.
    __aicore__ inline void Prepare(const Tile<X>& x, const Tile<uint8_t>& spare, uint32_t count)
    {
        const Tile<int16_t> magnitudes = As<int16_t>(work_);
        FindMagnitudes(magnitudes, x, masks_, count);
        if constexpr (!NARROW) {
            words_ = As<int32_t>(magnitudes);
        } else if (folded_) {
            Fold(As<int16_t>(spare), magnitudes, count);
            Fold(magnitudes, As<int16_t>(spare), count / 2);
            words_ = As<int32_t>(spare);
            Ordered(count / 4).Cast(As<float>(words_), magnitudes, RoundMode::CAST_NONE);
        } else {
            words_ = As<int32_t>(masks_[RUNNING_MAXIMA_BYTES / sizeof(int16_t)]);
            Ordered(count).Cast(As<float>(words_), magnitudes, RoundMode::CAST_NONE);
        }
    }

    __aicore__ inline void Raise(const GroupRun& run)
    {
        if (stale_) {
            ZeroWords(lanes_, RUNNING_MAXIMA * REPEAT_WORDS + GROUP_WINDOW);
            stale_ = false;
        } else if (run.slot - firstSlot_ >= RUNNING_MAXIMA) {
            Reduce();
            ZeroWords(lanes_, repeats_ * REPEAT_WORDS);
            firstSlot_ = run.slot;
        }
        repeats_ = run.slot - firstSlot_ + 1;
        const uint32_t folds = folded_ ? 2 : 0;
        RaiseLanes(lanes_[(repeats_ - 1) * REPEAT_WORDS], words_, run.from >> folds, run.to >> folds);
    }

    // The window gets its maxima only here.
    __aicore__ inline void Close()
    {
        if (this->used_ > 0) {
            Reduce();
            if constexpr (NARROW) {
                Ordered(this->used_).Cast(this->window_, Reduced(), RoundMode::CAST_RINT);
            }
            firstSlot_ = 0;
            stale_ = true;
            AmaxWindow<Bits>::Close();
        }
    }

private:
    static constexpr bool NARROW = sizeof(X) == sizeof(int16_t);

    __aicore__ inline Tile<float> Reduced() const
    {
        return NARROW ? As<float>(lanes_[RUNNING_MAXIMA * REPEAT_WORDS]) : As<float>(this->window_);
    }

    __aicore__ inline void Reduce() const
    {
        AscendC::ReduceRepeat<AscendC::ReduceType::MAX>(Reduced()[firstSlot_], As<float>(lanes_), int32_t{REPEAT_WORDS},
                                                        static_cast<int32_t>(repeats_), 1, 1, REPEAT_BLOCKS,
                                                        AscendC::ReduceOrder::ORDER_ONLY_VALUE);
        AscendC::PipeBarrier<PIPE_V>();
    }

    Tile<float> work_;
    Tile<int16_t> masks_;
    Tile<int32_t> lanes_;  // and after them, the reduced maxima of 16-bit elements
    Tile<int32_t> words_;
    uint32_t firstSlot_ = 0;  // that of the first repeat of lanes
    uint32_t repeats_ = 0;
    bool folded_;
    bool stale_ = false;  // the lanes hold a closed window's maxima
};

}  // namespace aq
