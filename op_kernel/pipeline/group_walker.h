#pragma once

#include "tiles.h"
#include AQ_PATH(../AQ_API/list_summary.h)

namespace aq {

// On a share of up to this many elements, it pays to start loading x before the list is in, although that tile may turn
// out to be padding.
constexpr int64_t SHORT_SHARE = 1 << 17;

// Finds the group of each element, going forward. The host never sees a list that lives on the device, so every end is
// clamped here to [previous end, rows]: no list can lead a kernel out of bounds.
// To know where groups start, it must pass over fewer of them unseen.
template <typename Index, bool knowsStarts = false>
class GroupWalker {
public:
    __aicore__ inline GroupWalker(TPipe& pipe, GM_ADDR list, const GroupLayout& layout)
        : layout_(layout),
          list_(InGm<Index>(list)),
          window_(Allocate<Index>(pipe, GROUP_WALKER_BYTES)),
          summary_(window_[GROUP_WINDOW * sizeof(int64_t) / sizeof(Index)])
    {
    }

    // Starts to load a window of the list, for searches from this element on. The list goes through UB, since scalar
    // reads of GM would miss the cache every 64 bytes.
    __aicore__ inline void Prefetch(int64_t element)
    {
        const uint32_t count = PieceLength(next_, layout_.groups, GROUP_WINDOW);
        Await<HardEvent::S_MTE2>();
        CopyIn(window_, list_[next_], count);
        loaded_ = next_;
        summarized_ = summary_.Build(window_, list_[next_], count, layout_, knowsStarts ? 0 : element) * GROUP_BATCH;
        ready_.Set();
    }

    // Moves on to the group that holds this element. False if it lies after the last group.
    __aicore__ inline bool Seek(int64_t element)
    {
        while (End() <= element) {
            while (untried_ == 0) {
                if (next_ == layout_.groups) {
                    return false;
                }
                NextStretch(element);
            }
            group_ = stretch_ + LowestBit(untried_);
            untried_ &= untried_ - 1;
            startRow_ = endRow_;
            endRow_ = EndAfter(window_.GetValue(group_ % GROUP_WINDOW));
        }
        return true;
    }

    // For the same searches again.
    __aicore__ inline void Rewind()
    {
        next_ = 0;
        untried_ = 0;
        endRow_ = 0;
    }

    __aicore__ inline uint32_t Group() const { return group_; }

    __aicore__ inline int64_t Start() const
    {
        static_assert(knowsStarts);
        return startRow_ * layout_.rowElements;
    }

    // The element after the group's last.
    __aicore__ inline int64_t End() const { return endRow_ * layout_.rowElements; }

private:
    static constexpr uint32_t WORD = 64;

    __aicore__ static inline uint32_t LowestBit(uint64_t bits)
    {
        const uint64_t bit = bits & (0 - bits);
        return 32 * ((bit & 0xFFFFFFFF00000000) != 0) + 16 * ((bit & 0xFFFF0000FFFF0000) != 0) +
               8 * ((bit & 0xFF00FF00FF00FF00) != 0) + 4 * ((bit & 0xF0F0F0F0F0F0F0F0) != 0) +
               2 * ((bit & 0xCCCCCCCCCCCCCCCC) != 0) + ((bit & 0xAAAAAAAAAAAAAAAA) != 0);
    }

    // Takes up the next batch of groups, or else the next word of candidates.
    __aicore__ inline void NextStretch(int64_t element)
    {
        const uint32_t slot = next_ % GROUP_WINDOW;
        if (next_ - slot != loaded_) {
            Prefetch(element);
        }
        ready_.Wait();
        if (slot < summarized_ && SkipBatch(slot, element)) {
            return;
        }
        const uint32_t count = PieceLength(next_, layout_.groups, summarized_ > 0 ? GROUP_BATCH : WORD);
        untried_ = ~0ULL >> (WORD - count) & summary_.Candidates(slot);
        stretch_ = next_;
        next_ += count;
    }

    __aicore__ inline int64_t EndAfter(int64_t entry) const
    {
        const int64_t from = layout_.holdsCounts ? 0 : endRow_;
        const int64_t rows = entry > from ? entry - from : 0;
        return rows < layout_.rows - endRow_ ? endRow_ + rows : layout_.rows;
    }

    // Passes a whole batch of groups if all of them end by this element. Bisection would need a list that is known
    // to be in order.
    __aicore__ inline bool SkipBatch(uint32_t slot, int64_t element)
    {
        const int32_t entry = summary_.EntryOfBatch(slot / GROUP_BATCH);
        if (entry >= BATCH_LIMIT) {
            return false;
        }
        const int64_t end = EndAfter(entry);
        if (end * layout_.rowElements > element) {
            return false;
        }
        endRow_ = end;
        next_ += GROUP_BATCH;
        return true;
    }

    GroupLayout layout_;
    AscendC::GlobalTensor<Index> list_;
    Tile<Index> window_;
    ListSummary<Index> summary_;
    Milestone<HardEvent::V_S> ready_;
    uint32_t loaded_ = ~0U;    // the window's first group
    uint32_t summarized_ = 0;  // how many of its groups belong to batches with an entry
    // A bit for each group from stretch_ to next_ that is still to be tried.
    uint64_t untried_ = 0;
    uint32_t stretch_ = 0;
    uint32_t next_ = 0;
    uint32_t group_ = 0;
    int64_t startRow_ = 0;
    int64_t endRow_ = 0;
};

}  // namespace aq
