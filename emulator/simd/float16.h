// The 16-bit floats, a code to a 32-bit lane.
#pragma once

#include "vector.h"

namespace aqemu {

AQ_INLINE F32 DecodeBfloat16(U32 code) { return (F32)(code << 16); }

AQ_INLINE F32 DecodeHalf(U32 code)
{
    constexpr int32_t REBIAS = (127 - 15) << 23;
    constexpr int32_t ONE_BINADE = 1 << 23;
    const I32 fields = (I32)((code & 0x7FFF) << 13);
    const I32 normal = fields + REBIAS + ((fields >= 31 * ONE_BINADE) & REBIAS);
    // A subnormal is read with a leading one, which is then subtracted. No operand is subnormal, which is slow on x86.
    const I32 subnormal = (I32)((F32)(fields + (REBIAS + ONE_BINADE)) - 0x1p-14f);
    return (F32)((fields < ONE_BINADE ? subnormal : normal) | (I32)((code & 0x8000) << 16));
}

}  // namespace aqemu
