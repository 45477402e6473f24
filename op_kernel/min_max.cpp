#include "min_max.h"

extern "C" __global__ __aicore__ void aq_min_max(GM_ADDR x, GM_ADDR min, GM_ADDR max, GM_ADDR workspace, GM_ADDR tiling)
{
#if __NPU_ARCH__ == 2002
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AICORE);
#else
    // SyncAll needs this kernel type.
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
#endif
    REGISTER_TILING_DEFAULT(AqMinMaxTiling);
    GET_TILING_DATA_WITH_STRUCT(AqMinMaxTiling, tilingData, tiling);
    AscendC::TPipe pipe;
    aq::MinMax<DTYPE_X> op;
    op.Init(pipe, x, workspace, tilingData.split);
    op.Process(min, max);
}
