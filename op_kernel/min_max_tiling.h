#ifndef AQ_OP_KERNEL_MIN_MAX_TILING_H
#define AQ_OP_KERNEL_MIN_MAX_TILING_H

#include "common/tiling.h"

struct AqMinMaxTiling {
    aq::ElementSplit split;
};

namespace aq {

// What each core hands to the first: one block, which starts with its two extremes.
constexpr uint32_t EXTREMES_BYTES = 32;

}  // namespace aq

#endif
