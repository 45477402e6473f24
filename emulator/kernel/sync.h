// Every instruction finishes before the next starts, so within a core there is nothing to wait for.
#pragma once

#include "../runtime/core.h"

enum pipe_t { PIPE_S, PIPE_V, PIPE_MTE2 = 4, PIPE_MTE3, PIPE_ALL };

namespace AscendC {

enum class HardEvent : uint8_t {
    MTE2_V,
    V_MTE2,
    MTE3_V,
    V_MTE3,
    MTE3_MTE2,
    MTE2_MTE3,
    S_V,
    V_S,
    S_MTE2,
    MTE2_S,
    S_MTE3,
    MTE3_S
};

using TEventID = int8_t;

template <HardEvent event>
inline void SetFlag(int32_t)
{
}

template <HardEvent event>
inline void WaitFlag(int32_t)
{
}

template <pipe_t pipe>
inline void PipeBarrier()
{
    static_assert(pipe != PIPE_S, "PipeBarrier does not support PIPE_S");
}

template <bool isAIVOnly = true>
inline void SyncAll()
{
    static_assert(isAIVOnly, "a vector kernel hangs in SyncAll<false>");
    aqemu::thisCore->cluster->SyncCores();
}

}  // namespace AscendC
