// The device's element types. All of them exist here on every SoC, so that a support table can name them.
#pragma once

#include "float16.h"

namespace aqemu {

template <typename T, typename... Choices>
constexpr bool IS_ONE_OF = (std::is_same_v<T, Choices> || ...);

// A namespace of their own keeps the rest of aqemu out of a kernel's argument-dependent lookup.
namespace scalar {

// The nearest 16-bit float, ties to even. The vector encoders cannot serve: a kernel's constants may be constexpr, and
// a double literal must round once.
template <int mantissaBits>
AQ_INLINE constexpr uint16_t NearestCode(double value)
{
    constexpr int BIAS = (1 << (14 - mantissaBits)) - 1;
    if (value != value) {
        return 0x7FFF;
    }
    const int sign = __builtin_copysign(1.0, value) < 0 ? 0x8000 : 0;
    double rest = sign ? -value : value;
    int field = BIAS;
    for (; rest >= 2 && field <= 2 * BIAS; ++field) {
        rest /= 2;
    }
    for (; rest < 1 && field > 1; --field) {
        rest *= 2;
    }
    const int steps = field > 2 * BIAS ? 1 << mantissaBits : int(rest * (1 << mantissaBits) + 0x1p52 - 0x1p52);
    return sign | (((field - 1) << mantissaBits) + steps);
}

// As with CANN's compiler, a call is an error only if it can run: kernels have it in the dead branch of a plain `if`.
[[gnu::error("this SoC's scalar unit cannot convert a bfloat16_t or compute with it: use ToFloat")]] float
ConvertBfloat16();

// A constructor takes a value. BitCast makes one of these from its code.
template <typename T, int mantissaBits>
struct Float16 {
    Float16() = default;

    template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number> || std::is_enum_v<Number>>>
    AQ_INLINE constexpr Float16(Number value) : bits(NearestCode<mantissaBits>(static_cast<double>(value)))
    {
    }

    // Not marked AQ_INLINE, like all that takes `this` below: the object may lie in GM or UB, where reads are watched.
    operator float() const
    {
        if constexpr (mantissaBits != 10 && __NPU_ARCH__ != 3510) {
            return ConvertBfloat16();
        }
        const U32 code = {bits};
        return (mantissaBits == 10 ? DecodeHalf(code) : DecodeBfloat16(code))[0];
    }

    constexpr T operator-() const
    {
        T negated = static_cast<const T&>(*this);
        negated.bits ^= 0x8000;
        return negated;
    }

    // Two of a kind give that kind, rounded. With any other operand, C++ converts to float.
#define AQ_OPERATOR(op)                                                      \
    template <typename U, typename = std::enable_if_t<std::is_same_v<U, T>>> \
    T operator op(U other) const                                             \
    {                                                                        \
        return float(*this) op float(other);                                 \
    }                                                                        \
    template <typename U>                                                    \
    T& operator op## = (U other)                                             \
    {                                                                        \
        return static_cast<T&>(*this) = *this op other;                      \
    }
    AQ_OPERATOR(+)
    AQ_OPERATOR(-)
    AQ_OPERATOR(*)
    AQ_OPERATOR(/)
#undef AQ_OPERATOR

    uint16_t bits;
};

struct half : Float16<half, 10> {
    using Float16::Float16;
};

struct bfloat16_t : Float16<bfloat16_t, 7> {
    using Float16::Float16;
};

// These are only storage: the scalar unit does not compute with them.
// clang-format off
struct hifloat8_t { uint8_t bits; };
struct fp8_e5m2_t { uint8_t bits; };
struct fp8_e4m3fn_t { uint8_t bits; };
struct fp8_e8m0_t { uint8_t bits; };
// Two elements each, the first in the low bits.
struct fp4x2_e2m1_t { uint8_t bits; };
struct fp4x2_e1m2_t { uint8_t bits; };
struct int4x2_t { uint8_t data; };
// clang-format on

// One value. A tensor of these holds two in each byte.
struct int4b_t {
    int4b_t() = default;
    constexpr int4b_t(int32_t value) : storage(value & 0xF) {}
    constexpr operator int8_t() const { return (storage ^ 8) - 8; }

    uint8_t storage;
};

template <typename T>
struct Complex {
    using EleType = T;

    constexpr Complex(T realPart, T imagPart) : real(realPart), imag(imagPart) {}
    constexpr Complex() : Complex(0, 0) {}
    template <typename U, typename = std::enable_if_t<std::is_constructible_v<T, U>>>
    constexpr Complex(U realPart) : Complex(T(realPart), 0)
    {
    }

    bool operator==(const Complex& other) const { return real == other.real && imag == other.imag; }

    T real;
    T imag;
};

using complex32 = Complex<half>;
using complex64 = Complex<float>;

}  // namespace scalar

using namespace scalar;

}  // namespace aqemu
