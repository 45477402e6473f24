#pragma once

#include "graph/operator_reg.h"

namespace ge {
/**
 * Undoes DynamicMxQuant.
 *
 * y, mxscale       as it gives them. The bytes 0 and 255 of mxscale are 2^-127 and NaN.
 * group_index      as it took it. Rows after the last group give zeros.
 * x                the shape of y: the float32 product of y and its scale, then rounded to dst_type.
 * axis             the last dimension or the one before it.
 * group_list_type  0: cumulative row ends. 1: rows per group.
 */
REG_OP(AqMxDequant)
    .INPUT(y, TensorType({DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN, DT_FLOAT4_E2M1}))
    .INPUT(mxscale, TensorType({DT_FLOAT8_E8M0}))
    .OPTIONAL_INPUT(group_index, TensorType({DT_INT64, DT_INT32}))
    .OUTPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .ATTR(axis, Int, -1)
    .ATTR(dst_type, Int, DT_FLOAT)
    .ATTR(group_list_type, Int, 0)
    .OP_END_FACTORY_REG(AqMxDequant)
}  // namespace ge
