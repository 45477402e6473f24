// IEEE 754 division of floats, as bits, with the scalar unit's integers. The hardware's divide may be a ULP off and
// flushes subnormals.
#pragma once

#include "scalar.h"

namespace aq {
namespace soft {

constexpr uint32_t INF = INFINITY_BITS;

// Leaves the significand, with its leading bit in place, and returns the biased exponent that goes with it.
__aicore__ inline int32_t Normalize(uint32_t& bits)
{
    int32_t exponent = static_cast<int32_t>(bits >> 23);
    if (exponent > 0) {
        bits = bits % BINADE + BINADE;
        return exponent;
    }
    for (exponent = 1; bits < BINADE; --exponent) {
        bits <<= 1;
    }
    return exponent;
}

// Of two positive, finite numbers. It rounds once, to nearest even.
__aicore__ inline uint32_t DivideFinite(uint32_t top, uint32_t bottom)
{
    int32_t exponent = 127 + Normalize(top) - Normalize(bottom);
    if (top < bottom) {
        top <<= 1;
        --exponent;
    }
    if (exponent < -23 || exponent > 254) {
        return exponent < 0 ? 0 : INF;
    }
    // One bit beyond the last place, which for a subnormal is a higher one. The leading bit adds 1 to the exponent.
    const uint64_t dividend = static_cast<uint64_t>(top) << (exponent > 0 ? 24 : 23 + exponent);
    const uint64_t halves = dividend / bottom;
    const uint32_t down = static_cast<uint32_t>(halves >> 1) + (exponent > 0 ? exponent - 1 : 0) * BINADE;
    const bool up = halves % 2 == 1 && (halves * bottom != dividend || down % 2 == 1);
    return up ? down + 1 : down;
}

__aicore__ inline uint32_t Divide(uint32_t top, uint32_t bottom)
{
    const uint32_t sign = (top ^ bottom) & SIGN_BIT;
    top &= ~SIGN_BIT;
    bottom &= ~SIGN_BIT;
    if (top > INF || bottom > INF || (top == bottom && (top == 0 || top == INF))) {
        return QUIET_NAN_BITS;
    }
    return sign | (top == INF || bottom == 0 ? INF : top == 0 || bottom == INF ? 0 : DivideFinite(top, bottom));
}

// Of a positive number that is normal, as its reciprocal is. That is never halfway between two floats.
__aicore__ inline uint32_t Reciprocal(uint32_t bits)
{
    const uint64_t halves = (uint64_t{1} << 48) / (bits % BINADE + BINADE);
    return (252 - bits / BINADE) * BINADE + static_cast<uint32_t>((halves + 1) / 2);
}

// Any quantized code that is finite and not zero lies in [2^-22, 2^16). So under a moderate scale, with a magnitude in
// [2^-100, 2^100), its quotient is a normal number, which the vector unit can find. Take away the least such scale's
// bits and drop the sign: all other scales then reach the span.
constexpr int32_t LEAST_MODERATE = FloatBits(-100);
constexpr int32_t MODERATE_SPAN = 200 * BINADE;

}  // namespace soft
}  // namespace aq
