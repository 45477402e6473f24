// The cycles of a tensor-level instruction, and UB's banks.
#pragma once

#include "../core/events.h"
#include "costs.h"

namespace aqemu::timing {

constexpr uint32_t BLOCK = 32;
constexpr uint32_t BLOCKS_IN_REPEAT = 8;
constexpr uint32_t READ_BANKS = 16;

constexpr uint32_t CeilDiv(uint32_t a, uint32_t b) { return (a + b - 1) / b; }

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
    // Its table gives all of a library function's cost, so what it touches does not count.
    void Compose(const char* name, uint32_t rows, uint32_t columns);
    void Touch(uint32_t offset, uint32_t bytes, Effect effect);
    // Its cycles. Those lost to bank conflicts are also added to `conflicts`.
    double Finish(double& conflicts);

private:
    void EndRepeat();

    const Costs::Vector& costs_;
    uint32_t starts_ = 1;
    bool composed_ = false;
    double latency_ = 0;
    double arithmetic_ = 0;
    double access_ = 0;
    double accessWithoutConflicts_ = 0;
    Banks reads_;
    Banks writes_;
    uint64_t banksRead_ = 0;
    uint64_t banksWritten_ = 0;
    uint64_t banksWrittenBefore_ = 0;
};

}  // namespace aqemu::timing
