#include "device.h"

#include <dlfcn.h>

#include "cpu.h"
#include "status.h"

namespace aqemu {

__thread Core* thisCore = nullptr;

static thread_local Device* selectedDevice = nullptr;

Device& CurrentDevice() { return selectedDevice == nullptr ? Cpu() : *selectedDevice; }

void SelectDevice(Device* device) { selectedDevice = device; }

const KernelSet* LoadKernels(const std::string& path)
{
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* list = library == nullptr ? nullptr : dlsym(library, "aqEmulatorKernels");
    if (list == nullptr) {
        throw Failure(FIND_KERNEL_ERROR, dlerror());
    }
    return reinterpret_cast<const KernelSet* (*)()>(list)();
}

}  // namespace aqemu
