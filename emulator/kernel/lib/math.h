// The library's math functions. Each result is the exact one, rounded: the device's polynomials are not imitated.
#pragma once

#include "elementwise.h"

namespace aqemu::lib {

constexpr Real NOT_A_NUMBER = __builtin_nanl("");
constexpr Real PI = 3.14159265358979323846L;

// The polynomials for Sin, Cos and Tan give no valid result beyond this.
AQ_INLINE Real Angle(Real x, bool anySize = false) { return anySize || __builtin_fabsl(x) <= 65504 ? x : NOT_A_NUMBER; }

AQ_INLINE Real LogGammaSlope(Real x)
{
    if (x <= 0) {
        const Real fraction = x - __builtin_floorl(x);
        return x == 0         ? -1 / x
               : fraction > 0 ? LogGammaSlope(1 - x) - PI / __builtin_tanl(PI * fraction)
                              : NOT_A_NUMBER;
    }
    // Up to where the asymptotic series is good for a float.
    const Real q = 1 / (x * x);
    return x < 16 ? LogGammaSlope(x + 1) - 1 / x : __builtin_logl(x) - 0.5L / x - q * (1 - q * (0.1L - q / 21)) / 12;
}

// Wraps, as 32-bit multiplies do. A negative exponent leaves only a whole result.
AQ_INLINE Real WholePower(Real base, Real exponent, Real)
{
    if (exponent < 0 && __builtin_fabsl(base) != 1) {
        return 0;
    }
    uint32_t result = 1;
    uint32_t square = Bits(base);
    for (uint64_t left = Bits(__builtin_fabsl(exponent)); left != 0; left /= 2, square *= square) {
        result *= left % 2 != 0 ? square : 1;
    }
    return result;
}

template <typename T>
AQ_INLINE void Raise(Temporary tmp, uint32_t count, const Tensor& dst, const Source& base, const Source& exponent)
{
    AQ_TAKES(Power, T, NUMBERS & ~INTS64, FLOATS | INT32, FLOATS | INT32);
    constexpr bool WHOLE = std::is_integral_v<T>;
    const Formula formula = WHOLE ? WholePower : +AQ_FORMULA(__builtin_pow(x, y));
    Map("Power", {14, WHOLE ? 6 : 4}, false, tmp, count, formula, dst, base, exponent);
}

}  // namespace aqemu::lib

