// One checked launch: its cores, each on a fiber, and what they share. It lives in a process of its own.
#pragma once

#include <ucontext.h>

#include <bitset>
#include <set>

#include "../timing/program.h"
#include "arena.h"
#include "history.h"

namespace aqemu {

class CheckedCore;

// A cache line that a scalar write changed, and that has not been flushed.
struct DirtyLine {
    Access write;
    std::bitset<SCALAR_LINE> bytes;
    bool writerEnded = false;
};

class Machine final : public Cluster {
public:
    Machine(const Settings& chosen, const Launch& job, const Arena& memory, Report& result);

    // Ends the process, with the report filled in.
    [[noreturn]] void Run();
    [[noreturn]] void Stop(fault::Kind kind, const std::string& text, uint32_t core, const Backtrace& where,
                           const Site* earlier = nullptr);

    // For a signal handler: the kernel was interrupted at this instruction.
    [[noreturn]] void Interrupt(fault::Kind kind, const char* text, uintptr_t instruction, uintptr_t frame);

    const Site* Here(const char* name);

    // Lets the other cores run. The reason is reported if none of them can go on either.
    void Wait(const char* reason);
    // Something happened that a waiting core may have been waiting for.
    void NoteProgress() { ++progress_; }

    void SyncCores() override;
    void MergeAtomically(uint8_t* dst, const uint8_t* src, size_t bytes) override;

    const Settings& settings;
    const Launch& launch;
    const Arena& arena;
    Report& report;

    Time now = 0;
    History gm;
    std::map<uintptr_t, DirtyLine> dirtyLines;
    std::map<uintptr_t, Clock> published;  // by cache line: what a core that polls it comes to know
    std::map<uint64_t, std::vector<Clock>> channels;
    std::map<std::array<uint64_t, 3>, Clock> joinedSignals;  // by channel, first signal and count

    const timing::Costs& costs;
    timing::Program program;
    const std::vector<uint16_t> basicBlockCycles;

private:
    struct Fiber {
        ucontext_t context;
        uint8_t* stack = nullptr;
        std::shared_ptr<CheckedCore> core;
        const Site* waitingAt = nullptr;
        bool finished = false;
    };

    struct SiteOrder {
        bool operator()(const Site& a, const Site& b) const
        {
            return a.name != b.name ? a.name < b.name : a.frames < b.frames;
        }
    };

    static void EnterKernel();
    void Start(uint32_t slot, uint32_t block);
    Backtrace Unwind(uintptr_t instruction, uintptr_t frame) const;
    void CheckResults();
    void Schedule();

    std::vector<Fiber> fibers_;
    Fiber* running_ = nullptr;
    ucontext_t scheduler_;
    uint64_t progress_ = 0;
    std::set<Site, SiteOrder> sites_;
};

__attribute__((format(printf, 1, 2))) std::string Format(const char* format, ...);

}  // namespace aqemu
