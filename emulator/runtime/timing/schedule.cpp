// Each pipe runs as far as its dependencies allow. Only requests to memory, where cores meet, wait for their turn in
// the order of time.
#include "schedule.h"

#include <cstring>
#include <optional>
#include <queue>
#include <utility>

#include "memory.h"

namespace aqemu::timing {
namespace {

// A copy goes to memory in requests of about this size, between which other cores get their turn.
constexpr uint32_t TURN_BYTES = 2048;

// A time, and what the chain of dependencies that leads to it was spent on.
struct Moment {
    double at = 0;
    double spent[CAUSES] = {};
    uint32_t link = 0;  // the chain's last, in a profile

    void Reach(const Moment& other) { *this = other.at > at ? other : *this; }
};

struct Link {
    uint32_t previous;
    int cause;
    Account account;
    double ns;
};

struct Queued {
    const Step* step = nullptr;
    Moment moment;  // when it was issued, and once it has left the queue, when it did
};

struct PipeState {
    std::vector<Queued> queue;
    uint64_t entered = 0;
    uint64_t left = 0;
    Moment ready;  // for its next instruction
    Moment done;   // with all so far; a copy's data arrives after the next copy has started
    double busy = 0;

    const Step* copy = nullptr;
    uint32_t burst = 0;
    uint32_t piece = 0;
    uint32_t offset = 0;
    double copyEnd = 0;
    std::queue<std::pair<double, uint32_t>> inFlight;
    uint32_t bytesInFlight = 0;
};

struct CoreState {
    const Block* block = nullptr;
    uint32_t blockIdx = 0;
    size_t next = 0;
    bool stalled = false;  // the scalar cycles before the next step are spent
    double conflictCycles = 0;
    PipeState pipes[PIPES];
};

class Scheduler {
public:
    Scheduler(const Costs& costs, const Program& program, uint32_t cores, uint64_t addresses, std::FILE* trace)
        : costs_(costs),
          program_(program),
          trace_(trace),
          memory_(costs.memory, addresses, figures_),
          cores_(std::min<size_t>(cores, program.blocks.size())),
          marks_(program.marks)
    {
    }

    Figures Run()
    {
        figures_.launchNs = costs_.launchNs + costs_.launchNsPerBlock * program_.blocks.size();
        for (uint32_t core = 0; core < cores_.size(); ++core) {
            for (PipeState& pipe : cores_[core].pipes) {
                pipe.queue.resize(costs_.queueDepth);
            }
            turns_.push({0, core * CAUSES + NEXT_BLOCK});
        }
        while (!turns_.empty()) {
            const auto [at, who] = turns_.top();
            turns_.pop();
            who % CAUSES == NEXT_BLOCK ? StartBlock(who / CAUSES) : TakeTurn(who / CAUSES, who % CAUSES, at);
            while (std::exchange(signalled_, false)) {
                for (uint32_t core = 0; core < cores_.size(); ++core) {
                    Advance(core);
                }
            }
        }
        Moment end;
        for (const CoreState& core : cores_) {
            end.Reach(core.pipes[SCALAR].ready);
            for (int pipe = 0; pipe < PIPES; ++pipe) {
                figures_.busyNs[pipe] = std::max(figures_.busyNs[pipe], core.pipes[pipe].busy);
            }
            figures_.conflictNs = std::max(figures_.conflictNs, Ns(core.conflictCycles));
        }
        std::copy_n(end.spent, CAUSES, figures_.pathNs);
        for (uint32_t link = end.link; link != 0; link = links_[link].previous) {
            program_.places->Charge(links_[link].account, true, links_[link].cause, links_[link].ns);
        }
        return figures_;
    }

private:
    static constexpr int SCALAR = static_cast<int>(Pipe::S);
    static constexpr int NEXT_BLOCK = PIPES;  // a turn that is no pipe's

    double Ns(double cycles) const { return cycles / costs_.gigahertz; }

    void Spend(Moment& moment, int cause, Account account, double until)
    {
        if (until <= moment.at) {
            return;
        }
        if (program_.places != nullptr) {
            links_.push_back({moment.link, cause, account, until - moment.at});
            moment.link = links_.size() - 1;
        }
        moment.spent[cause] += until - moment.at;
        moment.at = until;
    }

