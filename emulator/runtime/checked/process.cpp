#include "process.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "../core/float_environment.h"
#include "../core/status.h"

namespace aqemu {
namespace {

// Enough for a kernel that takes its arguments apart byte by byte on the scalar unit.
constexpr double BASE_SECONDS = 10;
constexpr double SECONDS_PER_MEGABYTE = 5;
constexpr int64_t GRACE_MICROSECONDS = 100000;

Machine* machine = nullptr;

void OnSignal(int number, siginfo_t*, void* context)
{
    const mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
#ifdef __x86_64__
    const uintptr_t instruction = registers.gregs[REG_RIP];
    const uintptr_t frame = registers.gregs[REG_RBP];
#else
    const uintptr_t instruction = registers.pc;
    const uintptr_t frame = registers.regs[29];
#endif
    if (number == SIGPROF) {
        // The kernel's next basic block knows its own line, which a signal in the middle of a call may not.
        if (thisCore != nullptr && !Sanitizer().timeIsUp) {
            Sanitizer().timeIsUp = true;
            return;
        }
        machine->Interrupt(fault::TIMEOUT, TIME_IS_UP, instruction, frame);
    }
    if (number == SIGSEGV || number == SIGBUS) {
        const char* text = "the kernel touches an address that is neither GM nor UB, or overflows its stack";
        machine->Interrupt(fault::OUT_OF_BOUNDS, text, instruction, frame);
    }
    machine->Interrupt(fault::CRASH, number == SIGFPE ? "an integer division by zero" : "the kernel traps", instruction,
                       frame);
}

void CatchSignals(double seconds)
{
    static char stackMemory[1 << 17];
    const stack_t stack = {stackMemory, 0, sizeof(stackMemory)};
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_sigaction = OnSignal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigemptyset(&action.sa_mask);
    sigprocmask(SIG_SETMASK, &action.sa_mask, nullptr);
    for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF}) {
        sigaction(number, &action, nullptr);
    }
    signal(SIGINT, SIG_DFL);
    const auto microseconds = static_cast<int64_t>(std::min(seconds, 1e9) * 1e6) + 1;
    const itimerval timer = {{0, GRACE_MICROSECONDS}, {microseconds / 1000000, microseconds % 1000000}};
    setitimer(ITIMER_PROF, &timer, nullptr);
}

[[noreturn]] void RunChild(const Settings& settings, const Launch& launch, const Arena& arena, const Inquiry& inquiry,
                           Report& report, const std::function<void(Machine&)>& run) noexcept
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    double seconds = BASE_SECONDS;
    for (const Region& region : launch.arguments) {
        seconds += region.bytes / 1e6 * SECONDS_PER_MEGABYTE;
    }
    const DeviceFloatEnvironment environment;
    machine = new Machine(settings, launch, arena, inquiry, report);
    CatchSignals(settings.timeout > 0 ? settings.timeout : seconds);
    run(*machine);
    machine->Exit();
}

void RunOnce(const Settings& settings, const Launch& launch, const Inquiry& inquiry, Report& report,
             const std::function<void(Machine&)>& run)
{
    report = {};
    *inquiry.seen = {};
    const Arena arena(launch.arguments, std::min(settings.cores, launch.blocks));
    const pid_t child = fork();
    if (child == 0) {
        RunChild(settings, launch, arena, inquiry, report, run);
    }
    if (child < 0) {
        throw Failure(RUNTIME_ERROR, Format("the emulator cannot start a process for the launch: %s", strerror(errno)));
    }
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    report.blocks = launch.blocks;
    if (!report.finished) {
        report.core = -1;
        std::snprintf(report.kind, sizeof(report.kind), "%s", fault::CRASH);
        std::snprintf(report.text, sizeof(report.text), "the launch's process ended early: %s",
                      WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it called exit");
    } else if (report.kind[0] == '\0' && inquiry.trial.read == 0) {
        arena.CopyBack();
    }
}

}  // namespace

void RunInChild(const Settings& settings, const Launch& launch, Report& report,
                const std::function<void(Machine&)>& run)
{
    // A little more or less, very large, and very negative, whatever the type: one of them gets past a min or a max.
    constexpr std::pair<uint8_t, uint8_t> CHANGES[] = {{0xFF, 0x01}, {0, 0x7B}, {0, 0xFB}};
    const auto seen = MapShared<Overwrite>();
    Inquiry inquiry;
    inquiry.seen = seen.get();
    for (RunOnce(settings, launch, inquiry, report, run); seen->read != 0;
         RunOnce(settings, launch, inquiry, report, run)) {
        const Report hazard = report;
        Inquiry changed = inquiry;
        changed.trial = *seen;
        const bool depends = std::any_of(std::begin(CHANGES), std::end(CHANGES), [&](auto change) {
            std::tie(changed.keep, changed.flip) = change;
            RunOnce(settings, launch, changed, report, run);
            return seen->write != changed.trial.write || seen->ubDigest != changed.trial.ubDigest;
        });
        if (!depends) {
            report = hazard;
            return;
        }
        inquiry.dependent.insert({hazard.earlier, hazard.where});
    }
}

}  // namespace aqemu
