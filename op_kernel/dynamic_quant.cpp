#include "ops/dynamic/block_quant.h"

extern "C" __global__ __aicore__ void aq_dynamic_quant(GM_ADDR x, GM_ADDR y, GM_ADDR scale, GM_ADDR workspace,
                                                       GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(AQ_INDEPENDENT_CORES);
    REGISTER_TILING_DEFAULT(AqDynamicQuantTiling);
    GET_TILING_DATA_WITH_STRUCT(AqDynamicQuantTiling, tilingData, tiling);
    aq::DynamicQuant<DTYPE_X, aq::Format{ORIG_DTYPE_Y}>(x, y, scale, tilingData.blocks);
}
