// What a launch runs on.
#pragma once

#include <string>
#include <vector>

#include "../../include/tiling/platform/platform_ascendc.h"
#include "core.h"

namespace aqemu {

// An output or a workspace holds nothing until the kernel writes it. An absent input is a null pointer.
// A tensor list is an input whose last words are indices of other arguments, which the launch turns into addresses.
enum class Role : uint32_t { INPUT, OUTPUT, INPUT_AND_OUTPUT, WORKSPACE, ABSENT, TENSOR_LIST };

// An argument's memory.
struct Region {
    std::string name;
    uint8_t* data;
    size_t bytes;
    Role role;

    bool IsReadOnly() const { return role == Role::INPUT || role == Role::TENSOR_LIST; }
    bool IsResult() const { return role == Role::OUTPUT || role == Role::INPUT_AND_OUTPUT; }
};

struct Launch {
    const Kernel* kernel;
    std::vector<Region> arguments;
    uint32_t blocks;
    uint64_t tilingKey;
};

class Device {
public:
    virtual ~Device() = default;
    virtual fe::PlatFormInfos Platform() const = 0;
    // Tiling sees at most this many cores for a launch with these arguments.
    virtual uint64_t CoresWorthUsing(const std::vector<Region>&) const { return UINT64_MAX; }
    virtual const KernelSet* Kernels() const = 0;
    virtual void Run(const Launch& launch) = 0;
};

// Loads a kernel library for the life of the process.
const KernelSet* LoadKernels(const std::string& path);

}  // namespace aqemu
