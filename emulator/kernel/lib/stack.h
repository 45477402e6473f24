// What uses the UB that a TPipe has not handed out: a kernel that asks for it, and the functions that fill GM.
#pragma once

#include "../copy.h"
#include "../vec/fill.h"
#include "call.h"

namespace aqemu::lib {

// A second call needs no flag if it has the same value, so what that would leave as it is counts as read.
AQ_INLINE void Prepare(const char* name, const LocalView& stage, uint32_t bytes, const void* value, uint32_t size)
{
    Issue(Pipe::V, name);
    EventStream().Repeat((bytes + REGISTER_BYTES - 1) / REGISTER_BYTES, 8 * size);
    vec::Row wanted;
    std::memcpy(wanted.data, value, size);
    wanted.Tile(0, size, REGISTER_BYTES);
    for (uint32_t at = 0; at < bytes; at += BLOCK_BYTES) {
        vec::Row found;
        Sanitizer().Read(stage.data + at, found.data, found.undefined, BLOCK_BYTES);
        if (std::memcmp(found.data, wanted.data, BLOCK_BYTES) != 0 || found.IsUndefined(0, 8 * BLOCK_BYTES)) {
            Sanitizer().Write(stage.data + at, wanted.data, wanted.undefined, nullptr, BLOCK_BYTES);
        }
    }
}

// Copies a stretch of at most `longest` bytes again and again.
template <typename T>
AQ_INLINE void FillGm(const char* name, const AscendC::GlobalTensor<T>& dst, uint64_t count, T value, uint32_t longest)
{
    using namespace AscendC;
    const LocalView stage = FreeUb(name);
    AQ_CHECK(stage.length > 0, RESOURCE, "%s needs some UB, and the TPipe has handed it all out", name);
    const uint64_t bytes = count * sizeof(T);
    const uint32_t stretch = Smaller<uint64_t>(bytes, Smaller(stage.length, longest));
    PipeBarrier<PIPE_V>();
    Prepare(name, stage, stretch, &value, sizeof(T));
    const TEventID filled = GetTPipePtr()->FetchEventID(HardEvent::V_MTE3);
    aqemu::SetFlag(HardEvent::V_MTE3, filled);
    aqemu::WaitFlag(HardEvent::V_MTE3, filled);
    for (uint64_t done = 0; done < bytes; done += stretch) {
        Issue(Pipe::MTE3, name);
        Sanitizer().Copy(AddressToCopy(dst[done / sizeof(T)]), stage.data, Smaller<uint64_t>(stretch, bytes - done));
    }
}

}  // namespace aqemu::lib

namespace AscendC {

template <typename T, TPosition pos>
AQ_INLINE bool PopStackBuffer(LocalTensor<T>& popLocal)
{
    popLocal = LocalTensor<T>(aqemu::lib::FreeUb("PopStackBuffer"));
    AQ_CHECK(popLocal.length > 0, RESOURCE, "PopStackBuffer finds that the TPipe has handed out all of UB");
    GetTPipePtr()->LendFreeSpace(popLocal);
    return true;
}

template <typename T>
AQ_INLINE void InitOutput(GlobalTensor<T> dst, uint32_t size, T value = 0)
{
    static_assert(aqemu::IF_USED<aqemu::ARCH != 2002, T>, "InitOutput does nothing on the ascend310p");
    aqemu::lib::FillGm("InitOutput", dst, size, value, MAX_REPEAT_TIMES * aqemu::BLOCK_BYTES);
}

// clang-format off
#define AQ_FILL(Name)                                                                           \
    AQ_LIBRARY((typename T), Name, (const GlobalTensor<T>& dst, const uint64_t size, const T value), \
        AQ_TAKES(Name, T, NUMBERS, NUMBERS, WORDS & ~BF16);                                     \
        FillGm(#Name, dst, size, value, MAX_REPEAT_TIMES * aqemu::REGISTER_BYTES);              \
        PipeBarrier<PIPE_MTE3>())
AQ_FILL(Fill)
AQ_FILL(InitGlobalMemory)
#undef AQ_FILL
// clang-format on

}  // namespace AscendC
