#ifndef AQ_OP_KERNEL_COMMON_GROUP_WALKER_H
#define AQ_OP_KERNEL_COMMON_GROUP_WALKER_H

#include "group_runs.h"

namespace aq {

// On a share of up to this many elements, it pays to start loading x before the list is in, although that part of x may
// turn out to be padding.
constexpr int64_t SHORT_SHARE = 1 << 17;

// Finds the group of each element, going forward. The host never sees a list that lives on the device, so every end is
// clamped here to [previous end, rows]: no list can lead a kernel out of bounds.
template <typename Index>
class GroupWalker {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR list, const GroupLayout& layout)
    {
        layout_ = layout;
        list_.SetGlobalBuffer((__gm__ Index*)list);
        pipe.InitBuffer(buffer_, GROUP_WALKER_BYTES);
        window_ = buffer_.template Get<Index>();
        const AscendC::LocalTensor<Index> scratch = window_[GROUP_WINDOW * sizeof(int64_t) / sizeof(Index)];
        summaries_ = scratch.template ReinterpretCast<RunEntry>()[4 * GROUP_WINDOW];
        marks_ = summaries_[GROUP_WINDOW / GROUP_RUN].template ReinterpretCast<uint64_t>();
#if __NPU_ARCH__ != 3510
        marker_.Init(scratch);
#endif
    }

    // Starts to load the list, for searches from this element on. Seek or Finish must follow.
    __aicore__ inline void Prefetch(int64_t element) { Load(element); }

    __aicore__ inline void Finish() { ready_.Wait(); }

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

    // Takes up the next run of groups, or else the next word of their marks.
    __aicore__ inline void NextStretch(int64_t element)
    {
        const uint32_t slot = next_ % GROUP_WINDOW;
        if (next_ - slot != loaded_) {
            Load(element);
        }
        ready_.Wait();
        if (slot < summarized_ && SkipRun(slot, element)) {
            return;
        }
        const uint32_t count = PieceLength(next_, layout_.groups, summarized_ > 0 ? GROUP_RUN : WORD);
        untried_ = ~0ULL >> (WORD - count);
        if (marked_) {
            untried_ &= marks_.GetValue(slot / WORD) >> slot % WORD;
        }
        stretch_ = next_;
        next_ += count;
    }

    __aicore__ inline int64_t EndAfter(int64_t entry) const
    {
        const int64_t from = layout_.holdsCounts ? 0 : endRow_;
        const int64_t rows = entry > from ? entry - from : 0;
        return rows < layout_.rows - endRow_ ? endRow_ + rows : layout_.rows;
    }

    // Passes a whole run of groups if all of them end by this element. Bisection would need a list that is known
    // to be in order.
    __aicore__ inline bool SkipRun(uint32_t slot, int64_t element)
    {
        constexpr RunEntry LIMIT = RUN_LIMIT;
        const RunEntry summary = summaries_.GetValue(slot / GROUP_RUN);
        if (summary >= LIMIT) {
            return false;
        }
        const int64_t end = EndAfter(static_cast<int32_t>(summary));
        if (end * layout_.rowElements > element) {
            return false;
        }
        endRow_ = end;
        next_ += GROUP_RUN;
        return true;
    }

    // The list goes through UB, since scalar reads of GM would miss the cache every 64 bytes.
    __aicore__ inline void Load([[maybe_unused]] int64_t element)
    {
        const uint32_t count = PieceLength(next_, layout_.groups, GROUP_WINDOW);
        const bool isLong = count > GROUP_RUN;
        Await<AscendC::HardEvent::S_MTE2>();
        CopyIn(window_, list_[next_], count);
        loaded_ = next_;
#if __NPU_ARCH__ == 3510
        summarized_ = isLong ? count - count % GROUP_RUN : 0;
        Await<AscendC::HardEvent::MTE2_V>();
        if (isLong) {
            SummarizeRuns(summaries_, window_, summarized_ / GROUP_RUN, layout_.holdsCounts);
        }
#else
        summarized_ = isLong && layout_.holdsCounts ? count - count % GROUP_RUN : 0;
        marked_ = isLong;
        if (isLong) {
            marker_.Prepare(list_[next_], count, layout_.holdsCounts);
        }
        Await<AscendC::HardEvent::MTE2_V>();
        if (isLong) {
            marker_.Mark(marks_, window_, count, layout_.holdsCounts, element > 0 ? element / layout_.rowElements : 0);
        }
        if (summarized_ > 0) {
            marker_.SumRuns(summaries_, summarized_ / GROUP_RUN);
        }
#endif
        ready_.Set();
    }

    GroupLayout layout_;
    AscendC::GlobalTensor<Index> list_;
    AscendC::TBuf<AscendC::TPosition::VECIN> buffer_;
    AscendC::LocalTensor<Index> window_;
    AscendC::LocalTensor<RunEntry> summaries_;
    AscendC::LocalTensor<uint64_t> marks_;
#if __NPU_ARCH__ != 3510
    GroupMarker<Index> marker_;
#endif
    Milestone<AscendC::HardEvent::V_S> ready_;
    uint32_t loaded_ = ~0U;  // the window's first group
    uint32_t summarized_ = 0;
    bool marked_ = false;
    // A bit for each group from stretch_ to next_ that is still to be tried.
    uint64_t untried_ = 0;
    uint32_t stretch_ = 0;
    uint32_t next_ = 0;
    uint32_t group_ = 0;
    int64_t endRow_ = 0;
};

}  // namespace aq

#endif
