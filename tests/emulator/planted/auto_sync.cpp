// Faulty only when the compiler's auto-sync is off.
#include "common.h"

CASE(VectorAfterVector)
{
    DataCopy(Buffer(0), c.x, N);
    Order<HardEvent::MTE2_V>();
    Adds(Buffer(1), Buffer(0), 0.0f, N);
    FIX(PipeBarrier<PIPE_V>());
    Adds(Buffer(2), Buffer(1), 0.0f, N);  // missing_sync: PipeBarrier<PIPE_V>
    Order<HardEvent::V_MTE3>();
    DataCopy(c.y, Buffer(2), N);
}

CASE(ScalarAfterCopy)
{
    DataCopy(Buffer(0), c.x, N);
    FIX(Order<HardEvent::MTE2_S>());
    for (uint32_t i = 0; i < N; ++i) {
        c.y.SetValue(i, Buffer(0).GetValue(i));  // missing_sync: <MTE2_S>
    }
}

CASE(CopyAfterScalar)
{
    for (uint32_t i = 0; i < N; ++i) {
        Buffer(0)(i) = c.x(i);
    }
    FIX(Order<HardEvent::S_MTE3>());
    DataCopy(c.y, Buffer(0), N);  // missing_sync: <S_MTE3>
}

// The scalar unit cannot issue an instruction before it has the value that goes into it. Any other value is no order.
CASE_AFTER_COPY(OverwriteOfWhatTheScalarUnitReads)
{
    DataCopy(Buffer(0), c.x, N);
    Order<HardEvent::MTE2_S>();
    Order<HardEvent::MTE2_V>();
    const float other = c.x.GetValue(1);
    const volatile float read = Buffer(0).GetValue(1);
    Muls(Buffer(0), Buffer(0), 1 / max(bug ? other : read, 100.0f), N);  // missing_sync: <S_V>
}
