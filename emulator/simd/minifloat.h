// The IEEE-like formats whose exponent is narrower than float's, a code to a 32-bit lane.
#pragma once

#include "vector.h"

namespace aqemu {

constexpr int32_t FLOAT_MAGNITUDE = 0x7FFFFFFF;
constexpr int32_t FLOAT_INFINITY = 0x7F800000;

// The float32 bits of 2^exponent.
constexpr int32_t FloatBits(int exponent) { return (exponent + 127) << 23; }

// AWAY is to nearest, with ties away from zero. ODD truncates, and sets the last bit if that lost anything.
enum class Rounding { EVEN, FLOOR, CEIL, AWAY, TRUNC, ODD, HYBRID };

// Each is 0 or 1. They enter the encoders as arithmetic on constants, which leaves a loop; a branch would split it.
struct Saturation {
    int32_t overflows;
    int32_t keepsNan;
};

constexpr Saturation NOT_SATURATING = {1, 1};
constexpr Saturation SATURATING = {0, 0};

// specials counts the codes above the largest value: an infinity and NaNs, a single NaN, or none.
template <int exponentBits, int mantissaBits, int lowestExponent, int specials>
struct Minifloat {
    static constexpr int SIGN_BIT = exponentBits + mantissaBits;
    static constexpr int SPECIALS = specials;
    static constexpr int DROPPED = 23 - mantissaBits;
    static constexpr int32_t MAGNITUDE = (1 << SIGN_BIT) - 1;
    // These are float32 bits.
    static constexpr int32_t SMALLEST_NORMAL = FloatBits(lowestExponent);
    static constexpr int32_t REBIAS = FloatBits(lowestExponent - 1);
    static constexpr int32_t LARGEST = REBIAS + ((MAGNITUDE - specials) << DROPPED);
};

using E5M10 = Minifloat<5, 10, -14, 1024>;
using E5M2 = Minifloat<5, 2, -14, 4>;
using E4M3 = Minifloat<4, 3, -6, 1>;
using E2M1 = Minifloat<2, 1, 0, 0>;
using E1M2 = Minifloat<1, 2, 0, 0>;

// All ones where a rounding that is not to nearest makes an inexact magnitude larger.
template <Rounding rounding>
AQ_INLINE I32 RoundsOutward(I32 negative)
{
    return rounding == Rounding::FLOOR ? negative : rounding == Rounding::CEIL ? ~negative : I32{};
}

// Bits above the code are ignored.
template <typename Format>
AQ_INLINE F32 DecodeFloat(U32 code)
{
    constexpr int32_t ONE_BINADE = 1 << 23;
    constexpr int32_t FIRST_SPECIAL = Format::LARGEST - Format::REBIAS + (1 << Format::DROPPED);
    constexpr int32_t TO_LAST_BINADE = FLOAT_INFINITY - ((FIRST_SPECIAL + Format::REBIAS) & FLOAT_INFINITY);
    const I32 fields = (I32)((code & Format::MAGNITUDE) << Format::DROPPED);
    const I32 normal = fields + Format::REBIAS + ((fields >= FIRST_SPECIAL) & (Format::SPECIALS ? TO_LAST_BINADE : 0));
    // A subnormal is read with a leading one, which is then subtracted. No operand is subnormal, which is slow on x86.
    const I32 subnormal = (I32)((F32)(fields + Format::SMALLEST_NORMAL) - (F32)Splat(Format::SMALLEST_NORMAL));
    return (F32)((fields < ONE_BINADE ? subnormal : normal) |
                 (I32)((code & 1 << Format::SIGN_BIT) << (31 - Format::SIGN_BIT)));
}

#if (defined(__AVX2__) && AQ_VECTOR_BYTES == 32) || (defined(__AVX512BW__) && AQ_VECTOR_BYTES == 64)
#define AQ_HOST_MULTIPLIES_BYTES

// EncodeFloat for FP8, to even, in fewer instructions. The value keeps its sign throughout.
template <typename Format>
AQ_INLINE U32 EncodeByte(F32 value, Saturation mode)
{
    constexpr int DROPPED = Format::DROPPED;
    constexpr int KEPT = 23 - DROPPED;
    constexpr int32_t OFFSET = (DROPPED << 23) + (-(Format::SMALLEST_NORMAL >> DROPPED) & 0xFFFF);
    const int32_t limit = Format::LARGEST + (mode.overflows << DROPPED);
    // The signed minimum clamps positive values, and the unsigned one negative values.
    const U32 clamped = Smaller((U32)Smaller((I32)value, Splat(limit)), Splat(limit | 1U << 31));
    // The exponent fills the first byte, and the sign is in the second.
    const I32 binade = (I32)Larger((Bytes)(clamped >> 23), (Bytes)Splat(Format::SMALLEST_NORMAL >> 23));
    const F32 steps = (F32)clamped + (F32)(Multiplied(binade, (1 << 23) + (1 << KEPT)) + OFFSET);
    // Now the first byte is the code's magnitude, and the second holds only the sign. A weighted sum joins them.
    I32 code;
    asm("vpmaddubsw %2, %1, %0" : "=v"(code) : "v"(steps), "v"(Splat(1 + (0x80 >> KEPT << 8))));
    return (U32)(value == value ? code : Splat(Format::MAGNITUDE * mode.keepsNan));
}
#endif

template <typename Format, Rounding rounding = Rounding::EVEN>
AQ_INLINE U32 EncodeFloat(F32 value, Saturation mode)
{
#ifdef AQ_HOST_MULTIPLIES_BYTES
    if constexpr (Format::SIGN_BIT == 7 && rounding == Rounding::EVEN) {
        return EncodeByte<Format>(value, mode);
    }
#endif
    constexpr int DROPPED = Format::DROPPED;
    constexpr int32_t SIGN = Format::MAGNITUDE + 1;
    constexpr int32_t CODE = SIGN | Format::MAGNITUDE;
    constexpr int32_t OFFSET = (DROPPED << 23) + (-(Format::SMALLEST_NORMAL >> DROPPED) & CODE);
    constexpr bool NEAREST = rounding == Rounding::EVEN || rounding == Rounding::AWAY;
    const I32 magnitude = (I32)value & FLOAT_MAGNITUDE;
    const I32 outward = RoundsOutward<rounding>((I32)value >> 31);
    // The code after the largest value is where an overflow goes. Rounding toward zero takes no finite value there.
    const I32 overflows = NEAREST ? ~I32{} : outward | (magnitude == FLOAT_INFINITY);
    const I32 clamped = Smaller(magnitude, Format::LARGEST + (overflows & (mode.overflows << DROPPED)));
    const I32 exponent = Larger(clamped >> 23, Splat(Format::SMALLEST_NORMAL >> 23));
    // Adding a float whose last bit is one step of this binade makes the host round, and leaves the count of steps in
    // the low bits. The code's exponent and sign are even, so they ride along there without changing a tie.
    const I32 offset = (I32)value < 0 ? Splat(OFFSET + SIGN) : Splat(OFFSET);
    const F32 magic = (F32)(Multiplied(exponent, (1 << 23) + (1 << (23 - DROPPED))) + offset);
    const F32 steps = (F32)clamped + magic;
    const F32 nearest = steps - magic;
    I32 code = (I32)steps;
    if constexpr (rounding == Rounding::AWAY) {
        code -= (I32)((F32)clamped - nearest) == (exponent - (24 - DROPPED)) << 23;
    } else if constexpr (!NEAREST) {
        const I32 inexact = clamped != (I32)nearest;
        code += (clamped < (I32)nearest) - (inexact & outward);
        code |= inexact & (rounding == Rounding::ODD ? 1 : 0);
    }
    return (U32)(magnitude > FLOAT_INFINITY ? Splat(Format::MAGNITUDE * mode.keepsNan) : code & CODE);
}

}  // namespace aqemu
