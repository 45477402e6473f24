// The device's element types.
#pragma once

#include "../simd/vector.h"

struct half {
    uint16_t bits;
};

struct bfloat16_t {
    uint16_t bits;
};

struct hifloat8_t {
    uint8_t bits;
};

struct fp8_e5m2_t {
    uint8_t bits;
};

struct fp8_e4m3fn_t {
    uint8_t bits;
};

namespace AscendC {

enum class RoundMode : uint8_t {
    CAST_NONE,
    CAST_RINT,
    CAST_FLOOR,
    CAST_CEIL,
    CAST_ROUND,
    CAST_TRUNC,
    CAST_ODD,
    CAST_HYBRID,
    UNKNOWN = 0xFF
};

}  // namespace AscendC

namespace aqemu {

template <typename T, typename... Choices>
constexpr bool IS_ONE_OF = (std::is_same_v<T, Choices> || ...);

// The element types that C++ does not have.
template <typename T>
constexpr bool IS_DEVICE_SCALAR = IS_ONE_OF<T, half, bfloat16_t, hifloat8_t, fp8_e5m2_t, fp8_e4m3fn_t>;

template <typename T>
constexpr uint32_t ELEMENT_BITS = 8 * sizeof(T);

constexpr uint32_t BLOCK_BYTES = 32;
constexpr uint32_t REGISTER_BYTES = 256;

constexpr uint32_t RoundUpToBlock(uint32_t bytes) { return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES; }

}  // namespace aqemu
