// Assertions. CANN compiles most of them only for its CPU debugging, and the emulator checks them all.
#pragma once

#include "../debug.h"
#include "intrinsics.h"

#undef assert
#define assert(...) ascendc_assert(__VA_ARGS__)
#ifndef ASSERT
#define ASSERT(...) ascendc_assert((__VA_ARGS__))
#endif
#define ASCENDC_ASSERT(condition, ...) \
    do {                               \
        if (!(condition)) {            \
            __VA_ARGS__;               \
            ascendc_assert(condition); \
        }                              \
    } while (false)
#define ASCENDC_DEBUG_ASSERT(...) ASCENDC_ASSERT(__VA_ARGS__)
#define KERNEL_LOG(level, format, ...) AscendC::printf("[" #level "] " format "\n", ##__VA_ARGS__)

namespace AscendC {

AQ_INLINE void Trap() { trap(); }

}  // namespace AscendC
