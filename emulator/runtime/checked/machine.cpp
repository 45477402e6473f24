#include "machine.h"

#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "sanitizer.h"

namespace aqemu {
namespace {

constexpr size_t STACK_BYTES = 8 << 20;
constexpr size_t STACK_GUARD = 1 << 20;
// A core that polls may give up after some tries, so a standstill is believed only after this many rounds.
constexpr uint32_t IDLE_ROUNDS = 20000;

}  // namespace

std::string Format(const char* format, ...)
{
    char text[sizeof(Report::text)];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    return text;
}

Machine::Machine(const Settings& chosen, const Launch& job, const Arena& memory, const Inquiry& asked, Report& result)
    : settings(chosen),
      launch(job),
      arena(memory),
      inquiry(asked),
      report(result),
      fibers_(std::min(chosen.cores, job.blocks))
{
}

void Machine::Exit()
{
    report.finished = true;
    _exit(0);
}

void Machine::Stop(fault::Kind kind, const std::string& text, uint32_t core, const Backtrace& where,
                   const Site* earlier)
{
    std::snprintf(report.kind, sizeof(report.kind), "%s", kind);
    std::snprintf(report.text, sizeof(report.text), "%s", text.c_str());
    report.core = static_cast<int32_t>(core);
    report.where = where;
    report.earlier = earlier == nullptr ? Backtrace{} : earlier->frames;
    Exit();
}

// The heap may be in any state, so this does not allocate.
void Machine::Interrupt(fault::Kind kind, const char* text, uintptr_t instruction, uintptr_t frame)
{
    std::strncpy(report.kind, kind, sizeof(report.kind) - 1);
    std::strncpy(report.text, text, sizeof(report.text) - 1);
    if (running_ != nullptr) {
        report.core = static_cast<int32_t>(running_->core->blockIdx);
        report.where = Unwind(instruction + 1, frame);  // read as a return address, which follows its instruction
    }
    Exit();
}

// Kernels and this runtime keep frame pointers. A frame starts with its caller's frame and its return address.
Backtrace Machine::Unwind(uintptr_t instruction, uintptr_t frame) const
{
    Backtrace frames{};
    size_t count = 0;
    if (instruction != 0) {
        frames[count++] = instruction;
    }
    const auto stack = reinterpret_cast<uintptr_t>(running_->stack) + STACK_GUARD;
    while (count < frames.size() && frame - stack <= STACK_BYTES - STACK_GUARD - 16 && frame % 8 == 0) {
        const auto* record = reinterpret_cast<const uintptr_t*>(frame);
        frames[count++] = record[1];
        frame = record[0];
    }
    return frames;
}

const Site* Machine::Here(const char* name)
{
    return &*sites_.insert({name, Unwind(0, reinterpret_cast<uintptr_t>(__builtin_frame_address(0)))}).first;
}

void Machine::Start(uint32_t slot, uint32_t block, std::unique_ptr<Events> reader)
{
    Fiber& fiber = fibers_[slot];
    if (fiber.stack == nullptr) {
        const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
        fiber.stack = static_cast<uint8_t*>(mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0));
        mprotect(fiber.stack, STACK_GUARD, PROT_NONE);
    } else {
        std::memset(arena.Ub(slot).defined, 0, UB_SPAN);
    }
    fiber.reader = std::move(reader);
    fiber.core = std::make_shared<CoreSanitizer>(*this, block, arena.Ub(slot), *fiber.reader);
    getcontext(&fiber.context);
    fiber.context.uc_stack.ss_sp = fiber.stack;
    fiber.context.uc_stack.ss_size = STACK_BYTES;
    fiber.context.uc_link = &scheduler_;
    makecontext(&fiber.context, [] { static_cast<CoreSanitizer*>(thisCore)->RunKernel(); }, 0);
}

void Machine::Wait(const char* reason)
{
    running_->reader->EndInstruction();
    running_->waitingAt = Here(reason);
    swapcontext(&running_->context, &scheduler_);
}

// Cores take turns in a fixed order, and each runs until it must wait. A block beyond the SoC's cores starts only when
// another ends, as on the device.
void Machine::Run(const MakeReader& makeReader)
{
    uint32_t started = 0;
    uint32_t ended = 0;
    for (uint32_t idle = 0; ended < launch.blocks;) {
        const uint64_t before = progress_;
        for (uint32_t slot = 0; slot < fibers_.size(); ++slot) {
            Fiber& fiber = fibers_[slot];
            if (fiber.core == nullptr && started < launch.blocks) {
                Start(slot, started, makeReader(started));
                ++started;
            }
            if (fiber.core != nullptr) {
                running_ = &fiber;
                thisCore = fiber.core.get();
                swapcontext(&scheduler_, &fiber.context);
                running_ = nullptr;
                if (fiber.core->finished) {
                    thisCore = nullptr;
                    fiber.core = nullptr;
                    ++ended;
                    NoteProgress();
                }
            }
        }
        idle = progress_ == before ? idle + 1 : 0;
        if (idle == IDLE_ROUNDS) {
            const Fiber& stuck = *std::find_if(fibers_.begin(), fibers_.end(), [](auto& each) { return each.core; });
            const std::string text =
                Format("%s waits for ever. Of %u blocks, %u wait, %u have ended and %u have no core to start on",
                       stuck.waitingAt->name, launch.blocks, started - ended, ended, launch.blocks - started);
            Stop(fault::DEADLOCK, text, stuck.core->blockIdx, stuck.waitingAt->frames);
        }
    }
    CheckResults();
    const itimerval never = {};  // what follows is not the kernel's time
    setitimer(ITIMER_PROF, &never, nullptr);
}

// Only now, since a copy may carry filler that a later copy overwrites.
void Machine::CheckResults()
{
    for (size_t index = 0; index < launch.arguments.size(); ++index) {
        const Region& region = launch.arguments[index];
        if (!region.IsResult() || region.bytes == 0) {
            continue;
        }
        const auto begin = reinterpret_cast<uintptr_t>(arena.Arguments()[index]);
        const Allocation& allocation = *arena.Nearest(begin);
        const uint8_t* defined = allocation.defined + (begin - allocation.Begin());
        const auto* hole = FindUndefined(defined, region.bytes);
        if (hole == nullptr) {
            continue;
        }
        const size_t at = hole - defined;
        const std::string text = Format("byte %zu of %s ", at, region.name.c_str());
        gm.ForEach(begin + at, begin + at + 1, [&](const Access& access, uintptr_t) {
            if (access.effect != Effect::READ && !access.isWriteBack) {
                Stop(fault::UNINITIALISED, text + "comes from memory that was never written", access.core,
                     access.site->frames);
            }
        });
        Stop(fault::UNINITIALISED, text + "was never written", NO_CORE, {});
    }
}

}  // namespace aqemu
