#pragma once

#include "graph/operator_reg.h"

namespace ge {
/**
 * Quantizes each row with a scale that it finds from the row's largest magnitude.
 *
 * x           rank 1 to 8. A row is the last dimension, which int4 needs even.
 * y           the shape of x and the type dst_type.
 * scale       the shape of x without its last dimension: what y is multiplied by to give x again.
 *             A row with NaN or inf gives codes 0 and NaN here.
 * scale_type  float32, or bfloat16, to which the scale is rounded up before it is used.
 */
REG_OP(AqDynamicQuant)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OUTPUT(y, TensorType({DT_INT8, DT_INT4, DT_HIFLOAT8, DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN}))
    .OUTPUT(scale, TensorType({DT_FLOAT, DT_BF16}))
    .ATTR(dst_type, Int, DT_INT8)
    .ATTR(scale_type, Int, DT_FLOAT)
    .OP_END_FACTORY_REG(AqDynamicQuant)
}  // namespace ge
