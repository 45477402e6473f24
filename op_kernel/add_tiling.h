#ifndef AQ_OP_KERNEL_ADD_TILING_H
#define AQ_OP_KERNEL_ADD_TILING_H

#include "common/broadcast_tiling.h"

struct AqAddTiling {
    aq::BroadcastLayout layout;
};

#endif
