// For the generated sources of a kernel library: how the runtime finds their kernels.
#pragma once

#include "../runtime/core.h"

namespace aqemu {

inline const KernelSet* kernelSets = nullptr;

struct RegisteredKernels : KernelSet {
    template <size_t size>
    explicit RegisteredKernels(const Kernel (&rows)[size]) : KernelSet{rows, size, kernelSets}
    {
        kernelSets = this;
    }
};

}  // namespace aqemu

extern "C" AQ_EXPORT __attribute__((used)) inline const aqemu::KernelSet* aqEmulatorKernels()
{
    return aqemu::kernelSets;
}
