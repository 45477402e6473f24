#ifndef AQ_OP_KERNEL_GROUPED_AMAX_TILING_H
#define AQ_OP_KERNEL_GROUPED_AMAX_TILING_H

#include "common/tiling.h"

struct AqGroupedAmaxTiling {
    aq::ElementSplit split;
    aq::GroupLayout layout;
};

#endif
