#include "group_quant.h"

extern "C" __global__ __aicore__ void aq_group_quant(GM_ADDR x, GM_ADDR scale, GM_ADDR group_index, GM_ADDR offset,
                                                     GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(AqGroupQuantTiling);
    GET_TILING_DATA_WITH_STRUCT(AqGroupQuantTiling, tilingData, tiling);
    AscendC::TPipe pipe;
    aq::GroupQuant<DTYPE_X, DTYPE_GROUP_INDEX, ORIG_DTYPE_Y == DT_INT4 ? 2 : 1> op;
    op.Init<DTYPE_SCALE>(pipe, x, scale, group_index, y, tilingData.rows);
    // Adding 0 changes no result.
    op.body.Init(pipe, tilingData.rows.tileLength, tilingData.hasOffset ? aq::ReadOffset<DTYPE_SCALE>(offset) : 0.0f);
    op.Process();
}
