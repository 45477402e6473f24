// The scalar unit's conversions, and the limits of each type. Operands come by value, so that the kernel itself reads
// them, where the sanitizer sees it.
#pragma once

#include "cast_table.h"
#include "tensor.h"

namespace aqemu {

template <typename T>
constexpr bool WIDENS_AS_SCALAR =
    ARCH == 3510 ? IS_ONE_OF<T, bfloat16_t, hifloat8_t, fp8_e5m2_t, fp8_e4m3fn_t, fp4x2_e2m1_t, fp4x2_e1m2_t>
                 : std::is_same_v<T, bfloat16_t>;

// The values that NumericLimits gives.
template <typename T>
struct Limits {
    static constexpr bool FLOATING = IS_ONE_OF<T, half, bfloat16_t, float>;
    static_assert(ARCH == 3510 && (FLOATING || IS_ONE_OF<T, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t>),
                  "only the ascend950 has NumericLimits, for half, bfloat16_t, float and integers of 8 to 32 bits");

    static constexpr uint32_t SIGN = 1U << (8 * sizeof(T) - 1);
    static constexpr uint32_t SMALLEST_NORMAL = 1U << (sizeof(T) == 4 ? 23 : std::is_same_v<T, half> ? 10 : 7);
    static constexpr uint32_t INFINITE = SIGN - SMALLEST_NORMAL;

    // A float is given both ways, since C++17 cannot make a constant one from its bits.
    static constexpr T Special(uint32_t code, [[maybe_unused]] float value)
    {
        static_assert(FLOATING, "NumericLimits has no such value for an integer");
        if constexpr (IS_DEVICE_SCALAR<T>) {
            T narrow = 0;
            narrow.bits = code;
            return narrow;
        } else {
            return value;
        }
    }

    static constexpr T Finite([[maybe_unused]] uint32_t code, [[maybe_unused]] float value,
                              [[maybe_unused]] int64_t whole)
    {
        if constexpr (FLOATING) {
            return Special(code, value);
        } else {
            return whole;
        }
    }
};

}  // namespace aqemu

namespace AscendC {

template <typename T, typename U, RoundMode roundMode>
AQ_INLINE U Cast(T valueIn)
{
    using namespace aqemu;
    constexpr cast::Modes MODES = std::is_same_v<U, half>      ? cast::ODD
                                  : std::is_same_v<U, int32_t> ? cast::FIVE & ~cast::TRUNC
                                                               : 0;
    static_assert(std::is_same_v<T, float> && (MODES & cast::Only(roundMode)) != 0,
                  "the scalar Cast takes float to half with CAST_ODD, and to int32_t with CAST_RINT, CAST_ROUND, "
                  "CAST_FLOOR or CAST_CEIL");
    const U32 code = EncodeElement<U, RoundingOf(roundMode)>(F32{valueIn}, OverflowUnder(thisCore->ctrl, true));
    return BitCast<U>(static_cast<BitsOf<U>>(code[0]));
}

template <typename T, typename U, RoundMode roundMode>
AQ_INLINE U ScalarCast(T valueIn)
{
    return Cast<T, U, roundMode>(valueIn);
}

#if __NPU_ARCH__ != 2002
AQ_INLINE bfloat16_t Cast(float fVal) { return fVal; }
AQ_INLINE bfloat16_t ToBfloat16(float fVal) { return fVal; }

template <typename T>
AQ_INLINE float ToFloat(T bVal)
{
    static_assert(aqemu::WIDENS_AS_SCALAR<T>, "this SoC has no ToFloat for this type");
    return aqemu::DecodeElement<T>(aqemu::U32{aqemu::BitCast<aqemu::BitsOf<T>>(bVal)})[0];
}

template <typename T, typename U = float, typename = std::enable_if_t<aqemu::WIDENS_AS_SCALAR<T>>>
AQ_INLINE U Cast(T bVal)
{
    static_assert(std::is_same_v<U, float>, "this scalar Cast gives only float");
    return ToFloat(bVal);
}
#endif

template <typename T>
struct NumericLimits {
private:
    using Of = aqemu::Limits<T>;
    using Whole = aqemu::IntegerFormat<T>;

public:
#define AQ_LIMIT(Name, value)                   \
    static constexpr T Name() { return value; } \
    AQ_INLINE static void Name(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, Name(), count); }
    AQ_LIMIT(Max, Of::Finite(Of::INFINITE - 1, __FLT_MAX__, Whole::MAX))
    AQ_LIMIT(Lowest, Of::Finite(Of::SIGN | (Of::INFINITE - 1), -__FLT_MAX__, Whole::MIN))
    AQ_LIMIT(Min, Of::Finite(Of::SMALLEST_NORMAL, __FLT_MIN__, Whole::MIN))
    AQ_LIMIT(Infinity, Of::Special(Of::INFINITE, __builtin_inff()))
    AQ_LIMIT(NegativeInfinity, Of::Special(Of::SIGN | Of::INFINITE, -__builtin_inff()))
    AQ_LIMIT(QuietNaN, Of::Special(Of::INFINITE | Of::SMALLEST_NORMAL / 2, __builtin_nanf("")))
    AQ_LIMIT(SignalingNaN, Of::Special(Of::INFINITE | Of::SMALLEST_NORMAL / 4, __builtin_nansf("")))
    AQ_LIMIT(DeNormMin, Of::Special(1, __FLT_DENORM_MIN__))
#undef AQ_LIMIT
};

}  // namespace AscendC
