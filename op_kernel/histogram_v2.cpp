#include "histogram_v2.h"

extern "C" __global__ __aicore__ void aq_histogram_v2(GM_ADDR x, GM_ADDR min, GM_ADDR max, GM_ADDR y, GM_ADDR workspace,
                                                      GM_ADDR tiling)
{
#if __NPU_ARCH__ == 2002
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AICORE);
#else
    // SyncAll needs this kernel type.
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
#endif
    REGISTER_TILING_DEFAULT(AqHistogramV2Tiling);
    GET_TILING_DATA_WITH_STRUCT(AqHistogramV2Tiling, tilingData, tiling);
    AscendC::TPipe pipe;
    aq::HistogramV2<DTYPE_X> op;
    aq::BinCounts counts;
    op.Init(pipe, x, tilingData.split);
    counts.Init(pipe, y, workspace, tilingData);
    op.Process(counts, aq::ReadBound<DTYPE_MIN>(min), aq::ReadBound<DTYPE_MAX>(max), tilingData.bins);
    counts.Finish<DTYPE_Y>();
}