    void Trace(uint32_t core, uint32_t cause, const char* name, Account account, double begin, double end) const
    {
        if (program_.places == nullptr || end <= begin) {
            return;
        }
        program_.places->Charge(account, false, cause, (end - begin) / cores_.size());
        if (trace_ != nullptr) {
            const auto [place, costliest] = program_.places->Describe(account);
            Span span = {figures_.launchNs + begin, figures_.launchNs + end, core, cause, place, costliest, {}};
            std::strncpy(span.name, name, sizeof(span.name) - 1);
            std::fwrite(&span, sizeof(span), 1, trace_);
        }
    }

    void Work(uint32_t core, int index, const char* name, Account account, double cycles)
    {
        PipeState& pipe = cores_[core].pipes[index];
        Trace(core, index, name, account, pipe.ready.at, pipe.ready.at + Ns(cycles));
        Spend(pipe.ready, index, account, pipe.ready.at + Ns(cycles));
        pipe.busy += Ns(cycles);
    }

    void StartBlock(uint32_t index)
    {
        if (started_ < program_.blocks.size()) {
            CoreState& core = cores_[index];
            core.blockIdx = started_++;
            core.block = &program_.blocks[core.blockIdx];
            core.next = 0;
            core.conflictCycles += core.block->conflictCycles;
            Advance(index);
        }
    }

    // False if it must wait for something whose time is not known yet.
    bool Start(uint32_t core, const Step& step)
    {
        const int index = static_cast<int>(step.pipe);
        PipeState& pipe = cores_[core].pipes[index];
        switch (step.kind) {
            case Step::WORK:
                Work(core, index, step.name, {step.origin}, step.cycles);
                return true;
            case Step::COPY:
                pipe.copy = &step;
                pipe.burst = 0;
                pipe.copyEnd = pipe.ready.at;
                turns_.push({pipe.ready.at, core * CAUSES + index});
                return true;
            case Step::MARK:
            case Step::SIGNAL:
                marks_[step.first].emplace(pipe.ready).Reach(pipe.done);
                signalled_ |= step.kind == Step::SIGNAL;
                return true;
            case Step::WAIT:
                if (!marks_[step.first]) {
                    return false;
                }
                if (index == SCALAR) {
                    Moment woken = *marks_[step.first];
                    Spend(woken, SCALAR, {step.origin}, woken.at + Ns(costs_.scalar.wake));
                    pipe.ready.Reach(woken);
                }
                pipe.ready.Reach(*marks_[step.first]);
                return true;
            default:
                return Await(core, step);
        }
    }

    bool Await(uint32_t core, const Step& step)
    {
        Moment last;
        for (uint32_t each = step.count; each-- > 0;) {
            const std::optional<Moment>& signal = marks_[cores_[core].block->awaited[step.first + each]];
            if (!signal) {
                return false;
            }
            last.Reach(*signal);
        }
        Spend(last, CROSS_CORE, {step.origin}, last.at + costs_.crossCoreNs);
        Moment& ready = cores_[core].pipes[SCALAR].ready;
        Trace(core, CROSS_CORE, step.name, {step.origin}, ready.at, last.at);
        ready.Reach(last);
        return true;
    }

    // The scalar unit runs its own steps and queues the others.
    bool IssueNext(uint32_t index)
    {
        CoreState& core = cores_[index];
        PipeState& scalar = core.pipes[SCALAR];
        if (core.next == core.block->steps.size() || scalar.copy != nullptr) {
            return false;
        }
        const Step& step = core.block->steps[core.next];
        if (!std::exchange(core.stalled, true)) {
            Work(index, SCALAR, "scalar", {step.origin, true}, step.scalarCycles);
        }
        if (PipeState& pipe = core.pipes[static_cast<int>(step.pipe)]; step.pipe != Pipe::S) {
            if (pipe.entered - pipe.left == pipe.queue.size()) {
                return false;
            }
            Queued& slot = pipe.queue[pipe.entered++ % pipe.queue.size()];
            scalar.ready.Reach(slot.moment);
            slot = {&step, scalar.ready};
        } else if (!Start(index, step)) {
            return false;
        }
        core.stalled = false;
        ++core.next;
        return true;
    }

    bool StartNext(uint32_t core, PipeState& pipe)
    {
        if (pipe.left == pipe.entered || pipe.copy != nullptr) {
            return false;
        }
        Queued& slot = pipe.queue[pipe.left % pipe.queue.size()];
        pipe.ready.Reach(slot.moment);
        // Decoding is hidden as long as the pipe has something else to do or to wait for.
        if (slot.step->kind == Step::WORK) {
            const double exposed = costs_.vector.decoding - (pipe.ready.at - slot.moment.at) * costs_.gigahertz;
            Work(core, static_cast<int>(slot.step->pipe), "decoding", {slot.step->origin}, std::max(exposed, 0.0));
        }
        slot.moment = pipe.ready;
        const bool started = Start(core, *slot.step);
        pipe.left += started;
        return started;
    }

