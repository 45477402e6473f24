#include "vector_unit.h"

#include <cstring>
#include <utility>

namespace aqemu::timing {
namespace {

constexpr uint32_t BLOCK = 32;
constexpr uint32_t BLOCKS_IN_REPEAT = 8;
constexpr uint32_t READ_BANKS = 16;
constexpr uint32_t SUBBANK = 8;  // bytes; only gathers and scatters can tell these apart

constexpr uint32_t CeilDiv(uint32_t a, uint32_t b) { return (a + b - 1) / b; }

template <typename Row>
const Row& Find(const std::vector<Row>& rows, const char* name)
{
    return *std::find_if(rows.begin(), rows.end(),
                         [name](const Row& row) { return std::strncmp(row.name, name, std::strlen(row.name)) == 0; });
}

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
}

void TensorInstruction::Touch(uint32_t offset, uint32_t bytes, Effect effect)
{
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
    return std::exchange(starts_, 1) * costs_.tensorStart + cycles;
}

// Returns the cycle of the last slot.
uint64_t RegisterPipeline::Calendar::Take(uint64_t from, uint32_t slots)
{
    while (slots > 0) {
        if (from / 64 >= words.size()) {
            words.resize(from / 64 + 16);
        }
        auto& [one, both] = words[from / 64];
        const uint64_t open = ~both >> from % 64;
        if (open == 0) {
            from += 64 - from % 64;
            continue;
        }
        from += __builtin_ctzll(open);
        const uint64_t bit = 1ULL << from % 64;
        both |= one & bit;
        one |= bit;
        --slots;
    }
    return from;
}

uint64_t RegisterPipeline::Take(Unit unit, uint64_t from, uint32_t slots)
{
    return start_ + calendars_[static_cast<int>(unit)].Take(from - start_, slots);
}

const RegisterCost& RegisterPipeline::CostOf(const char* name)
{
    const RegisterCost*& cost = known_[name];
    return *(cost != nullptr ? cost : cost = &Find(costs_.registerInstructions, name));
}

void RegisterPipeline::Touch(uint32_t offset, uint32_t bytes, Effect effect)
{
    stores_ = effect != Effect::READ;
    bytes_ += bytes;
    const uint32_t banks = stores_ ? costs_.writeGroups : READ_BANKS;
    const uint32_t width = bytes <= SUBBANK ? SUBBANK : BLOCK;
    banks_.Add(offset / width, (offset + bytes - 1) / width, banks * BLOCK / width);
}

void RegisterPipeline::Execute(const Operation& operation, RegisterFlow& flow)
{
    constexpr uint32_t REMEMBERED = RegisterFlow::REMEMBERED;
    const RegisterCost& cost = CostOf(operation.name);
    const uint64_t admitted = retiredAt_[(flow.serial + REMEMBERED - costs_.window) % REMEMBERED];
    const uint64_t from = std::max({barrier_, admitted, std::exchange(flow.operandsReady, 0)});
    Unit unit = cost.unit;
    uint32_t slots = operation.onFloats ? cost.slotsForFloats : cost.slotsForOthers;
    if (bytes_ > 0) {
        unit = stores_ ? Unit::STORES : Unit::LOADS;
        const uint32_t bytesInSlot = (stores_ ? BLOCKS_IN_REPEAT : costs_.blocksReadPerCycle) * BLOCK / 2;
        slots = std::max(slots, CeilDiv(std::exchange(bytes_, 0), bytesInSlot));
        if (banks_.Cycles() > 1 && 2 * banks_.Cycles() > slots) {
            conflicts_ += banks_.Cycles() - slots / 2.0;
            slots = 2 * banks_.Cycles();
        }
        banks_.Clear();
    } else if (unit == Unit::FUNCTIONS && operation.bits < 32) {
        slots *= 2;
    }
    uint64_t last = Take(unit, from, slots);
    // These two are reached through one of the arithmetic pipes.
    if (unit == Unit::FUNCTIONS || unit == Unit::SINGLE_ISSUE) {
        last = std::max(last, Take(Unit::ARITHMETIC, from, unit == Unit::FUNCTIONS ? 1 : slots / 2));
    }
    if (operation.inSoftware && unit != Unit::LOADS && unit != Unit::STORES) {
        last = Take(Unit::ARITHMETIC, last + cost.latency, costs_.softwareSteps);
    }
    const uint64_t done = last + cost.latency;
    retired_ = std::max(retired_, done);
    retiredAt_[flow.serial % REMEMBERED] = retired_;
    flow.resultReady[flow.serial++ % REMEMBERED] = done;
}

double RegisterPipeline::Finish(double& conflicts)
{
    conflicts += std::exchange(conflicts_, 0);
    for (Calendar& calendar : calendars_) {
        calendar.words.clear();
    }
    Drain();
    return costs_.functionStart + retired_ - std::exchange(start_, retired_);
}

}  // namespace aqemu::timing
