#include "vector_unit.h"

#include <cmath>
#include <utility>

namespace aqemu::timing {
namespace {

// A bit for each bank of a UB whose 16 groups have a bank in each 64 KiB.
uint64_t BanksAt(uint32_t firstBlock, uint32_t lastBlock)
{
    const uint32_t run = (1U << std::min(lastBlock - firstBlock + 1, READ_BANKS)) - 1;
    const uint32_t turned = run << firstBlock % READ_BANKS;
    return uint64_t{(turned | turned >> READ_BANKS) & 0xFFFF} << (firstBlock * BLOCK >> 16) * READ_BANKS;
}

}  // namespace

void Banks::Add(uint32_t firstRow, uint32_t lastRow, uint32_t count)
{
    for (uint32_t row = firstRow; row <= lastRow; ++row) {
        const uint32_t bank = row & (count - 1);
        const bool used = used_ >> bank & 1;
        // Accesses to one row are merged.
        if (!used || lastRow_[bank] != row) {
            served_[bank] = used ? served_[bank] + 1 : 1;
            lastRow_[bank] = row;
            used_ |= 1ULL << bank;
            most_ = std::max(most_, served_[bank]);
            ++rows_;
        }
    }
}

void TensorInstruction::Repeat(const char* name, uint32_t repeats, uint32_t bits)
{
    const TensorCost& cost = Find(costs_.tensorInstructions, name);
    arithmetic_ += repeats * (bits < 32 ? cost.cyclesFor16Bits : cost.cyclesFor32Bits);
    latency_ = cost.latency;
}

void TensorInstruction::Compose(const char* name, uint32_t rows, uint32_t columns)
{
    constexpr uint32_t FLOATS_IN_REPEAT = BLOCKS_IN_REPEAT * BLOCK / sizeof(float);
    const LibraryCost& cost = LibraryCostOf(name);
    const auto cyclesOf = [&](const char* like) { return Find(costs_.tensorInstructions, like).cyclesFor32Bits; };
    const double repeats = double(rows) * CeilDiv(columns, FLOATS_IN_REPEAT);
    const double passes = cost.passes + cost.passesPerMerge * std::log2(std::max(columns / 32.0, 1.0)) / 2;
    arithmetic_ +=
        repeats * (cost.steps * costs_.libraryStep + cost.functions * cyclesOf("Exp") + passes * cyclesOf("Sort"));
    arithmetic_ += double(rows) * cost.reductions * cyclesOf("ReduceMax");
    starts_ = costs_.libraryStepsStartAlone ? cost.steps + cost.functions + cost.reductions + std::ceil(passes) : 1;
    composed_ = true;
}

void TensorInstruction::Touch(uint32_t offset, uint32_t bytes, Effect effect)
{
    if (composed_) {
        return;
    }
    const uint32_t first = offset / BLOCK;
    const uint32_t last = (offset + bytes - 1) / BLOCK;
    if (writes_.Rows() >= (effect == Effect::READ ? 1 : BLOCKS_IN_REPEAT)) {
        EndRepeat();
    }
    if (effect == Effect::READ) {
        reads_.Add(first, last, READ_BANKS);
        banksRead_ |= BanksAt(first, last);
    } else {
        writes_.Add(first, last, costs_.writeGroups);
        banksWritten_ |= BanksAt(first, last);
    }
}

// A repeat's result is written while the next one's operands are read.
void TensorInstruction::EndRepeat()
{
    const uint32_t least =
        std::max(CeilDiv(reads_.Rows(), costs_.blocksReadPerCycle), CeilDiv(writes_.Rows(), BLOCKS_IN_REPEAT));
    const bool meet = costs_.readsMeetWrites && (banksRead_ & banksWrittenBefore_) != 0;
    accessWithoutConflicts_ += least;
    access_ += std::max({least, reads_.Cycles(), writes_.Cycles(), meet ? 2U : 0U});
    banksWrittenBefore_ = std::exchange(banksWritten_, 0);
    banksRead_ = 0;
    reads_.Clear();
    writes_.Clear();
}

double TensorInstruction::Finish(double& conflicts)
{
    EndRepeat();
    const double cycles = std::max(arithmetic_, access_);
    conflicts += cycles - std::max(arithmetic_, accessWithoutConflicts_);
    arithmetic_ = access_ = accessWithoutConflicts_ = 0;
    banksWrittenBefore_ = 0;
    composed_ = false;
    return std::exchange(starts_, 1) * (costs_.tensorStart + std::exchange(latency_, 0)) + cycles;
}

}  // namespace aqemu::timing
