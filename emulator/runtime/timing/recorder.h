// Turns what one core executes into its block's steps.
#pragma once

#include <optional>

#include "program.h"
#include "vector_function.h"

namespace aqemu::timing {

// The scalar work of the kernel's code from one place to the next. python/ascquant/emulator/binary.py finds these.
struct BasicBlock {
    uint32_t address;
    uint16_t floatOperations;
    uint16_t divides;
};

// Cycles, for each address in the kernel library up to its last basic block.
std::vector<uint16_t> PriceBasicBlocks(const Costs& costs, const BasicBlock* blocks, size_t count);

class Recorder {
public:
    Recorder(const Costs& costs, Program& program, uint32_t block, Core& core);

    // An instruction lasts until the next call that is not one of the four after this.
    void Issue(Pipe pipe, const char* name);
    void Repeat(const char* name, uint32_t repeats, uint32_t bits);
    void Split(uint32_t more) { tensor_.Split(more); }
    void TouchUb(uint32_t offset, uint32_t bytes, Effect effect);
    void Move(uint64_t gm, uint32_t ub, uint32_t bytes, Transfer transfer);
    void EndInstruction();

    void EnterVectorFunction();
    void TouchFromRegister(uint32_t offset, uint32_t bytes, Effect effect);
    void Execute(const Operation& operation);
    void Pass(const LoopFinder::Place& place) { registers_.Pass(place); }
    void DrainRegisters() { registers_.Drain(); }
    void LeaveVectorFunction();

    void ScalarUbAccess() { core_.scalarCycles += costs_.scalar.ubAccess; }
    void CachedAccess(uint64_t gm, uint32_t bytes);
    void UncachedAccess(uint64_t gm, uint32_t bytes, Effect effect);
    void Invalidate(uint64_t gm) { Tag(gm) = NO_LINE; }
    void InvalidateAll() { std::fill(tags_.begin(), tags_.end(), NO_LINE); }

    Mark Set(Pipe pipe);
    void Wait(Pipe pipe, Mark mark);
    void Barrier(Pipe pipe);
    void BarrierOnAllPipes();
    // Makes the current instruction wait for another pipe, as the compiler's auto-sync does.
    void Precede(Pipe earlier, Pipe pipe);

    void Signal(uint64_t channel, Pipe pipe);
    void Await(uint64_t channel, size_t first, uint32_t count, const char* name);
    // A core that polls this cache line waits for the current instruction.
    void Publish(uintptr_t line);
    void Poll(uintptr_t line);

    void Finish();

private:
    static constexpr uint64_t NO_LINE = ~0ULL;

    uint64_t& Tag(uint64_t gm);
    void Keep(const Step& step);
    void Append(Step step);
    Mark AppendMark(Step::Kind kind, Pipe pipe);

    const Costs& costs_;
    Program& program_;
    Block& block_;
    Core& core_;

    std::optional<Step> current_;
    uint32_t ubEnd_ = 0;  // of the current copy's last piece
    TensorInstruction tensor_;
    VectorFunction registers_;
    std::optional<uint64_t> scalarCyclesAtEntry_;  // set inside a vector function
    std::vector<uint64_t> tags_;                   // of the scalar cache
    std::vector<uintptr_t> unpublished_;
};

}  // namespace aqemu::timing
