#include "grouped_amax.h"

extern "C" __global__ __aicore__ void aq_grouped_amax(GM_ADDR x, GM_ADDR group_list, GM_ADDR amax, GM_ADDR workspace,
                                                      GM_ADDR tiling)
{
    // Flags between cores need this kernel type.
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
    REGISTER_TILING_DEFAULT(AqGroupedAmaxTiling);
    GET_TILING_DATA_WITH_STRUCT(AqGroupedAmaxTiling, tilingData, tiling);
    AscendC::TPipe pipe;
    aq::GroupedAmax<DTYPE_X, DTYPE_GROUP_LIST> op;
    op.Init(pipe, x, group_list, amax, tilingData);
    op.Process();
}
