#ifndef AQ_OP_KERNEL_GROUPED_DEQUANT_TILING_H
#define AQ_OP_KERNEL_GROUPED_DEQUANT_TILING_H

#include "common/group_rows_tiling.h"

struct AqGroupedDequantTiling {
    aq::RowTiling rows;
};

namespace aq {

// Any code that is finite and not zero lies in [2^-22, 2^16). So under a moderate scale, with a magnitude in
// [2^-100, 2^100), its quotient is a normal number. Take away the least such scale's bits and drop the sign: all other
// scales then reach the span.
constexpr int32_t LEAST_MODERATE = (127 - 100) << 23;
constexpr int32_t MODERATE_SPAN = 200 << 23;

// Under other scales, the ascend950 divides this many elements at a time.
constexpr uint32_t CAREFUL_PIECE = 1024;

}  // namespace aq

#endif
