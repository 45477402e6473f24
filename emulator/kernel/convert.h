// The conversion of any element type to any other, which the register, tensor and scalar Casts share. Each format has
// one decoder to float and one encoder from it; only integers among themselves, and 64-bit types, go another way.
#pragma once

#include "../simd/hifloat8.h"
#include "../simd/integer.h"
#include "checks.h"
#include "types.h"

namespace aqemu {

using AscendC::RoundMode;

// A mode that names no rounding is exact, or rounds to even.
constexpr Rounding RoundingOf(RoundMode mode)
{
    return mode == RoundMode::CAST_NONE || mode == RoundMode::UNKNOWN ? Rounding::EVEN : Rounding(int(mode) - 1);
}

// What a conversion does with a value that its result cannot hold.
struct Overflow {
    Saturation floats;
    bool keepsFp8Nan;
    bool integersWrap;
};

constexpr Overflow UNSATURATED_FLOATS = {NOT_SATURATING, false, false};

// `saturates` is the instruction's own wish, which counts only while CTRL[60] is 0. The ascend310p always saturates.
AQ_INLINE Overflow OverflowUnder(uint64_t control, bool saturates)
{
    const auto bit = [&](int index) AQ_LAMBDA { return static_cast<int32_t>(ARCH != 2002 && (control >> index & 1)); };
    const int32_t global = ARCH != 3510 || bit(ctrl::GLOBAL_SATURATION);
    const int32_t own = ~global & !saturates;
    const int32_t overflows = (global & bit(ctrl::FLOATS_OVERFLOW)) | own;
    return {{overflows, overflows},
            bit(ctrl::SATURATION_KEEPS_NAN) != 0,
            ((global & bit(ctrl::INTEGER_CASTS_WRAP)) | own) != 0};
}

template <typename T>
constexpr bool IS_NIBBLES = IS_ONE_OF<T, int4b_t, int4x2_t, fp4x2_e2m1_t, fp4x2_e1m2_t>;

template <typename T>
constexpr bool IS_WHOLE = std::is_integral_v<T> || IS_ONE_OF<T, int4b_t, int4x2_t>;

template <typename T>
using IntegerFormat = Integer<IS_NIBBLES<T> ? 4 : 8 * sizeof(T), !std::is_unsigned_v<T>>;

// clang-format off
template <typename T> struct MinifloatOf;
template <> struct MinifloatOf<half> : E5M10 {};
template <> struct MinifloatOf<fp8_e5m2_t> : E5M2 {};
template <> struct MinifloatOf<fp8_e4m3fn_t> : E4M3 {};
template <> struct MinifloatOf<fp4x2_e2m1_t> : E2M1 {};
template <> struct MinifloatOf<fp4x2_e1m2_t> : E1M2 {};
// clang-format on

// The element in the low bits of each lane. Only an int32_t can need rounding.
template <typename T, Rounding rounding = Rounding::EVEN>
AQ_INLINE F32 DecodeElement(U32 code)
{
    if constexpr (std::is_same_v<T, float>) {
        return (F32)code;
    } else if constexpr (std::is_same_v<T, int32_t> && rounding != Rounding::AWAY) {
        return IntsToFloats<rounding>((I32)code);
    } else if constexpr (std::is_same_v<T, int32_t>) {
        F32 value = {};
        for (int lane = 0; lane < VECTOR_BYTES / 4; ++lane) {
            value[lane] = IntegerToFloat<float, rounding>(static_cast<int32_t>(code[lane]));
        }
        return value;
    } else if constexpr (IS_WHOLE<T>) {
        using Lane = std::conditional_t<std::is_unsigned_v<T>, uint32_t, int32_t>;
        return __builtin_convertvector((I32)DecodeInteger<IntegerFormat<T>, Lane>((Bytes)code), F32);
    } else if constexpr (std::is_same_v<T, bfloat16_t>) {
        return DecodeBfloat16(code);
    } else if constexpr (std::is_same_v<T, fp8_e8m0_t>) {
        // CANN only moves the exponent field, so code 00 gives 0 and not 2^-127.
        return (F32)((code & 0xFF) << 23 | (U32)(((code & 0xFF) == 0xFF) & 1 << 22));
    } else if constexpr (std::is_same_v<T, hifloat8_t>) {
        return hif8::Decode(code);
    } else if constexpr (std::is_same_v<T, half>) {
        return DecodeHalf(code);
    } else {
        return DecodeFloat<MinifloatOf<T>>(code);
    }
}

// A hifloat8_t is not among these, since its encoder works on whole registers.
template <typename T, Rounding rounding>
AQ_INLINE U32 EncodeElement(F32 value, [[maybe_unused]] Overflow mode)
{
    if constexpr (std::is_same_v<T, float>) {
        return (U32)value;
    } else if constexpr (IS_WHOLE<T>) {
        return EncodeInteger<IntegerFormat<T>, rounding>(value, mode.integersWrap);
    } else if constexpr (std::is_same_v<T, bfloat16_t>) {
        return EncodeBfloat16<rounding>(value, mode.floats);
    } else if constexpr (std::is_same_v<T, half>) {
        return EncodeHalf<rounding>(value, mode.floats);
    } else if constexpr (std::is_same_v<T, fp8_e8m0_t>) {
        return (U32)value >> 23 & 0xFF;  // the exponent field again, so inf gives NaN
    } else {
        const Saturation floats = {mode.floats.overflows, mode.floats.keepsNan | (sizeof(T) == 1 && mode.keepsFp8Nan)};
        return EncodeFloat<MinifloatOf<T>, rounding>(value, IS_NIBBLES<T> ? SATURATING : floats);
    }
}

// One element in each 32-bit lane. A float that keeps its type is rounded to a whole number.
template <typename To, typename From, Rounding rounding, int parts>
AQ_INLINE void ConvertWords(U32 (&words)[parts], Overflow mode)
{
    AQ_UNROLL
    for (U32& word : words) {
        if constexpr (IS_WHOLE<To> && IS_WHOLE<From>) {
            word =
                (U32)ConvertInteger<IntegerFormat<To>, IntegerFormat<From>, uint32_t>((Bytes)word, mode.integersWrap);
        } else if constexpr (std::is_same_v<To, From>) {
            word = EncodeElement<To, Rounding::EVEN>(RoundToWhole<rounding>(DecodeElement<From>(word)), mode);
        } else if constexpr (!std::is_same_v<To, hifloat8_t>) {
            word = EncodeElement<To, rounding>(DecodeElement<From, rounding>(word), mode);
        } else if constexpr (rounding == Rounding::HYBRID) {
            // A half has only two bits of noise: its last bit, and a one.
            const U32 noise = std::is_same_v<From, half> ? word << 13 | 1 << 12 : word;
            word = (U32)hif8::RoundHybrid((I32)DecodeElement<From>(word), (I32)noise);
        } else {
            word = (U32)DecodeElement<From>(word);
        }
    }
    if constexpr (std::is_same_v<To, hifloat8_t>) {
        hif8::Encode(words, mode.floats);
    }
}

template <Rounding rounding>
AQ_INLINE SplitLongs FloatsToLongs(F32 value, Overflow mode)
{
    return TruncateToLongs(rounding == Rounding::TRUNC ? value : RoundToWhole<rounding>(value), mode.integersWrap);
}

// One element in each 64-bit lane, of which one side or both are floats.
template <typename To, typename From, Rounding rounding>
AQ_INLINE Bytes ConvertLongs(Bytes bytes, [[maybe_unused]] Overflow mode)
{
    using Longs = Vec<uint64_t>;
    auto lanes = (Longs)bytes;
    if constexpr (std::is_same_v<From, float>) {
        const SplitLongs whole = FloatsToLongs<rounding>((F32)bytes, mode);
        return (Bytes)(((Longs)whole.low & UINT32_MAX) | (Longs)whole.high << 32);
    } else if constexpr (IS_WHOLE<From> && std::is_same_v<To, float> && rounding != Rounding::AWAY) {
        return (Bytes)((Longs)LongsToFloats<rounding>({(U32)lanes, (I32)(lanes >> 32)}) & UINT32_MAX);
    }
    AQ_UNROLL
    for (int lane = 0; lane < VECTOR_BYTES / 8; ++lane) {
        const From value = BitCast<From>(static_cast<BitsOf<From>>(lanes[lane]));
        if constexpr (IS_WHOLE<From>) {
            lanes[lane] = BitCast<BitsOf<To>>(IntegerToFloat<To, rounding>(value));
        } else if constexpr (IS_WHOLE<To>) {
            lanes[lane] = TruncateToInteger<IntegerFormat<To>>(value, mode.integersWrap);
        } else {
            lanes[lane] = NarrowDouble<sizeof(To) == 4 ? 23 : 7, rounding>(value);
        }
    }
    return (Bytes)lanes;
}

// A conversion's lane holds one element of the wider type, or two if the other type has 4 bits.
template <typename To, typename From>
struct CastLane {
    static constexpr bool PAIRS = IS_NIBBLES<To> || IS_NIBBLES<From>;
    static constexpr int FROM_BYTES = PAIRS && !IS_NIBBLES<From> ? 2 * sizeof(From) : sizeof(From);
    static constexpr int TO_BYTES = PAIRS && !IS_NIBBLES<To> ? 2 * sizeof(To) : sizeof(To);
    static constexpr int BYTES = FROM_BYTES > TO_BYTES ? FROM_BYTES : TO_BYTES;
    using Bits = UnsignedOfSize<BYTES>;
};

// Converts what is in the low bytes of each CastLane. The rest of a lane is ignored, and ends as zeros.
template <typename To, typename From, Rounding rounding, int parts>
AQ_INLINE void Convert(U32 (&lanes)[parts], Overflow mode)
{
    using Lane = CastLane<To, From>;
    if constexpr (IS_WHOLE<To> && IS_WHOLE<From> && !Lane::PAIRS) {
        AQ_UNROLL
        for (U32& part : lanes) {
            part = (U32)ConvertInteger<IntegerFormat<To>, IntegerFormat<From>, typename Lane::Bits>((Bytes)part,
                                                                                                    mode.integersWrap);
        }
    } else if constexpr (Lane::BYTES == 8) {
        AQ_UNROLL
        for (U32& part : lanes) {
            part = (U32)ConvertLongs<To, From, rounding>((Bytes)part, mode);
        }
    } else if constexpr (sizeof(To) == 4 || sizeof(From) == 4) {
        ConvertWords<To, From, rounding>(lanes, mode);
    } else {
        U32 seconds[parts];
        AQ_UNROLL
        for (int i = 0; i < parts; ++i) {
            seconds[i] = lanes[i] >> (IS_NIBBLES<From> ? 4 : 16);
        }
        ConvertWords<To, From, rounding>(lanes, mode);
        ConvertWords<To, From, rounding>(seconds, mode);
        AQ_UNROLL
        for (int i = 0; i < parts; ++i) {
            lanes[i] |= seconds[i] << (IS_NIBBLES<To> ? 4 : 16);
        }
    }
}

}  // namespace aqemu
