// The checked mode as a device: the sanitizer runs a launch, and the timing model reads its events. Only this file
// knows both. Python uses it through the C functions at the end.
#include <dlfcn.h>

#include <optional>

#include "aclnn.h"
#include "checked/process.h"
#include "timing/recorder.h"
#include "timing/schedule.h"

namespace aqemu {

// python/ascquant/emulator/sanitizer.py mirrors this layout.
struct Outcome {
    Report report;
    timing::Figures figures;
};

namespace {

// In the launch's own process.
timing::Figures RunAndTime(Machine& machine)
{
    const Settings& settings = machine.settings;
    // The process ends soon, and freeing millions of steps would only delay it.
    auto& program = *new timing::Program;
    program.blocks.resize(machine.launch.blocks);
    const timing::Costs& costs = timing::CostsOf(settings.architecture);
    const timing::BasicBlockCosts code(costs, settings);
    machine.Run([&](uint32_t block) {
        return std::make_unique<timing::Recorder>(costs, code, program, block, [] {
            Sanitizer().Fail(fault::TIMEOUT, "the kernel is still running after %lu instructions and flags",
                             timing::MOST_STEPS);
        });
    });
    std::FILE* trace = settings.trace == nullptr ? nullptr : std::fopen(settings.trace, "ab");
    const timing::Figures figures =
        timing::Schedule(costs, program, settings.cores, machine.arena.PackedBytes(), trace);
    if (settings.trace != nullptr && (trace == nullptr || std::ferror(trace) || std::fclose(trace) != 0)) {
        machine.Stop(fault::RESOURCE, Format("cannot write the trace to %s: %s", settings.trace, strerror(errno)),
                     NO_CORE, {});
    }
    return figures;
}

class CheckedDevice final : public Device {
public:
    CheckedDevice(const Settings& settings, Outcome& outcome)
        : settings_(settings), kernels_(LoadKernels(settings.kernelLibrary)), outcome_(outcome)
    {
        Dl_info library;
        dladdr(kernels_, &library);
        settings_.libraryBegin = reinterpret_cast<uintptr_t>(library.dli_fbase);
    }

    fe::PlatFormInfos Platform() const override { return {settings_.soc, settings_.cores, settings_.ubBytes}; }
    const KernelSet* Kernels() const override { return kernels_; }

    void Run(const Launch& launch) override
    {
        const auto shared = MapShared<Outcome>();
        RunInChild(settings_, launch, shared->report, [&](Machine& machine) { shared->figures = RunAndTime(machine); });
        outcome_ = *shared;
        Report& report = outcome_.report;
        if (report.kind[0] != '\0') {
            KeepKernelFrames(report.where);
            KeepKernelFrames(report.earlier);
            throw Failure(RUNTIME_ERROR, report.text);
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
    Outcome& outcome_;
};

thread_local std::optional<CheckedDevice> selected;

}  // namespace
}  // namespace aqemu

extern "C" {

// Sends this thread's launches to the checked mode, which fills in the outcome. Both must outlive the selection. Null
// settings send them to the CPU again.
AQ_EXPORT aclnnStatus aqEmulatorSelect(const aqemu::Settings* settings, aqemu::Outcome* outcome)
{
    return aqemu::Guarded([&] {
        aqemu::SelectDevice(nullptr);
        if (settings != nullptr) {
            aqemu::SelectDevice(&aqemu::selected.emplace(*settings, *outcome));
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
