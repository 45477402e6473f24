// On the device, copies overlap computation. Here a copy runs at once, and would leave the vector unit idle while it
// waits for memory. So each copy guesses that its buffer's next copy continues where this one ended, or with the next
// rows, and each register access to that buffer asks the cache for the matching bytes of GM. A wrong guess costs time
// and nothing else.
#pragma once

#include "../types.h"
#include "steady.h"

namespace aqemu {

constexpr size_t CACHE_LINE = 64;
constexpr int INTO_L2 = 2;  // as a prefetch names it

AQ_INLINE size_t UbPage(uintptr_t address) { return address % UB_SPAN / UB_PAGE; }

// `advance` is how far on in GM the next copy is expected.
inline void ExpectNextCopy(const uint8_t* ub, const uint8_t* gm, size_t bytes, size_t advance)
{
    Fast().aheadOfAll = 0;
    const auto start = reinterpret_cast<uintptr_t>(ub);
    for (size_t at = 0; at + UB_PAGE <= bytes; at += UB_PAGE) {
        Fast().ahead[UbPage(start + at)] = reinterpret_cast<uintptr_t>(gm) + advance - start;
    }
}

template <size_t bytes>
AQ_INLINE void PrefetchNextCopy(const void* ub)
{
    const auto address = reinterpret_cast<uintptr_t>(ub);
    const uintptr_t gm = address + SteadyCore().ahead[UbPage(address)];
    AQ_UNROLL
    for (size_t at = 0; at < bytes; at += CACHE_LINE) {
        __builtin_prefetch(reinterpret_cast<const void*>(gm + at), 0, INTO_L2);
    }
}

}  // namespace aqemu
