#ifndef AQ_OP_KERNEL_COMMON_GROUP_AMAX_H
#define AQ_OP_KERNEL_COMMON_GROUP_AMAX_H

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
    // Every core must call this.
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR amax, uint32_t groups)
    {
        writer_.Init(pipe, amax, 1, GROUP_WINDOW);
        const int64_t cores = AscendC::GetBlockNum();
        for (int64_t at = AscendC::GetBlockIdx() * GROUP_WINDOW; at < groups; at += cores * GROUP_WINDOW) {
            WriteZeros(writer_, at, at + PieceLength(at, groups, GROUP_WINDOW), GROUP_WINDOW);
        }
        if (cores > 1) {
            AscendC::SyncAll();
        } else {
            AscendC::PipeBarrier<PIPE_MTE3>();
        }
    }

    // A window of running maxima, all zero.
    __aicore__ inline AscendC::LocalTensor<Bits> Open(uint32_t count)
    {
        const AscendC::LocalTensor<Bits> window = writer_.Acquire();
        Zero(window, count);
        return window;
    }

    __aicore__ inline void Merge(const AscendC::LocalTensor<Bits>& window, uint32_t firstGroup, uint32_t count)
    {
        AscendC::SetAtomicMax<Bits>();
        writer_.Write(window, firstGroup, count);
        AscendC::SetAtomicNone();
    }

private:
    TileWriter<Bits> writer_;
};

}  // namespace aq

#endif
