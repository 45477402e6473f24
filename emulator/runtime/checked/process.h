#pragma once

#include "../device.h"
#include "report.h"

namespace aqemu {

// Runs a checked launch in a child process, so that whatever the kernel does, the caller survives it unchanged.
Report RunInChild(const Settings& settings, const Launch& launch);

}  // namespace aqemu
