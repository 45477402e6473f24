#pragma once

#include "graph/operator_reg.h"

namespace ge {
/**
 * Quantizes each block of the last two dimensions with a scale that it finds from the block's largest magnitude.
 *
 * x               [..., M, N], rank 2 to 8.
 * y               the shape of x and the type dst_type.
 * scale           [..., ceil(M / row_block_size), ceil(N / 128)]: what y is multiplied by to give x again.
 *                 A block with NaN or inf gives codes 0 and NaN here.
 * row_block_size  1 or 128.
 * col_block_size  128.
 * power_of_two    rounds each scale up to a power of two.
 */
REG_OP(AqDynamicBlockQuant)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_INT8, DT_HIFLOAT8, DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN}))
    .OUTPUT(scale, TensorType({DT_FLOAT}))
    .ATTR(dst_type, Int, DT_FLOAT8_E4M3FN)
    .ATTR(row_block_size, Int, 1)
    .ATTR(col_block_size, Int, 128)
    .ATTR(power_of_two, Bool, false)
    .OP_END_FACTORY_REG(AqDynamicBlockQuant)
}  // namespace ge
