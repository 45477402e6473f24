// The device's approximate instructions, and the sequences that CANN builds from them. Where a sequence misses its
// documented bound, so does its model here.
#pragma once

#include <cmath>

#include "lanes.h"
#include "perturb.h"

namespace aqemu::lane {

enum class Method {
    INSTRUCTION,     // within a step; the ascend950 flushes subnormal operands and results
    SUBNORMALS,      // within a step
    EXACT_FLUSHING,  // correctly rounded
    EXACT
};

template <typename T>
constexpr int BIAS = EXPONENT<T> >> (MANTISSA_BITS<T> + 1);

template <typename T>
AQ_INLINE Bytes PowerOfTwo(int exponent)
{
    return Broadcast<BitsOf<T>>((BIAS<T> + exponent) << MANTISSA_BITS<T>);
}

template <typename T>
AQ_INLINE Bytes Flushed(Bytes x)
{
    const Unsigned<T> bits = (Unsigned<T>)x;
    return (Bytes)((bits & EXPONENT<T>) == 0 ? bits & SIGN<T> : bits);
}

enum class Instruction { EXP, LN, SQRT, RSQRT, DIV };

// Less than a step from the exact value. `b` is only for DIV.
template <typename T, Instruction instruction>
AQ_INLINE Bytes Estimate(Modes modes, Bytes a, Bytes b)
{
    const auto function = [](F32 x, [[maybe_unused]] F32 y) AQ_LAMBDA {
        if constexpr (instruction == Instruction::EXP) {
            return Exponential(x);
        } else if constexpr (instruction == Instruction::LN) {
            return Logarithm(x);
        } else if constexpr (instruction == Instruction::DIV) {
            return x / y;
        } else {
            return instruction == Instruction::SQRT ? SquareRoot(x) : 1.0f / SquareRoot(x);
        }
    };
    if constexpr (std::is_same_v<T, float> && !AQ_CHECKED) {
        return (Bytes)function((F32)a, (F32)b);  // with the host's NaN, like the exact instructions
    } else {
        return ThroughFloat<T>(modes, function, a, b);
    }
}

// Where halves convert in software, each use inline would take most of a second to compile.
template <Instruction instruction>
__attribute__((const, noinline, no_sanitize_thread)) Bytes EstimateHalves(bool saturate, Bytes a, Bytes b)
{
    return Estimate<half, instruction>({saturate, false}, a, b);
}

template <typename T, Instruction instruction>
AQ_INLINE Bytes Unperturbed(Modes modes, Bytes a, Bytes b)
{
#ifndef AQ_HOST_CONVERTS_HALVES
    if constexpr (sizeof(T) == 2) {
        return EstimateHalves<instruction>(modes.halvesSaturate, a, b);
    }
#endif
    return Estimate<T, instruction>(modes, a, b);
}

// A step from the correctly rounded value. Out of line, so that the usual path stays short.
template <typename T, Instruction instruction>
__attribute__((const, noinline, no_sanitize_thread)) Bytes Missed(Perturbation chosen, Bytes a, Bytes b)
{
    Bytes nearest = Unperturbed<T, instruction>({}, a, b);
    if constexpr (instruction == Instruction::EXP) {
        nearest = Nearest<T>(nearest, a, [](auto x) AQ_LAMBDA { return std::exp(x); });
    } else if constexpr (instruction == Instruction::LN) {
        nearest = Nearest<T>(nearest, a, [](auto x) AQ_LAMBDA { return std::log(x); });
    } else if constexpr (instruction == Instruction::RSQRT) {
        nearest = Nearest<T>(nearest, a, [](auto x) AQ_LAMBDA { return 1 / std::sqrt(x); });
    }
    // exp(0) is one of IEEE 754's special values. All the others are zero or not finite.
    const Signed<T> special = instruction == Instruction::EXP ? ((Unsigned<T>)a & EXPONENT<T>) == 0 : Signed<T>{};
    return Choose<T>(special, nearest, Perturbed<T>(chosen, nearest, a, b));
}

// Every approximate result comes from here. The device's last bit is unpublished, and may differ.
template <typename T, Instruction instruction>
AQ_INLINE Bytes Approximate(Modes modes, Bytes a, Bytes b = Bytes{})
{
    static_assert(IS_ONE_OF<T, half, float>);
    constexpr bool FLUSHES = __NPU_ARCH__ == 3510;
    // A subnormal float gives an exp of 1 as it is. Only exp and quotients can be subnormal.
    if constexpr (FLUSHES && !(instruction == Instruction::EXP && sizeof(T) == 4)) {
        a = Flushed<T>(a);
        b = Flushed<T>(b);
    }
    const Bytes y = __builtin_expect(modes.perturbation.kind != Perturbation::NONE, false)
                        ? Saturated<T>(Missed<T, instruction>(modes.perturbation, a, b), modes)
                        : Unperturbed<T, instruction>(modes, a, b);
    return FLUSHES && (instruction == Instruction::EXP || instruction == Instruction::DIV) ? Flushed<T>(y) : y;
}

// All ones where CANN's sequences scale an operand into the normal range. They miss the largest subnormal.
template <typename T>
AQ_INLINE Signed<T> NeedsScaling(Bytes x)
{
    return ((Unsigned<T>)x & MAGNITUDE<T>) < MANTISSA<T>;
}

template <typename T, typename Function, typename Correction>
AQ_INLINE Bytes WithScaledSubnormals(Bytes x, int exponent, Modes modes, Function function, Correction correct)
{
    // Negative operands take this path too, which shows where their NaN saturates to 0.
    const Bytes scaled = Compare<T>(x, Broadcast(MANTISSA<T>), AscendC::CMPMODE::LT);
    const Bytes y = function(Choose<T>(scaled, Mul<T>(x, PowerOfTwo<T>(exponent), modes), x));
    return Choose<T>(scaled, correct(y), y);
}

template <typename T, Method method = Method::INSTRUCTION>
AQ_INLINE Bytes Exp(Bytes x, Modes modes)
{
    const Bytes y = Approximate<T, Instruction::EXP>(modes, x);
    if constexpr (method == Method::SUBNORMALS) {
        const Bytes root = Exp<T>(Mul<T>(x, PowerOfTwo<T>(-1), modes), modes);
        return Choose<T>((Signed<T>)y == 0, Mul<T>(root, root, modes), y);
    }
    return y;
}

// Base 0 is e. The others are ln times a constant, in float, which can be two steps off.
template <typename T, Method method = Method::INSTRUCTION, int base = 0>
AQ_INLINE Bytes Ln(Bytes x, Modes modes)
{
    constexpr double FACTOR = base == 2 ? 1.4426950408889634 : base == 10 ? 0.4342944819032518 : 1;
    if constexpr (method == Method::SUBNORMALS) {
        constexpr T OFFSET = static_cast<T>(-MANTISSA_BITS<T> * 0.6931471805599453 * FACTOR);
        return WithScaledSubnormals<T>(
            x, MANTISSA_BITS<T>, modes, [&](Bytes y) AQ_LAMBDA { return Ln<T, Method::INSTRUCTION, base>(y, modes); },
            [&](Bytes y) AQ_LAMBDA { return Add<T>(y, Broadcast(OFFSET), modes); });
    } else if constexpr (base == 0) {
        return Approximate<T, Instruction::LN>(modes, x);
    } else {
        const auto scaled = [&](F32 y) AQ_LAMBDA { return (F32)Ln<float>((Bytes)y, modes) * float{FACTOR}; };
        return ThroughFloat<T>(modes, scaled, x);
    }
}

template <typename T, Method method = Method::INSTRUCTION>
AQ_INLINE Bytes Sqrt(Bytes x, Modes modes)
{
    if constexpr (method == Method::SUBNORMALS) {
        constexpr int HALF_SCALE = sizeof(T) == 2 ? 6 : 12;
        return WithScaledSubnormals<T>(
            x, 2 * HALF_SCALE, modes, [&](Bytes y) AQ_LAMBDA { return Sqrt<T>(y, modes); },
            [&](Bytes y) AQ_LAMBDA { return Mul<T>(y, PowerOfTwo<T>(-HALF_SCALE), modes); });
    } else if constexpr (method == Method::EXACT) {
        return Estimate<T, Instruction::SQRT>(modes, x, x);
    } else {
        return Approximate<T, Instruction::SQRT>(modes, x);
    }
}

// Truncates. CANN's 64-bit sequence gives all ones for a zero divisor; the narrower types are undocumented.
template <typename T>
AQ_INLINE Bytes DivideIntegers(Bytes a, Bytes b)
{
    const auto byZero = (Vec<T>)b == 0;
    // The host would trap on the lowest value over -1.
    const auto negates = std::is_signed_v<T> ? (Signed<T>)b == -1 : Signed<T>{};
    const Vec<T> quotient = (Vec<T>)a / ((byZero | negates) ? Splat<T>(1) : (Vec<T>)b);
    return Choose<T>(negates, (Bytes)(-(Unsigned<T>)a), (Bytes)quotient) | (Bytes)byZero;
}

// Divides the significands and then scales, so a subnormal quotient is rounded twice.
template <typename T, typename Function>
AQ_INLINE Bytes DivideWithSubnormals(Bytes a, Bytes b, Modes modes, Function divide)
{
    using Lanes = Signed<T>;
    using Lane = std::make_signed_t<BitsOf<T>>;
    constexpr Lane SHIFT = MANTISSA_BITS<T>;
    constexpr Lane LAST = 2 * BIAS<T>;
    constexpr Lane VANISHING = sizeof(T) == 2 ? -9 : -23;
    const auto magnitude = [](Bytes x) AQ_LAMBDA { return (Lanes)(x & Broadcast(MAGNITUDE<T>)); };
    const auto ordinary = [&](Bytes x) AQ_LAMBDA { return (magnitude(x) > 0) & (magnitude(x) < Lane{EXPONENT<T>}); };
    const auto significand = [](Bytes x) AQ_LAMBDA { return (x & ~Broadcast(EXPONENT<T>)) | PowerOfTwo<T>(0); };
    const auto normal = [&](Bytes x) AQ_LAMBDA {
        return Choose<T>(NeedsScaling<T>(x), Mul<T>(x, PowerOfTwo<T>(SHIFT), modes), x);
    };
    const Lanes valid = ordinary(a) & ordinary(b);
    const Bytes top = Choose<T>(valid, significand(normal(a)), normal(a));
    const Bytes bottom = Choose<T>(valid, significand(normal(b)), normal(b));
    const Bytes quotient = divide(top, bottom);

    // The exponent field of the scale. A scale of 2^(BIAS + 1) lends a factor of two to the first multiplication.
    const Lanes field = (magnitude(normal(a)) >> SHIFT) - (magnitude(normal(b)) >> SHIFT) + Lane{BIAS<T>};
    const Lanes first = (NeedsScaling<T>(a) - NeedsScaling<T>(b)) * SHIFT - (field > LAST) + Lane{BIAS<T>};
    const Lanes kept = Smaller(Larger(field, Splat(VANISHING)), Splat(LAST));
    const Lanes second = Larger(kept, Splat<Lane>(1)) << SHIFT >> Larger(1 - kept, Lanes{});
    const Bytes scaled = Mul<T>(Mul<T>(quotient, (Bytes)(first << SHIFT), modes), (Bytes)second, modes);

    const Lanes least = (field == VANISHING) & (magnitude(top) > magnitude(bottom)) & 1;
    const Lanes limit = (Lanes)(quotient & Broadcast(SIGN<T>)) | ((field > LAST + 1) & Lane{EXPONENT<T>}) | least;
    const Bytes special =
        Choose<T>(Larger(magnitude(a), magnitude(b)) > Lane{EXPONENT<T>}, Broadcast(MAGNITUDE<T>), quotient);
    return Choose<T>(valid, Choose<T>((field <= VANISHING) | (field > LAST + 1), (Bytes)limit, scaled), special);
}

// Smith's algorithm. `divide` takes parts.
template <typename T, typename Function>
AQ_INLINE Bytes DivideComplex(Bytes top, Bytes bottom, Modes modes, Function divide)
{
    using P = typename T::EleType;
    using AscendC::CMPMODE;
    const Bytes a = RealPart<T>(top);
    const Bytes b = ImaginaryPart<T>(top);
    const Bytes c = RealPart<T>(bottom);
    const Bytes d = ImaginaryPart<T>(bottom);
    const Bytes wide = Compare<P>(Abs<P>(c, modes), Abs<P>(d, modes), CMPMODE::GE);
    const Bytes major = Choose<P>(wide, c, d);
    const Bytes minor = Choose<P>(wide, d, c);
    const Bytes ratio = divide(minor, major);
    const Bytes scale = divide(PowerOfTwo<P>(0), Add<P>(major, Mul<P>(minor, ratio, modes), modes));
    const Bytes aScaled = Mul<P>(a, ratio, modes);
    const Bytes bScaled = Mul<P>(b, ratio, modes);
    const Bytes first = Choose<P>(wide, FromParts<T>(a, b), FromParts<T>(aScaled, bScaled));
    const Bytes second = Choose<P>(wide, FromParts<T>(bScaled, aScaled), FromParts<T>(b, a));
    const Bytes sums = Add<P>(first, second ^ Broadcast(SIGN<T>), modes);
    const Bytes byZero = wide & Compare<P>(Abs<P>(c, modes), Bytes{}, CMPMODE::EQ);
    return Choose<P>(byZero, divide(top, Bytes{}), Mul<P>(sums, scale, modes));
}

template <typename T, Method method = Method::INSTRUCTION>
AQ_INLINE Bytes Div(Bytes a, Bytes b, Modes modes)
{
    if constexpr (std::is_integral_v<T>) {
        return DivideIntegers<T>(a, b);
    } else if constexpr (IS_COMPLEX<T>) {
        using Part = typename T::EleType;
        return DivideComplex<T>(a, b, modes,
                                [&](Bytes x, Bytes y) AQ_LAMBDA { return Div<Part, method>(x, y, modes); });
    } else if constexpr (method == Method::INSTRUCTION) {
        return Approximate<T, Instruction::DIV>(modes, a, b);
    } else if constexpr (method == Method::EXACT_FLUSHING) {
        return Flushed<T>(Estimate<T, Instruction::DIV>(modes, Flushed<T>(a), Flushed<T>(b)));
    } else {
        constexpr Method INNER = method == Method::EXACT ? Method::EXACT_FLUSHING : Method::INSTRUCTION;
        return DivideWithSubnormals<T>(a, b, modes,
                                       [&](Bytes x, Bytes y) AQ_LAMBDA { return Div<T, INNER>(x, y, modes); });
    }
}

template <typename T, Method method = Method::INSTRUCTION>
AQ_INLINE Bytes Reciprocal(Bytes x, Modes modes)
{
    if constexpr (std::is_integral_v<T>) {
        return Div<T>(Broadcast<T>(1), x, modes);
    } else {
        return Div<T, method>(PowerOfTwo<T>(0), x, modes);
    }
}

// The ascend950 takes the root and divides, whatever the method, so even EXACT can be a step off.
template <typename T, Method method = Method::INSTRUCTION>
AQ_INLINE Bytes Rsqrt(Bytes x, Modes modes)
{
    if constexpr (__NPU_ARCH__ == 3510) {
        constexpr Method EACH = method == Method::SUBNORMALS && sizeof(T) == 4 ? Method::EXACT : method;
        const Bytes root = Sqrt<T, EACH>(x, modes);
        return Choose<T>(Compare<T>(x, Bytes{}, AscendC::CMPMODE::LT), root, Reciprocal<T, EACH>(root, modes));
    } else {
        return Approximate<T, Instruction::RSQRT>(modes, x);
    }
}

// The tensor API's Rsqrt that takes a count: for float and any method but INSTRUCTION, it refines the root of 1 / x
// twice. That quotient is flushed above 2^126, and the result with it.
template <typename T, Method method = Method::INSTRUCTION>
AQ_INLINE Bytes RsqrtOfCount(Bytes x, Modes modes)
{
    if constexpr (std::is_same_v<T, float> && method != Method::INSTRUCTION) {
        const auto refined = [&](F32 value) AQ_LAMBDA {
            const I32 tiny = value < 0x1p-126f;
            const F32 v = tiny ? value * 0x1p24f : value;
            const F32 inverse = (F32)Reciprocal<float>((Bytes)v, modes);
            const F32 guess = (F32)Sqrt<float>((Bytes)inverse, modes);
            const F32 y = guess * MultiplyAdd(-0.5f * v * guess, guess, Splat(1.5f));
            const F32 error = MultiplyAdd(v, MultiplyAdd(-y, y, inverse), MultiplyAdd(-v, inverse, Splat(1.0f)));
            const F32 root = MultiplyAdd(0.5f * y, error, y);
            return ((v == 0) | (v == INFINITE)) ? inverse : tiny ? root * 0x1p12f : root;
        };
        return ThroughFloat<float>(modes, refined, x);
    } else {
        return Rsqrt<T, method>(x, modes);
    }
}

// Of complex lanes, into both halves of each. The squares may overflow.
template <typename T>
AQ_INLINE Bytes Modulus(Bytes z, Modes modes)
{
    using Part = typename T::EleType;
    const Bytes squares = Mul<Part>(z, z, modes);
    return Sqrt<Part>(Add<Part>(RealPart<T>(squares), ImaginaryPart<T>(squares), modes), modes);
}

}  // namespace aqemu::lane
