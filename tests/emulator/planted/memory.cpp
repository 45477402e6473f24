#include "common.h"

CASE_AFTER_COPY(GmReadPastTheEnd)
{
    DataCopy(Buffer(0), c.x[bug], N);  // out_of_bounds: from byte 4 of argument 0, which has 256
}

CASE(GmWriteBeforeTheStart)
{
    DataCopy(Buffer(0), c.x, N);
    Order<HardEvent::MTE2_MTE3>();
    DataCopy(c.y[bug ? -8 : 0], Buffer(0), N);  // out_of_bounds: byte -32 of argument 1
}

CASE_AFTER_COPY(WriteToAReadOnlyArray) { (bug ? c.x : c.scratch).SetValue(0, 1); }  // out_of_bounds: read-only

CASE(BarePointerPastGm)
{
    __gm__ float* y = c.y.GetPhyAddr(0);
    for (uint32_t i = 0; i < N; ++i) {
        y[i + bug] = c.x.GetValue(i);  // out_of_bounds: byte 256 of argument 1
    }
}

CASE_AFTER_COPY(WildPointer)
{
    *(bug ? (volatile float*)c.x.GetSize() + 4 : c.scratch.GetPhyAddr(0)) = 1;  // out_of_bounds: neither GM nor UB
}

CASE_AFTER_COPY(CopyPastItsBuffer)
{
    TPipe pipe;
    TBuf<> small;
    TBuf<> next;
    pipe.InitBuffer(small, bug ? 224 : 256);
    pipe.InitBuffer(next, 256);
    DataCopy(small.Get<float>(), c.x, N);  // out_of_bounds: of a buffer of 224
}

CASE_AFTER_COPY(ScalarPastItsBuffer)
{
    Buffer(0).SetValue(N - 1 + bug, 1.0f);  // out_of_bounds: from byte 256 of a buffer of 256
}

CASE_AFTER_COPY(BarePointerPastUb)
{
    __ubuf__ float* ub = (__ubuf__ float*)Buffer(0).GetPhyAddr();
    ub[N - 1 + bug] = 1;  // out_of_bounds: in no buffer
}

CASE_AFTER_COPY(MisalignedUb) { DataCopy(Buffer(0)[bug ? 4 : 8], c.x, 8); }  // misaligned: 16 past

CASE_AFTER_COPY(MisalignedStaticTensor)
{
    LocalTensor<float> tensor(TPosition::VECCALC, bug ? 48 : 64, N);  // misaligned: a buffer
}

CASE(UnwrittenUbReachesTheResult)
{
    DataCopy(Buffer(0), c.x, bug ? N - 8 : N);
    Order<HardEvent::MTE2_MTE3>();
    DataCopy(c.y, Buffer(0), N);  // uninitialised: byte 224 of argument 1
}

CASE(UnwrittenBytesAreOverwrittenInTime)
{
    DataCopy(c.y, Buffer(0), N);  // uninitialised: byte 0 of argument 1
    PipeBarrier<PIPE_MTE3>();
    Move(bug ? c.scratch : c.y, c.x);
}

CASE(UnwrittenWorkspaceReachesTheResult)
{
    Move(c.scratch[bug ? N : 0], c.x);
    DataCopy(Buffer(0), c.scratch, N);
    Order<HardEvent::MTE2_MTE3>();
    DataCopy(c.y, Buffer(0), N);  // uninitialised: never written
}

CASE(ScalarReadsUnwrittenUb)
{
    for (uint32_t i = 0; i < N; ++i) {
        ((__ubuf__ float*)Buffer(0).GetPhyAddr())[i] = c.x.GetValue(i);
        c.y.SetValue(i, Buffer(bug).GetValue(i));  // uninitialised: UB at 1024
    }
}

CASE(StaleTileReachesTheResult)
{
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, N * sizeof(float));
    for (uint32_t half = 0; half < 2; ++half) {
        LocalTensor<float> tile = queue.AllocTensor<float>();
        DataCopy(tile, c.x[half * 32], bug && half == 1 ? 24 : 32);
        queue.EnQue(tile);
        tile = queue.DeQue<float>();
        DataCopy(c.y[half * 32], tile, 32);  // uninitialised: byte 224
        queue.FreeTensor(tile);
    }
}

CASE(TooMuchUb)
{
    constexpr uint32_t KIB = __NPU_ARCH__ == 3510 ? 248 : __NPU_ARCH__ == 2201 ? 192 : 256;
    Move(c.y, c.x);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 2, KIB * 512 + bug);  // resource: bytes of UB
}

CASE_AFTER_COPY(TooManyBuffers)
{
    TPipe pipe;
    TBuf<> buffers[65];
    for (int i = 0; i < 64 + bug; ++i) {
        pipe.InitBuffer(buffers[i], 32);  // resource: this makes 65
    }
}

CASE_AFTER_COPY(TooManyQueueBuffers)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 1> first;
    TQue<TPosition::VECIN, 1> second;
    TQue<TPosition::VECOUT, 1> other;
    pipe.InitBuffer(first, 4, 32);
    pipe.InitBuffer(other, 8, 32);
    pipe.InitBuffer(second, 4 + bug, 32);  // resource: have 9 buffers
}

CASE_AFTER_COPY(TooManyEvents)
{
    TPipe pipe;
    for (int i = 0; i < 8 + bug; ++i) {
        pipe.AllocEventID<HardEvent::V_S>();  // resource: event ids
    }
}

CASE(DivisionByZero) { Move(c.y, c.x[GetBlockIdx() / (GetBlockNum() - bug)]); }  // crash: division by zero

CASE_AFTER_COPY(FailedAssertion) { ascendc_assert(!bug, "planted"); }  // crash: assertion !bug

CASE_AFTER_COPY(EndlessLoop)
{
    // clang-format off
    for (volatile bool again = bug; again;) {}  // timeout: still running
    // clang-format on
}

CASE_AFTER_COPY(CountThatDropsItsTail) { DataCopy(Buffer(0), c.x, bug ? 12 : 8); }  // misaligned: drop the last 4

CASE_AFTER_COPY(RepeatCountThatWraps)
{
    Duplicate(Buffer(0), 0.0f, N, bug ? 256 : 255, 1, 0);  // argument: 256 does not fit its uint8_t
}
