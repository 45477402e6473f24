// The checked mode as a device, and the C functions through which Python uses it.
#include <dlfcn.h>

#include <optional>

#include "../status.h"
#include "process.h"

namespace aqemu {
namespace {

class CheckedDevice final : public Device {
public:
    CheckedDevice(const Settings& settings, Report& report)
        : settings_(settings), kernels_(LoadKernels(settings.kernelLibrary)), report_(report)
    {
        Dl_info library;
        dladdr(kernels_, &library);
        settings_.libraryBegin = reinterpret_cast<uintptr_t>(library.dli_fbase);
    }

    fe::PlatFormInfos Platform() const override { return {settings_.soc, settings_.cores, settings_.ubBytes}; }
    const KernelSet* Kernels() const override { return kernels_; }

    void Run(const Launch& launch) override
    {
        report_ = RunInChild(settings_, launch);
        if (report_.kind[0] != '\0') {
            KeepKernelFrames(report_.where);
            KeepKernelFrames(report_.earlier);
            throw Failure(RUNTIME_ERROR, report_.text);
        }
    }

private:
    // Leaves offsets into the kernel library, which its debug information can turn into lines.
    void KeepKernelFrames(Backtrace& frames) const
    {
        Backtrace kept{};
        size_t count = 0;
        for (const uint64_t address : frames) {
            Dl_info info;
            if (dladdr(reinterpret_cast<void*>(address), &info) != 0 &&
                reinterpret_cast<uintptr_t>(info.dli_fbase) == settings_.libraryBegin) {
                kept[count++] = address - settings_.libraryBegin;
            }
        }
        frames = kept;
    }

    Settings settings_;
    const KernelSet* kernels_;
    Report& report_;
};

thread_local std::optional<CheckedDevice> selected;

}  // namespace
}  // namespace aqemu

extern "C" {

// Sends this thread's launches to the checked mode, which fills in the report. Both must outlive the selection. Null
// settings send them to the CPU again.
AQ_EXPORT aclnnStatus aqEmulatorSelect(const aqemu::Settings* settings, aqemu::Report* report)
{
    return aqemu::Guarded([&] {
        aqemu::SelectDevice(nullptr);
        if (settings != nullptr) {
            aqemu::SelectDevice(&aqemu::selected.emplace(*settings, *report));
        }
    });
}

struct AqArgument {
    const char* name;
    uint8_t* data;
    uint64_t bytes;
    aqemu::Role role;
};

// Launches the one kernel of the selected library, with no host code.
AQ_EXPORT aclnnStatus aqEmulatorLaunch(const AqArgument* arguments, uint32_t count, uint32_t blocks, uint64_t tilingKey)
{
    return aqemu::Guarded([&] {
        aqemu::Device& device = aqemu::CurrentDevice();
        aqemu::Launch launch{device.Kernels()->kernels, {}, blocks, tilingKey};
        for (const AqArgument* each = arguments; each != arguments + count; ++each) {
            launch.arguments.push_back({each->name, each->data, each->bytes, each->role});
        }
        device.Run(launch);
    });
}
}
