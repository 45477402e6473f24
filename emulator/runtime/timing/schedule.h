#pragma once

#include <cstdio>

#include "costs.h"
#include "figures.h"
#include "program.h"

namespace aqemu::timing {

// Plays a launch on this many cores. `addresses` is the size of its GM. If the program has places, they are
// charged, and Spans are written to the trace if there is one.
Figures Schedule(const Costs& costs, const Program& program, uint32_t cores, uint64_t addresses, std::FILE* trace);

}  // namespace aqemu::timing
