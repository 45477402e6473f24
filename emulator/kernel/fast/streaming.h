// A kernel that copies one tile out again and again makes no register accesses, so nothing prefetches its GM. Ordinary
// stores would then wait to read each cache line that they overwrite. Streaming stores do not read it. They need no
// fence here, because cores meet only through locked instructions, which order them. The same goes for a kernel whose
// inputs are all read in place.
#pragma once

#include "prefetch.h"

namespace aqemu {

// Streaming bypasses the cache, so it starts only when the result has outgrown a core's own.
constexpr size_t STREAM_AFTER = 1 << 20;

AQ_INLINE void StreamVector(uint8_t* dst, const uint8_t* src)
{
    Bytes value;
    std::memcpy(&value, src, VECTOR_BYTES);
#if (defined(__AVX__) && AQ_VECTOR_BYTES == 32) || (defined(__AVX512F__) && AQ_VECTOR_BYTES == 64)
    asm("vmovntps %1, %0" : "=m"(*reinterpret_cast<Bytes*>(dst)) : "v"(value));
#elif defined(__SSE2__) && AQ_VECTOR_BYTES == 16
    asm("movntps %1, %0" : "=m"(*reinterpret_cast<Bytes*>(dst)) : "x"(value));
#else
    std::memcpy(dst, &value, VECTOR_BYTES);
#endif
}

// False if the copy is left to the caller.
inline bool StreamRepeatedTile(uint8_t* gm, const uint8_t* ub, size_t bytes)
{
    // Such as a tile's scales, which must not interrupt the count.
    if (bytes <= UB_PAGE) {
        return false;
    }
    FastCore& core = Fast();
    core.repeatedBytes = ub == core.repeatedTile ? core.repeatedBytes + bytes : 0;
    core.repeatedTile = ub;
    if (core.repeatedBytes <= STREAM_AFTER) {
        return false;
    }
    // Streaming part of a line is slow. The line that the next copy will share is fetched for it now.
    __builtin_prefetch(gm + 2 * bytes);
    size_t at = -reinterpret_cast<uintptr_t>(gm) % CACHE_LINE;
    std::memcpy(gm, ub, at);
    // Memory would otherwise read nothing meanwhile. The loads have already asked for the next tiles.
    const Ahead first = std::exchange(core.afterNext[0], {});
    const Ahead second = std::exchange(core.afterNext[1], {});
    const size_t step = first.bytes * CACHE_LINE / bytes;
    for (size_t from = 0; at + CACHE_LINE <= bytes; at += CACHE_LINE, from += step) {
        for (size_t line = from; line < from + step; line += CACHE_LINE) {
            __builtin_prefetch(first.gm + line, 0, INTO_L2);
            if (line < second.bytes) {
                __builtin_prefetch(second.gm + line, 0, INTO_L2);
            }
        }
        AQ_UNROLL
        for (size_t part = 0; part < CACHE_LINE; part += VECTOR_BYTES) {
            StreamVector(gm + at + part, ub + at + part);
        }
    }
    std::memcpy(gm + at, ub + at, bytes - at);
    return true;
}

}  // namespace aqemu
