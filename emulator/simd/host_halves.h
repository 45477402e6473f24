// The host's own conversions between a vector of halves and two of floats, which cost a fraction of the portable ones.
// They round to nearest, ties to even, and a NaN is any NaN.
#pragma once

#include "vector.h"

namespace aqemu {

struct FloatPair {
    F32 low;
    F32 high;
};

// Every processor with AVX2 has F16C.
#if defined(__AVX512F__) && AQ_VECTOR_BYTES == 64
#define AQ_HOST_HALVES "v"
#define AQ_WIDEN "vcvtph2ps %t2, %0; vextractf64x4 $1, %2, %t1; vcvtph2ps %t1, %1"
#define AQ_NARROW "vcvtps2ph $0, %0, %t0; vcvtps2ph $0, %1, %t1; vinsertf64x4 $1, %t1, %0, %0"
#elif defined(__AVX2__) && AQ_VECTOR_BYTES == 32
#define AQ_HOST_HALVES "x"
#define AQ_WIDEN "vcvtph2ps %x2, %0; vextractf128 $1, %2, %x1; vcvtph2ps %x1, %1"
#define AQ_NARROW "vcvtps2ph $0, %0, %x0; vcvtps2ph $0, %1, %x1; vinsertf128 $1, %x1, %0, %0"
#elif defined(__aarch64__) && AQ_VECTOR_BYTES == 16
#define AQ_HOST_HALVES "w"
#define AQ_WIDEN "fcvtl %0.4s, %2.4h; fcvtl2 %1.4s, %2.8h"
#define AQ_NARROW "fcvtn %0.4h, %0.4s; fcvtn2 %0.8h, %1.4s"
#endif

#ifdef AQ_HOST_HALVES
AQ_INLINE FloatPair WidenOnHost(Bytes halves)
{
    FloatPair floats;
    asm(AQ_WIDEN : "=&" AQ_HOST_HALVES(floats.low), "=" AQ_HOST_HALVES(floats.high) : AQ_HOST_HALVES(halves));
    return floats;
}

AQ_INLINE Bytes NarrowOnHost(F32 low, F32 high)
{
    asm(AQ_NARROW : "+&" AQ_HOST_HALVES(low), "+&" AQ_HOST_HALVES(high));
    return (Bytes)low;
}

#undef AQ_WIDEN
#undef AQ_NARROW
#endif

}  // namespace aqemu
