// Descales from the blocks' maxima, and their way to and from the types that they are stored in, on the register API.
#pragma once

#include "walk.h"

namespace aq {

// A factor of NaN gives codes of 0.
__simd_callee__ inline void StoreUnlessSpecial(__ubuf__ float* descales, __ubuf__ float* factors, Words& descale,
                                               Words& factor, Words& largest, Reg::MaskReg& all)
{
    Reg::MaskReg special;
    Where<CMPMODE::GE>(special, largest, INFINITY_BITS, all);
    SetWhere(descale, QUIET_NAN_BITS, special);
    SetWhere(factor, QUIET_NAN_BITS, special);
    Reg::StoreAlign(descales, (FloatWords&)descale, all);
    Reg::StoreAlign(factors, (FloatWords&)factor, all);
}

__simd_vf__ inline void FindQuotients(__ubuf__ float* descales, __ubuf__ float* factors, __ubuf__ uint32_t* maxima,
                                      uint32_t least, float inverseTarget, uint32_t dropped, uint16_t registers)
{
    Words largest, descale, factor;
    FloatWords one;
    Reg::MaskReg all = Reg::CreateMask<uint8_t>();
    Reg::Duplicate(one, 1.0f);
    for (uint16_t i = 0; i < registers; ++i) {
        Reg::LoadAlign(largest, maxima + i * LANES<float>);
        Reg::Maxs(descale, largest, least, all);
        Reg::Muls((FloatWords&)descale, (FloatWords&)descale, inverseTarget, all);
        Reg::Adds(descale, descale, dropped, all);
        AndWith(descale, descale, ~dropped, all);
        NearestQuotient((FloatWords&)factor, one, (FloatWords&)descale, all);
        StoreUnlessSpecial(descales + i * LANES<float>, factors + i * LANES<float>, descale, factor, largest, all);
    }
}

__simd_vf__ inline void FindPowers(__ubuf__ float* descales, __ubuf__ float* factors, __ubuf__ uint32_t* maxima,
                                   uint32_t least, uint32_t carry, int32_t targetExponent, uint16_t registers)
{
    Words largest, descale, factor;
    Reg::MaskReg all = Reg::CreateMask<uint8_t>();
    for (uint16_t i = 0; i < registers; ++i) {
        Reg::LoadAlign(largest, maxima + i * LANES<float>);
        Reg::Maxs(descale, largest, least, all);
        Reg::Adds(descale, descale, carry, all);
        AndWith(descale, descale, INFINITY_BITS, all);
        Reg::Adds((SignedWords&)descale, (SignedWords&)descale, -targetExponent, all);
        Reg::Maxs((SignedWords&)descale, (SignedWords&)descale, 0, all);
        SubtractFrom(factor, INVERTS_POWER, descale, all);
        StoreUnlessSpecial(descales + i * LANES<float>, factors + i * LANES<float>, descale, factor, largest, all);
    }
}

// A descale of 16 bits is a float's upper half, and one of 8 its exponent.
template <uint32_t bits>
constexpr int16_t DESCALE_SHIFT = bits == 8 ? FRACTION_BITS : 32 - bits;

// With `paired`, each is followed by the one that is `count` further on.
template <uint32_t bits, bool paired = false>
__simd_vf__ inline void NarrowDescalesInRegisters(__ubuf__ uint8_t* dst, __ubuf__ uint32_t* floats, uint32_t count,
                                                  uint16_t registers)
{
    constexpr uint32_t STORED = paired ? 2 * bits : bits;
    Words codes, partners;
    Reg::MaskReg all = Reg::CreateMask<uint8_t>();
    for (uint16_t i = 0; i < registers; ++i) {
        Reg::LoadAlign(codes, floats + i * LANES<float>);
        Reg::ShiftRights(codes, codes, DESCALE_SHIFT<bits>, all);
        if constexpr (paired) {
            Reg::LoadAlign(partners, floats + count + i * LANES<float>);
            Reg::ShiftRights(partners, partners, DESCALE_SHIFT<bits>, all);
            Reg::ShiftLefts(partners, partners, static_cast<int16_t>(bits), all);
            Reg::Or(codes, codes, partners, all);
        }
        StoreCodes<STORED>(dst + i * LANES<float> * (STORED / 8), codes, partners, all);
    }
}

// The reverse, for one of each `stride` descales.
template <uint32_t bits, uint32_t stride = 1>
__simd_vf__ inline void WidenDescalesInRegisters(__ubuf__ uint32_t* floats, __ubuf__ uint8_t* src, int16_t skippedBits,
                                                 uint16_t registers)
{
    Words codes, unused;
    Reg::MaskReg special;
    Reg::MaskReg all = Reg::CreateMask<uint8_t>();
    for (uint16_t i = 0; i < registers; ++i) {
        LoadCodes<stride * bits>(codes, unused, src + i * LANES<float> * (stride * bits / 8));
        Reg::ShiftRights(codes, codes, skippedBits, all);
        Reg::ShiftLefts(codes, codes, DESCALE_SHIFT<bits>, all);
        if constexpr (bits == 8) {
            // The bytes 0 and 255 are not zero and inf, but 2^-127 and NaN.
            AndWith(codes, codes, INFINITY_BITS, all);
            Reg::Maxs(codes, codes, uint32_t{BINADE / 2}, all);
            Where<CMPMODE::EQ>(special, codes, INFINITY_BITS, all);
            SetWhere(codes, QUIET_NAN_BITS, special);
        }
        Reg::StoreAlign(floats + i * LANES<float>, codes, all);
    }
}

// From the workbench's maxima, into its descales. Its factors get the reciprocals.
template <bool mx>
__aicore__ inline void FindDescales(const BlockTile& tile, const Rule& rule, const Workbench& bench)
{
    const uint16_t registers = RegistersFor(tile.Blocks(), LANES<float>);
    const uint32_t least = static_cast<uint32_t>(rule.least);
    __ubuf__ uint32_t* maxima = Address(As<uint32_t>(bench.maxima));
    if (mx || rule.isPowerOfTwo) {
        asc_vf_call<FindPowers>(Address(bench.descales), Address(bench.factors), maxima, least,
                                static_cast<uint32_t>(rule.carry), rule.targetExponent, registers);
    } else {
        asc_vf_call<FindQuotients>(Address(bench.descales), Address(bench.factors), maxima, least, rule.inverseTarget,
                                   rule.dropped, registers);
    }
    AscendC::PipeBarrier<PIPE_V>();
}

// From the workbench's descales.
template <bool mx>
__aicore__ inline void NarrowDescales(const Tile<uint8_t>& dst, const BlockTile& tile, uint32_t bytes,
                                      const Workbench& bench)
{
    const uint16_t registers = RegistersFor(tile.Blocks(), LANES<float>);
    __ubuf__ uint32_t* floats = Address(As<uint32_t>(bench.descales));
    if (mx && tile.block == Block::MX_COLUMN) {
        asc_vf_call<NarrowDescalesInRegisters<8, true>>(Address(dst), floats, tile.pitch,
                                                        static_cast<uint16_t>(registers / 2));
    } else if (bytes < sizeof(float)) {
        asc_vf_call<NarrowDescalesInRegisters<mx ? 8 : 16>>(Address(dst), floats, 0U, registers);
    } else {
        asc_vf_call<NarrowDescalesInRegisters<32>>(Address(dst), floats, 0U, registers);
    }
    AscendC::PipeBarrier<PIPE_V>();
}

// Into the workbench's factors.
template <bool mx>
__aicore__ inline void WidenDescales(const Tile<uint8_t>& src, const BlockTile& tile, uint32_t bytes,
                                     const Workbench& bench)
{
    const uint16_t registers = RegistersFor(tile.Blocks(), LANES<float>);
    __ubuf__ uint32_t* factors = Address(As<uint32_t>(bench.factors));
    if (mx && tile.block == Block::MX_COLUMN) {
        for (uint32_t half = 0; half < 2; ++half) {
            asc_vf_call<WidenDescalesInRegisters<8, 2>>(factors + half * tile.pitch, Address(src),
                                                        static_cast<int16_t>(8 * half),
                                                        static_cast<uint16_t>(registers / 2));
        }
    } else if (bytes < sizeof(float)) {
        asc_vf_call<WidenDescalesInRegisters<mx ? 8 : 16>>(factors, Address(src), int16_t{0}, registers);
    } else {
        asc_vf_call<WidenDescalesInRegisters<32>>(factors, Address(src), int16_t{0}, registers);
    }
    AscendC::PipeBarrier<PIPE_V>();
}

}  // namespace aq