namespace AscendC {

// clang-format off
#define AQ_ALGORITHMS(Name, standard, first, second)           \
    enum class Name##Algo { first, second };                   \
    struct Name##Config { Name##Algo algo = Name##Algo::first; }; \
    inline constexpr Name##Config standard = {}

AQ_ALGORITHMS(Atan, defaultAtanConfig, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION);
AQ_ALGORITHMS(Cos, defaultCosConfig, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION);
AQ_ALGORITHMS(Sin, defaultSinConfig, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION);
AQ_ALGORITHMS(Erf, defaultErfConfig, PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION);
AQ_ALGORITHMS(Power, defaultPowerConfig, INTRINSIC, DOUBLE_FLOAT_TECH);
AQ_ALGORITHMS(Tanh, DEFAULT_TANH_CONFIG, INTRINSIC, SUBSECTION_COMPENSATION);
#undef AQ_ALGORITHMS

constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;
enum class FmodAlgo { NORMAL, ITERATION_COMPENSATION };
struct FmodConfig { FmodAlgo algo = FmodAlgo::NORMAL; uint32_t iterationNum = FMOD_ITERATION_NUM_MAX; };
inline constexpr FmodConfig DEFAULT_FMOD_CONFIG = {};

#if __NPU_ARCH__ == 3510
#define AQ_ANGLE(Name) Angle(x, config.algo == Name##Algo::RADIAN_REDUCTION)
#else
#define AQ_ANGLE(Name) Angle(x)
#endif

//        name   template parameters                        Needs                  result
AQ_OF_ONE(Acos,  (AQ_REUSING),                              (6, 2),                __builtin_acos(x))
AQ_OF_ONE(Acosh, (AQ_REUSING),                              (2, 1),                __builtin_acosh(x))
AQ_OF_ONE(Asin,  (AQ_REUSING),                              (6, 2),                __builtin_asin(x))
AQ_OF_ONE(Asinh, (AQ_REUSING),                              (3, 3),                __builtin_asinh(x))
AQ_OF_ONE(Atan,  (AQ_CONFIGURED(Atan, defaultAtanConfig)),  (12, 5),               __builtin_atan(x))
AQ_OF_ONE(Atanh, (AQ_REUSING),                              (4, 1),                __builtin_atanh(x))
AQ_OF_ONE(Cos,   (AQ_CONFIGURED(Cos, defaultCosConfig)),    (8, 3, REUSES_FLOATS), __builtin_cos(AQ_ANGLE(Cos)))
AQ_OF_ONE(Cosh,  (AQ_REUSING),                              (6, 2),                __builtin_cosh(x))
AQ_OF_ONE(Erf,   (AQ_CONFIGURED(Erf, defaultErfConfig)),    (8, 3),                __builtin_erf(x))
AQ_OF_ONE(Erfc,  (AQ_REUSING),                              (16, 7),               __builtin_erfc(x))
AQ_OF_ONE(Frac,  (AQ_REUSING),                              (4, 0),                x - __builtin_truncl(x))
AQ_OF_ONE(Log2,  (AQ_REUSING),                              (2, 0),                __builtin_log2(x))
AQ_OF_ONE(Sin,   (AQ_CONFIGURED(Sin, defaultSinConfig)),    (8, 3, REUSES_FLOATS), __builtin_sin(AQ_ANGLE(Sin)))
AQ_OF_ONE(Sinh,  (AQ_REUSING),                              (4, 1),                __builtin_sinh(x))
AQ_OF_ONE(Tan,   (AQ_REUSING),                              (10, 4),               __builtin_tan(Angle(x)))
AQ_OF_ONE(Tanh,  (AQ_CONFIGURED(Tanh, DEFAULT_TANH_CONFIG)), (4, 1),               __builtin_tanh(x))
AQ_OF_ONE(Trunc, (AQ_REUSING),                              (2, 1, WORKS_IN_PLACE), __builtin_truncl(x))
#undef AQ_ANGLE

AQ_OF_ONE_COUNTED(Ceil,    (2, 1),                 __builtin_ceill(x))
AQ_OF_ONE_COUNTED(Floor,   (2, 0),                 __builtin_floorl(x))
AQ_OF_ONE_COUNTED(Round,   (1, 0, WORKS_IN_PLACE), __builtin_nearbyint(x))
AQ_OF_ONE_COUNTED(Digamma, (16, 7, REUSES_FLOATS), LogGammaSlope(x))
AQ_OF_ONE_COUNTED(Lgamma,  (13, 8, REUSES_FLOATS), __builtin_lgamma(x))

#define AQ_LOGARITHM(Name, formula)                                                                             \
    AQ_LIBRARY((AQ_REUSING), Name, (AQ_TENSORS2(dst, src), uint32_t count),                                     \
               const Temporary tmp = nullptr; AQ_MAP_FLOATS(Name, (), formula, dst, src))                       \
    AQ_LIBRARY((AQ_REUSING), Name, (AQ_TENSORS2(dst, src)), Name(dst, src, src.GetSize()))
AQ_LOGARITHM(Log, __builtin_log(x))
AQ_LOGARITHM(Log10, __builtin_log10(x))
#undef AQ_LOGARITHM

AQ_WITH_COUNT((AQ_REUSING), Sign, (AQ_TENSORS2(dst, src)), src,
    AQ_TAKES(Sign, T, FLOATS | INT64, FLOATS, FLOATS);
    Map("Sign", {3, 3}, false, tmp, count, AQ_FORMULA((x > 0) - (x < 0)), dst, src))

AQ_WITH_TEMPORARY((typename T, uint8_t taylorExpandLevel, bool isReuseSource = false), Exp, (AQ_TENSORS2(dst, src)),
                  (uint32_t count),
    AQ_TAKES(Exp by a series, T, FLOATS, FLOATS, 0);
    Map("Exp by a series", taylorExpandLevel > 0 ? Needs{8, 3, REUSES_FLOATS} : Needs{}, isReuseSource, tmp, count,
        AQ_FORMULA(__builtin_exp(x)), dst, src))

AQ_WITH_TEMPORARY((AQ_REUSING), ClampMax, (AQ_TENSORS2(dst, src)), (const T scalar, uint32_t count),
    AQ_MAP_FLOATS(ClampMax, (1, 1), Least(x, y), dst, src, scalar))
AQ_WITH_TEMPORARY((AQ_REUSING), ClampMin, (AQ_TENSORS2(dst, src)), (const T scalar, uint32_t count),
    AQ_MAP_FLOATS(ClampMin, (1, 1), Greatest(x, y), dst, src, scalar))

AQ_WITH_COUNT((AQ_CONFIGURED(Fmod, DEFAULT_FMOD_CONFIG)), Fmod, (AQ_TENSORS3(dst, src0, src1)), src0,
    AQ_MAP_FLOATS(Fmod, (8, 1), __builtin_fmodl(x, y), dst, src0, src1))

AQ_WITH_COUNT((AQ_CONFIGURED(Power, defaultPowerConfig)), Power, (AQ_TENSORS3(dst, base, exponent)), base,
    Raise<T>(tmp, count, dst, base, exponent))
AQ_WITH_COUNT((AQ_CONFIGURED(Power, defaultPowerConfig)), Power, (AQ_TENSORS2(dst, base), const T& exponent), base,
    Raise<T>(tmp, count, dst, base, exponent))
AQ_WITH_COUNT((AQ_CONFIGURED(Power, defaultPowerConfig)), Power, (AQ_TENSOR(dst), const T& base, AQ_TENSOR(exponent)),
              exponent,
    Raise<T>(tmp, count, dst, base, exponent))

AQ_WITH_COUNT((AQ_REUSING), Xor, (AQ_TENSORS3(dst, src0, src1)), src0,
    AQ_TAKES(Xor, T, INTS16, INTS16, INTS16);
    Map("Xor", {1, 1}, false, tmp, count, AQ_FORMULA(Bits(x) ^ Bits(y)), dst, src0, src1))

AQ_LIBRARY((typename T, typename U, bool isReuseSource = false), Axpy,
           (AQ_TENSOR(dst), const LocalTensor<U>& src, const U scalar, const LocalTensor<uint8_t>& tmp, uint32_t count),
    static_assert((TYPES<T> & FLOATS) && (TYPES<U> & FLOATS) && sizeof(U) <= sizeof(T),
                  "Axpy has no such pair of types");
    const uint64_t times = sizeof(U) == 2 ? 4 : 1;
    Call call("Axpy", count, &tmp, {times * count * sizeof(U), times * aqemu::REGISTER_BYTES});
    const Matrix product = Rounded(call.Read(src, count) * Source(scalar).value, CODEC<float>);
    call.Write(dst, product + call.Read(dst, count, IN_PLACE)))

#if __NPU_ARCH__ == 3510
AQ_WITH_COUNT((AQ_REUSING), Hypot, (AQ_TENSORS3(dst, src0, src1)), src0,
    AQ_TAKES(Hypot, T, FLOATS | BF16, 0, 0);
    Map("Hypot", {}, false, tmp, count, AQ_FORMULA(__builtin_hypot(x, y)), dst, src0, src1))

// The rest take a config first, whose isReuseSource is reserved.
#define AQ_RESERVED(Name, NAME)                 \
    struct Name##Config { bool isReuseSource; }; \
    inline constexpr Name##Config DEFAULT_##NAME##_CONFIG = {};
#define AQ_HEAD(Name, NAME) AQ_CONFIG(Name##Config) config = DEFAULT_##NAME##_CONFIG, typename T
#define AQ_MAP(Name, U, types, formula, ...) \
    AQ_TAKES(Name, U, types, 0, 0);          \
    Map(#Name, {}, false, nullptr, count, AQ_FORMULA(formula), __VA_ARGS__)

AQ_RESERVED(Rint, RINT)
AQ_WITH_TEMPORARY((AQ_HEAD(Rint, RINT)), Rint, (AQ_TENSORS2(dst, src)), (uint32_t count),
    AQ_MAP(Rint, T, FLOATS, __builtin_nearbyint(x), dst, src))

AQ_RESERVED(Fma, FMA)
AQ_WITH_TEMPORARY((AQ_HEAD(Fma, FMA)), Fma, (AQ_TENSOR(dst), AQ_TENSORS3(src0, src1, src2)), (uint32_t count),
    AQ_MAP(Fma, T, FLOATS, x * y + z, dst, src0, src1, src2))

AQ_RESERVED(Clamp, CLAMP)
AQ_LIBRARY((AQ_HEAD(Clamp, CLAMP), typename U, typename S), Clamp,
           (AQ_TENSORS2(dst, src), const U& min, const S& max, uint32_t count),
    AQ_MAP(Clamp, T, NUMBERS, Least(Greatest(x, y), z), dst, src, As<T>(min), As<T>(max)))

AQ_RESERVED(SinCos, SINCOS)
AQ_WITH_TEMPORARY((AQ_HEAD(SinCos, SINCOS)), SinCos, (AQ_TENSORS3(sines, cosines, src)), (uint32_t count),
    AQ_TAKES(SinCos, T, FLOATS, 0, 0);
    Call call("SinCos", count, tmp, {uint64_t{count} * sizeof(float)});
    const Matrix angles = call.Read(src, count);
    call.Write(sines, Apply(AQ_FORMULA(__builtin_sin(x)), angles));
    call.Write(cosines, Apply(AQ_FORMULA(__builtin_cos(x)), angles)))

#define AQ_TEST(Name, types, formula)                                                                          \
    static_assert(aqemu::IS_ONE_OF<T, bool, U>, #Name " gives bool, or the type of its source"); \
    AQ_MAP(Name, U, types, formula, dst, src)
#define AQ_TEST_PARAMETERS AQ_TENSOR(dst), const LocalTensor<U>& src

AQ_RESERVED(IsInf, IS_INF)
AQ_RESERVED(IsNan, IS_NAN)
AQ_WITH_TEMPORARY((AQ_HEAD(IsInf, IS_INF), typename U), IsInf, (AQ_TEST_PARAMETERS), (uint32_t count),
    AQ_TEST(IsInf, FLOATS, __builtin_isinf(x) != 0))
AQ_WITH_TEMPORARY((AQ_HEAD(IsNan, IS_NAN), typename U), IsNan, (AQ_TEST_PARAMETERS), (uint32_t count),
    AQ_TEST(IsNan, FLOATS, x != x))
AQ_LIBRARY((typename U, typename T), IsFinite, (AQ_TEST_PARAMETERS, uint32_t count),
    AQ_TEST(IsFinite, FLOATS | BF16, __builtin_isfinite(x) != 0))

#define AQ_BITWISE(Name, NAME, formula)                                                                 \
    AQ_RESERVED(Name, NAME)                                                                             \
    AQ_LIBRARY((AQ_HEAD(Name, NAME)), Name, (AQ_TENSORS3(dst, src0, src1), uint32_t count),             \
               AQ_MAP(Name, T, INTEGERS, formula, dst, src0, src1))
AQ_BITWISE(BitwiseAnd, BITWISE_AND, Bits(x) & Bits(y))
AQ_BITWISE(BitwiseOr, BITWISE_OR, Bits(x) | Bits(y))
AQ_BITWISE(BitwiseXor, BITWISE_XOR, Bits(x) ^ Bits(y))
AQ_RESERVED(BitwiseNot, BITWISE_NOT)
AQ_LIBRARY((AQ_HEAD(BitwiseNot, BITWISE_NOT)), BitwiseNot, (AQ_TENSORS2(dst, src), uint32_t count),
    AQ_MAP(BitwiseNot, T, INTEGERS, ~Bits(x), dst, src))

#define AQ_MAP_TRUTH(Name, U, formula, ...)                                  \
    static_assert(std::is_same_v<T, bool>, #Name " gives bool");             \
    AQ_MAP(Name, U, NUMBERS | TYPES<bool>, formula, dst, __VA_ARGS__)
#define AQ_LOGICAL(Name, NAME, formula)                                                                        \
    AQ_RESERVED(Name, NAME)                                                                                    \
    AQ_LIBRARY((AQ_HEAD(Name, NAME), typename U), Name,                                                        \
               (AQ_TEST_PARAMETERS, const LocalTensor<U>& src1, uint32_t count),                                \
               AQ_MAP_TRUTH(Name, U, formula, src, src1))
AQ_LOGICAL(LogicalAnd, LOGICAL_AND, x != 0 && y != 0)
AQ_LOGICAL(LogicalOr, LOGICAL_OR, x != 0 || y != 0)
AQ_LOGICAL(LogicalXor, LOGICAL_XOR, (x != 0) != (y != 0))
AQ_RESERVED(LogicalNot, LOGICAL_NOT)
AQ_LIBRARY((AQ_HEAD(LogicalNot, LOGICAL_NOT), typename U), LogicalNot, (AQ_TEST_PARAMETERS, uint32_t count),
    AQ_MAP_TRUTH(LogicalNot, U, x == 0, src))

// Of two tensors, one gives its first element as the scalar.
#define AQ_LOGICAL_WITH_SCALAR(Name, NAME, formula)                                                                  \
    struct Name##Config { bool isReuseSource; int8_t scalarTensorIndex; };                                           \
    inline constexpr Name##Config DEFAULT_##NAME##_CONFIG = {false, 1};                                              \
    AQ_LIBRARY((AQ_HEAD(Name, NAME), typename U, typename S), Name,                                                  \
               (AQ_TENSOR(dst), const U& src0, const S& src1, uint32_t count),                                       \
        using V = aqemu::vec::ElementOfSides<U, S>;                                                                  \
        constexpr bool LEFT = aqemu::vec::IS_SCALAR_SIDE<0, config.scalarTensorIndex, U, S>;                         \
        const Source sides[] = {As<V>(src0), As<V>(src1)};                                                           \
        AQ_MAP_TRUTH(Name, V, formula, sides[LEFT], sides[!LEFT].FirstElement()))
AQ_LOGICAL_WITH_SCALAR(LogicalAnds, LOGICAL_ANDS, x != 0 && y != 0)
AQ_LOGICAL_WITH_SCALAR(LogicalOrs, LOGICAL_ORS, x != 0 || y != 0)

#undef AQ_LOGICAL_WITH_SCALAR
#undef AQ_LOGICAL
#undef AQ_MAP_TRUTH
#undef AQ_BITWISE
#undef AQ_TEST_PARAMETERS
#undef AQ_TEST
#undef AQ_MAP
#undef AQ_HEAD
#undef AQ_RESERVED
#endif
// clang-format on

}  // namespace AscendC
