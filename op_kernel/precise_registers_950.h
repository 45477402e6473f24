// What our sequences on the register API share. They all compute in float, where sums, products and fused
// multiply-adds are correctly rounded and keep subnormals.
#ifndef AQ_OP_KERNEL_PRECISE_REGISTERS_950_H
#define AQ_OP_KERNEL_PRECISE_REGISTERS_950_H

#include "common/widen.h"
#include "common/words.h"
#include "precise_constants.h"

namespace aq {

using AscendC::CMPMODE;
using Floats = Reg::RegTensor<float>;

constexpr int16_t FRACTION_BITS = 23;
constexpr int32_t BINADE = 1 << FRACTION_BITS;
constexpr int32_t ONE_BITS = 127 * BINADE;
constexpr int32_t INFINITY_BITS = 255 * BINADE;

// Replaces what is subnormal as a T with a zero of its sign.
template <typename T>
__simd_callee__ inline void Flush(Floats& x, Reg::MaskReg& all)
{
    Floats other;
    Reg::MaskReg tiny;
    Reg::Abs(other, x, all);
    Reg::Compares<float, CMPMODE::LT>(tiny, other, FLUSH_BOUND<T>, all);
    Reg::Muls(other, x, 0.0f, all);
    Reg::Select(x, other, x, tiny);
}

template <bool flushes = false, typename T>
__simd_callee__ inline void LoadFloats(Floats& x, const __ubuf__ T* src, uint16_t index, Reg::MaskReg& all)
{
    // CANN's loads take no pointer to const.
    LoadWide(x, (__ubuf__ T*)src + index * WIDE_LANES, all);
    if constexpr (flushes) {
        Flush<T>(x, all);
    }
}

template <typename T>
__simd_callee__ inline void StoreFloats(__ubuf__ T* dst, uint16_t index, Floats& y, Reg::MaskReg& all)
{
    if constexpr (sizeof(T) == 4) {
        Reg::StoreAlign(dst + index * WIDE_LANES, y, all);
    } else {
        static constexpr Reg::CastTrait NEAREST = {Reg::RegLayout::ZERO, Reg::SatMode::NO_SAT,
                                                   Reg::MaskMergeMode::ZEROING, AscendC::RoundMode::CAST_RINT};
        Reg::RegTensor<T> narrow;
        Reg::Cast<T, float, NEAREST>(narrow, y, all);
        Reg::StoreAlign<T, Reg::StoreDist::DIST_PACK_B32>(dst + index * WIDE_LANES, narrow, all);
    }
}

// dst = a * b + c, rounded once. dst is neither a nor b.
__simd_callee__ inline void Fma(Floats& dst, Floats& a, Floats& b, Floats& c, Reg::MaskReg& all)
{
    dst = c;
    Reg::MulAddDst(dst, a, b, all);
}

// Refining an estimate of zero or inf gives NaN. Those estimates are exact.
__simd_callee__ inline void KeepUnlessNan(Floats& y, Floats& refined, Reg::MaskReg& all)
{
    Reg::MaskReg isNumber;
    Reg::Compare<float, CMPMODE::EQ>(isNumber, refined, refined, all);
    Reg::Select(y, refined, y, isNumber);
}

}  // namespace aq

#endif
