#pragma once

#include "../../formats/scalar.h"
#include "tiling.h"

namespace aq {

// The value that a block's largest magnitude is scaled to. hifloat8 is most precise far below its own largest.
// clang-format off
template <Format format>
constexpr float TARGET =
    format == Format::I8   ? 127.0f :
    format == Format::I4   ? 7.0f :
    format == Format::E4M3 ? 448.0f :
    format == Format::E5M2 ? 57344.0f :
    format == Format::HIF8 ? 15.0f : 6.0f;
// clang-format on

// A ScaleRule in numbers, so that every format shares the code. `least` and the rest are a float's bits.
struct Rule {
    bool isPowerOfTwo;
    float inverseTarget;
    int32_t least;           // of a block's largest magnitude. It keeps a descale and its reciprocal normal
    uint32_t dropped;        // by the type of a descale, so that a quotient is rounded up without them
    int32_t carry;           // added to a magnitude before its exponent is taken for a power of two
    int32_t targetExponent;  // and then taken from that
};

template <Format format>
__aicore__ inline Rule RuleFor(const BlockTiling& tiling, bool mx)
{
    constexpr float INVERSE = 1.0f / TARGET<format>;
    const int32_t target = Reinterpret<int32_t>(TARGET<format>);
    const int32_t fraction = target & (BINADE - 1);
    return {tiling.rule != ScaleRule::QUOTIENT,
            INVERSE,
            mx ? 0 : FloatBits(-100),
            tiling.descaleBytes == 2 ? 0xFFFFU : 0U,
            tiling.rule == ScaleRule::CEIL ? BINADE - 1 - fraction : 0,
            target - fraction - ONE_BITS};
}

// Less the bits of a power of two, this gives its reciprocal's. Zero counts as 2^-127, as it does in e8m0.
constexpr int32_t INVERTS_POWER = 2 * ONE_BITS;

}  // namespace aq
