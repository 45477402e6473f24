#include "cast.h"

extern "C" __global__ __aicore__ void aq_cast(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
#if __NPU_ARCH__ == 2002
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AICORE);
#else
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
#endif
    REGISTER_TILING_DEFAULT(AqCastTiling);
    GET_TILING_DATA_WITH_STRUCT(AqCastTiling, tilingData, tiling);
    AscendC::TPipe pipe;
    aq::Cast<static_cast<aq::Format>(ORIG_DTYPE_X), static_cast<aq::Format>(ORIG_DTYPE_Y)>(pipe, x, y,
                                                                                           tilingData.split);
}
