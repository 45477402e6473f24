// Formats as the scalar unit meets them. Each real type widens to a float or a signed integer without loss.
#pragma once

#include "../pipeline/core.h"
#include "format.h"

namespace aq {

template <typename T, typename... Choices>
constexpr bool IS_AMONG = (AscendC::Std::is_same<T, Choices>::value || ...);

template <typename T>
constexpr bool IS_INTEGER = IS_AMONG<T, int8_t, uint8_t, int16_t, int32_t, int64_t>;

// Of densely packed elements.
template <Format format, typename Count>
__aicore__ inline auto BytesOf(Count elements)
{
    return (elements * BITS<format> + 7) / 8;
}

// The ascend310p has no name for bfloat16, so that is the type that remains.
// clang-format off
template <typename T>
constexpr Format FORMAT_OF =
    IS_AMONG<T, float>   ? Format::F32 :
    IS_AMONG<T, half>    ? Format::F16 :
    IS_AMONG<T, int8_t>  ? Format::I8 :
    IS_AMONG<T, uint8_t> ? Format::U8 :
    IS_AMONG<T, int16_t> ? Format::I16 :
    IS_AMONG<T, int32_t> ? Format::I32 :
    IS_AMONG<T, int64_t> ? Format::I64 : Format::BF16;
// clang-format on

// Magnitudes are compared as integers. The order is the same, NaN sorts above inf, and no saturation mode applies.
template <typename Float>
using MagnitudeBits = Either<sizeof(Float) == 2, int16_t, int32_t>;

template <typename Float>
constexpr MagnitudeBits<Float> INFINITE_MAGNITUDE = IS_AMONG<Float, half> ? 0x7C00
                                                    : sizeof(Float) == 2  ? 0x7F80
                                                                          : 0x7F800000;

// On the scalar unit, and on the vector unit, which does not take int64_t here.
template <typename T>
using Wide = Either<IS_INTEGER<T>, int64_t, float>;
template <typename T>
using WideLane = Either<IS_INTEGER<T>, int32_t, float>;

constexpr uint32_t WIDE_LANES = 64;

template <typename To, typename From>
__aicore__ inline To Reinterpret(From value)
{
    union {
        From from;
        To to;
    } both = {value};
    return both.to;
}

// A float's bits.
constexpr uint32_t SIGN_BIT = 0x80000000;
constexpr int32_t MAGNITUDE = 0x7FFFFFFF;
constexpr int16_t FRACTION_BITS = 23;
constexpr int32_t BINADE = 1 << FRACTION_BITS;  // also a significand's leading bit, and the smallest normal number
constexpr int32_t ONE_BITS = 127 * BINADE;
constexpr int32_t INFINITY_BITS = 255 * BINADE;
constexpr int32_t QUIET_NAN_BITS = INFINITY_BITS + BINADE / 2;

// Those of (1 + eighths / 8) * 2^exponent.
__aicore__ constexpr int32_t FloatBits(int32_t exponent, int32_t eighths = 0)
{
    return ONE_BITS + exponent * BINADE + eighths * (BINADE / 8);
}

// By the bits: the ascend310p saturates, and promises nothing for arithmetic on NaN.
template <typename T>
__aicore__ inline bool IsNan(T value)
{
    if constexpr (IS_INTEGER<T>) {
        return false;
    } else {
        return (Reinterpret<int32_t>(value) & MAGNITUDE) > INFINITY_BITS;
    }
}

__aicore__ inline bool IsFinite(float value) { return (Reinterpret<int32_t>(value) & MAGNITUDE) < INFINITY_BITS; }

template <typename T>
__aicore__ inline Wide<T> Widen(T value)
{
    if constexpr (IS_INTEGER<T> || IS_AMONG<T, float>) {
        return static_cast<Wide<T>>(value);
    } else if constexpr (IS_AMONG<T, half>) {
        // A saturating conversion would lose inf and NaN.
        const uint32_t bits = *reinterpret_cast<uint16_t*>(&value);
        const uint32_t special = (bits & 0x8000) << 16 | INFINITY_BITS | (bits & 0x3FF) << 13;
        return (bits & 0x7C00) == 0x7C00 ? Reinterpret<float>(special) : static_cast<float>(value);
    } else {
        // The older scalar units do not convert bfloat16_t.
        return Reinterpret<float>(static_cast<uint32_t>(*reinterpret_cast<uint16_t*>(&value)) << 16);
    }
}

// An input of one element.
template <typename T>
__aicore__ inline Wide<T> ReadWide(GM_ADDR input)
{
    return Widen(ReadScalar<T>(input));
}

}  // namespace aq
