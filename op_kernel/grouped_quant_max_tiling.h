#ifndef AQ_OP_KERNEL_GROUPED_QUANT_MAX_TILING_H
#define AQ_OP_KERNEL_GROUPED_QUANT_MAX_TILING_H

#include "common/tiling.h"

struct AqGroupedQuantMaxTiling {
    aq::ElementSplit split;
    aq::GroupLayout layout;
    uint32_t hybrid;
};

#endif
