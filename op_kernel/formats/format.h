// The formats of elements, and what encoders and decoders need to know of each.
#pragma once

#include <cstdint>

namespace aq {

// By GE code, as ORIG_DTYPE_* gives it. The C types cannot serve, since most SoCs lack some of them.
enum class Format : int32_t {
    F32 = 0,
    F16 = 1,
    I8 = 2,
    I32 = 3,
    U8 = 4,
    I16 = 6,
    U16 = 7,
    U32 = 8,
    I64 = 9,
    U64 = 10,
    F64 = 11,
    BOOLEAN = 12,
    C64 = 16,
    C128 = 17,
    BF16 = 27,
    I4 = 29,
    U1 = 30,
    C32 = 33,
    HIF8 = 34,
    E5M2 = 35,
    E4M3 = 36,
    E8M0 = 37,
    E2M1 = 40,
    E1M2 = 41,
};

template <Format format, Format... choices>
constexpr bool IS_ANY = ((format == choices) || ...);

// clang-format off
template <Format format>
constexpr uint32_t BITS =
    IS_ANY<format, Format::U1>                                         ? 1 :
    IS_ANY<format, Format::I4, Format::E2M1, Format::E1M2>             ? 4 :
    IS_ANY<format, Format::F16, Format::BF16, Format::I16, Format::U16> ? 16 :
    IS_ANY<format, Format::F32, Format::I32, Format::U32, Format::C32> ? 32 :
    IS_ANY<format, Format::F64, Format::I64, Format::U64, Format::C64> ? 64 :
    IS_ANY<format, Format::C128>                                       ? 128 : 8;

// The format of a complex number's parts. A real format is its own.
template <Format format>
constexpr Format PART =
    format == Format::C32  ? Format::F16 :
    format == Format::C64  ? Format::F32 :
    format == Format::C128 ? Format::F64 : format;

template <uint32_t bits>
constexpr Format UNSIGNED_OF =
    bits == 8  ? Format::U8 :
    bits == 16 ? Format::U16 :
    bits == 32 ? Format::U32 : Format::U64;
// clang-format on

template <Format format>
constexpr bool IS_COMPLEX = PART<format> != format;

template <Format format>
constexpr bool IS_FLOAT8 = IS_ANY<format, Format::HIF8, Format::E5M2, Format::E4M3>;

template <Format format>
constexpr bool IS_SIGNED_WHOLE = IS_ANY<format, Format::I4, Format::I8, Format::I16, Format::I32, Format::I64>;

// The integers and bool.
template <Format format>
constexpr bool IS_WHOLE = IS_SIGNED_WHOLE<format> || IS_ANY<format, UNSIGNED_OF<BITS<format>>, Format::BOOLEAN>;

}  // namespace aq
