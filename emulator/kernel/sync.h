// Synchronisation within a core. Every instruction here finishes before the next starts, so only the sanitizer cares.
#pragma once

#include "checks.h"

enum pipe_t { PIPE_S, PIPE_V, PIPE_MTE2 = 4, PIPE_MTE3, PIPE_ALL };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace aqemu {

constexpr Pipe PipeOf(pipe_t pipe) { return static_cast<Pipe>(pipe < PIPE_MTE2 ? pipe : pipe - 2); }
constexpr uint8_t EventCode(pipe_t from, pipe_t to)
{
    return static_cast<int>(PipeOf(from)) * PIPES + static_cast<int>(PipeOf(to));
}

}  // namespace aqemu

namespace AscendC {

// The events of a vector core.
enum class HardEvent : uint8_t {
    S_V = aqemu::EventCode(PIPE_S, PIPE_V),
    S_MTE2 = aqemu::EventCode(PIPE_S, PIPE_MTE2),
    S_MTE3 = aqemu::EventCode(PIPE_S, PIPE_MTE3),
    V_S = aqemu::EventCode(PIPE_V, PIPE_S),
    V_V = aqemu::EventCode(PIPE_V, PIPE_V),
    V_MTE2 = aqemu::EventCode(PIPE_V, PIPE_MTE2),
    V_MTE3 = aqemu::EventCode(PIPE_V, PIPE_MTE3),
    MTE2_S = aqemu::EventCode(PIPE_MTE2, PIPE_S),
    MTE2_V = aqemu::EventCode(PIPE_MTE2, PIPE_V),
    MTE2_MTE3 = aqemu::EventCode(PIPE_MTE2, PIPE_MTE3),
    MTE3_S = aqemu::EventCode(PIPE_MTE3, PIPE_S),
    MTE3_V = aqemu::EventCode(PIPE_MTE3, PIPE_V),
    MTE3_MTE2 = aqemu::EventCode(PIPE_MTE3, PIPE_MTE2),
};

using TEventID = int8_t;

}  // namespace AscendC

namespace aqemu {

constexpr Pipe Source(AscendC::HardEvent event) { return static_cast<Pipe>(static_cast<int>(event) / PIPES); }
constexpr Pipe Destination(AscendC::HardEvent event) { return static_cast<Pipe>(static_cast<int>(event) % PIPES); }

AQ_INLINE void SetFlag(AscendC::HardEvent event, int id)
{
    if constexpr (CHECKED) {
        Sanitizer().SetFlag(Source(event), Destination(event), id);
    }
}

AQ_INLINE void WaitFlag(AscendC::HardEvent event, int id)
{
    if constexpr (CHECKED) {
        Sanitizer().WaitFlag(Source(event), Destination(event), id);
    }
}

}  // namespace aqemu

namespace AscendC {

template <HardEvent event>
AQ_INLINE void SetFlag(int32_t eventID)
{
    aqemu::SetFlag(event, eventID);
}

template <HardEvent event>
AQ_INLINE void WaitFlag(int32_t eventID)
{
    aqemu::WaitFlag(event, eventID);
}

template <pipe_t src, pipe_t dst>
class TQueSync {
public:
    AQ_INLINE void SetFlag(TEventID id) { aqemu::SetFlag(EVENT, id); }
    AQ_INLINE void WaitFlag(TEventID id) { aqemu::WaitFlag(EVENT, id); }

private:
    static_assert(src != dst && src != PIPE_ALL && dst != PIPE_ALL, "TQueSync is between two different pipes");
    static constexpr auto EVENT = static_cast<HardEvent>(aqemu::EventCode(src, dst));
};

template <pipe_t pipe>
AQ_INLINE void PipeBarrier()
{
    static_assert(pipe != PIPE_S, "PipeBarrier does not support PIPE_S");
    if constexpr (aqemu::CHECKED && pipe == PIPE_ALL) {
        aqemu::Sanitizer().BarrierOnAllPipes();
    } else if constexpr (aqemu::CHECKED) {
        aqemu::Sanitizer().Barrier(aqemu::PipeOf(pipe));
    }
}

enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

// It orders the scalar unit's own accesses, which the sanitizer takes to be in order anyway.
template <MemDsbT arg0>
AQ_INLINE void DataSyncBarrier()
{
    static_assert(aqemu::IF_USED<aqemu::ARCH != 2002, char[int(arg0) + 1]>, "the ascend310p has no DataSyncBarrier");
}

// These two act only inside a SuperKernel, and a launch here is always one kernel.
template <bool FORCE = false>
AQ_INLINE void WaitPreTaskEnd()
{
}

template <pipe_t AIV_PIPE = PIPE_MTE3, pipe_t AIC_PIPE = PIPE_MTE3, bool FORCE = false>
AQ_INLINE void SetNextTaskStart()
{
}

#if __NPU_ARCH__ == 3510
using MutexID = uint8_t;

AQ_INLINE MutexID AllocMutexID()
{
    constexpr int UNRESERVED = 28;
    const int id = __builtin_ctz(~aqemu::thisCore->takenMutexes);
    AQ_CHECK(id < UNRESERVED, RESOURCE, "all %d mutexes are taken", UNRESERVED);
    aqemu::thisCore->takenMutexes |= 1U << id;
    return id;
}

AQ_INLINE void ReleaseMutexID(MutexID id)
{
    AQ_CHECK(id < 32 && (aqemu::thisCore->takenMutexes >> id & 1), FLAG, "mutex %d is released, but was not allocated",
             id);
    aqemu::thisCore->takenMutexes &= ~(1U << id);
}

struct Mutex {
    template <pipe_t pipe>
    AQ_INLINE static void Lock(MutexID id)
    {
        static_assert(pipe != PIPE_ALL, "Mutex::Lock takes one pipe");
        if constexpr (aqemu::CHECKED) {
            aqemu::Sanitizer().Lock(aqemu::PipeOf(pipe), id);
        }
    }

    template <pipe_t pipe>
    AQ_INLINE static void Unlock(MutexID id)
    {
        static_assert(pipe != PIPE_ALL, "Mutex::Unlock takes one pipe");
        if constexpr (aqemu::CHECKED) {
            aqemu::Sanitizer().Unlock(aqemu::PipeOf(pipe), id);
        }
    }
};
#endif

}  // namespace AscendC
