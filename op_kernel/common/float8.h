#ifndef AQ_OP_KERNEL_COMMON_FLOAT8_H
#define AQ_OP_KERNEL_COMMON_FLOAT8_H

#include <cstdint>

namespace aq {

// By GE code, as ORIG_DTYPE_* gives it. The C types cannot serve: before the ascend950, both FP8 types are uint8_t and
// hifloat8_t does not exist.
enum class Float8 : int32_t { HIFLOAT8 = 34, E5M2 = 35, E4M3 = 36 };

// Two buffers lie in different banks of UB if they are an odd multiple of this apart.
constexpr uint32_t FP8_SKEW_BYTES = 256;
// Encoding hifloat8 in software takes this many bytes of UB for each element,
constexpr uint32_t SOFT_FLOAT8_BYTES = 6;
constexpr uint32_t SOFT_HYBRID_BYTES = 14;
// and a bit for each of at most this many.
constexpr uint32_t SOFT_FLOAT8_LENGTH = 16384;
constexpr uint32_t SOFT_FLOAT8_FIXED_BYTES = SOFT_FLOAT8_LENGTH / 8 + FP8_SKEW_BYTES;
// Decoding hifloat8 in software takes a float for each code.
constexpr uint32_t HIFLOAT8_TABLE_BYTES = 256 * sizeof(float);

}  // namespace aq

#endif
