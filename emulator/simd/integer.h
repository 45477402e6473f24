// Integers of any width, and the 64-bit conversions. A decoder ignores the rest of a lane, and an encoder clears it.
#pragma once

#include "minifloat.h"

namespace aqemu {

template <int bits, bool isSigned>
struct Integer {
    static constexpr int BITS = bits;
    static constexpr bool SIGNED = isSigned;
    static constexpr uint64_t MASK = ~0ULL >> (64 - bits);
    static constexpr int64_t MAX = MASK >> isSigned;
    static constexpr int64_t MIN = isSigned ? -MAX - 1 : 0;
};

// Lane is signed or unsigned as the format is.
template <typename Format, typename Lane>
AQ_INLINE Vec<Lane> DecodeInteger(Bytes lanes)
{
    constexpr int REST = 8 * sizeof(Lane) - Format::BITS;
    return (Vec<Lane>)((Vec<BitsOf<Lane>>)lanes << REST) >> REST;
}

template <typename To, typename From, typename Bits>
AQ_INLINE Bytes ConvertInteger(Bytes lanes, bool wraps)
{
    using Lane = std::conditional_t<From::SIGNED, std::make_signed_t<Bits>, Bits>;
    constexpr Lane LOW = To::MIN > From::MIN ? To::MIN : From::MIN;
    constexpr Lane HIGH = To::MAX < From::MAX ? To::MAX : From::MAX;
    wraps = wraps && To::BITS < From::BITS;
    Vec<Lane> value = DecodeInteger<From, Lane>(lanes);
    if constexpr (LOW != From::MIN) {
        value = Larger(value, Splat<Lane>(wraps ? From::MIN : LOW));
    }
    if constexpr (HIGH != From::MAX) {
        value = Smaller(value, Splat<Lane>(wraps ? From::MAX : HIGH));
    }
    return (Bytes)((Vec<Bits>)value & static_cast<Bits>(To::MASK));
}

// To a whole number. Zeros keep their sign, and inf and NaN stay.
template <Rounding rounding>
AQ_INLINE F32 RoundToWhole(F32 value)
{
    const F32 magnitude = (F32)((I32)value & FLOAT_MAGNITUDE);
    F32 whole = magnitude + 0x1p23f - 0x1p23f;
    const auto oneWhere = [](I32 lanes) AQ_LAMBDA { return (F32)(lanes & FloatBits(0)); };
    if constexpr (rounding == Rounding::AWAY) {
        whole += oneWhere(magnitude - whole == 0.5f);
    } else if constexpr (rounding != Rounding::EVEN) {
        whole +=
            oneWhere((whole != magnitude) & RoundsOutward<rounding>((I32)value >> 31)) - oneWhere(whole > magnitude);
    }
    return magnitude < 0x1p23f ? (F32)((I32)whole | ((I32)value & ~FLOAT_MAGNITUDE)) : value;
}

// The value in the format's range that has the same low bits as a whole number. inf and NaN stay.
template <typename Format>
AQ_INLINE F32 WrapWhole(F32 whole)
{
    constexpr float SPAN = Format::MASK + 1;
    const F32 rest = whole - RoundToWhole<Rounding::EVEN>(whole * (1 / SPAN)) * SPAN;
    const F32 wrapped = Format::SIGNED ? (rest == SPAN / 2 ? -rest : rest) : (rest < 0 ? rest + SPAN : rest);
    return ((I32)whole & FLOAT_MAGNITUDE) < FLOAT_INFINITY ? wrapped : whole;
}

// The low 22 bits are those of the nearest integer, for a magnitude below 2^22, or zeros for NaN.
AQ_INLINE U32 NearestLowBits(F32 value)
{
#if defined(__AVX512F__) || (defined(__AVX__) && AQ_VECTOR_BYTES <= 32)
    asm("vcvtps2dq %1, %0" : "=v"(value) : "v"(value));  // NaN gives 2^31
    return (U32)value;
#elif defined(__SSE2__) && AQ_VECTOR_BYTES == 16
    return (U32)__builtin_ia32_cvtps2dq(value);
#else
    return (U32)(value + 0x1.8p23f) & (U32)(value == value);  // the sum's last bit is worth 1
#endif
}

// In both modes NaN gives 0, and inf gives a limit.
template <typename Format, Rounding rounding>
AQ_INLINE U32 EncodeInteger(F32 value, bool wraps)
{
    static_assert(Format::SIGNED || Format::BITS < 24, "a wrapped value must be exact in a float");
    if (__builtin_expect(wraps, false)) {
        value = WrapWhole<Format>(RoundToWhole<rounding>(value));
    }
    constexpr float HIGH = Format::BITS < 32 ? Format::MAX : 0x1.FFFFFEp30f;
    if constexpr (rounding == Rounding::EVEN && Format::BITS < 23) {
        // In this order of operands, NaN passes through the clamp.
        return NearestLowBits(Smaller(Splat(HIGH), Larger(Splat<float>(Format::MIN), value))) & uint32_t{Format::MASK};
    }
    const F32 number = (F32)((I32)value & (value == value));
    const F32 clamped = Smaller(Larger(number, Splat<float>(Format::MIN)), Splat(HIGH));
    const I32 whole =
        __builtin_convertvector(rounding == Rounding::TRUNC ? clamped : RoundToWhole<rounding>(clamped), I32);
    return (U32)(Format::BITS < 32 ? whole : whole | ((number > HIGH) & INT32_MAX)) & uint32_t{Format::MASK};
}

// A 64-bit integer in each 32-bit lane. Most hosts' vectors cannot convert whole ones.
struct SplitLongs {
    U32 low;
    I32 high;
};

// Toward zero. In both modes NaN gives 0, and inf gives a limit.
AQ_INLINE SplitLongs TruncateToLongs(F32 value, bool wraps)
{
    const I32 magnitude = (I32)value & FLOAT_MAGNITUDE;
    const I32 saturates = magnitude >= (wraps ? FLOAT_INFINITY : FloatBits(63));
    // From 2^87 on, a float's low 64 bits are zeros.
    F32 rest = (F32)(magnitude & (magnitude < FloatBits(87)) & ~saturates);
    // Each step takes the whole multiples of a power of two, and leaves an exact rest. 31 bits fit a signed lane.
    const auto take = [&](float unit) AQ_LAMBDA {
        const I32 count = __builtin_convertvector(rest * (1 / unit), I32);
        rest -= __builtin_convertvector(count, F32) * unit;
        return (U32)count;
    };
    const U32 top = take(0x1p62f);
    const U32 middle = take(0x1p31f);
    const U32 low = take(1) | middle << 31;
    const U32 high = middle >> 1 | top << 30;
    const U32 negative = (U32)((I32)value >> 31);
    const U32 limit = (U32)(saturates & (magnitude <= FLOAT_INFINITY));
    return {((low ^ negative) - negative) | (limit & ~negative),
            (I32)(((high ^ negative) - (negative & (U32)(low == 0))) | (limit & (negative ^ INT32_MAX)))};
}

// Another rounding, from the nearest float and the sign of what must be added to it to give the exact value.
template <Rounding rounding>
AQ_INLINE F32 Redirected(F32 nearest, F32 error)
{
    static_assert(rounding != Rounding::AWAY);
    const I32 inexact = error != 0;
    const I32 truncated = (I32)nearest + (inexact & ((I32)error ^ (I32)nearest) >> 31);
    return rounding == Rounding::EVEN ? nearest
                                      : (F32)(truncated - (inexact & RoundsOutward<rounding>((I32)nearest >> 31)));
}

template <Rounding rounding>
AQ_INLINE F32 IntsToFloats(I32 value)
{
    const F32 nearest = __builtin_convertvector(value, F32);
    const F32 upper = __builtin_convertvector(value & ~0xFF, F32);
    return Redirected<rounding>(nearest, upper - nearest + __builtin_convertvector(value & 0xFF, F32));
}

template <Rounding rounding>
AQ_INLINE F32 LongsToFloats(SplitLongs value)
{
    typedef double Doubles __attribute__((vector_size(2 * VECTOR_BYTES)));
    // Where a double would round, rounding to odd first makes it exact, and changes no float's rounding.
    const U32 lost = (U32)((value.high >= 1 << 20) | (value.high < -(1 << 20))) & 0x7FF;
    const U32 low = (value.low | ((value.low & lost) + lost)) & ~lost;
    const Doubles exact = __builtin_convertvector(value.high, Doubles) * 0x1p32 + 0x1p31 +
                          __builtin_convertvector((I32)(low ^ 1U << 31), Doubles);
    const F32 nearest = __builtin_convertvector(exact, F32);
    return Redirected<rounding>(nearest,
                                __builtin_convertvector(exact - __builtin_convertvector(nearest, Doubles), F32));
}

// The rest take one element at a time, since they are rare.

template <typename Format>
AQ_INLINE uint64_t TruncateToInteger(double value, bool wraps)
{
    constexpr double LIMIT = -static_cast<double>(Format::MIN);
    const double magnitude = __builtin_fabs(value);
    if (__builtin_expect(magnitude < LIMIT, true)) {
        return static_cast<int64_t>(value) & Format::MASK;
    }
    if (wraps && magnitude < __builtin_inf()) {
        const uint64_t low = __builtin_fmod(magnitude, 0x1p64);
        return (value < 0 ? -low : low) & Format::MASK;
    }
    return (value != value ? 0 : value < 0 ? Format::MIN : Format::MAX) & Format::MASK;
}

// magnitude / 2^dropped, for `dropped` up to 63.
template <Rounding rounding>
AQ_INLINE uint64_t ShiftAndRound(uint64_t magnitude, int dropped, bool negative)
{
    const uint64_t kept = magnitude >> dropped;
    const uint64_t step = 1ULL << dropped;
    const uint64_t twiceLost = 2 * (magnitude & (step - 1));
    if constexpr (rounding == Rounding::EVEN || rounding == Rounding::AWAY) {
        return kept + (twiceLost + (rounding == Rounding::AWAY || (kept & 1)) > step);
    }
    return kept + (twiceLost != 0 && rounding == (negative ? Rounding::FLOOR : Rounding::CEIL));
}

template <typename Float, Rounding rounding>
AQ_INLINE Float IntegerToFloat(int64_t value)
{
    if constexpr (rounding == Rounding::EVEN) {
        return value;
    }
    const uint64_t magnitude = value < 0 ? -static_cast<uint64_t>(value) : value;
    const int excess = 64 - __builtin_clzll(magnitude | 1) - (sizeof(Float) == 4 ? 24 : 53);
    const int dropped = excess > 0 ? excess : 0;
    const Float exact = ShiftAndRound<rounding>(magnitude, dropped, value < 0) << dropped;
    return value < 0 ? -exact : exact;
}

// The code of a float or a bfloat16, which differ only in their mantissa.
template <int mantissaBits, Rounding rounding>
AQ_INLINE uint64_t NarrowDouble(double value)
{
    constexpr uint64_t INFINITE = 0xFFULL << mantissaBits;
    const uint64_t bits = BitCast<uint64_t>(value);
    const bool negative = bits >> 63;
    const int field = bits >> 52 & 0x7FF;
    const int binade = field - (1023 - 126);  // 0 is the lowest of normal floats
    const int dropped = 52 - mantissaBits + (binade < 0 ? -binade : 0);
    const uint64_t significand = (bits << 12 >> 12) | uint64_t{field != 0} << 52;
    const uint64_t code = (uint64_t(binade < 0 ? 0 : binade) << mantissaBits) +
                          ShiftAndRound<rounding>(significand, dropped < 63 ? dropped : 63, negative);
    const bool inward = rounding == Rounding::TRUNC || rounding == (negative ? Rounding::CEIL : Rounding::FLOOR);
    const uint64_t limit = INFINITE - (inward && field != 0x7FF);
    return value != value ? INFINITE | (INFINITE - 1)
                          : (code < limit ? code : limit) | uint64_t{negative} << (8 + mantissaBits);
}

}  // namespace aqemu
