#pragma once

#include "graph/operator_reg.h"

namespace ge {
/**
 * Quantizes gate * sigmoid(glu_alpha * gate) * (up + glu_bias), which it keeps in float32.
 *
 * x                [rows, 2 H], with gate on the left and up on the right. NaN or inf in it marks its block.
 * group_index      [groups], int32 or int64. Rows after the last group are not read, and come out as zeros would.
 * y, scale         for [rows, H], as the quantizer that quant_mode names gives them.
 * quant_mode       "token" for DynamicQuant, "block" for DynamicBlockQuant with 1 x 128, or "mx" for DynamicMxQuant
 *                  along the last axis, with scale_alg 1 for FP8 and 0 for float4.
 * clamp_limit      caps gate above and up both ways. A negative one does nothing.
 * group_list_type  0: cumulative row ends. 1: rows per group.
 */
REG_OP(AqSwigluQuant)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(group_index, TensorType({DT_INT64, DT_INT32}))
    .OUTPUT(y, TensorType({DT_INT8, DT_INT4, DT_HIFLOAT8, DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN, DT_FLOAT4_E2M1}))
    .OUTPUT(scale, TensorType({DT_FLOAT, DT_FLOAT8_E8M0}))
    .ATTR(dst_type, Int, DT_INT8)
    .ATTR(quant_mode, String, "token")
    .ATTR(clamp_limit, Float, -1.0)
    .ATTR(glu_alpha, Float, 1.0)
    .ATTR(glu_bias, Float, 0.0)
    .ATTR(group_list_type, Int, 0)
    .OP_END_FACTORY_REG(AqSwigluQuant)
}  // namespace ge
