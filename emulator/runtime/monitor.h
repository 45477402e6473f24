// What a checked kernel tells the sanitizer and the timing model. The fast mode makes none of these calls.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "unwatched.h"

namespace aqemu {

enum class Pipe : uint8_t { S, V, MTE2, MTE3 };
constexpr int PIPES = 4;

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

enum class Effect : uint8_t { READ, WRITE, ATOMIC };

// Why CANN builds a register instruction from several. The first four are in the order of lane::Method.
enum class Software : uint8_t { NONE, SUBNORMALS, EXACT_FLUSHING, EXACT, MERGING, INTEGER_DIVISION, WIDE };

// A register instruction, as far as its cost goes.
struct Operation {
    const char* name;
    uint32_t bits = 32;  // of an element
    bool onFloats = true;
    Software software = Software::NONE;
};

// An operand whose repeats follow each other without a gap.
struct Stream {
    uint8_t* ub;
    uint32_t bytes;  // in a repeat
};

constexpr uintptr_t SCALAR_LINE = 64;

// One core's sanitizer. A broken rule ends the launch, so no call returns with an error.
// `undefined` has a bit for each bit of data, which is set if that bit comes from memory that nobody wrote.
class Monitor {
public:
    [[noreturn]] __attribute__((format(printf, 3, 4))) virtual void Fail(fault::Kind kind, const char* format, ...) = 0;

    // Starts an instruction. The accesses that follow are its own, and are not checked against each other.
    virtual void Issue(Pipe pipe, const char* name) = 0;

    // The size of the tensor-level instruction just issued, and the bits of its widest element.
    virtual void Repeat(uint32_t repeats, uint32_t bits) = 0;
    // CANN builds the tensor-level instruction just issued from this many more.
    virtual void Split(uint32_t more) = 0;
    // The scalar unit waits for this pipe inside one of CANN's functions. That takes time, but no page promises it, so
    // it orders nothing for the sanitizer.
    virtual void Stall(Pipe pipe) = 0;
    // Ends a register instruction.
    virtual void Execute(const Operation& operation) = 0;

    // A vector function has reached a basic block of the kernel's code, in the function with this frame.
    virtual void Pass(uintptr_t address, const uintptr_t* frame) = 0;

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
    // The current instruction overwrites this much at the end of UB, so no buffer may lie there.
    virtual void RequireScratch(uint32_t bytes) = 0;

    virtual void SetFlag(Pipe from, Pipe to, int id) = 0;
    virtual void WaitFlag(Pipe from, Pipe to, int id) = 0;
    virtual void Barrier(Pipe pipe) = 0;
    virtual void BarrierOnAllPipes() = 0;

    // Between cores: a signal follows all that `pipe` was given, and each core takes a channel's signals in order.
    virtual void Signal(uint64_t channel, Pipe pipe) = 0;
    virtual void Await(uint64_t channel, uint32_t count, const char* name) = 0;
    // A flag's memory, which the API reads and writes on the device and leaves as zeros here.
    virtual void RequireZeros(const char* name, const void* gm, size_t bytes) = 0;

    // Call after each change of CTRL, so that a report can point at the last one.
    virtual void ControlChanged() = 0;

    // The ascend950's mutexes, which order the pipes of one core.
    virtual void Lock(Pipe pipe, int id) = 0;
    virtual void Unlock(Pipe pipe, int id) = 0;

    // A TBufPool gives up its buffers one by one.
    virtual void RemoveBuffer(const void* buffer) = 0;

protected:
    ~Monitor() = default;
};

}  // namespace aqemu
