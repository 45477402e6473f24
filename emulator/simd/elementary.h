// The float functions that C++ has no vector operator for. They use only operations that IEEE 754 rounds correctly, so
// every host gives the same bits, which libm does not. Subnormals are kept, and a NaN is any NaN.
#pragma once

#include "vector.h"

namespace aqemu {

constexpr float INFINITE = __builtin_inff();

// Correctly rounded.
AQ_INLINE F32 SquareRoot(F32 x)
{
#if defined(__AVX512F__) || (defined(__AVX__) && AQ_VECTOR_BYTES <= 32)
    asm("vsqrtps %0, %0" : "+v"(x));
#elif defined(__SSE__) && AQ_VECTOR_BYTES == 16
    asm("sqrtps %0, %0" : "+x"(x));
#elif defined(__aarch64__) && AQ_VECTOR_BYTES == 16
    asm("fsqrt %0.4s, %0.4s" : "+w"(x));
#else
    for (int i = 0; i < VECTOR_BYTES / 4; ++i) {
        x[i] = __builtin_sqrtf(x[i]);
    }
#endif
    return x;
}

// Rounding to odd lets a narrower type round the result as if it were exact. Too long to inline at every use.
template <bool toOdd>
__attribute__((const, noinline, no_sanitize_thread)) F32 MultiplyAddInDouble(F32 a, F32 b, F32 c)
{
    using F64 = Vec<double>;
    using I64 = Vec<int64_t>;
    // Rounds the exact sum to odd at this many dropped bits, after which the conversion to float is not misled.
    const auto fused = [](F64 product, F64 addend, int dropped) AQ_LAMBDA {
        const F64 sum = product + addend;
        const F64 share = sum - product;
        const F64 error = (product - (sum - share)) + (addend - share);
        const I64 inexact = (error < 0) | (error > 0);
        const I64 odd = ((I64)sum + (inexact & ((error < 0) ^ (sum < 0)))) | (inexact & 1);
        const int64_t low = (int64_t{1} << dropped) - 1;
        return (F64)((odd | ((odd & low) + low)) & ~low);
    };
    // 13 bits are two more than half has, and float holds that many wherever bfloat16 is not zero.
    constexpr int DROPPED = toOdd ? 53 - 13 : 0;
    typedef double Wide __attribute__((vector_size(2 * VECTOR_BYTES)));
    union Halves {
        Wide whole;
        F64 part[2];
    };
    Halves product = {__builtin_convertvector(a, Wide) * __builtin_convertvector(b, Wide)};
    const Halves addend = {__builtin_convertvector(c, Wide)};
    product.part[0] = fused(product.part[0], addend.part[0], DROPPED);
    product.part[1] = fused(product.part[1], addend.part[1], DROPPED);
    return __builtin_convertvector(product.whole, F32);
}

// a * b + c with one rounding.
template <bool toOdd = false>
AQ_INLINE F32 MultiplyAdd(F32 a, F32 b, F32 c)
{
    if constexpr (!toOdd) {
#if defined(__AVX512F__) || (defined(__FMA__) && AQ_VECTOR_BYTES <= 32)
        asm("vfmadd231ps %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
        return c;
#elif defined(__aarch64__) && AQ_VECTOR_BYTES == 16
        asm("fmla %0.4s, %1.4s, %2.4s" : "+w"(c) : "w"(a), "w"(b));
        return c;
#endif
    }
    return MultiplyAddInDouble<toOdd>(a, b, c);
}

// The high part has few bits, so its product with any exponent is exact.
constexpr float LN2_HIGH = 0x1.62e4p-1f;
constexpr float LN2_LOW = 0x1.7f7d1cp-20f;

// Less than one step from the exact value.
AQ_INLINE F32 Exponential(F32 x)
{
    constexpr float ROUNDER = 0x1.8p23f;
    x = Smaller(Splat(89.0f), Larger(Splat(-105.0f), x));  // in this order a NaN passes
    const F32 shifted = x * 0x1.715476p0f + ROUNDER;
    const F32 binades = shifted - ROUNDER;
    const F32 high = x - binades * LN2_HIGH;
    const F32 low = binades * LN2_LOW;
    const F32 r = high - low;
    // A fit to (exp(r) - 1 - r) / r^2.
    const F32 series =
        0.5f + r * (0.16666667f + r * (0.04166647f + r * (0.0083333105f + r * (0.0013933641f + r * 0.00019890982f))));
    const F32 head = 1.0f + high;
    const F32 y = head + (((1.0f - head) + high) + (r * r * series - low));
    // In two factors, since the power alone may be out of range.
    const U32 exponent = (U32)shifted + 254;
    const U32 firstHalf = exponent >> 1;
    return y * (F32)(firstHalf << 23) * (F32)((exponent - firstHalf) << 23);
}

// Less than one step from the exact value.
AQ_INLINE F32 Logarithm(F32 x)
{
    constexpr uint32_t HALF_ROOT_TWO = 0x3F3504F3;
    const I32 subnormal = x < 0x1p-126f;
    const U32 offset = (U32)(subnormal ? x * 0x1p23f : x) - HALF_ROOT_TWO;
    const F32 binades = __builtin_convertvector(((I32)offset >> 23) - (subnormal & 23), F32);
    const F32 f = (F32)((offset & 0x7FFFFF) + HALF_ROOT_TWO) - 1.0f;
    // ln(1 + f) = 2 atanh(s), rearranged so that f, which is exact, carries most of the value.
    const F32 s = f / (2.0f + f);
    const F32 z = s * s;
    const F32 series = z * (0.6666667f + z * (0.40000123f + z * (0.2855082f + z * 0.23330574f)));
    const F32 halfSquare = 0.5f * f * f;
    const F32 whole = binades * LN2_HIGH;
    const F32 head = whole + f;
    const F32 y = head + (((whole - head) + f) + ((s * (halfSquare + series) + binades * LN2_LOW) - halfSquare));
    const F32 special = x == 0 ? Splat(-INFINITE) : (F32)((I32)x | (x < 0));
    return ((x > 0) & (x < INFINITE)) ? y : special;
}

}  // namespace aqemu
