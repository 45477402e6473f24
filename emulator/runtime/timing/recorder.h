// Turns one core's events into its block's steps.
#pragma once

#include <optional>

#include "../core/settings.h"
#include "program.h"
#include "vector_function.h"

namespace aqemu::timing {

// The scalar unit's cycles for each basic block of a kernel's own code.
class BasicBlockCosts {
public:
    BasicBlockCosts(const Costs& costs, const Settings& settings);

    // 0 for any other address.
    uint32_t At(uintptr_t address) const { return address - begin_ < cycles_.size() ? cycles_[address - begin_] : 0; }

private:
    uintptr_t begin_;
    std::vector<uint16_t> cycles_;
};

// In a launch. An endless loop would otherwise fill the host's memory before its time is up.
constexpr uint64_t MOST_STEPS = 1 << 26;

class Recorder final : public Events {
public:
    // `giveUp` is called after MOST_STEPS, and must not return.
    Recorder(const Costs& costs, const BasicBlockCosts& code, Program& program, uint32_t block, void (*giveUp)());

    void EnterBasicBlock(uintptr_t address, const uintptr_t* frame) override;
    void SetCacheHint(bool bypassesL2) override { bypassesL2_ = bypassesL2; }

    void Issue(Pipe pipe, const char* name) override;
    void Repeat(uint32_t repeats, uint32_t bits) override;
    void Split(uint32_t more) override { tensor_.Split(more); }
    void Compose(uint32_t rows, uint32_t columns) override { tensor_.Compose(name_, rows, columns); }
    void TouchUb(uint32_t offset, uint32_t bytes, Effect effect) override;
    void Move(uint64_t gm, uint32_t ub, uint32_t bytes, Effect effect) override;
    void EndInstruction() override;

    void EnterVectorFunction() override;
    void TouchFromRegister(uint32_t offset, uint32_t bytes, Effect effect) override;
    void Execute(const Operation& operation) override { registers_.Execute(operation, registerFlow); }
    void MemoryBarrier() override { registers_.Drain(); }
    void LeaveVectorFunction() override;

    void ScalarUbAccess() override { SpendScalar(costs_.scalar.ubAccess); }
    void CachedAccess(uint64_t gm, uint32_t bytes) override;
    void UncachedAccess(uint64_t gm, uint32_t bytes, Effect effect) override;
    void Invalidate(uint64_t gm) override { Tag(gm) = NO_LINE; }
    void InvalidateAll() override { std::fill(tags_.begin(), tags_.end(), NO_LINE); }

    void SetFlag(Pipe from, Pipe to, int id) override { Flag(from, to, id) = Set(from); }
    void WaitFlag(Pipe from, Pipe to, int id) override { Wait(to, Flag(from, to, id)); }
    void Unlock(Pipe pipe, int id) override { unlocks_[id] = Set(pipe); }
    void WaitForUnlock(Pipe pipe, int id) override { Wait(pipe, unlocks_[id]); }
    void Barrier(Pipe pipe) override;
    void BarrierOnAllPipes() override;
    void Stall(Pipe pipe) override { Wait(Pipe::S, Set(pipe)); }
    void AutoSync(Pipe earlier, Pipe pipe) override;

    void Signal(uint64_t channel, Pipe pipe) override;
    void Await(uint64_t channel, size_t first, uint32_t count, const char* name) override;
    void Publish(uintptr_t line) override { unpublished_.push_back(line); }
    void Poll(uintptr_t line) override;

    void Finish() override;

private:
    static constexpr uint64_t NO_LINE = ~0ULL;

    uint64_t& Tag(uint64_t gm);
    void Keep(const Step& step);
    void SpendScalar(uint32_t cycles, uintptr_t basicBlock = 0);
    void Begin(Step& step, Origin origin);
    void Append(Step step) { Append(step, {Here(), {}, {}}); }
    void Append(Step step, Origin origin);
    uint32_t Here() const { return program_.places != nullptr ? program_.places->Here() : 0; }
    Mark AppendMark(Step::Kind kind, Pipe pipe);
    Mark Set(Pipe pipe);
    void Wait(Pipe pipe, Mark mark);
    Mark& Flag(Pipe from, Pipe to, int id) { return flags_[static_cast<int>(from)][static_cast<int>(to)][id]; }

    const Costs& costs_;
    const BasicBlockCosts& code_;
    Program& program_;
    Block& block_;
    void (*giveUp_)();

    uint64_t scalarCycles_ = 0;  // since the last instruction was issued
    const char* name_ = "";      // of that instruction
    Tally scalarTally_;          // of those cycles, in a profile
    uint32_t functionPlace_ = 0;
    bool bypassesL2_ = false;
    std::optional<Step> current_;
    uint32_t ubEnd_ = 0;  // of the current copy's last piece
    TensorInstruction tensor_;
    VectorFunction registers_;
    std::optional<uint64_t> scalarCyclesAtEntry_;  // set inside a vector function
    std::vector<uint64_t> tags_;                   // of the scalar cache
    std::vector<uintptr_t> unpublished_;
    Mark flags_[PIPES][PIPES][EVENT_IDS] = {};
    Mark unlocks_[MUTEXES] = {};
};

}  // namespace aqemu::timing
