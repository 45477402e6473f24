#pragma once

#include <cstdio>

#include "costs.h"
#include "figures.h"
#include "program.h"

namespace aqemu::timing {

// Plays a launch on this many cores. `addresses` is the size of its GM. If there is a trace, Spans are written to it.
Figures Schedule(const Costs& costs, const Program& program, uint32_t cores, uint64_t addresses, std::FILE* trace);

}  // namespace aqemu::timing
