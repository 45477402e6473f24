#include "pipeline.h"

#include <algorithm>
#include <array>
#include <queue>

namespace aqemu::timing {
namespace {

// Which cycles of a unit have one slot taken, and which have both.
class Calendar {
public:
    // Returns the cycle of the last slot.
    uint64_t Take(uint64_t from, uint32_t slots)
    {
        while (slots > 0) {
            if (from / 64 >= words_.size()) {
                words_.resize(from / 64 + 16);
            }
            auto& [one, both] = words_[from / 64];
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

private:
    std::vector<std::array<uint64_t, 2>> words_;
};

// Things of which an instruction needs one before it can be dispatched.
class Pool {
public:
    explicit Pool(uint32_t size) : unused_(size) {}

    // When one is free. With none to wait for, the compiler would have spilled, which is not modelled.
    uint64_t Take()
    {
        if (unused_ > 0 || freeAt_.empty()) {
            --unused_;
            return 0;
        }
        const uint64_t at = freeAt_.top();
        freeAt_.pop();
        return at;
    }

    void Free(uint64_t at) { unused_ < 0 ? void(++unused_) : freeAt_.push(at); }

private:
    int64_t unused_;
    std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> freeAt_;
};

bool WritesRegister(const Instruction& instruction)
{
    return instruction.unit != Unit::STORES && instruction.unit != Unit::MASKS;
}

class Pipeline {
public:
    Pipeline(const Costs::Pipeline& costs, const std::vector<Instruction>& instructions)
        : costs_(costs),
          instructions_(instructions),
          results_(instructions.size()),
          registers_(costs.registers),
          queue_(costs.queue)
    {
        for (const Instruction& instruction : instructions) {
            std::for_each_n(instruction.operands, instruction.operandCount,
                            [&](uint32_t operand) { ++results_[operand].readers; });
        }
    }

    uint64_t Run()
    {
        for (uint32_t index = 0; index < instructions_.size(); ++index) {
            Dispatch(instructions_[index]);
            Execute(index);
        }
        return done_;
    }

private:
    struct Result {
        uint64_t ready = 0;
        uint64_t lastUse = 0;
        uint32_t readers = 0;  // that are still to come
    };

    uint64_t Take(Unit unit, uint64_t from, uint32_t slots) { return units_[static_cast<int>(unit)].Take(from, slots); }

    void Wait(uint64_t until)
    {
        dispatched_ = until > now_ ? 0 : dispatched_;
        now_ = std::max(now_, until);
    }

    void Dispatch(const Instruction& instruction)
    {
        if (instruction.followsBarrier) {
            Wait(done_);
        }
        if (instruction.beginsRound) {
            Wait(nextRound_);
        }
        for (uint32_t loop = 0; loop < instruction.loopsBegun; ++loop) {
            Wait(nextLoop_);
            nextLoop_ = now_ + costs_.loopInterval;
            Wait(now_ + costs_.loopStart);
        }
        Wait(now_ + (dispatched_ == costs_.width));
        Wait(WritesRegister(instruction) ? registers_.Take() : 0);
        Wait(queue_.Take());
        ++dispatched_;
        if (instruction.beginsRound || instruction.loopsBegun > 0) {
            nextRound_ = now_ + 1;
        }
    }

    // Returns the cycle of its last slot.
    uint64_t Start(const Instruction& instruction, uint64_t from)
    {
        const Unit unit = instruction.unit;
        uint64_t last = Take(unit, from, instruction.slots);
        if (unit == Unit::LOADS || unit == Unit::STORES) {
            // While it goes over one bank again and again, accesses in the other direction wait too.
            if (instruction.conflicts) {
                last = std::max(last, Take(unit == Unit::LOADS ? Unit::STORES : Unit::LOADS, from, instruction.slots));
            }
            return last;
        }
        // The other units are reached through one of the arithmetic pipes.
        uint32_t slots = instruction.slots;
        if (unit != Unit::ARITHMETIC) {
            slots = unit == Unit::SINGLE_ISSUE ? slots / 2 : 1;
            last = std::max(last, Take(Unit::ARITHMETIC, from, slots));
        }
        // A pipe holds only so many unfinished instructions, so a slow one keeps others out.
        crowding_ = std::max(crowding_ + instruction.cost->latency / costs_.unfinished - slots, -1.0);
        for (; crowding_ >= 1; --crowding_) {
            Take(Unit::ARITHMETIC, last, 1);
        }
        return last;
    }

    void Use(uint32_t index, uint64_t at)
    {
        Result& result = results_[index];
        result.lastUse = std::max(result.lastUse, at);
        if (result.readers == 0 && WritesRegister(instructions_[index])) {
            registers_.Free(result.lastUse + costs_.release);
        }
    }

    void Execute(uint32_t index)
    {
        const Instruction& instruction = instructions_[index];
        const uint32_t detour = instruction.unit == Unit::STORES ? costs_.toStores : 0;
        uint64_t from = now_;
        std::for_each_n(instruction.operands, instruction.operandCount,
                        [&](uint32_t operand) { from = std::max(from, results_[operand].ready + detour); });
        uint64_t last = Start(instruction, from);
        if (WritesRegister(instruction)) {
            last = writes_.Take(last + instruction.cost->latency, 1) - instruction.cost->latency;
        }
        queue_.Free(instruction.unit == Unit::LOADS ? now_ : last);
        std::for_each_n(instruction.operands, instruction.operandCount, [&](uint32_t operand) {
            --results_[operand].readers;
            Use(operand, last);
        });
        results_[index].ready = last + instruction.cost->forwarding;
        Use(index, last);
        done_ = std::max(done_, last + instruction.cost->latency);
    }

    const Costs::Pipeline& costs_;
    const std::vector<Instruction>& instructions_;
    std::vector<Result> results_;
    Pool registers_;
    Pool queue_;
    Calendar units_[UNITS];
    Calendar writes_;  // to registers
    uint64_t now_ = 0;
    uint32_t dispatched_ = 0;  // in this cycle
    uint64_t nextLoop_ = 0;
    uint64_t nextRound_ = 0;
    double crowding_ = 0;  // slots that the arithmetic pipes still have to give up
    uint64_t done_ = 0;
};

}  // namespace

uint64_t CyclesOf(const Costs::Pipeline& costs, const std::vector<Instruction>& instructions)
{
    return Pipeline(costs, instructions).Run();
}

}  // namespace aqemu::timing
