// HiFloat8. Its field widths depend on the exponent, which costs some fifty vector instructions to work out. But
// rounding ties away needs only a float's top 13 bits, so a table of 8 KiB does it in half the time.
#pragma once

#include "minifloat.h"

namespace aqemu::hif8 {

constexpr int KEY_SHIFT = 19;
constexpr uint8_t LARGEST_CODE = 0x6E;
constexpr uint8_t INFINITY_CODE = 0x6F;
constexpr uint8_t NAN_CODE = 0x80;

constexpr int MantissaBits(int exponent)
{
    const int size = exponent < 0 ? -exponent : exponent;
    return size < 4 ? 3 : size < 8 ? 2 : size < 16 ? 1 : 0;
}

// The code of 2^exponent, from -22 to 15. The mantissa is added to it.
constexpr int BinadeCode(int exponent)
{
    const int size = exponent < 0 ? -exponent : exponent;
    const int prefix = size < 2 ? 0x08 : size < 4 ? 0x10 : size < 8 ? 0x30 : 0x50;
    const int exponentSign = exponent >= 0 ? 0 : size < 2 ? 0x08 : 0x10;
    return size > 15 ? exponent + 23 : prefix + exponentSign + (size << MantissaBits(exponent));
}

// The code of (1 + sixteenths / 16) * 2^exponent, ties away.
constexpr int RoundedCode(int exponent, int sixteenths)
{
    if (exponent < -22) {
        return exponent == -23 ? 1 : 0;
    }
    const int bits = MantissaBits(exponent);
    const int mantissa = ((sixteenths >> (3 - bits)) + 1) >> 1;
    const int carry = mantissa >> bits;
    return exponent + carry > 15 ? INFINITY_CODE : BinadeCode(exponent + carry) + (carry ? 0 : mantissa);
}

struct Tables {
    static constexpr int KEYS = 1 << (32 - KEY_SHIFT);

    Tables()
    {
        for (int key = 0; key < KEYS; ++key) {
            const int code = RoundedCode((key >> 4 & 0xFF) - 127, key & 15);
            const int sign = code > 0 && key >= KEYS / 2 ? 0x80 : 0;  // a zero with the sign bit would be NaN
            codes[0][key] = sign | (code == INFINITY_CODE ? LARGEST_CODE : code);
            codes[1][key] = sign | code;
        }
        for (int exponent = -22; exponent <= 15; ++exponent) {
            const int bits = MantissaBits(exponent);
            for (int mantissa = 0; mantissa < 1 << bits; ++mantissa) {
                const int code = BinadeCode(exponent) + mantissa;
                values[code] = code == INFINITY_CODE ? FLOAT_INFINITY : FloatBits(exponent) | mantissa << (23 - bits);
                values[code | 0x80] = values[code] | 1U << 31;
            }
        }
        values[0] = 0;
        values[NAN_CODE] = FLOAT_MAGNITUDE;
    }

    uint8_t codes[2][KEYS];  // saturating, and overflowing
    uint32_t values[256];    // float32 bits
};

inline const Tables TABLES;

AQ_INLINE F32 Decode(U32 code)
{
    U32 bits = {};
    AQ_UNROLL
    for (int lane = 0; lane < VECTOR_BYTES / 4; ++lane) {
        bits[lane] = TABLES.values[code[lane] & 0xFF];
    }
    return (F32)bits;
}

// Applies the hybrid rule where it differs from ties away. Ties away then gives the code of the result.
// A value steps up if its top 14 dropped bits reach the lowest 14 of `noise`.
AQ_INLINE I32 RoundHybrid(I32 bits, I32 noise)
{
    const I32 exponent = (bits >> 23 & 0xFF) - 127;
    const I32 size = exponent < 0 ? -exponent : exponent;
    const I32 step = (1 << 21) + ((size > 7) & (1 << 21)) + ((size > 15) & (1 << 22));
    // The binade of 2^-23 has no code, so its leading one is dropped too. A value there that does not step up borrows
    // from its exponent, and then underflows.
    const I32 lowestBinade = exponent == -23;
    const U32 threshold = (U32)(noise & 0x3FFF) << (U32)(7 - (size > 7) - (size > 15) - lowestBinade);
    const I32 rounded = (I32)((U32)bits + (U32)step - threshold) & -step;
    return (size > 3) & (size < 24) ? rounded : bits;
}

#if defined(__AVX512BW__) && AQ_VECTOR_BYTES == 64 && !defined(__clang__)
// Two of these vectors hold 16 bits for each binade from 2^-24 on, and one instruction looks them up.
struct Binades {
    static constexpr int LOWEST = -24;

