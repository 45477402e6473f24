// What Python asks of a checked launch. python/ascquant/emulator/sanitizer.py mirrors this layout.
#pragma once

#include "core.h"

namespace aqemu {

// The scalar work of the kernel's code from one place to the next. python/ascquant/emulator/binary.py finds these.
struct BasicBlock {
    uint32_t address;
    uint16_t floatOperations;
    uint16_t divides;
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
    const BasicBlock* basicBlocks;
    const char* places;      // a file for the time of each place in the kernel, or null
    const char* trace;       // a file to append the launch's Spans to, or null. It needs `places`
    uintptr_t libraryBegin;  // the runtime sets this
};

}  // namespace aqemu
