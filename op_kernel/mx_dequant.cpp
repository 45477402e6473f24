#include "ops/dynamic/block_dequant.h"

extern "C" __global__ __aicore__ void aq_mx_dequant(GM_ADDR y, GM_ADDR mxscale, GM_ADDR group_index, GM_ADDR x,
                                                    GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(AQ_INDEPENDENT_CORES);
    REGISTER_TILING_DEFAULT(AqMxDequantTiling);
    GET_TILING_DATA_WITH_STRUCT(AqMxDequantTiling, tilingData, tiling);
    aq::MxDequant<aq::Format{ORIG_DTYPE_Y}, aq::Format{ORIG_DTYPE_X}>(y, mxscale, group_index, x, tilingData.blocks);
}
