#ifndef AQ_OP_PROTO_COUNT_TOKENS_H
#define AQ_OP_PROTO_COUNT_TOKENS_H

#include "graph/operator_reg.h"

namespace ge {
/**
 * Counts the tokens that are routed to each expert.
 *
 * expert_ids   rank 0 to 8, with at most 2^31 - 1 elements. Ids outside [0, num_experts) are not counted.
 * counts       [num_experts]. It is a group list of the type 1, rows per group.
 * num_experts  1 to 65536.
 */
REG_OP(AqCountTokens)
    .INPUT(expert_ids, TensorType({DT_INT64, DT_INT32, DT_INT16, DT_INT8, DT_UINT8}))
    .OUTPUT(counts, TensorType({DT_INT32}))
    .ATTR(num_experts, Int, 1)
    .OP_END_FACTORY_REG(AqCountTokens)
}  // namespace ge

#endif
