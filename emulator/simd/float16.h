// The 16-bit floats, a code to a 32-bit lane. A decoder ignores the upper half, and an encoder clears it.
#pragma once

#include "minifloat.h"

namespace aqemu {

// Every x86 processor with AVX2 has F16C. Unlike the portable code, its instructions keep a NaN's sign and payload.
#if (defined(__AVX2__) && AQ_VECTOR_BYTES == 32) || (defined(__AVX512BW__) && AQ_VECTOR_BYTES == 64)
#define AQ_HOST_CONVERTS_HALVES

// As many as a vector has floats.
typedef uint16_t Halves __attribute__((vector_size(VECTOR_BYTES / 2)));

AQ_INLINE F32 WidenHalves(Halves codes)
{
    F32 values;
    asm("vcvtph2ps %1, %0" : "=v"(values) : "v"(codes));
    return values;
}

AQ_INLINE Halves NarrowHalves(F32 values)
{
    Halves codes;
    asm("vcvtps2ph $0, %1, %0" : "=v"(codes) : "v"(values));
    return codes;
}

#if AQ_VECTOR_BYTES == 32
template <int which>
AQ_INLINE Halves HalfOfVector(Bytes both)
{
    return (Halves)__builtin_ia32_vextractf128_ps256((F32)both, which);
}

AQ_INLINE Bytes Joined(Halves low, Halves high)
{
    Bytes both;
    asm("vinserti128 $1, %2, %t1, %0" : "=x"(both) : "x"(low), "x"(high));
    return both;
}

AQ_INLINE Halves LowHalves(U32 lanes)
{
    const Bytes bytes = (Bytes)lanes;
    const Bytes packed =
        __builtin_shuffle(bytes, Bytes{0,  1,  4,  5,  8,  9,  12, 13, 0,  1,  4,  5,  8,  9,  12, 13,
                                       16, 17, 20, 21, 24, 25, 28, 29, 16, 17, 20, 21, 24, 25, 28, 29});
    return HalfOfVector<0>((Bytes)__builtin_ia32_permdf256((Vec<double>)packed, 0x08));
}
#else
template <int which>
AQ_INLINE Halves HalfOfVector(Bytes both)
{
    Halves codes;
    asm("vextracti64x4 %2, %1, %0" : "=v"(codes) : "v"(both), "n"(which));
    return codes;
}

AQ_INLINE Bytes Joined(Halves low, Halves high)
{
    Bytes both;
    asm("vinserti64x4 $1, %2, %g1, %0" : "=v"(both) : "v"(low), "v"(high));
    return both;
}

AQ_INLINE Halves LowHalves(U32 lanes) { return __builtin_convertvector(lanes, Halves); }
#endif

AQ_INLINE U32 ToLanes(Halves codes)
{
    U32 lanes;
    asm("vpmovzxwd %1, %0" : "=v"(lanes) : "v"(codes));
    return lanes;
}

AQ_INLINE F32 DecodeHalf(U32 code) { return WidenHalves(LowHalves(code)); }
#else
AQ_INLINE F32 DecodeHalf(U32 code) { return DecodeFloat<E5M10>(code); }
#endif

template <Rounding rounding = Rounding::EVEN>
AQ_INLINE U32 EncodeHalf(F32 value, Saturation mode = NOT_SATURATING)
{
#ifdef AQ_HOST_CONVERTS_HALVES
    if constexpr (rounding == Rounding::EVEN) {
        const F32 limit = (F32)Splat(E5M10::LARGEST + (mode.overflows << E5M10::DROPPED));
        const F32 nan = (F32)Splat(FLOAT_MAGNITUDE * mode.keepsNan);
        return ToLanes(NarrowHalves(value == value ? Larger(Smaller(value, limit), -limit) : nan));
    }
#endif
    return EncodeFloat<E5M10, rounding>(value, mode);
}

AQ_INLINE F32 DecodeBfloat16(U32 code) { return (F32)(code << 16); }

template <Rounding rounding = Rounding::EVEN>
AQ_INLINE U32 EncodeBfloat16(F32 value, Saturation mode = NOT_SATURATING)
{
    static_assert(rounding != Rounding::ODD);
    const I32 magnitude = (I32)value & FLOAT_MAGNITUDE;
    const I32 increment = rounding == Rounding::EVEN   ? 0x7FFF + (magnitude >> 16 & 1)
                          : rounding == Rounding::AWAY ? Splat(0x8000)
                                                       : RoundsOutward<rounding>((I32)value >> 31) & 0xFFFF;
    const I32 code = Smaller((I32)(((U32)magnitude + (U32)increment) >> 16), Splat(0x7F7F + mode.overflows));
    return (U32)(magnitude > FLOAT_INFINITY ? Splat(0x7FFF * mode.keepsNan) : code | (I32)((U32)value >> 31 << 15));
}

}  // namespace aqemu
