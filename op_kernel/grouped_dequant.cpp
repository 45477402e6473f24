#include "grouped_dequant.h"

extern "C" __global__ __aicore__ void aq_grouped_dequant(GM_ADDR y, GM_ADDR scale, GM_ADDR group_list, GM_ADDR x,
                                                         GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(AqGroupedDequantTiling);
    GET_TILING_DATA_WITH_STRUCT(AqGroupedDequantTiling, tilingData, tiling);
    AscendC::TPipe pipe;
    aq::GroupedDequant<static_cast<aq::Format>(ORIG_DTYPE_Y), static_cast<aq::Format>(ORIG_DTYPE_X), DTYPE_GROUP_LIST>
        op;
    op.Init<DTYPE_SCALE>(pipe, y, scale, group_list, x, tilingData.rows);
    op.body.Init(pipe, tilingData.rows);
    op.Process();
}
