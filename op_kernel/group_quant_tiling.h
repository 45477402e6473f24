#ifndef AQ_OP_KERNEL_GROUP_QUANT_TILING_H
#define AQ_OP_KERNEL_GROUP_QUANT_TILING_H

#include "common/group_rows_tiling.h"

struct AqGroupQuantTiling {
    aq::RowTiling rows;
    uint32_t hasOffset;
};

#endif
