// The pairs of types that Cast converts, and the round modes that each takes.
#pragma once

#include "convert.h"

namespace aqemu::cast {

// A set of round modes.
using Modes = uint32_t;

constexpr Modes Only(RoundMode mode)
{
    return mode == RoundMode::UNKNOWN ? 1 << 8 : int(mode) < 8 ? 1 << int(mode) : 0;
}

constexpr Modes NONE = Only(RoundMode::CAST_NONE);
constexpr Modes RINT = Only(RoundMode::CAST_RINT);
constexpr Modes ROUND = Only(RoundMode::CAST_ROUND);
constexpr Modes TRUNC = Only(RoundMode::CAST_TRUNC);
constexpr Modes ODD = Only(RoundMode::CAST_ODD);
constexpr Modes HYBRID = ODD << 1;  // other SoCs lack the name
constexpr Modes UNSET = Only(RoundMode::UNKNOWN);
constexpr Modes DIRECTED = Only(RoundMode::CAST_FLOOR) | Only(RoundMode::CAST_CEIL) | TRUNC;
constexpr Modes FIVE = RINT | ROUND | DIRECTED;
constexpr Modes SAT = UNSET << 1;  // no round mode: Reg::Cast takes a SatMode for this pair

struct Support {
    Modes reg = 0;
    Modes tensor = 0;
};

template <typename From, typename To>
inline constexpr Support SUPPORT = {};

#define AQ_CAST(From, To, reg, on950, on910b, on310p)                          \
    template <>                                                                \
    inline constexpr Support SUPPORT<From, To> = {reg, ARCH == 3510   ? on950  \
                                                       : ARCH == 2201 ? on910b \
                                                                      : on310p};

// On the ascend950, CANN's header takes CAST_NONE for CAST_RINT wherever the ascend910b has it, although its page does
// not. The ascend310p's page lists float to int64_t, but its header has that instruction only for int32_t.
// clang-format off
//      from          to            Reg::Cast                ascend950          ascend910b         ascend310p
AQ_CAST(int4b_t,      int16_t,      UNSET,                   NONE,              0,                 0)
AQ_CAST(int4b_t,      half,         UNSET,                   NONE,              NONE,              0)
AQ_CAST(int4b_t,      bfloat16_t,   UNSET,                   NONE,              0,                 0)
AQ_CAST(int8_t,       int16_t,      UNSET,                   NONE,              0,                 0)
AQ_CAST(int8_t,       half,         UNSET,                   NONE,              NONE,              NONE)
AQ_CAST(int8_t,       int32_t,      UNSET,                   NONE,              0,                 0)
AQ_CAST(uint8_t,      uint16_t,     UNSET,                   NONE,              0,                 0)
AQ_CAST(uint8_t,      half,         UNSET,                   NONE,              NONE,              NONE)
AQ_CAST(uint8_t,      uint32_t,     UNSET,                   NONE,              0,                 0)
AQ_CAST(fp4x2_e2m1_t, bfloat16_t,   UNSET,                   NONE,              0,                 0)
AQ_CAST(fp4x2_e1m2_t, bfloat16_t,   UNSET,                   NONE,              0,                 0)
AQ_CAST(hifloat8_t,   half,         UNSET,                   NONE,              0,                 0)
AQ_CAST(hifloat8_t,   float,        UNSET,                   NONE,              0,                 0)
AQ_CAST(fp8_e8m0_t,   bfloat16_t,   UNSET,                   0,                 0,                 0)
AQ_CAST(fp8_e5m2_t,   float,        UNSET,                   NONE,              0,                 0)
AQ_CAST(fp8_e4m3fn_t, float,        UNSET,                   NONE,              0,                 0)
AQ_CAST(int16_t,      int4b_t,      UNSET | SAT,             NONE,              0,                 0)
AQ_CAST(int16_t,      uint8_t,      UNSET | SAT,             NONE,              0,                 0)
AQ_CAST(int16_t,      half,         FIVE | NONE,             FIVE | NONE,       FIVE | NONE,       NONE)
AQ_CAST(int16_t,      int32_t,      UNSET,                   NONE,              0,                 0)
AQ_CAST(int16_t,      uint32_t,     UNSET,                   NONE,              0,                 0)
AQ_CAST(int16_t,      float,        UNSET,                   NONE,              NONE,              0)
AQ_CAST(uint16_t,     uint8_t,      UNSET | SAT,             NONE,              0,                 0)
AQ_CAST(uint16_t,     uint32_t,     UNSET,                   NONE,              0,                 0)
AQ_CAST(half,         int4b_t,      FIVE | NONE | SAT,       FIVE | NONE,       FIVE | NONE,       NONE)
AQ_CAST(half,         int8_t,       FIVE | NONE | SAT,       FIVE | NONE,       FIVE | NONE,       DIRECTED | ROUND | NONE)
AQ_CAST(half,         uint8_t,      FIVE | NONE | SAT,       FIVE | NONE,       FIVE | NONE,       DIRECTED | ROUND | NONE)
AQ_CAST(half,         hifloat8_t,   ROUND | HYBRID | SAT,    ROUND | HYBRID,    0,                 0)
AQ_CAST(half,         int16_t,      FIVE | SAT,              FIVE,              FIVE,              RINT)
AQ_CAST(half,         bfloat16_t,   FIVE,                    FIVE,              0,                 0)
AQ_CAST(half,         int32_t,      FIVE,                    FIVE,              FIVE,              FIVE)
AQ_CAST(half,         float,        UNSET,                   NONE,              NONE,              NONE)
AQ_CAST(bfloat16_t,   fp4x2_e2m1_t, FIVE,                    FIVE,              0,                 0)
AQ_CAST(bfloat16_t,   fp4x2_e1m2_t, FIVE,                    FIVE,              0,                 0)
AQ_CAST(bfloat16_t,   fp8_e8m0_t,   UNSET,                   0,                 0,                 0)
AQ_CAST(bfloat16_t,   half,         FIVE | SAT,              FIVE,              0,                 0)
AQ_CAST(bfloat16_t,   int32_t,      FIVE | SAT,              FIVE,              FIVE,              0)
AQ_CAST(bfloat16_t,   float,        UNSET,                   NONE,              NONE,              0)
AQ_CAST(int32_t,      uint8_t,      UNSET | SAT,             NONE,              0,                 0)
AQ_CAST(int32_t,      int16_t,      UNSET | SAT,             NONE,              NONE,              NONE)
AQ_CAST(int32_t,      uint16_t,     UNSET | SAT,             NONE,              0,                 0)
AQ_CAST(int32_t,      half,         0,                       FIVE | ODD | NONE, FIVE | ODD | NONE, FIVE | ODD | NONE)
AQ_CAST(int32_t,      float,        FIVE | NONE,             FIVE | NONE,       FIVE | NONE,       NONE)
AQ_CAST(int32_t,      int64_t,      UNSET,                   NONE,              NONE,              0)
AQ_CAST(uint32_t,     uint8_t,      UNSET | SAT,             NONE,              0,                 0)
AQ_CAST(uint32_t,     int16_t,      UNSET | SAT,             NONE,              0,                 0)
AQ_CAST(uint32_t,     uint16_t,     UNSET | SAT,             NONE,              0,                 0)
AQ_CAST(float,        hifloat8_t,   ROUND | HYBRID | SAT,    ROUND | HYBRID,    0,                 0)
AQ_CAST(float,        fp8_e5m2_t,   RINT | SAT,              RINT,              0,                 0)
AQ_CAST(float,        fp8_e4m3fn_t, RINT | SAT,              RINT,              0,                 0)
AQ_CAST(float,        int16_t,      FIVE | SAT,              FIVE,              FIVE,              0)
AQ_CAST(float,        half,         FIVE | ODD | NONE | SAT, FIVE | ODD | NONE, FIVE | ODD | NONE, ODD | NONE)
AQ_CAST(float,        bfloat16_t,   FIVE | SAT,              FIVE,              FIVE,              0)
AQ_CAST(float,        int32_t,      FIVE | SAT,              FIVE,              FIVE,              FIVE)
AQ_CAST(float,        float,        0,                       FIVE,              FIVE,              0)
AQ_CAST(float,        int64_t,      FIVE | SAT,              FIVE,              FIVE,              0)
AQ_CAST(int64_t,      int32_t,      UNSET | SAT,             NONE,              NONE,              0)
AQ_CAST(int64_t,      float,        FIVE,                    FIVE,              FIVE,              0)
AQ_CAST(int64_t,      double,       0,                       FIVE,              0,                 0)
AQ_CAST(double,       bfloat16_t,   0,                       FIVE,              0,                 0)
AQ_CAST(double,       int32_t,      0,                       TRUNC,             0,                 0)
AQ_CAST(double,       float,        0,                       FIVE,              0,                 0)
AQ_CAST(double,       int64_t,      0,                       TRUNC,             0,                 0)
AQ_CAST(complex32,    complex64,    0,                       NONE,              0,                 0)
AQ_CAST(complex64,    complex32,    0,                       FIVE | ODD | NONE, 0,                 0)
AQ_CAST(complex64,    complex64,    0,                       FIVE,              0,                 0)
// clang-format on
#undef AQ_CAST

}  // namespace aqemu::cast
