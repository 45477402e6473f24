#include "recorder.h"

#include <utility>

namespace aqemu::timing {

BasicBlockCosts::BasicBlockCosts(const Costs& costs, const Settings& settings) : begin_(settings.libraryBegin)
{
    const Costs::Scalar& scalar = costs.scalar;
    for (uint32_t index = 0; index < settings.basicBlockCount; ++index) {
        const BasicBlock& block = settings.basicBlocks[index];
        cycles_.resize(std::max<size_t>(cycles_.size(), block.address + 1));
        cycles_[block.address] =
            std::min<uint32_t>(UINT16_MAX, scalar.basicBlock + block.floatOperations * scalar.floatOperation +
                                               block.divides * scalar.divide);
    }
}

Recorder::Recorder(const Costs& costs, const BasicBlockCosts& code, Program& program, uint32_t block, void (*giveUp)())
    : costs_(costs),
      code_(code),
      program_(program),
      block_(program.blocks[block]),
      giveUp_(giveUp),
      tensor_(costs.vector),
      registers_(costs.vector, program.places),
      tags_(costs.scalar.cacheBytes / SCALAR_LINE, NO_LINE)
{
}

void Recorder::Keep(const Step& step)
{
    if (++program_.steps > MOST_STEPS) {
        giveUp_();
    }
    block_.steps.push_back(step);
}

void Recorder::SpendScalar(uint32_t cycles, uintptr_t basicBlock)
{
    scalarCycles_ += cycles;
    if (Places* places = program_.places; places != nullptr && cycles > 0 && !scalarCyclesAtEntry_) {
        scalarTally_[basicBlock != 0 ? places->OfBasicBlock(basicBlock) : places->Here()] += cycles;
    }
}

// A step takes over the scalar work since the last.
void Recorder::Begin(Step& step, Origin origin)
{
    step.scalarCycles = std::exchange(scalarCycles_, 0) + costs_.scalar.issue;
    if (program_.places != nullptr) {
        origin.scalar = std::exchange(scalarTally_, {});
        origin.scalar[origin.place] += costs_.scalar.issue;
        step.origin = program_.places->Number(std::move(origin));
    }
}

void Recorder::Append(Step step, Origin origin)
{
    Begin(step, std::move(origin));
    Keep(step);
}

void Recorder::EndInstruction()
{
    const Pipe pipe = current_ ? current_->pipe : Pipe::S;
    if (current_) {
        current_->cycles = current_->kind == Step::WORK ? tensor_.Finish(block_.conflictCycles) : 0;
        Keep(*std::exchange(current_, std::nullopt));
    }
    if (!unpublished_.empty()) {
        const Mark mark = AppendMark(Step::SIGNAL, pipe);
        for (const uintptr_t line : std::exchange(unpublished_, {})) {
            program_.published[line] = mark;
        }
    }
}

void Recorder::EnterBasicBlock(uintptr_t address, const uintptr_t* frame)
{
    const uint32_t cycles = code_.At(address);
    SpendScalar(cycles, address);
    if (scalarCyclesAtEntry_ && cycles > 0) {
        registers_.Pass({address, reinterpret_cast<uintptr_t>(frame), frame[1]});
    }
}

void Recorder::Issue(Pipe pipe, const char* name)
{
    EndInstruction();
    name_ = name;
    // The scalar unit's accesses and a register's are recorded as they are made.
    if (pipe == Pipe::S || (pipe == Pipe::V && (scalarCyclesAtEntry_ || registerFlow.depth > 0))) {
        return;
    }
    current_ = Step{pipe == Pipe::V ? Step::WORK : Step::COPY, pipe};
    current_->first = block_.bursts.size();
    current_->name = name;
    Begin(*current_, {Here(), {}, {}});
}

void Recorder::Repeat(uint32_t repeats, uint32_t bits)
{
    if (!current_) {
        current_ = Step{Step::WORK, Pipe::V};
        current_->name = name_;
        current_->origin = program_.places != nullptr ? program_.places->Number({Here(), {}, {}}) : 0;
    }
    tensor_.Repeat(name_, repeats, bits);
}

void Recorder::TouchUb(uint32_t offset, uint32_t bytes, Effect effect)
{
    if (current_ && current_->kind == Step::WORK && bytes > 0) {
        tensor_.Touch(offset, bytes, effect);
    }
}

void Recorder::Move(uint64_t gm, uint32_t ub, uint32_t bytes, Effect effect)
{
    current_->transfer = {effect, bypassesL2_};
    const bool followsInUb = std::exchange(ubEnd_, ub + bytes) == ub;
    if (current_->count > 0) {
        Burst& last = block_.bursts.back();
        if (last.pieces == 1 && followsInUb && gm == last.address + last.bytes) {
            last.bytes += bytes;
            return;
        }
        last.pitch = last.pieces == 1 ? gm - last.address : last.pitch;
        if (bytes == last.bytes && gm == last.address + last.pieces * last.pitch) {
            ++last.pieces;
            return;
        }
    }
    block_.bursts.push_back({gm, 0, bytes, 1});
    ++current_->count;
}

void Recorder::EnterVectorFunction()
{
    EndInstruction();
    scalarCyclesAtEntry_ = scalarCycles_;
    functionPlace_ = Here();
}

void Recorder::TouchFromRegister(uint32_t offset, uint32_t bytes, Effect effect)
{
    if (bytes > 0) {
        registers_.Touch(offset, bytes, effect);
    }
    if (registerFlow.depth == 0) {
        Execute({effect == Effect::READ ? "Load" : "Store"});
    }
}

// Its loops and addresses are the vector unit's own, and take nothing from the scalar unit.
void Recorder::LeaveVectorFunction()
{
    EndInstruction();
    scalarCycles_ = std::exchange(scalarCyclesAtEntry_, std::nullopt).value_or(scalarCycles_);
    if (const std::optional<double> cycles = registers_.Finish(block_.conflictCycles)) {
        Step step{Step::WORK, Pipe::V};
        step.cycles = *cycles;
        step.name = "vector function";
        Append(step, {functionPlace_, registers_.TakeTally(), {}});
    }
}

uint64_t& Recorder::Tag(uint64_t gm) { return tags_[gm / SCALAR_LINE % tags_.size()]; }

void Recorder::CachedAccess(uint64_t gm, uint32_t bytes)
{
    for (uint64_t line = gm - gm % SCALAR_LINE; line < gm + bytes; line += SCALAR_LINE) {
        SpendScalar(costs_.scalar.cacheHit);
        if (std::exchange(Tag(line), line) != line) {
            UncachedAccess(line, SCALAR_LINE, Effect::READ);
        }
    }
}

void Recorder::UncachedAccess(uint64_t gm, uint32_t bytes, Effect effect)
{
    EndInstruction();
    Step step{Step::COPY, Pipe::S, {effect}, static_cast<uint32_t>(block_.bursts.size()), 1};
    step.name = "scalar access to GM";
    block_.bursts.push_back({gm, 0, bytes, 1});
    Append(step);
}

Mark Recorder::AppendMark(Step::Kind kind, Pipe pipe)
{
    Append({kind, pipe, {}, program_.marks});
    return program_.marks++;
}

Mark Recorder::Set(Pipe pipe)
{
    EndInstruction();
    return AppendMark(Step::MARK, pipe);
}

void Recorder::Wait(Pipe pipe, Mark mark)
{
    EndInstruction();
    Append({Step::WAIT, pipe, {}, mark});
}

// Vector instructions pay for their start whether or not a barrier parts them.
void Recorder::Barrier(Pipe pipe)
{
    if (pipe != Pipe::V) {
        Wait(pipe, Set(pipe));
    }
}

void Recorder::BarrierOnAllPipes()
{
    for (const Pipe pipe : {Pipe::V, Pipe::MTE2, Pipe::MTE3}) {
        Wait(Pipe::S, Set(pipe));
    }
}

void Recorder::AutoSync(Pipe earlier, Pipe pipe)
{
    if (earlier != pipe && earlier != Pipe::S) {
        Append({Step::WAIT, pipe, {}, AppendMark(Step::MARK, earlier)});
    }
}

void Recorder::Signal(uint64_t channel, Pipe pipe)
{
    EndInstruction();
    program_.channels[channel].push_back(AppendMark(Step::SIGNAL, pipe));
}

void Recorder::Await(uint64_t channel, size_t first, uint32_t count, const char* name)
{
    EndInstruction();
    Step step{Step::AWAIT, Pipe::S, {}, static_cast<uint32_t>(block_.awaited.size()), count};
    step.name = name;
    const auto signals = program_.channels[channel].begin() + first;
    block_.awaited.insert(block_.awaited.end(), signals, signals + count);
    Append(step);
}

void Recorder::Poll(uintptr_t line)
{
    if (const auto found = program_.published.find(line); found != program_.published.end()) {
        Wait(Pipe::S, found->second);
    }
}

void Recorder::Finish()
{
    LeaveVectorFunction();
    BarrierOnAllPipes();
}

}  // namespace aqemu::timing
