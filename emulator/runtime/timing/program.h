// What the blocks of a launch executed, in the order in which each issued it. Recording knows nothing of time, because
// cores are emulated one after another; schedule.h then plays them all together.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "../core/events.h"
#include "places.h"

namespace aqemu::timing {

// Equally spaced pieces of GM. Addresses count through the launch's allocations, without the gaps between them.
struct Burst {
    uint64_t address;
    int64_t pitch;
    uint32_t bytes;
    uint32_t pieces;
};

struct Transfer {
    Effect effect = Effect::READ;
    bool bypassesL2 = false;
};

// A point in a pipe, which is reached when all that the pipe was given before it has finished.
using Mark = uint32_t;

struct Step {
    enum Kind : uint8_t { WORK, COPY, MARK, WAIT, SIGNAL, AWAIT };  // the last two are between cores

    Kind kind;
    Pipe pipe;
    Transfer transfer = {};
    uint32_t first = 0;  // a Mark; for a COPY its first burst; for an AWAIT an index into `awaited`
    uint32_t count = 0;
    float cycles = 0;        // of WORK
    float scalarCycles = 0;  // that pass before it is issued
    uint32_t origin = 0;     // its number in `places`
    const char* name = "";
};

struct Block {
    std::deque<Step> steps;
    std::deque<Burst> bursts;
    std::vector<Mark> awaited;
    double conflictCycles = 0;  // of its vector work, lost to UB's banks
};

struct Program {
    std::vector<Block> blocks;
    Places* places = nullptr;  // only in a profile
    uint64_t steps = 0;
    Mark marks = 0;
    std::map<uint64_t, std::vector<Mark>> channels;
    std::map<uintptr_t, Mark> published;  // the last write to each cache line that a core may poll
};

}  // namespace aqemu::timing
