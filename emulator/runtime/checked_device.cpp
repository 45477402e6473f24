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

// Leaves offsets into the kernel library, which its debug information can turn into lines.
Backtrace KernelFrames(const Backtrace& frames, const Settings& settings)
{
    Backtrace kept{};
    size_t count = 0;
    for (const uint64_t address : frames) {
        Dl_info info;
        if (dladdr(reinterpret_cast<void*>(address), &info) != 0 &&
            reinterpret_cast<uintptr_t>(info.dli_fbase) == settings.libraryBegin) {
            kept[count++] = address - settings.libraryBegin;
        }
    }
    return kept;
}

// Calls write(file), with null if there is no path.
template <typename Write>
void WriteFile(Machine& machine, const char* path, const char* mode, Write write)
{
    std::FILE* file = path == nullptr ? nullptr : std::fopen(path, mode);
    write(file);
    if (path != nullptr && (file == nullptr || std::ferror(file) || std::fclose(file) != 0)) {
        machine.Stop(fault::RESOURCE, Format("cannot write the trace to %s: %s", path, strerror(errno)), NO_CORE, {});
    }
}

// In the launch's own process.
timing::Figures RunAndTime(Machine& machine)
{
    const Settings& settings = machine.settings;
    // The process ends soon, and freeing millions of steps would only delay it.
    auto& program = *new timing::Program;
    program.blocks.resize(machine.launch.blocks);
    std::map<const Site*, uint32_t> numbers;
    timing::Places places([&] { return numbers.try_emplace(machine.Here(""), numbers.size()).first->second; });
    program.places = settings.places != nullptr ? &places : nullptr;
    const timing::Costs& costs = timing::CostsOf(settings.architecture);
    const timing::BasicBlockCosts code(costs, settings);
    machine.Run([&](uint32_t block) {
        return std::make_unique<timing::Recorder>(costs, code, program, block, [] {
            Sanitizer().Fail(fault::TIMEOUT, "the kernel is still running after %lu instructions and flags",
                             timing::MOST_STEPS);
        });
    });
    timing::Figures figures;
    WriteFile(machine, settings.trace, "ab", [&](std::FILE* trace) {
        figures = timing::Schedule(costs, program, settings.cores, machine.arena.PackedBytes(), trace);
    });
    // python/ascquant/emulator/lines.py mirrors this layout.
    std::vector<std::pair<Backtrace, timing::PlaceTime>> table(numbers.size());
    for (const auto& [site, number] : numbers) {
        table[number] = {KernelFrames(site->frames, settings), places.Times()[number]};
    }
    WriteFile(machine, settings.places, "wb", [&](std::FILE* file) {
        if (file != nullptr) {
            std::fwrite(table.data(), sizeof(table[0]), table.size(), file);
        }
    });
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
            report.where = KernelFrames(report.where, settings_);
            report.earlier = KernelFrames(report.earlier, settings_);
            throw Failure(RUNTIME_ERROR, report.text);
        }
    }

private:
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
