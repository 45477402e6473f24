#pragma once

#include <algorithm>
#include <cstdint>

namespace ge {

using graphStatus = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;

enum DataType {
    DT_FLOAT = 0,
    DT_FLOAT16 = 1,
    DT_INT8 = 2,
    DT_INT32 = 3,
    DT_UINT8 = 4,
    DT_INT16 = 6,
    DT_UINT16 = 7,
    DT_UINT32 = 8,
    DT_INT64 = 9,
    DT_UINT64 = 10,
    DT_DOUBLE = 11,
    DT_BOOL = 12,
    DT_STRING = 13,
    DT_COMPLEX64 = 16,
    DT_COMPLEX128 = 17,
    DT_QINT8 = 18,
    DT_QINT16 = 19,
    DT_QINT32 = 20,
    DT_QUINT8 = 21,
    DT_QUINT16 = 22,
    DT_BF16 = 27,
    DT_UNDEFINED = 28,
    DT_INT4 = 29,
    DT_UINT1 = 30,
    DT_COMPLEX32 = 33,
    DT_HIFLOAT8 = 34,
    DT_FLOAT8_E5M2 = 35,
    DT_FLOAT8_E4M3FN = 36,
    DT_FLOAT8_E8M0 = 37,
    DT_FLOAT4_E2M1 = 40,
    DT_FLOAT4_E1M2 = 41,
};

// A type narrower than a byte has this plus its bits for a size.
constexpr int32_t kDataTypeSizeBitOffset = 1000;

inline int GetSizeByDataType(DataType data_type)
{
    const auto among = [&](std::initializer_list<DataType> types) {
        return std::find(types.begin(), types.end(), data_type) != types.end();
    };
    return among({DT_STRING, DT_UNDEFINED})                                           ? -1
           : among({DT_UINT1})                                                        ? kDataTypeSizeBitOffset + 1
           : among({DT_INT4, DT_FLOAT4_E2M1, DT_FLOAT4_E1M2})                         ? kDataTypeSizeBitOffset + 4
           : among({DT_FLOAT16, DT_BF16, DT_INT16, DT_UINT16, DT_QINT16, DT_QUINT16}) ? 2
           : among({DT_FLOAT, DT_INT32, DT_UINT32, DT_QINT32, DT_COMPLEX32})          ? 4
           : among({DT_DOUBLE, DT_INT64, DT_UINT64, DT_COMPLEX64})                    ? 8
           : among({DT_COMPLEX128})                                                   ? 16
                                                                                      : 1;
}

enum Format { FORMAT_ND = 2, FORMAT_NC1HWC0 = 3 };

}  // namespace ge
