#pragma once

#include "graph/operator_reg.h"

namespace ge {
/**
 * Undoes DynamicQuant or DynamicBlockQuant.
 *
 * y, scale        as that quantizer gives them.
 * x               the shape of y: the float32 product of y and its scale, then rounded to dst_type.
 * row_block_size  1, or 128 for blocks of 128 x 128.
 * col_block_size  128, or 0 for a whole row.
 */
REG_OP(AqBlockDequant)
    .INPUT(y, TensorType({DT_INT8, DT_INT4, DT_HIFLOAT8, DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN}))
    .INPUT(scale, TensorType({DT_FLOAT, DT_BF16}))
    .OUTPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(dst_type, Int, DT_FLOAT)
    .ATTR(row_block_size, Int, 1)
    .ATTR(col_block_size, Int, 0)
    .OP_END_FACTORY_REG(AqBlockDequant)
}  // namespace ge
