// The element types of HistogramV2 and MinMax.
#ifndef AQ_OP_HOST_COMMON_REAL_TYPES_H
#define AQ_OP_HOST_COMMON_REAL_TYPES_H

#include <vector>

#include "register/op_def_registry.h"

namespace aq {

// The ascend310p has no bfloat16.
inline std::vector<ge::DataType> RealTypes(bool withBfloat16)
{
    std::vector<ge::DataType> types = {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_INT64, ge::DT_INT32,
                                       ge::DT_INT16, ge::DT_INT8,    ge::DT_UINT8};
    if (withBfloat16) {
        types.push_back(ge::DT_BF16);
    }
    return types;
}

inline ge::DataType WideType(ge::DataType type)
{
    return type == ge::DT_FLOAT || type == ge::DT_FLOAT16 || type == ge::DT_BF16 ? ge::DT_FLOAT : ge::DT_INT64;
}

inline int64_t BytesOfReal(ge::DataType type)
{
    return type == ge::DT_INT64                           ? 8
           : type == ge::DT_FLOAT || type == ge::DT_INT32 ? 4
           : type == ge::DT_INT8 || type == ge::DT_UINT8  ? 1
                                                          : 2;
}

}  // namespace aq

#endif
