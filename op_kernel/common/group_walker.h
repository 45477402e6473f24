#ifndef AQ_OP_KERNEL_COMMON_GROUP_WALKER_H
#define AQ_OP_KERNEL_COMMON_GROUP_WALKER_H

#include "group_runs.h"

namespace aq {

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
        scratch_ = buffer_.template Get<RunEntry>()[GROUP_WINDOW * sizeof(int64_t) / sizeof(RunEntry)];
        summaries_ = scratch_[GROUP_WINDOW];
    }

    // Moves on to the group that holds this element. False if it lies after the last group.
    __aicore__ inline bool Seek(int64_t element)
    {
        while (End() <= element) {
            if (next_ == layout_.groups) {
                return false;
            }
            const uint32_t slot = next_ % GROUP_WINDOW;
            if (next_ - slot != loaded_) {
                Load();
            }
            if (slot < summarized_ && slot % GROUP_RUN == 0 && SkipRun(slot, element)) {
                continue;
            }
            // The rest of this run needs none of the checks above.
            const uint32_t stop = next_ + PieceLength(next_, layout_.groups, GROUP_RUN - slot % GROUP_RUN);
            do {
                endRow_ = EndAfter(window_.GetValue(next_++ % GROUP_WINDOW));
            } while (End() <= element && next_ < stop);
        }
        return true;
    }

    __aicore__ inline void Rewind()
    {
        next_ = 0;
        endRow_ = 0;
    }

    __aicore__ inline uint32_t Group() const { return next_ - 1; }

    // The element after the group's last.
    __aicore__ inline int64_t End() const { return endRow_ * layout_.rowElements; }

private:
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
    __aicore__ inline void Load()
    {
        const uint32_t count = PieceLength(next_, layout_.groups, GROUP_WINDOW);
        Await<AscendC::HardEvent::S_MTE2>();
        CopyIn(window_, list_[next_], count);
        loaded_ = next_;
        summarized_ = count > GROUP_RUN ? count - count % GROUP_RUN : 0;
        if (summarized_ > 0) {
            Await<AscendC::HardEvent::MTE2_V>();
            SummarizeRuns(summaries_, window_, scratch_, summarized_ / GROUP_RUN, layout_.holdsCounts);
            Await<AscendC::HardEvent::V_S>();
        } else {
            Await<AscendC::HardEvent::MTE2_S>();
        }
    }

    GroupLayout layout_;
    AscendC::GlobalTensor<Index> list_;
    AscendC::TBuf<AscendC::TPosition::VECIN> buffer_;
    AscendC::LocalTensor<Index> window_;
    AscendC::LocalTensor<RunEntry> scratch_;
    AscendC::LocalTensor<RunEntry> summaries_;
    uint32_t loaded_ = ~0U;  // the window's first group
    uint32_t summarized_ = 0;
    uint32_t next_ = 0;
    int64_t endRow_ = 0;
};

}  // namespace aq

#endif
