// The FP8 types, a code to a 32-bit lane.
#pragma once

#include "vector.h"

namespace aqemu {

constexpr int32_t FLOAT_MAGNITUDE = 0x7FFFFFFF;
constexpr int32_t FLOAT_INFINITY = 0x7F800000;

// The float32 bits of (1 + eighths / 8) * 2^exponent.
constexpr int32_t FloatBits(int exponent, int eighths = 0) { return (exponent + 127) << 23 | eighths << 20; }

// Each is 0 or 1. They enter the encoders as arithmetic on constants, which leaves a loop; a branch would split it.
struct Saturation {
    int32_t overflows;
    int32_t keepsNan;
};

struct E5M2 {
    static constexpr int MANTISSA_BITS = 2;
    static constexpr int32_t SMALLEST_NORMAL = FloatBits(-14);
    static constexpr int32_t LARGEST = FloatBits(15, 6);  // the next code is inf
};

struct E4M3 {
    static constexpr int MANTISSA_BITS = 3;
    static constexpr int32_t SMALLEST_NORMAL = FloatBits(-6);
    static constexpr int32_t LARGEST = FloatBits(8, 6);  // the next code is NaN
};

// To nearest, ties to even.
template <typename Format>
AQ_INLINE U32 EncodeFp8(F32 value, Saturation mode)
{
    constexpr int DROPPED = 23 - Format::MANTISSA_BITS;
    constexpr int32_t EXPONENT_OFFSET = -(Format::SMALLEST_NORMAL >> DROPPED) & 0xFF;
    const I32 magnitude = (I32)value & FLOAT_MAGNITUDE;
    const I32 clamped = Smaller(magnitude, Splat(Format::LARGEST + (mode.overflows << DROPPED)));
    const I32 binade = Larger(clamped & FLOAT_INFINITY, Splat(Format::SMALLEST_NORMAL));
    // Adding a float whose last bit is one step of this binade makes the host round, and leaves the count of steps in
    // the low bits. The offset is even, so it rides along without changing a tie.
    const I32 steps = (I32)((F32)clamped + (F32)(binade + ((DROPPED << 23) + EXPONENT_OFFSET)));
    const I32 code = ((steps + (binade >> DROPPED)) & 0x7F) | (I32)((U32)value >> 31 << 7);
    return (U32)(magnitude > FLOAT_INFINITY ? Splat(0x7F * mode.keepsNan) : code);
}

}  // namespace aqemu
