// What the model says of a launch. python/ascquant/emulator/timing.py mirrors these layouts.
#pragma once

#include "../core/events.h"

namespace aqemu::timing {

// What a core's time goes to: a pipe, or after those, waiting for other cores.
constexpr int CROSS_CORE = PIPES;
constexpr int CAUSES = PIPES + 1;

struct Figures {
    double launchNs;
    double pathNs[CAUSES];  // along the chain of dependencies that ends last. With the launch, they make up the time
    double busyNs[PIPES];   // on the core where each is busiest
    double conflictNs;      // likewise
    double gmBusyNs;
    double l2BusyNs;
    uint64_t bytesRead;  // each 128 bytes once, however often the kernel touches them
    uint64_t bytesWritten;
    uint64_t gmBytesRead;  // between L2 and GM
    uint64_t gmBytesWritten;
};

// The part of those that one place in the kernel takes.
struct PlaceTime {
    double pathNs[CAUSES];
    double busyNs[CAUSES];  // the mean over the cores
};

// One instruction in a trace.
struct Span {
    double beginNs;
    double endNs;
    uint32_t core;
    uint32_t cause;
    uint32_t place;
    uint32_t costliest;  // another place, within a vector function
    char name[32];
};

}  // namespace aqemu::timing
