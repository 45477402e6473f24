// One checked launch: its cores, each on a fiber, and what they share. It lives in a process of its own.
#pragma once

#include <ucontext.h>

#include <bitset>
#include <functional>
#include <set>

#include "../core/settings.h"
#include "arena.h"
#include "dependence.h"
#include "history.h"

namespace aqemu {

class CoreSanitizer;

// A cache line that a scalar write changed, and that has not been flushed.
struct DirtyLine {
    Access write;
    std::bitset<SCALAR_LINE> bytes;
    bool writerEnded = false;
};

class Machine {
public:
    Machine(const Settings& chosen, const Launch& job, const Arena& memory, const Inquiry& asked, Report& result);

    // Returns if no rule was broken. Each block sends its events to a reader of its own.
    using MakeReader = std::function<std::unique_ptr<Events>(uint32_t block)>;
    void Run(const MakeReader& makeReader);

    // These three end the process, with the report filled in.
    [[noreturn]] void Exit();
    [[noreturn]] void Stop(fault::Kind kind, const std::string& text, uint32_t core, const Backtrace& where,
                           const Site* earlier = nullptr);
    // For a signal handler: the kernel was interrupted at this instruction.
    [[noreturn]] void Interrupt(fault::Kind kind, const char* text, uintptr_t instruction, uintptr_t frame);

    const Site* Here(const char* name);

    // Lets the other cores run. The reason is reported if none of them can go on either.
    void Wait(const char* reason);
    // Something happened that a waiting core may have been waiting for.
    void NoteProgress() { ++progress_; }

    const Settings& settings;
    const Launch& launch;
    const Arena& arena;
    const Inquiry& inquiry;
    Report& report;

    Time now = 0;
    History gm;
    std::map<uintptr_t, DirtyLine> dirtyLines;
    std::map<uintptr_t, Clock> published;  // by cache line: what a core that polls it comes to know
    std::map<uint64_t, std::vector<Clock>> channels;
    std::map<std::array<uint64_t, 3>, Clock> joinedSignals;  // by channel, first signal and count

private:
    struct Fiber {
        ucontext_t context;
        uint8_t* stack = nullptr;
        std::unique_ptr<Events> reader;
        std::shared_ptr<CoreSanitizer> core;
        const Site* waitingAt = nullptr;
    };

    struct SiteOrder {
        bool operator()(const Site& a, const Site& b) const
        {
            return a.name != b.name ? a.name < b.name : a.frames < b.frames;
        }
    };

    void Start(uint32_t slot, uint32_t block, std::unique_ptr<Events> reader);
    Backtrace Unwind(uintptr_t instruction, uintptr_t frame) const;
    void CheckResults();

    std::vector<Fiber> fibers_;
    Fiber* running_ = nullptr;
    ucontext_t scheduler_;
    uint64_t progress_ = 0;
    std::set<Site, SiteOrder> sites_;
};

__attribute__((format(printf, 1, 2))) std::string Format(const char* format, ...);

}  // namespace aqemu
