// What a launch runs on.
#pragma once

#include <string>
#include <vector>

#include "../host/node.h"
#include "../include/tiling/platform/platform_ascendc.h"
#include "core.h"

namespace aqemu {

// A tensor's or workspace's memory.
struct Region {
    std::string name;
    uint8_t* data;
    size_t bytes;
    bool writable;
};

struct Launch {
    const Kernel* kernel;
    std::vector<Region> arguments;
    uint32_t blocks;
};

class Device {
public:
    virtual ~Device() = default;
    virtual fe::PlatFormInfos Platform() const = 0;
    virtual const KernelSet* Kernels() const = 0;
    virtual void Run(const Launch& launch) = 0;
};

Device& CurrentDevice();

// Loads a kernel library for the life of the process.
const KernelSet* LoadKernels(const std::string& path);

}  // namespace aqemu
