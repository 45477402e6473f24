#include "scale_from_amax.h"

extern "C" __global__ __aicore__ void aq_scale_from_amax(GM_ADDR amax, GM_ADDR previous, GM_ADDR scale,
                                                         GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(AqScaleFromAmaxTiling);
    GET_TILING_DATA_WITH_STRUCT(AqScaleFromAmaxTiling, tilingData, tiling);
    AscendC::TPipe pipe;
    aq::ScaleFromAmax<DTYPE_AMAX> op;
    op.Init(pipe, amax, previous, scale, tilingData);
    op.Process();
}
