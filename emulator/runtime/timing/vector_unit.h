// The cycles of a tensor-level instruction, and of a vector function.
#pragma once

#include <array>
#include <unordered_map>

#include "../core.h"
#include "../monitor.h"
#include "costs.h"

namespace aqemu::timing {

// How many cycles some accesses need, if each of `count` banks serves one row in a cycle.
class Banks {
public:
    void Add(uint32_t firstRow, uint32_t lastRow, uint32_t count);
    uint32_t Cycles() const { return most_; }
    uint32_t Rows() const { return rows_; }
    void Clear() { used_ = most_ = rows_ = 0; }

private:
    uint64_t used_ = 0;  // a bit for each bank, without which its entries below are stale
    uint32_t most_ = 0;
    uint32_t rows_ = 0;
    uint32_t served_[64];
    uint32_t lastRow_[64];
};

// The cost of each repeat follows from what it touches, so an instruction that no table names still has one.
class TensorInstruction {
public:
    explicit TensorInstruction(const Costs::Vector& costs) : costs_(costs) {}

    void Repeat(const char* name, uint32_t repeats, uint32_t bits);
    void Split(uint32_t more) { starts_ += more; }
    void Touch(uint32_t offset, uint32_t bytes, Effect effect);
    // Its cycles. Those lost to bank conflicts are also added to `conflicts`.
    double Finish(double& conflicts);

private:
    void EndRepeat();

    const Costs::Vector& costs_;
    uint32_t starts_ = 1;
    double arithmetic_ = 0;
    double access_ = 0;
    double accessWithoutConflicts_ = 0;
    Banks reads_;
    Banks writes_;
    uint64_t banksRead_ = 0;
    uint64_t banksWritten_ = 0;
    uint64_t banksWrittenBefore_ = 0;
};

// Register instructions start out of order, as soon as their operands and a unit are ready, and retire in order.
class RegisterPipeline {
public:
    explicit RegisterPipeline(const Costs::Vector& costs) : costs_(costs) {}

    void Touch(uint32_t offset, uint32_t bytes, Effect effect);
    void Execute(const Operation& operation, RegisterFlow& flow);
    void Drain() { barrier_ = retired_; }
    bool IsIdle() const { return retired_ == start_; }
    // The cycles since the last call.
    double Finish(double& conflicts);

private:
    // Which cycles of a unit have one slot taken, and which have both.
    struct Calendar {
        uint64_t Take(uint64_t from, uint32_t slots);

        std::vector<std::array<uint64_t, 2>> words;
    };

    const RegisterCost& CostOf(const char* name);
    uint64_t Take(Unit unit, uint64_t from, uint32_t slots);

    const Costs::Vector& costs_;
    std::unordered_map<const char*, const RegisterCost*> known_;
    Calendar calendars_[UNITS];
    uint64_t start_ = 0;
    uint64_t barrier_ = 0;
    uint64_t retired_ = 0;
    uint64_t retiredAt_[RegisterFlow::REMEMBERED] = {};
    Banks banks_;
    uint32_t bytes_ = 0;
    bool stores_ = false;
    double conflicts_ = 0;
};

}  // namespace aqemu::timing
