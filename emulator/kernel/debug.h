// A kernel's printing and timing.
#pragma once

#include <cstdio>
#include <ctime>

#include "../simd/lanes.h"
#include "checks.h"

namespace aqemu {

template <typename T>
AQ_INLINE auto Printable(T value)
{
    if constexpr (IS_ONE_OF<T, half, bfloat16_t>) {
        return lane::Widen<T, 0>(lane::Broadcast(value))[0];
    } else {
        return value;
    }
}

}  // namespace aqemu

namespace AscendC {

// The format is C's, as in CANN's own CPU debugging. Nothing is buffered, since a fault ends the launch at once.
template <class... Args>
AQ_INLINE void printf(const char* fmt, Args&&... args)
{
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-security"
    dprintf(fileno(stdout), fmt, aqemu::Printable(args)...);
#pragma GCC diagnostic pop
}

template <class... Args>
AQ_INLINE void PRINTF(const char* fmt, Args&&... args)
{
    AscendC::printf<Args&...>(fmt, args...);
}

#if __NPU_ARCH__ != 2002
// The host's time, at the rate of the SoC's counter: 1 GHz or 50 MHz.
AQ_INLINE int64_t GetSystemCycle()
{
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (now.tv_sec * 1000000000 + now.tv_nsec) / (aqemu::ARCH == 3510 ? 1 : 20);
}
#endif

}  // namespace AscendC
