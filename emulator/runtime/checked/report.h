// What a checked launch hands back. python/ascquant/emulator/sanitizer.py mirrors these layouts.
#pragma once

#include <array>
#include <cstdint>

#include "../core.h"
#include "../timing/figures.h"
#include "../timing/recorder.h"

namespace aqemu {

// Return addresses, innermost first, and 0 after the last.
using Backtrace = std::array<uint64_t, 16>;

struct Report {
    char kind[32];  // empty if the launch broke no rule
    char text[1024];
    Backtrace where;
    Backtrace earlier;  // the other party to a hazard
    int32_t core;
    uint32_t blocks;
    uint64_t gmBytes;
    uint32_t finished;
    timing::Figures figures;
};

struct Settings {
    const char* kernelLibrary;
    const char* soc;
    uint64_t flippedControl;  // the bits of CTRL that a core does not start with as usual
    uint32_t architecture;
    uint32_t cores;
    uint32_t ubBytes;
    uint32_t autoSync;
    double timeout;  // seconds of processor time; 0 scales it with the arguments
    Perturbation perturbation;
    uint32_t findsHazards;
    uint32_t basicBlockCount;
    const timing::BasicBlock* basicBlocks;
    const char* trace;       // a file to append the launch's Spans to, or null
    uintptr_t libraryBegin;  // the runtime sets this
};

}  // namespace aqemu
