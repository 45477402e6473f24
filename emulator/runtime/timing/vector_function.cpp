#include "vector_function.h"

namespace aqemu::timing {

const RegisterCost& VectorFunction::CostOf(const char* name)
{
    const RegisterCost*& cost = known_[name];
    return *(cost != nullptr ? cost : cost = &Find(costs_.registerInstructions, name));
}

void VectorFunction::Touch(uint32_t offset, uint32_t bytes, Effect effect)
{
    constexpr uint32_t SUBBANK = 8;  // bytes; only gathers and scatters can tell these apart
    stores_ = effect != Effect::READ;
    bytes_ += bytes;
    const uint32_t banks = stores_ ? costs_.writeGroups : READ_BANKS;
    const uint32_t width = bytes <= SUBBANK ? SUBBANK : BLOCK;
    banks_.Add(offset / width, (offset + bytes - 1) / width, banks * BLOCK / width);
}

void VectorFunction::Access(Instruction& instruction)
{
    instruction.unit = stores_ ? Unit::STORES : Unit::LOADS;
    const uint32_t bytesInSlot = (stores_ ? BLOCKS_IN_REPEAT : costs_.blocksReadPerCycle) * BLOCK / 2;
    instruction.slots = std::max<uint32_t>(instruction.slots, CeilDiv(std::exchange(bytes_, 0), bytesInSlot));
    if (banks_.Cycles() > 1 && 2 * banks_.Cycles() > instruction.slots) {
        conflicts_ += banks_.Cycles() - instruction.slots / 2.0;
        instruction.slots = 2 * banks_.Cycles();
        instruction.conflicts = true;
    }
    banks_.Clear();
}

// The further instructions of a sequence. Each is taken to need the result of the last but one.
void VectorFunction::Expand(const Operation& operation)
{
    const auto describes = [&](const SequenceCost& row) {
        return row.software == operation.software && Names(row.name, operation.name);
    };
    const SequenceCost& sequence = *std::find_if(costs_.sequences.begin(), costs_.sequences.end(), describes);
    const uint32_t first = instructions_.size() - 1;
    for (uint32_t index = 0; index < sequence.functions + sequence.others; ++index) {
        const RegisterCost& cost = index < sequence.functions ? *instructions_[first].cost : CostOf(sequence.like);
        Instruction step = {&cost, cost.unit, static_cast<uint16_t>(cost.slotsForFloats)};
        step.slots = index < sequence.functions ? instructions_[first].slots : step.slots;
        step.operands[step.operandCount++] = first + index - (index > 0);
        if (index > 0 && index + 1 == sequence.functions + sequence.others) {
            step.operands[step.operandCount++] = first + index;
        }
        instructions_.push_back(step);
    }
}

void VectorFunction::Execute(const Operation& operation, RegisterFlow& flow)
{
    Instruction instruction = std::exchange(next_, {});
    instruction.cost = &CostOf(operation.name);
    instruction.unit = instruction.cost->unit;
    instruction.slots = operation.onFloats ? instruction.cost->slotsForFloats : instruction.cost->slotsForOthers;
    for (uint32_t index = std::exchange(flow.operandCount, 0); index-- > 0;) {
        if (const uint64_t age = flow.serial - flow.operands[index]; age <= results_.size()) {
            instruction.operands[instruction.operandCount++] = results_[results_.size() - age];
        }
    }
    ++flow.serial;
    if (bytes_ > 0) {
        Access(instruction);
    } else if (instruction.unit == Unit::FUNCTIONS && operation.bits < 32) {
        instruction.slots *= 2;
    }
    const size_t first = instructions_.size();
    instructions_.push_back(instruction);
    if (operation.software != Software::NONE) {
        Expand(operation);
    }
    if (places_ != nullptr) {
        double& slots = tally_[places_->Here()];
        for (size_t index = first; index < instructions_.size(); ++index) {
            slots += instructions_[index].slots;
        }
    }
    results_.push_back(instructions_.size() - 1);
    // An endless loop would otherwise fill the host's memory. A seam costs as much as a barrier.
    if (instructions_.size() >= 1 << 18) {
        Play();
    }
}

void VectorFunction::Pass(const LoopFinder::Place& place)
{
    const auto [repeats, loopBegan] = loops_.Pass(place, played_ + instructions_.size());
    next_.beginsRound |= repeats;
    if (loopBegan && *loopBegan >= played_) {
        const uint64_t index = *loopBegan - played_;
        ++(index < instructions_.size() ? instructions_[index] : next_).loopsBegun;
    }
}

void VectorFunction::Play()
{
    cycles_ += CyclesOf(costs_.pipeline, instructions_);
    played_ += instructions_.size();
    instructions_.clear();
    results_.clear();
}

std::optional<double> VectorFunction::Finish(double& conflicts)
{
    loops_.Leave();
    next_ = {};
    if (cycles_ == 0 && instructions_.empty()) {
        return std::nullopt;
    }
    Play();
    conflicts += std::exchange(conflicts_, 0);
    return costs_.functionStart + std::exchange(cycles_, 0);
}

}  // namespace aqemu::timing
