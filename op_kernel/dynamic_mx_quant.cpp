#include "ops/dynamic/block_quant.h"

extern "C" __global__ __aicore__ void aq_dynamic_mx_quant(GM_ADDR x, GM_ADDR group_index, GM_ADDR y, GM_ADDR mxscale,
                                                          GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(AQ_INDEPENDENT_CORES);
    REGISTER_TILING_DEFAULT(AqDynamicMxQuantTiling);
    GET_TILING_DATA_WITH_STRUCT(AqDynamicMxQuantTiling, tilingData, tiling);
    aq::DynamicMxQuant<DTYPE_X, aq::Format{ORIG_DTYPE_Y}>(x, group_index, y, mxscale, tilingData.blocks);
}
