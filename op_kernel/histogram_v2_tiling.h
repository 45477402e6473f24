#ifndef AQ_OP_KERNEL_HISTOGRAM_V2_TILING_H
#define AQ_OP_KERNEL_HISTOGRAM_V2_TILING_H

#include "common/tiling.h"

struct AqHistogramV2Tiling {
    aq::ElementSplit split;
    uint32_t bins;
    uint32_t counters;  // in each core's UB, with one for the values outside. 0 if the bins are counted in y itself
};

namespace aq {

// y is cleared, merged and converted this many bins at a time.
constexpr uint32_t BIN_WINDOW = 2048;
// On the ascend910b, more bins than this are always quicker to count on the scalar unit.
constexpr uint32_t MAX_MASKED_BINS = 512;

}  // namespace aq

#endif
