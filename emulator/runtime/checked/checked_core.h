// What the checked mode adds to a core: the sanitizer, as a kernel sees it. sanitizer.h implements it.
#pragma once

#include "../core/core.h"
#include "../core/events.h"

namespace aqemu {

// A SanitizerError's kind.
namespace fault {
using Kind = const char*;
constexpr Kind OUT_OF_BOUNDS = "out_of_bounds";
constexpr Kind MISALIGNED = "misaligned";
constexpr Kind UNINITIALISED = "uninitialised";
constexpr Kind RESOURCE = "resource";
constexpr Kind QUEUE = "queue";
constexpr Kind MISSING_SYNC = "missing_sync";
constexpr Kind FLAG = "flag";
constexpr Kind DEADLOCK = "deadlock";
constexpr Kind RACE = "race";
constexpr Kind STATE = "state";
constexpr Kind ARGUMENT = "argument";
constexpr Kind UNSUPPORTED = "unsupported";
constexpr Kind CRASH = "crash";
constexpr Kind TIMEOUT = "timeout";
}  // namespace fault

constexpr char TIME_IS_UP[] = "the kernel is still running when its time is up";

// The loads that a register's value was computed from, by instruction number. The latest 64 are known exactly.
struct Lineage {
    uint64_t oldest = 0;
    uint64_t newest = 0;
    uint64_t recent = 0;  // bit i is instruction newest - i

    AQ_UNWATCHED void Add(const Lineage& other)
    {
        const uint64_t latest = newest > other.newest ? newest : other.newest;
        recent = (latest - newest < 64 ? recent << (latest - newest) : 0) |
                 (latest - other.newest < 64 ? other.recent << (latest - other.newest) : 0);
        oldest = oldest == 0 || (other.oldest != 0 && other.oldest < oldest) ? other.oldest : oldest;
        newest = latest;
    }

    bool Includes(uint64_t load) const
    {
        return oldest <= load && load <= newest && (newest - load >= 64 || (recent >> (newest - load) & 1));
    }
};

// The accesses that LocalMemBar orders, as bits.
enum VectorAccess : uint8_t { VEC_STORE = 1, VEC_LOAD = 2, SCALAR_STORE = 4, SCALAR_LOAD = 8 };

// An operand whose repeats follow each other without a gap.
struct Stream {
    uint8_t* ub;
    uint32_t bytes;  // in a repeat
};

// A broken rule ends the launch, so no call returns with an error.
// `undefined` has a bit for each bit of data, which is set if that bit comes from memory that nobody wrote.
class CheckedCore : public Core {
public:
    [[noreturn]] __attribute__((format(printf, 3, 4))) virtual void Fail(fault::Kind kind, const char* format, ...) = 0;

    // Starts an instruction. The accesses that follow are its own, and are not checked against each other.
    virtual void Issue(Pipe pipe, const char* name) = 0;

    // UB. `selected` has a byte for each byte too, and null selects all.
    virtual void Read(const void* src, void* data, void* undefined, size_t bytes) = 0;
    virtual void Write(void* dst, const void* data, const void* undefined, const void* selected, size_t bytes) = 0;
    // Stands for the Reads and Writes of all these repeats, which the caller then makes by itself. It does nothing and
    // returns false if a source has an undefined bit.
    virtual bool Sweep(Stream dst, const Stream* sources, uint32_t count, uint32_t repeats) = 0;
    // GM to UB on MTE2, UB to GM on MTE3, where CTRL may make it atomic, and UB to UB on V.
    virtual void Copy(void* dst, const void* src, size_t bytes) = 0;

    // The same from a register, which has only a pointer to go by. Bytes past the end of its buffer load as undefined.
    virtual Lineage LoadRegister(const void* reg, const void* src, void* data, void* undefined, size_t bytes) = 0;
    virtual void StoreRegister(const void* reg, const Lineage& lineage, void* dst, const void* data,
                               const void* undefined, const void* selected, size_t bytes) = 0;

    // These nest. Pointers passed to asc_vf_call tell which buffers the function means to touch.
    virtual void EnterVectorFunction(const void* const* pointers, size_t count) = 0;
    virtual void LeaveVectorFunction() = 0;
    virtual void MemoryBarrier(uint8_t before, uint8_t after) = 0;

    // Announce an access of the scalar unit, which the caller then makes: to UB or through the cache, and around it.
    virtual void ScalarAccess(const void* address, size_t bytes, Effect effect) = 0;
    virtual void UncachedAccess(const void* address, size_t bytes, Effect effect) = 0;
    virtual void FlushCacheLine(const void* address) = 0;
    virtual void FlushCache() = 0;

    // A TPipe's buffers are exclusive. Static tensors may overlap.
    virtual void AddBuffer(uint32_t offset, uint64_t bytes, bool exclusive) = 0;
    // A queue's buffer is out of use while it is free, and holds nothing when it is handed out.
    virtual void SetBufferFree(const void* buffer, bool free) = 0;
    virtual void RemoveExclusiveBuffers() = 0;
    // The current instruction overwrites this much at the end of UB, so a buffer that reaches there must leave it
    // unused.
    virtual void RequireScratch(uint32_t bytes) = 0;

    virtual void SetFlag(Pipe from, Pipe to, int id) = 0;
    virtual void WaitFlag(Pipe from, Pipe to, int id) = 0;
    virtual void Barrier(Pipe pipe) = 0;
    virtual void BarrierOnAllPipes() = 0;

    // Between cores: a signal follows all that `pipe` was given, and each core takes a channel's signals in order.
    virtual void Signal(uint64_t channel, Pipe pipe) = 0;
    virtual void Await(uint64_t channel, uint32_t count, const char* name) = 0;
    virtual void SyncCores() = 0;
    // A flag's memory, which the API reads and writes on the device and leaves as zeros here.
    virtual void RequireZeros(const char* name, const void* gm, size_t bytes) = 0;

    // Call after each change of CTRL, so that a report can point at the last one.
    virtual void ControlChanged() = 0;

    // The ascend950's mutexes, which order the pipes of one core.
    virtual void Lock(Pipe pipe, int id) = 0;
    virtual void Unlock(Pipe pipe, int id) = 0;

    // A TBufPool gives up its buffers one by one.
    virtual void RemoveBuffer(const void* buffer) = 0;

    // How many bytes there are from a bare pointer to the end of its buffer.
    virtual uint64_t RoomFrom(const char* name, const void* address) = 0;

    Events* events = nullptr;
    uintptr_t watchedBegin = 0;  // the addresses among which GM and UB lie
    size_t watchedBytes = 0;
    uint64_t ctrlAtRest = ctrl::AT_START;  // what the kernel must leave behind
    uint64_t lastGathered = 0;             // by GatherMask
    bool declaredVectorOnly = false;
    uint16_t mergedCounts[4] = {};  // how far the last MrgSort got in each list
    // For CastDequant from int16_t: its one set of parameters, or where in UB its 16 sets lie.
    uint64_t deqParameters = 0;  // 0 until they are set
    const uint8_t* deqTable = nullptr;
    volatile bool timeIsUp = false;

protected:
    ~CheckedCore() = default;
};

AQ_INLINE CheckedCore& Sanitizer() { return static_cast<CheckedCore&>(*thisCore); }

}  // namespace aqemu
