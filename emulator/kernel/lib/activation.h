// The library's activations, by the formulas of their pages.
#pragma once

#include "elementwise.h"

namespace aqemu::lib {

AQ_INLINE Real Logistic(Real x) { return 1 / (1 + Real(__builtin_exp(-x))); }

// By tanh, not by erf.
AQ_INLINE Real TanhGelu(Real x) { return x * Logistic(1.5957691216057308L * (x + 0.044715L * x * x * x)); }

// By a parabola in place of erf.
AQ_INLINE Real ParabolaGelu(Real x)
{
    const Real below = Least(__builtin_fabsl(0.7071L * x), 1.769L) - 1.769L;
    return x * (__builtin_copysignl(0.5L - 0.1444L * below * below, x) + 0.5L);
}

}  // namespace aqemu::lib

namespace AscendC {

// clang-format off
AQ_OF_ONE(Sigmoid, (AQ_REUSING), (1, 1), Logistic(x))

AQ_LIBRARY((AQ_REUSING), Silu, (AQ_TENSORS2(dst, src), uint32_t count),
    const Temporary tmp = nullptr; AQ_MAP_FLOATS(Silu, (), x * Logistic(x), dst, src))

AQ_LIBRARY((AQ_REUSING), Swish, (AQ_TENSORS2(dst, src), uint32_t count, const T beta),
    const Temporary tmp = nullptr; AQ_MAP_FLOATS(Swish, (), x * Logistic(x * y), dst, src, beta))

#define AQ_GELU(Name, formula)                                                                            \
    AQ_WITH_TEMPORARY((typename T, bool highPrecision = false, bool highPerformance = false), Name,       \
                      (AQ_TENSORS2(dst, src)), (uint32_t count),                                          \
        constexpr bool isReuseSource = false; AQ_MAP_FLOATS(Name, (3, 3, WORKS_IN_PLACE), formula, dst, src))
AQ_GELU(Gelu, TanhGelu(x))
AQ_GELU(FasterGelu, x * Logistic(1.702L * x))
AQ_GELU(FasterGeluV2, ParabolaGelu(x))
#undef AQ_GELU

// The second source is the gate.
AQ_WITH_COUNT((AQ_REUSING), SwiGLU, (AQ_TENSORS3(dst, src0, src1), const float& beta), src0,
    AQ_MAP_FLOATS(SwiGLU, (6, 0), x * y * Logistic(y * z), dst, src0, src1, beta))

AQ_WITH_COUNT((AQ_REUSING), GeGLU, (AQ_TENSORS3(dst, src0, src1)), src0,
    AQ_MAP_FLOATS(GeGLU, (4, 0), x * TanhGelu(y), dst, src0, src1))

AQ_WITH_TEMPORARY((AQ_REUSING), ReGlu, (AQ_TENSORS3(dst, src0, src1)), (uint32_t count),
    AQ_TAKES(ReGlu, T, FLOATS | BF16, FLOATS | BF16, FLOATS);
    Map("ReGlu", {6, 0}, false, tmp, count, AQ_FORMULA(x * Greatest(y, 0)), dst, src0, src1))
// clang-format on

}  // namespace AscendC
