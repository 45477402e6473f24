// The 16-bit floats, a code to a 32-bit lane. A decoder ignores the upper half, and an encoder clears it.
#pragma once

#include "minifloat.h"

namespace aqemu {

AQ_INLINE F32 DecodeHalf(U32 code) { return DecodeFloat<E5M10>(code); }

template <Rounding rounding = Rounding::EVEN>
AQ_INLINE U32 EncodeHalf(F32 value, Saturation mode = NOT_SATURATING)
{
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
