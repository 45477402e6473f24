// An instruction that needs the value of a scalar read cannot be issued before that read ends, so it may overwrite the
// same UB without a flag. Values cannot be followed through a kernel's own arithmetic. Runs are deterministic, though,
// so the launch is repeated with the read's value changed: the two are ordered if UB then differs after the write.
#pragma once

#include <set>

#include "clock.h"
#include "report.h"

namespace aqemu {

// What a run that stopped at such a write saw. Its process shares this with the parent.
struct Overwrite {
    Time read = 0;  // 0 if it stopped anywhere else
    Time write = 0;
    size_t ubDigest = 0;
};

// What a run is told.
struct Inquiry {
    // Pairs of a read's place and a write's.
    std::set<std::pair<Backtrace, Backtrace>> dependent;
    Overwrite* seen = nullptr;

    // For a trial: the overwrite in question, and what its read finds in each byte, as (byte & keep) ^ flip.
    Overwrite trial;
    uint8_t keep = 0xFF;
    uint8_t flip = 0;
};

}  // namespace aqemu
