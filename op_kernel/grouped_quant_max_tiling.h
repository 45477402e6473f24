#ifndef AQ_OP_KERNEL_GROUPED_QUANT_MAX_TILING_H
#define AQ_OP_KERNEL_GROUPED_QUANT_MAX_TILING_H

#include "common/tiling.h"

struct AqGroupedQuantMaxTiling {
    aq::ElementSplit split;
    aq::GroupLayout layout;
    uint32_t firstTile;  // no longer than the others
    // This many cores finish early, each by SPLIT_UNIT elements more than the next, and merge amax while others work.
    uint32_t earlyCores;
    uint32_t hybrid;
};

#endif