    void Advance(uint32_t index)
    {
        CoreState& core = cores_[index];
        if (core.block == nullptr) {
            return;
        }
        for (bool moved = true; std::exchange(moved, false);) {
            while (IssueNext(index)) {
                moved = true;
            }
            for (PipeState& pipe : core.pipes) {
                while (StartNext(index, pipe)) {
                    moved = true;
                }
            }
        }
        // A block's last steps wait for all of its pipes.
        if (core.next == core.block->steps.size()) {
            core.block = nullptr;
            turns_.push({core.pipes[SCALAR].ready.at, index * CAUSES + NEXT_BLOCK});
        }
    }

    // The next part of a copy. Its pipe sends at its own rate, while not too much is in flight.
    void TakeTurn(uint32_t core, int index, double now)
    {
        const Costs::Copies& costs = costs_.copies;
        PipeState& pipe = cores_[core].pipes[index];
        const Step& step = *pipe.copy;
        const double rate = step.transfer.effect == Effect::READ ? costs.bytesInPerCycle : costs.bytesOutPerCycle;
        uint32_t sent = 0;
        double cycles = 0;
        double arrival = now;
        while (pipe.burst < step.count && sent < TURN_BYTES) {
            const Burst& burst = cores_[core].block->bursts[step.first + pipe.burst];
            const uint64_t address = burst.address + pipe.piece * burst.pitch + pipe.offset;
            const uint32_t bytes = std::min<uint32_t>(burst.bytes - pipe.offset, TURN_BYTES - address % TURN_BYTES);
            const uint32_t whole = pipe.offset == 0 ? burst.bytes : 0;
            arrival =
                std::max(arrival, memory_.Serve({now, cores_[core].blockIdx, address, bytes, whole, step.transfer}));
            const double least = step.transfer.bypassesL2 ? costs.leastPerUncachedPiece : costs.leastPerPiece;
            cycles += std::max(bytes / rate, whole > 0 ? least : 0);
            sent += bytes;
            pipe.offset = (pipe.offset + bytes) % burst.bytes;
            pipe.piece = (pipe.piece + (pipe.offset == 0)) % burst.pieces;
            pipe.burst += pipe.offset == 0 && pipe.piece == 0;
        }
        arrival += Ns(cycles);
        pipe.copyEnd = std::max(pipe.copyEnd, arrival);
        now += Ns(cycles);
        pipe.inFlight.emplace(arrival, sent);
        pipe.bytesInFlight += sent;
        for (; !pipe.inFlight.empty(); pipe.inFlight.pop()) {
            if (pipe.inFlight.front().first > now && pipe.bytesInFlight < costs.bytesInFlight) {
                break;
            }
            now = std::max(now, pipe.inFlight.front().first);
            pipe.bytesInFlight -= pipe.inFlight.front().second;
        }
        if (pipe.burst < step.count) {
            turns_.push({now, core * CAUSES + index});
        } else {
            EndCopy(core, index, now);
        }
    }

    void EndCopy(uint32_t core, int index, double now)
    {
        PipeState& pipe = cores_[core].pipes[index];
        const double begin = std::max(pipe.ready.at, pipe.done.at);
        const double free = std::max(now, pipe.ready.at + Ns(costs_.copies.least));
        Moment end = pipe.ready;
        Spend(end, index, {pipe.copy->origin}, std::max(pipe.copyEnd, free));
        pipe.done.Reach(end);
        pipe.busy += pipe.done.at - begin;
        Trace(core, index, pipe.copy->name, {pipe.copy->origin}, begin, pipe.done.at);
        Spend(pipe.ready, index, {pipe.copy->origin}, index == SCALAR ? end.at : free);
        pipe.copy = nullptr;
        Advance(core);
    }

    using Turn = std::pair<double, uint32_t>;

    const Costs& costs_;
    const Program& program_;
    std::FILE* trace_;
    Figures figures_{};
    Memory memory_;
    std::vector<CoreState> cores_;
    std::vector<std::optional<Moment>> marks_;
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns_;
    std::deque<Link> links_{1};  // the first stands for none
    uint32_t started_ = 0;
    bool signalled_ = false;
};

}  // namespace

Figures Schedule(const Costs& costs, const Program& program, uint32_t cores, uint64_t addresses, std::FILE* trace)
{
    return Scheduler(costs, program, cores, addresses, trace).Run();
}

}  // namespace aqemu::timing