    constexpr Binades()
    {
        for (int exponent = -23; exponent <= 15; ++exponent) {
            // All of the binade of 2^-23 rounds up.
            const int bits = MantissaBits(exponent);
            halfSteps[exponent - LOWEST] = exponent == -23 ? 0x80 : 0x40 >> bits;
            codes[exponent - LOWEST] = BinadeCode(exponent);
            dropped[exponent - LOWEST] = 7 - bits;
        }
        dropped[0] = 7;
    }

    uint16_t halfSteps[64] = {};
    uint16_t codes[64] = {};
    uint16_t dropped[64] = {};
};

// Ties away from zero. Each code is in the low byte of its lane. It works on the upper halves of two vectors at once.
template <int parts>
AQ_INLINE void Encode(U32 (&lanes)[parts], Saturation mode)
{
    using Shorts = Vec<uint16_t>;
    static constexpr Binades BINADES;
    constexpr uint16_t LEAST = FloatBits(Binades::LOWEST) >> 16;
    const auto lookUp = [](const uint16_t* table, Shorts magnitude) AQ_LAMBDA {
        Shorts halves[2];
        std::memcpy(halves, table, sizeof(halves));
        return __builtin_shuffle(halves[0], halves[1], magnitude >> 7);
    };
    AQ_UNROLL
    for (int i = 0; i < parts; i += 2) {
        const int next = i + 1 < parts ? i + 1 : i;
        const Shorts both = (Shorts)(lanes[i] >> 16 | (lanes[next] & 0xFFFF0000));
        const uint16_t most = (FloatBits(15) >> 16) + (mode.overflows << 6);
        const Shorts magnitude = Larger(Smaller(both & 0x7FFF, Splat(most)), Splat(LEAST)) - LEAST;
        const Shorts rounded = magnitude + lookUp(BINADES.halfSteps, magnitude);
        const Shorts code = lookUp(BINADES.codes, rounded) + ((rounded & 0x7F) >> lookUp(BINADES.dropped, rounded));
        // A zero with the sign bit would be NaN.
        const U32 codes = (U32)(code == 0 ? code : code | (both >> 8 & 0x80));
        const U32 nan = Splat<uint32_t>(NAN_CODE * mode.overflows);
        const U32 second = (F32)lanes[next] == (F32)lanes[next] ? codes >> 16 : nan;
        lanes[i] = (F32)lanes[i] == (F32)lanes[i] ? codes & 0xFFFF : nan;
        lanes[next] = second;
    }
}
#else
// Ties away from zero. Each code is in the low byte of its lane.
template <int parts>
AQ_INLINE void Encode(U32 (&lanes)[parts], Saturation mode)
{
    constexpr int COUNT = parts * VECTOR_BYTES / 4;
    alignas(VECTOR_BYTES) uint32_t keys[COUNT];
    AQ_UNROLL
    for (int i = 0; i < parts; ++i) {
        const U32 key = lanes[i] >> KEY_SHIFT;
        std::memcpy(keys + i * COUNT / parts, &key, VECTOR_BYTES);
    }
    const uint8_t* table = TABLES.codes[mode.overflows];
    // Not unrolled whole: the lanes must go through memory, which is far cheaper than extracting each from a vector.
    for (uint32_t* key = keys; key != keys + COUNT; key += 16) {
        AQ_UNROLL
        for (int lane = 0; lane < 16; ++lane) {
            key[lane] = table[key[lane]];
        }
    }
    AQ_UNROLL
    for (int i = 0; i < parts; ++i) {
        U32 code;
        std::memcpy(&code, keys + i * COUNT / parts, VECTOR_BYTES);
        lanes[i] =
            ((I32)lanes[i] & FLOAT_MAGNITUDE) > FLOAT_INFINITY ? Splat<uint32_t>(NAN_CODE * mode.overflows) : code;
    }
}
#endif

}  // namespace aqemu::hif8
