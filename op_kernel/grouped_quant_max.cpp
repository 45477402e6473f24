#include "grouped_quant_max.h"

extern "C" __global__ __aicore__ void aq_grouped_quant_max(GM_ADDR x, GM_ADDR scale, GM_ADDR group_list, GM_ADDR y,
                                                           GM_ADDR amax, GM_ADDR workspace, GM_ADDR tiling)
{
    // Flags between cores need this kernel type.
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
    REGISTER_TILING_DEFAULT(AqGroupedQuantMaxTiling);
    GET_TILING_DATA_WITH_STRUCT(AqGroupedQuantMaxTiling, tilingData, tiling);
    AscendC::TPipe pipe;
    aq::GroupedQuantMax<DTYPE_X, static_cast<aq::Float8>(ORIG_DTYPE_Y), DTYPE_GROUP_LIST> op;
    op.Init(pipe, x, scale, group_list, y, amax, tilingData);
    op.Process();
}
