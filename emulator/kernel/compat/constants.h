// The constants and small templates that CANN's headers leave in namespace AscendC, and that kernels have come to use.
#pragma once

#include "../dtype_codes.h"
#include "../language.h"
#include "../system.h"
#include "../vec/mask.h"

using float16_t = half;
using float32_t = float;
constexpr uint64_t ASC_UB_SIZE = aqemu::ARCH == 3510 ? 248 * 1024 : aqemu::ARCH == 2201 ? 192 * 1024 - 256 : 256 * 1024;

namespace AscendC {

// The kinds of core.
constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;

// UB, and the part of it that the API of the older SoCs keeps as scratch.
constexpr uint32_t TOTAL_UB_SIZE = (aqemu::ARCH == 3510 ? 248 : aqemu::ARCH == 2201 ? 192 : 256) * 1024;
constexpr uint32_t TMP_UB_SIZE = 8 * 1024;
constexpr uint32_t TMP_UB_OFFSET = TOTAL_UB_SIZE - (aqemu::ARCH == 3510 ? 0 : TMP_UB_SIZE);
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = TMP_UB_OFFSET;
constexpr size_t RESERVED_WORKSPACE = (aqemu::ARCH == 2002 ? 2 : 16) << 20;
constexpr int32_t QUE_MAX_EVENT = aqemu::EVENT_IDS;

// Bytes in an element, and elements in a block and in a repeat.
constexpr int32_t ONE_BYTE_BIT_SIZE = 8;
constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr uint32_t INT4_TWO = 2, INT4_BIT_NUM = 4;
constexpr int32_t DEFAULT_C0_SIZE = 32, DEFAULT_BLOCK_SIZE = 256, BLOCK_CUBE = 16, CUBE_MAX_SIZE = 256;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
constexpr uint32_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t HALF_REPEAT_SIZE = 128, FLOAT_REPEAT_SIZE = 64;
constexpr uint32_t ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64;
constexpr uint32_t MAX_REPEAT_HALF_SIZE = 128 * MAX_REPEAT_TIMES, MAX_REPEAT_FLOAT_SIZE = 64 * MAX_REPEAT_TIMES;
constexpr uint32_t BRCB_BROADCAST_NUMBER = 8, BRCB_MAX_REPEAT_SIZE = 8 * MAX_REPEAT_TIMES;

// Masks and strides.
constexpr uint64_t FULL_MASK = ~0ULL;
constexpr int32_t FULL_MASK_LEN = 128, HALF_MASK_LEN = 64;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr int32_t DEFAULT_REDUCE_DST_REP_STRIDE = 1;
constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0;

constexpr int32_t HALF_FACTOR = 2, DOUBLE_FACTOR = 2;
constexpr uint32_t F32_INF = 0x7F800000, F32_NEG_INF = 0xFF800000, F32_NAN = 0x7FC00000;
constexpr uint16_t UINT12_MAX = 4095, UINT15_MAX = 32767;

#if __NPU_ARCH__ != 2002
constexpr uint32_t CACHE_LINE_SIZE = aqemu::SCALAR_LINE;
#endif

#if __NPU_ARCH__ == 3510
constexpr uint32_t ONE_BLOCK_SIZE = 32, VECTOR_REG_WIDTH_2XVL = 2 * VECTOR_REG_WIDTH, B64_DATA_NUM_PER_REPEAT = 32;
#endif

constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return DivCeil(a, b); }

template <bool value>
using BoolInst = std::bool_constant<value>;
using TrueType = std::true_type;
using FalseType = std::false_type;

template <typename...>
struct Tuple {};

template <typename T>
using PrimT = T;

template <typename T>
using SizeOfBits = std::integral_constant<uint32_t, aqemu::ELEMENT_BITS<T>>;

template <typename T, typename... Choices>
constexpr bool SupportType()
{
    return aqemu::IS_ONE_OF<T, Choices...>;
}

template <auto value, auto... choices>
constexpr bool SupportEnum()
{
    return ((value == choices) || ...);
}

template <typename T, int... sizes>
constexpr bool SupportBytes()
{
    return ((sizeof(T) == sizes) || ...);
}

}  // namespace AscendC

// The type of a template tiling key's dtype parameter.
template <int dtype>
struct TypeFromId;

#define AQ_TYPE(dtype, Type)   \
    template <>                \
    struct TypeFromId<dtype> { \
        using type = Type;     \
    };
// clang-format off
AQ_TYPE(DT_BOOL, bool)       AQ_TYPE(DT_FLOAT16, half)    AQ_TYPE(DT_FLOAT, float)     AQ_TYPE(DT_DOUBLE, double)
AQ_TYPE(DT_INT8, int8_t)     AQ_TYPE(DT_INT16, int16_t)   AQ_TYPE(DT_INT32, int32_t)   AQ_TYPE(DT_INT64, int64_t)
AQ_TYPE(DT_UINT8, uint8_t)   AQ_TYPE(DT_UINT16, uint16_t) AQ_TYPE(DT_UINT32, uint32_t) AQ_TYPE(DT_UINT64, uint64_t)
AQ_TYPE(DT_INT4, int4b_t)
#if __NPU_ARCH__ != 2002
AQ_TYPE(DT_BF16, bfloat16_t)
#endif
#if __NPU_ARCH__ == 3510
AQ_TYPE(DT_COMPLEX32, complex32)      AQ_TYPE(DT_COMPLEX64, complex64)        AQ_TYPE(DT_HIFLOAT8, hifloat8_t)
AQ_TYPE(DT_FLOAT8_E5M2, fp8_e5m2_t)   AQ_TYPE(DT_FLOAT8_E4M3FN, fp8_e4m3fn_t)
AQ_TYPE(DT_FLOAT4_E2M1, fp4x2_e2m1_t) AQ_TYPE(DT_FLOAT4_E1M2, fp4x2_e1m2_t)
#endif
// clang-format on
#undef AQ_TYPE

    // The ascend310p's cores are not split into a cube and a vector kind.
    constexpr int32_t g_coreType = aqemu::ARCH == 2002 ? AscendC::MIX : AscendC::AIV;
