#include "ops/dynamic/block_quant.h"

extern "C" __global__ __aicore__ void aq_swiglu_quant(GM_ADDR x, GM_ADDR group_index, GM_ADDR y, GM_ADDR scale,
                                                      GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(AQ_INDEPENDENT_CORES);
    REGISTER_TILING_DEFAULT(AqSwigluQuantTiling);
    GET_TILING_DATA_WITH_STRUCT(AqSwigluQuantTiling, tilingData, tiling);
    aq::SwigluQuant<DTYPE_X, aq::Format{ORIG_DTYPE_Y}, aq::Format{ORIG_DTYPE_SCALE} == aq::Format::E8M0>(
        x, group_index, y, scale, tilingData.blocks, tilingData.activation);
}
