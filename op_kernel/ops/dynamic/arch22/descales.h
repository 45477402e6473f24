// Descales from the blocks' maxima, and their way to and from the types that they are stored in, on the tensor API.
#pragma once

#include "../../../arch22/quotients.h"
#include "../../../formats/soft_divide.h"
#include "pieces.h"

namespace aq {

__aicore__ inline void FindQuotients(const Tile<float>& descales, const Rule& rule, uint32_t count,
                                     const Workbench& bench)
{
    const Ordered v(count);
    const Tile<int32_t> bits = As<int32_t>(descales);
    v.Muls(descales, descales, rule.inverseTarget);
    if (rule.dropped != 0) {
        v.Adds(bits, bits, 0xFFFF);
        v.ShiftRightLogical(bits, bits, 16);
        v.ShiftLeftLogical(bits, bits, 16);
    }
    const Tile<float>& quotients = bench.floats;
    const Tile<int32_t> significands = As<int32_t>(quotients[TILE_BLOCKS]);
    Reciprocals(quotients, descales, count, bench);
    FindSignificands(v, significands, bits);
    NearestQuotients(As<int32_t>(bench.factors), As<int32_t>(bench.spare), As<int32_t>(quotients), significands, 1,
                     count);
}

__aicore__ inline void FindPowers(const Tile<int32_t>& descales, const Rule& rule, uint32_t count,
                                  const Workbench& bench)
{
    const Ordered v(count);
    const Tile<int32_t> factors = As<int32_t>(bench.factors);
    v.Adds(descales, descales, rule.carry - rule.targetExponent);
    v.Maxs(descales, descales, 0);
    v.ShiftRightLogical(descales, descales, FRACTION_BITS);
    v.Muls(factors, descales, -BINADE);
    v.Adds(factors, factors, int32_t{INVERTS_POWER});
    v.ShiftLeftLogical(descales, descales, FRACTION_BITS);
}

// The casts to narrower integers saturate, so a value must fit its type, with its sign.
__aicore__ inline void NarrowMxDescales(const Tile<uint8_t>& dst, const Tile<int32_t>& bits, const BlockTile& tile,
                                        const Workbench& bench)
{
    const Ordered all(tile.Blocks());
    all.ShiftLeftLogical(bits, bits, 1);
    if (tile.block == Block::MX_ROW) {
        const Tile<int16_t> shorts = As<int16_t>(bench.spare);
        all.ShiftRightLogical(bits, bits, 24);
        all.Cast(shorts, bits, RoundMode::CAST_NONE);
        all.Cast(As<half>(shorts), shorts, RoundMode::CAST_RINT);
        all.Cast(dst, As<half>(shorts), RoundMode::CAST_RINT);
    } else {
        const Ordered v(tile.pitch);
        const Tile<int32_t> lower = bits[tile.pitch];
        v.ShiftRightLogical(bits, bits, 24);
        v.ShiftRight(lower, lower, 24);
        v.Muls(lower, lower, 1 << 8);
        v.Add(bits, bits, lower);
        v.Cast(As<int16_t>(dst), bits, RoundMode::CAST_NONE);
    }
}

// From the workbench's maxima, into its descales. Its factors get the reciprocals.
template <bool mx>
__aicore__ inline void FindDescales(const BlockTile& tile, const Rule& rule, const Workbench& bench)
{
    const uint32_t count = AscendC::AlignUp(tile.Blocks(), REPEAT_WORDS);
    const Ordered v(count);
    v.Maxs(As<int32_t>(bench.descales), As<int32_t>(bench.maxima), rule.least);
    if (mx || rule.isPowerOfTwo) {
        FindPowers(As<int32_t>(bench.descales), rule, count, bench);
    } else {
        FindQuotients(bench.descales, rule, count, bench);
    }
    // Zero times inf is NaN. A factor of NaN gives codes of 0.
    v.Axpy(bench.descales, bench.maxima, 0.0f);
    v.Axpy(bench.factors, bench.maxima, 0.0f);
}

// The same for one block and a quotient, on the scalar unit. It returns the factor.
__aicore__ inline float FindDescale(uint32_t block, const Rule& rule, const Workbench& bench)
{
    const int32_t largest = As<int32_t>(bench.maxima).GetValue(block);
    const float quotient = Reinterpret<float>(largest > rule.least ? largest : rule.least) * rule.inverseTarget;
    const uint32_t descale = (Reinterpret<uint32_t>(quotient) + rule.dropped) & ~rule.dropped;
    const bool isFinite = largest < INFINITY_BITS;
    As<uint32_t>(bench.descales).SetValue(block, isFinite ? descale : QUIET_NAN_BITS);
    return Reinterpret<float>(isFinite ? soft::Reciprocal(descale) : QUIET_NAN_BITS);
}

// From the workbench's descales, which it overwrites.
template <bool mx>
__aicore__ inline void NarrowDescales(const Tile<uint8_t>& dst, const BlockTile& tile, uint32_t bytes,
                                      const Workbench& bench)
{
    const Ordered v(tile.Blocks());
    const Tile<int32_t> bits = As<int32_t>(bench.descales);
    if constexpr (mx) {
        NarrowMxDescales(dst, bits, tile, bench);
    } else if (bytes < sizeof(float)) {
        // As integers, since a saturating cast to bfloat16 would lose NaN.
        v.ShiftRight(bits, bits, 16);
        v.Cast(As<int16_t>(dst), bits, RoundMode::CAST_NONE);
    } else {
        v.Adds(As<int32_t>(dst), bits, 0);
    }
}

// Into the workbench's factors.
template <bool mx>
__aicore__ inline void WidenDescales(const Tile<uint8_t>& src, const BlockTile& tile, uint32_t bytes,
                                     const Workbench& bench)
{
    const Ordered all(tile.Blocks());
    const Tile<int32_t> bits = As<int32_t>(bench.factors);
    if constexpr (!mx) {
        if (bytes < sizeof(float)) {
            all.Cast(bench.factors, As<bfloat16_t>(src), RoundMode::CAST_NONE);
        } else {
            all.Adds(bits, As<int32_t>(src), 0);
        }
        return;
    }
    // Each byte goes to the bottom of a word. No cast leads straight to int32.
    if (tile.block == Block::MX_ROW) {
        all.Cast(As<half>(bench.spare), src, RoundMode::CAST_NONE);
        all.Cast(bits, As<half>(bench.spare), RoundMode::CAST_RINT);
    } else {
        const Ordered v(tile.pitch);
        v.Cast(bench.spare, As<int16_t>(src), RoundMode::CAST_NONE);
        v.Cast(bits, bench.spare, RoundMode::CAST_RINT);
        v.ShiftRightLogical(bits[tile.pitch], bits, 8);
    }
    all.ShiftLeftLogical(bits, bits, 24);
    all.ShiftRightLogical(bits, bits, 1);
    // The bytes 0 and 255 are not zero and inf, but 2^-127 and NaN.
    all.Muls(bench.spare, bench.factors, 0.0f);
    all.Add(bench.factors, bench.factors, bench.spare);
    all.KeepLowBits(bits, bits, 31);
    all.Maxs(bits, bits, int32_t{BINADE / 2});
}

}  // namespace aq
