#include "common/broadcast.h"
#include "div_tiling.h"
#include "precise.h"

extern "C" __global__ __aicore__ void aq_div(GM_ADDR x1, GM_ADDR x2, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(AqDivTiling);
    GET_TILING_DATA_WITH_STRUCT(AqDivTiling, tilingData, tiling);
    AscendC::TPipe pipe;
    const aq::FloatsOverflow overflow;
    aq::Precise<aq::Function::DIV, DTYPE_Y> arithmetic(tilingData.sequence);
    aq::RunBroadcast<DTYPE_X1, DTYPE_X2, DTYPE_Y>(pipe, arithmetic, x1, x2, y, tilingData.layout);
}
