#ifndef AQ_OP_KERNEL_COMMON_GROUP_WALKER_H
#define AQ_OP_KERNEL_COMMON_GROUP_WALKER_H

#include "tiles.h"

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
        pipe.InitBuffer(buffer_, GROUP_WINDOW * sizeof(Index));
        window_ = buffer_.template Get<Index>();
    }

    // Moves on to the group that holds this element. False if it lies after the last group.
    __aicore__ inline bool Seek(int64_t element)
    {
        while (End() <= element) {
            if (next_ == layout_.groups) {
                return false;
            }
            const int64_t entry = NextEntry();
            const int64_t from = layout_.holdsCounts ? 0 : endRow_;
            const int64_t rows = entry > from ? entry - from : 0;
            endRow_ = rows < layout_.rows - endRow_ ? endRow_ + rows : layout_.rows;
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
    // The list goes through UB, since scalar reads of GM would miss the cache every 64 bytes.
    __aicore__ inline int64_t NextEntry()
    {
        const uint32_t slot = next_ % GROUP_WINDOW;
        if (slot == 0) {
            Await<AscendC::HardEvent::S_MTE2>();
            CopyIn(window_, list_[next_], PieceLength(next_, layout_.groups, GROUP_WINDOW));
            Await<AscendC::HardEvent::MTE2_S>();
        }
        ++next_;
        return window_.GetValue(slot);
    }

    GroupLayout layout_;
    AscendC::GlobalTensor<Index> list_;
    AscendC::TBuf<AscendC::TPosition::VECIN> buffer_;
    AscendC::LocalTensor<Index> window_;
    uint32_t next_ = 0;
    int64_t endRow_ = 0;
};

}  // namespace aq

#endif
