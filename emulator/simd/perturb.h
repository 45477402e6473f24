// CANN promises each approximate instruction within a step, and does not say which. A launch can be told to miss on
// purpose. Nothing here runs otherwise.
#pragma once

#include "lanes.h"

namespace aqemu::lane {

template <typename T>
constexpr int MANTISSA_BITS = std::is_same_v<T, half> ? 10 : 23;

template <typename T>
constexpr BitsOf<T> MANTISSA = (1 << MANTISSA_BITS<T>)-1;

template <typename T>
constexpr BitsOf<T> EXPONENT = MAGNITUDE<T> - MANTISSA<T>;

// All ones in the lanes that hold normal values.
template <typename T>
AQ_INLINE Signed<T> IsNormal(Bytes x)
{
    constexpr BitsOf<T> LEAST = MANTISSA<T> + 1;
    return ((Unsigned<T>)x & MAGNITUDE<T>)-LEAST < BitsOf<T>{EXPONENT<T> - LEAST};
}

// Moves each normal result a step in magnitude, unless it would then not be normal. As on hardware, the same operands
// always give the same result.
template <typename T>
AQ_INLINE Bytes Perturbed(Perturbation chosen, Bytes nearest, Bytes a, Bytes b = Bytes{})
{
    Signed<T> down = chosen.kind == Perturbation::DOWN ? ~Signed<T>{} : Signed<T>{};
    if (chosen.kind == Perturbation::SEEDED) {
        constexpr uint64_t GOLDEN = 0x9E3779B97F4A7C15;
        const auto mix = [](Unsigned<T> x) AQ_LAMBDA { return (x ^ x >> 4 * sizeof(T)) * BitsOf<T>(GOLDEN); };
        const uint64_t key = (chosen.seed + 1ULL) * GOLDEN;
        down = (Signed<T>)mix(mix(mix((Unsigned<T>)a ^ BitsOf<T>(key >> 32)) + (Unsigned<T>)b) ^ BitsOf<T>(key)) < 0;
    }
    const Bytes moved = (Bytes)((Unsigned<T>)nearest + (Unsigned<T>)(down | 1));
    return Choose<T>(IsNormal<T>(nearest) & IsNormal<T>(moved), moved, nearest);
}

// Replaces each normal estimate with function(x), correctly rounded. A step from the estimate could be two from that.
template <typename T, typename Function>
AQ_INLINE Bytes Nearest(Bytes estimates, Bytes x, Function function)
{
    constexpr uint64_t TIE = uint64_t{1} << (51 - MANTISSA_BITS<T>);
    const Signed<T> wanted = IsNormal<T>(estimates);
    Unsigned<T> codes = (Unsigned<T>)estimates;
    for (size_t i = 0; i < VECTOR_BYTES / sizeof(T); ++i) {
        if (wanted[i]) {
            const double operand = static_cast<float>(BitCast<T>(((Unsigned<T>)x)[i]));
            const double value = function(operand);
            // For a few floats, double's own last bits decide the rounding.
            const bool hard = (BitCast<uint64_t>(value) + TIE + 4) % (2 * TIE) < 8;
            const T nearest =
                hard ? static_cast<T>(function(static_cast<long double>(operand))) : static_cast<T>(value);
            codes[i] = BitCast<BitsOf<T>>(nearest);
        }
    }
    return (Bytes)codes;
}

}  // namespace aqemu::lane
