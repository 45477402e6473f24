#ifndef AQ_OP_KERNEL_DIV_TILING_H
#define AQ_OP_KERNEL_DIV_TILING_H

#include "common/broadcast_tiling.h"

struct AqDivTiling {
    aq::BroadcastLayout layout;
    uint32_t sequence;
};

#endif
