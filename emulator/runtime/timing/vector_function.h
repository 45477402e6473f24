// The cycles of one of the ascend950's vector functions.
#pragma once

#include <unordered_map>
#include <utility>

#include "../core/events.h"
#include "loops.h"
#include "pipeline.h"
#include "places.h"
#include "vector_unit.h"

namespace aqemu::timing {

// Collects the machine instructions that the kernel's calls stand for.
class VectorFunction {
public:
    VectorFunction(const Costs::Vector& costs, Places* places) : costs_(costs), places_(places) {}

    void Touch(uint32_t offset, uint32_t bytes, Effect effect);
    void Execute(const Operation& operation, RegisterFlow& flow);
    void Drain() { next_.followsBarrier = true; }
    void Pass(const LoopFinder::Place& place);
    // Nothing, if it had no instruction. The cycles lost to bank conflicts are also added to `conflicts`.
    std::optional<double> Finish(double& conflicts);
    // In a profile: the slots that each place took in the units. Instructions overlap, so no cycle is one's alone.
    Tally TakeTally() { return std::exchange(tally_, {}); }

private:
    const RegisterCost& CostOf(const char* name);
    void Access(Instruction& instruction);
    void Expand(const Operation& operation);
    void Play();

    const Costs::Vector& costs_;
    Places* places_;
    Tally tally_;
    std::unordered_map<const char*, const RegisterCost*> known_;
    LoopFinder loops_;
    std::vector<Instruction> instructions_;
    std::vector<uint32_t> results_;  // the last instruction of each call
    Instruction next_;
    uint64_t played_ = 0;  // instructions before these
    uint64_t cycles_ = 0;
    Banks banks_;
    uint32_t bytes_ = 0;
    bool stores_ = false;
    double conflicts_ = 0;
};

}  // namespace aqemu::timing
