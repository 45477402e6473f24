// How the tensor-level API says which element types each SoC takes.
#pragma once

#include "../checks.h"
#include "../types.h"

namespace aqemu::vec {

using Types = uint32_t;

template <typename T, typename... Known>
constexpr Types BitAmong()
{
    Types bit = 1;
    return ((std::is_same_v<T, Known> || (bit <<= 1, false)) || ...) ? bit : 0;
}

template <typename... Each>
constexpr Types TYPES =
    (BitAmong<Each, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t, half, bfloat16_t, float,
              double, complex32, complex64, bool, hifloat8_t, fp8_e5m2_t, fp8_e4m3fn_t, fp8_e8m0_t>() |
     ...);

// INT8 and its like are the signed type, and INTS8 adds the unsigned one.
constexpr Types INT8 = TYPES<int8_t>;
constexpr Types INT16 = TYPES<int16_t>;
constexpr Types INT32 = TYPES<int32_t>;
constexpr Types INT64 = TYPES<int64_t>;
constexpr Types INTS8 = TYPES<int8_t, uint8_t>;
constexpr Types INTS16 = TYPES<int16_t, uint16_t>;
constexpr Types INTS32 = TYPES<int32_t, uint32_t>;
constexpr Types INTS64 = TYPES<int64_t, uint64_t>;
constexpr Types BF16 = TYPES<bfloat16_t>;
constexpr Types FLOATS = TYPES<half, float>;
constexpr Types FLOATS8 = TYPES<hifloat8_t, fp8_e5m2_t, fp8_e4m3fn_t, fp8_e8m0_t>;
constexpr Types COMPLEX = TYPES<complex32, complex64>;
constexpr Types BASIC = INT16 | INT32 | FLOATS;
constexpr Types WORDS = INTS16 | INTS32 | FLOATS | BF16;  // all real types of 16 and 32 bits

struct Support {
    Types on950;
    Types countedOn950 = 0;  // these too, in the form that takes a count
    Types on910b = 0;
    Types on310p = 0;

    template <typename T>
    constexpr bool Has(bool counted) const
    {
        return TYPES<T> & (ARCH == 3510 ? on950 | (counted ? countedOn950 : 0) : ARCH == 2201 ? on910b : on310p);
    }
};

// The rest is a Support's members.
#define AQ_REQUIRE_TYPE(Name, T, counted, ...)                      \
    static_assert(aqemu::vec::Support{__VA_ARGS__}.Has<T>(counted), \
                  "this SoC has no tensor-level " #Name " for this type, or not in this calling form")

// Some calls keep data of their own at the end of UB. The ascend950's figure for UB already leaves that out.
AQ_INLINE void UseScratch()
{
    if constexpr (ARCH != 3510) {
        Sanitizer().RequireScratch(8 * 1024);
    }
}

}  // namespace aqemu::vec
