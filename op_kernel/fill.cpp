#include "fill.h"

extern "C" __global__ __aicore__ void aq_fill(GM_ADDR dims, GM_ADDR value, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
#if __NPU_ARCH__ == 2002
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AICORE);
#else
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
#endif
    REGISTER_TILING_DEFAULT(AqFillTiling);
    GET_TILING_DATA_WITH_STRUCT(AqFillTiling, tilingData, tiling);
    aq::Fill(value, y, tilingData);
}
