#ifndef AQ_OP_KERNEL_SCALE_FROM_AMAX_TILING_H
#define AQ_OP_KERNEL_SCALE_FROM_AMAX_TILING_H

#include "common/tiling.h"

struct AqScaleFromAmaxTiling {
    aq::ElementSplit split;
    float target;
    uint32_t margin;
    uint32_t powerOfTwo;
    uint32_t inverse;
    uint32_t hasPrevious;
};

#endif
