#include "count_tokens.h"

extern "C" __global__ __aicore__ void aq_count_tokens(GM_ADDR expert_ids, GM_ADDR counts, GM_ADDR workspace,
                                                      GM_ADDR tiling)
{
    // SyncAll needs this kernel type.
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
    REGISTER_TILING_DEFAULT(AqHistogramV2Tiling);
    GET_TILING_DATA_WITH_STRUCT(AqHistogramV2Tiling, tilingData, tiling);
    AscendC::TPipe pipe;
    aq::CountTokens<DTYPE_EXPERT_IDS> op;
    aq::BinCounts tally;
    op.Init(pipe, expert_ids, tilingData);
    tally.Init(pipe, counts, workspace, tilingData);
    op.Process(tally);
    tally.Finish<int32_t>();
}
