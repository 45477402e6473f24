#ifndef AQ_OP_KERNEL_FILL_TILING_H
#define AQ_OP_KERNEL_FILL_TILING_H

#include "common/tiling.h"

struct AqFillTiling {
    aq::ElementSplit split;  // in bytes
    uint32_t elementBytes;   // 1, 2, 4, 8 or 16
};

#endif
