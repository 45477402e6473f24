#pragma once

#include "graph/operator_reg.h"

namespace ge {
/**
 * Quantizes to a microscaling (MX) format: each 32 elements along one axis share a power of two.
 *
 * x                [..., M, N], rank 1 to 7. float4 needs an even N.
 * group_index      [G], int32 or int64, only for x of rank 2 and axis -2. Blocks restart at each group.
 *                  Each end is clamped to [previous end, M]. Rows after the last give zero bytes.
 * y                the shape of x and the type dst_type.
 * mxscale          [..., M, ceil(N / 64), 2] for axis -1, and [..., ceil(M / 64), N, 2] for axis -2. With groups it is
 *                  [M / 64 + G, N, 2], and group g begins at its first row / 64 + g. Unused bytes are 0.
 *                  A block with NaN or inf gives codes 0 and the byte 255.
 * axis             the last dimension or the one before it.
 * scale_alg        0: the exponent of the largest magnitude decides. 1: the least scale at which nothing saturates.
 * group_list_type  0: cumulative row ends. 1: rows per group.
 */
REG_OP(AqDynamicMxQuant)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_BF16}))
    .OPTIONAL_INPUT(group_index, TensorType({DT_INT64, DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN, DT_FLOAT4_E2M1}))
    .OUTPUT(mxscale, TensorType({DT_FLOAT8_E8M0}))
    .ATTR(axis, Int, -1)
    .ATTR(dst_type, Int, DT_FLOAT8_E4M3FN)
    .ATTR(scale_alg, Int, 1)
    .ATTR(group_list_type, Int, 0)
    .OP_END_FACTORY_REG(AqDynamicMxQuant)
}  // namespace ge
