// A histogram of floats between two bounds, one element at a time on the scalar unit. y must start as zeros.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 8192;

extern "C" __global__ __aicore__ void scalar_histogram(GM_ADDR x, GM_ADDR y, uint32_t count, int32_t bins, float least,
                                                       float most)
{
    const uint32_t begin = uint64_t{count} * GetBlockIdx() / GetBlockNum();
    const uint32_t end = uint64_t{count} * (GetBlockIdx() + 1) / GetBlockNum();
    GlobalTensor<float> xGm;
    GlobalTensor<int32_t> yGm;
    xGm.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
    yGm.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(y));
    LocalMemAllocator<> memory;
    const LocalTensor<float> values = memory.Alloc<float>(TILE);
    const LocalTensor<int32_t> counts = memory.Alloc<int32_t>(bins);
    Duplicate(counts, 0, bins);
    for (uint32_t at = begin; at < end; at += TILE) {
        const uint32_t length = end - at < TILE ? end - at : TILE;
        PipeBarrier<PIPE_ALL>();
        DataCopyPad(values, xGm[at], DataCopyExtParams(1, length * sizeof(float), 0, 0, 0), {});
        PipeBarrier<PIPE_ALL>();
        for (uint32_t i = 0; i < length; ++i) {
            const float value = values.GetValue(i);
            if (value >= least && value <= most) {
                const int32_t scaled = (value - least) * bins / (most - least);
                const int32_t bin = scaled == bins ? bins - 1 : scaled;
                counts.SetValue(bin, counts.GetValue(bin) + 1);
            }
        }
    }
    PipeBarrier<PIPE_ALL>();
    SetAtomicAdd<int32_t>();
    DataCopyPad(yGm, counts, DataCopyExtParams(1, bins * sizeof(int32_t), 0, 0, 0));
    SetAtomicNone();
}
