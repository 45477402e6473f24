#ifndef AQ_OP_KERNEL_COMMON_GROUP_AMAX_H
#define AQ_OP_KERNEL_COMMON_GROUP_AMAX_H

#include "clearing.h"
#include "zero.h"

namespace aq {

// Magnitudes are compared as integers. The order is the same, NaN sorts above inf, and no saturation mode applies.
template <typename Float>
using MagnitudeBits = typename AscendC::Std::conditional<sizeof(Float) == 2, int16_t, int32_t>::type;

// Gathers each group's largest magnitude over all cores in one launch: the output is cleared, and every core merges
// its own maxima into it with atomic copies, a window of groups at a time.
template <typename Bits>
class GroupAmax {
public:
    // Every core must call this, and Finish.
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR amax, uint32_t groups)
    {
        groups_ = groups;
        writer_.Init(pipe, amax, 1, GROUP_WINDOW);
        const int64_t cores = AscendC::GetBlockNum();
        for (int64_t at = AscendC::GetBlockIdx() * GROUP_WINDOW; at < groups; at += cores * GROUP_WINDOW) {
            WriteZeros(writer_, at, at + PieceLength(at, groups, GROUP_WINDOW), GROUP_WINDOW);
        }
        clearing_.Announce();
    }

    __aicore__ inline bool IsOpen() const { return used_ > 0; }

    // Groups come in order. When one lies beyond the window, Seal and Merge it, and Open the next.
    __aicore__ inline bool Holds(uint32_t group) const { return IsOpen() && group - first_ < GROUP_WINDOW; }

    // Starts a window of running maxima at this group, all zero. Returns its length.
    __aicore__ inline uint32_t Open(uint32_t group)
    {
        const uint32_t count = PieceLength(group, groups_, GROUP_WINDOW);
        window_ = writer_.Acquire();
        Zero(window_, count);
        first_ = group;
        return count;
    }

    __aicore__ inline const AscendC::LocalTensor<Bits>& Window() const { return window_; }

    // The group's place in the window, which is merged up to there.
    __aicore__ inline uint32_t Use(uint32_t group)
    {
        used_ = group - first_ + 1;
        return group - first_;
    }

    __aicore__ inline uint32_t Used() const { return used_; }

    // The open window is complete. Merge must follow, and other vector work may come between the two.
    __aicore__ inline void Seal() { writer_.Seal(window_); }

    __aicore__ inline void Merge()
    {
        clearing_.Wait();
        AscendC::SetAtomicMax<Bits>();
        writer_.Send(first_, used_);
        AscendC::SetAtomicNone();
        used_ = 0;
    }

    // After the last Merge.
    __aicore__ inline void Finish() { clearing_.Wait(); }

private:
    TileWriter<Bits> writer_;
    AscendC::LocalTensor<Bits> window_;
    uint32_t groups_;
    uint32_t first_ = 0;
    uint32_t used_ = 0;
    Clearing clearing_;
};

}  // namespace aq

#endif
