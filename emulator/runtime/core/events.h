// What one core executes in a checked launch, as a stream of events. The kernel API and the sanitizer send them, and
// the timing model reads them. An event has no answer, so the reader cannot change what the kernel does.
#pragma once

#include <cstddef>
#include <cstdint>

namespace aqemu {

enum class Pipe : uint8_t { S, V, MTE2, MTE3 };
constexpr int PIPES = 4;
constexpr int EVENT_IDS = 8;  // of the flags between two pipes
constexpr int MUTEXES = 32;
constexpr uintptr_t SCALAR_LINE = 64;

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

// Which register instructions the current one waits for: see kernel/reg/timed.h.
struct RegisterFlow {
    static constexpr uint32_t OPERANDS = 6;

    uint32_t depth = 0;
    uint32_t operandCount = 0;
    uint64_t serial = 1;
    uint64_t operands[OPERANDS] = {};  // by the serial numbers of their makers
};

// `ub` is an offset in UB. `gm` counts through the launch's arguments, without the gaps between them.
class Events {
public:
    virtual ~Events() = default;

    // The kernel's library has reached a basic block, in the function with this frame.
    virtual void EnterBasicBlock(uintptr_t address, const uintptr_t* frame) = 0;
    // Holds for the next copy.
    virtual void SetCacheHint(bool bypassesL2) = 0;

    // Starts an instruction, which the next five describe.
    virtual void Issue(Pipe pipe, const char* name) = 0;
    // The size of a tensor-level instruction, and the bits of its widest element.
    virtual void Repeat(uint32_t repeats, uint32_t bits) = 0;
    // CANN builds it from this many more.
    virtual void Split(uint32_t more) = 0;
    // In place of those two: it is a function of the high-level library, over a matrix of this size.
    virtual void Compose(uint32_t rows, uint32_t columns) = 0;
    virtual void TouchUb(uint32_t ub, uint32_t bytes, Effect effect) = 0;
    // One piece of a copy. The effect is on GM.
    virtual void Move(uint64_t gm, uint32_t ub, uint32_t bytes, Effect effect) = 0;
    // Needed only before another core runs. Otherwise the next instruction or flag implies it.
    virtual void EndInstruction() = 0;

    virtual void EnterVectorFunction() = 0;
    virtual void TouchFromRegister(uint32_t ub, uint32_t bytes, Effect effect) = 0;
    // Ends a register instruction, whose operands are in `registerFlow`.
    virtual void Execute(const Operation& operation) = 0;
    virtual void MemoryBarrier() = 0;
    virtual void LeaveVectorFunction() = 0;

    // The scalar unit and its cache.
    virtual void ScalarUbAccess() = 0;
    virtual void CachedAccess(uint64_t gm, uint32_t bytes) = 0;
    virtual void UncachedAccess(uint64_t gm, uint32_t bytes, Effect effect) = 0;
    virtual void Invalidate(uint64_t gm) = 0;
    virtual void InvalidateAll() = 0;

    // Between the pipes of this core.
    virtual void SetFlag(Pipe from, Pipe to, int id) = 0;
    virtual void WaitFlag(Pipe from, Pipe to, int id) = 0;
    virtual void Unlock(Pipe pipe, int id) = 0;
    virtual void WaitForUnlock(Pipe pipe, int id) = 0;
    virtual void Barrier(Pipe pipe) = 0;
    virtual void BarrierOnAllPipes() = 0;
    // The scalar unit waits for this pipe inside one of CANN's functions. That takes time, but no page promises it, so
    // it orders nothing for the sanitizer.
    virtual void Stall(Pipe pipe) = 0;
    // The compiler's auto-sync makes the current instruction wait for an earlier pipe.
    virtual void AutoSync(Pipe earlier, Pipe pipe) = 0;

    // Between cores. `first` counts the channel's signals.
    virtual void Signal(uint64_t channel, Pipe pipe) = 0;
    virtual void Await(uint64_t channel, size_t first, uint32_t count, const char* name) = 0;
    // A core that polls this cache line waits for the current instruction.
    virtual void Publish(uintptr_t line) = 0;
    virtual void Poll(uintptr_t line) = 0;

    virtual void Finish() = 0;

    RegisterFlow registerFlow;
};

}  // namespace aqemu
