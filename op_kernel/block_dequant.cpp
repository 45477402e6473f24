#include "ops/dynamic/block_dequant.h"

extern "C" __global__ __aicore__ void aq_block_dequant(GM_ADDR y, GM_ADDR scale, GM_ADDR x, GM_ADDR workspace,
                                                       GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(AQ_INDEPENDENT_CORES);
    REGISTER_TILING_DEFAULT(AqBlockDequantTiling);
    GET_TILING_DATA_WITH_STRUCT(AqBlockDequantTiling, tilingData, tiling);
    aq::FloatDequant<aq::Format{ORIG_DTYPE_Y}, aq::Format{ORIG_DTYPE_X}>(y, scale, x, tilingData.blocks);
}
