// The order of a core's instructions. The scalar unit issues them all, and each pipe then runs its own at its own pace.
#include <cstdarg>
#include <cstdio>

#include "sanitizer.h"

namespace aqemu {
namespace {

constexpr Pipe ALL_PIPES[] = {Pipe::S, Pipe::V, Pipe::MTE2, Pipe::MTE3};

const char* Name(Pipe pipe)
{
    constexpr const char* NAMES[] = {"S", "V", "MTE2", "MTE3"};
    return NAMES[static_cast<int>(pipe)];
}

const char* Verb(const Access& access)
{
    return access.isWriteBack               ? "writes back the cache line of"
           : access.effect == Effect::READ  ? "reads"
           : access.effect == Effect::WRITE ? "writes"
                                            : "atomically updates";
}

const char* MemTypeName(uint8_t access)
{
    constexpr const char* NAMES[] = {"VEC_STORE", "VEC_LOAD", "SCALAR_STORE", "SCALAR_LOAD"};
    return NAMES[__builtin_ctz(access)];
}

}  // namespace

CoreSanitizer::CoreSanitizer(Machine& machine, uint32_t block, UnifiedMemory memory, Events& reader)
    : machine_(machine), ub_(memory)
{
    known_.fill(Clock(block));
    blockIdx = block;
    blockNum = machine.launch.blocks;
    tilingKey = machine.launch.tilingKey;
    ctrl = ctrlAtRest = ctrl::AT_START ^ machine.settings.flippedControl;
    ub = memory.data;
    ubBytes = machine.settings.ubBytes;
    perturbation = machine.settings.perturbation;
    events = &reader;
    watchedBegin = machine.arena.Begin();
    watchedBytes = machine.arena.Bytes();
}

void CoreSanitizer::RunKernel()
{
    machine_.launch.kernel->entry(machine_.arena.Arguments().data());
    CheckEnd();
    events->Finish();
    finished = true;
}

void CoreSanitizer::Stop(fault::Kind kind, const std::string& text, const Site* earlier)
{
    machine_.Stop(kind, text, blockIdx, machine_.Here("")->frames, earlier);
}

void CoreSanitizer::Fail(fault::Kind kind, const char* format, ...)
{
    char text[sizeof(Report::text)];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    Stop(kind, text);
}

void CoreSanitizer::Issue(Pipe pipe, const char* name)
{
    if (overwrite_ || onTrial_) {
        ConcludeInstruction(false);
    }
    // What the scalar unit has waited for has finished before anything that it issues afterwards.
    Known(pipe).Join(Known(Pipe::S));
    // The ascend950's vector unit finishes each vector function before it starts the next.
    if (pipe == Pipe::V && vectorDepth_ == 0 && machine_.settings.architecture == 3510) {
        Drain(Pipe::V);
    }
    events->Issue(pipe, name);
    current_ = {++machine_.now, machine_.Here(name), blockIdx, pipe, Effect::READ};
    issued_[static_cast<int>(pipe)] = current_.time;
}

// What has finished once the pipe has drained.
Clock CoreSanitizer::After(Pipe pipe)
{
    Clock clock = Known(pipe);
    clock.Join(Known(Pipe::S));
    clock.Advance(pipe, issued_[static_cast<int>(pipe)]);
    return clock;
}

void CoreSanitizer::Barrier(Pipe pipe)
{
    Drain(pipe);
    events->Barrier(pipe);
}

void CoreSanitizer::BarrierOnAllPipes()
{
    for (const Pipe pipe : ALL_PIPES) {
        Known(Pipe::S).Join(After(pipe));
    }
    events->BarrierOnAllPipes();
}

std::optional<CoreSanitizer::Flag>& CoreSanitizer::FlagOf(Pipe from, Pipe to, int id)
{
    if (id < 0 || id >= EVENT_IDS) {
        Fail(fault::RESOURCE, "event id %d of %s_%s is outside 0 to %d", id, Name(from), Name(to), EVENT_IDS - 1);
    }
    return flags_[static_cast<int>(from)][static_cast<int>(to)][id];
}

void CoreSanitizer::SetFlag(Pipe from, Pipe to, int id)
{
    std::optional<Flag>& flag = FlagOf(from, to, id);
    if (flag) {
        Stop(fault::FLAG,
             Format("SetFlag<%s_%s>(%d) sets a flag that nobody has waited for since it was last set", Name(from),
                    Name(to), id),
             flag->site);
    }
    flag = {After(from), machine_.Here("SetFlag")};
    events->SetFlag(from, to, id);
}

void CoreSanitizer::WaitFlag(Pipe from, Pipe to, int id)
{
    std::optional<Flag>& flag = FlagOf(from, to, id);
    if (!flag) {
        Fail(fault::DEADLOCK, "WaitFlag<%s_%s>(%d) waits for a flag that is not set", Name(from), Name(to), id);
    }
    Known(to).Join(flag->clock);
    events->WaitFlag(from, to, id);
    flag.reset();
}

CoreSanitizer::Mutex& CoreSanitizer::MutexOf(int id)
{
    if (id >= MUTEXES) {
        Fail(fault::RESOURCE, "mutex %d is outside 0 to %d", id, MUTEXES - 1);
    }
    return mutexes_[id];
}

void CoreSanitizer::Lock(Pipe pipe, int id)
{
    Mutex& mutex = MutexOf(id);
    if (mutex.lockedAt != nullptr) {
        Stop(fault::FLAG, Format("Lock<PIPE_%s>(%d) locks a mutex that is not unlocked", Name(pipe), id),
             mutex.lockedAt);
    }
    // A pipe does not wait for itself.
    if (mutex.unlocked && mutex.pipe != pipe) {
        Known(pipe).Join(*mutex.unlocked);
        events->WaitForUnlock(pipe, id);
    }
    mutex.pipe = pipe;
    mutex.lockedAt = machine_.Here("Lock");
}

void CoreSanitizer::Unlock(Pipe pipe, int id)
{
    Mutex& mutex = MutexOf(id);
    if (mutex.lockedAt == nullptr || mutex.pipe != pipe) {
        Fail(fault::FLAG, "Unlock<PIPE_%s>(%d) unlocks a mutex that this pipe has not locked", Name(pipe), id);
    }
    mutex = {pipe, nullptr, After(pipe)};
    events->Unlock(pipe, id);
}

void CoreSanitizer::Signal(uint64_t channel, Pipe pipe)
{
    machine_.channels[channel].push_back(After(pipe));
    events->Signal(channel, pipe);
    machine_.NoteProgress();
}

void CoreSanitizer::Await(uint64_t channel, uint32_t count, const char* name)
{
    const std::vector<Clock>& signals = machine_.channels[channel];
    size_t& taken = signalsTaken_[channel];
    while (signals.size() < taken + count) {
        machine_.Wait(name);
    }
    // All who wait for the same signals learn the same, so it is worked out once.
    const auto [joined, isNew] = machine_.joinedSignals.try_emplace({channel, taken, count}, NO_CORE);
    for (size_t index = taken; isNew && index < taken + count; ++index) {
        joined->second.Join(signals[index]);
    }
    Known(Pipe::S).Join(joined->second);
    events->Await(channel, taken, count, name);
    taken += count;
}

void CoreSanitizer::SyncCores()
{
    constexpr uint64_t ALL_CORES = 0;
    BarrierOnAllPipes();
    Signal(ALL_CORES, Pipe::S);
    Await(ALL_CORES, blockNum, "SyncAll");
}

void CoreSanitizer::EnterVectorFunction(const void* const* pointers, size_t count)
{
    if (vectorDepth_++ > 0) {
        return;
    }
    Drain(Pipe::V);
    events->EnterVectorFunction();
    vectorStart_ = machine_.now;
    for (size_t index = 0; index < count; ++index) {
        const auto address = reinterpret_cast<uintptr_t>(pointers[index]);
        if (machine_.arena.Nearest(address) != nullptr) {
            Fail(fault::ARGUMENT, "a vector function is given a pointer to GM; it can reach only UB");
        }
        vectorBuffers_.push_back(address - reinterpret_cast<uintptr_t>(ub_.data));
    }
}

void CoreSanitizer::LeaveVectorFunction()
{
    if (--vectorDepth_ == 0) {
        vectorBuffers_.clear();
        events->LeaveVectorFunction();
    }
}

void CoreSanitizer::MemoryBarrier(uint8_t before, uint8_t after)
{
    events->MemoryBarrier();
    for (int first = 0; first < 4; ++first) {
        for (int second = 0; second < 4; ++second) {
            if ((before >> first & 1) && (after >> second & 1)) {
                vectorBarriers_[first][second] = machine_.now;
            }
        }
    }
}

// Inside a vector function, loads and stores pass each other unless a barrier or a register ties them together.
bool CoreSanitizer::IsOrderedInVectorFunction(const Access& earlier, const Access& access) const
{
    constexpr uint8_t SCALAR = SCALAR_LOAD | SCALAR_STORE;
    return earlier.reg == access.reg || ((earlier.vectorAccess & SCALAR) && (access.vectorAccess & SCALAR)) ||
           (access.vectorAccess == VEC_STORE && storing_.Includes(earlier.time)) ||
           earlier.time <= vectorBarriers_[__builtin_ctz(earlier.vectorAccess)][__builtin_ctz(access.vectorAccess)];
}

bool CoreSanitizer::IsOrdered(const Access& earlier, const Access& access)
{
    if (earlier.time == access.time || Known(access.pipe).Covers(earlier.core, earlier.pipe, earlier.time)) {
        return true;
    }
    if (earlier.core != access.core) {
        return false;
    }
    if (earlier.vectorAccess != 0 && access.vectorAccess != 0 && earlier.time > vectorStart_) {
        return IsOrderedInVectorFunction(earlier, access);
    }
    const bool scalar = earlier.pipe == Pipe::S || access.pipe == Pipe::S;
    if (earlier.pipe == access.pipe && scalar) {
        return true;
    }
    // The compiler's auto-sync orders the vector unit with itself, and the scalar unit with all but its atomics.
    const auto isScalarAtomic = [](const Access& each) {
        return each.pipe == Pipe::S && each.effect == Effect::ATOMIC;
    };
    const bool vector = earlier.pipe == Pipe::V && access.pipe == Pipe::V;
    if (machine_.settings.autoSync && (vector || scalar) && !isScalarAtomic(earlier) && !isScalarAtomic(access)) {
        Known(access.pipe).Join(After(earlier.pipe));
        events->AutoSync(earlier.pipe, access.pipe);
        return true;
    }
    return false;
}

std::string CoreSanitizer::DescribeHazard(const Access& earlier, const Access& access, const std::string& place)
{
    const std::string text = Format("%s %s %s, which ", access.site->name, Verb(access), place.c_str());
    if (earlier.core != access.core) {
        return text + Format("%s on core %u %s, and nothing orders the two cores", earlier.site->name, earlier.core,
                             Verb(earlier));
    }
    std::string cure = Format("SetFlag and WaitFlag<%s_%s>", Name(earlier.pipe), Name(access.pipe));
    if (earlier.vectorAccess != 0 && access.vectorAccess != 0) {
        cure = Format("LocalMemBar<%s, %s>", MemTypeName(earlier.vectorAccess), MemTypeName(access.vectorAccess));
    } else if (earlier.pipe == access.pipe) {
        cure = Format("PipeBarrier<PIPE_%s>", Name(access.pipe));
    }
    return text +
           Format("an earlier %s %s. They need %s between them", earlier.site->name, Verb(earlier), cure.c_str());
}

void CoreSanitizer::ReportHazard(const Access& earlier, const Access& access, const std::string& place)
{
    if (machine_.settings.findsHazards) {
        Stop(earlier.core != access.core ? fault::RACE : fault::MISSING_SYNC, DescribeHazard(earlier, access, place),
             earlier.site);
    }
}

void CoreSanitizer::ControlChanged() { controlChangedAt_ = machine_.Here("CTRL"); }

void CoreSanitizer::CheckEnd()
{
    if (overwrite_ || onTrial_) {
        ConcludeInstruction(true);
    }
    for (const Pipe from : ALL_PIPES) {
        for (const Pipe to : ALL_PIPES) {
            for (int id = 0; id < EVENT_IDS; ++id) {
                if (const std::optional<Flag>& flag = FlagOf(from, to, id)) {
                    const std::string text = Format(
                        "flag %d of %s_%s is still set when the kernel ends, and the next "
                        "kernel would find it so",
                        id, Name(from), Name(to));
                    machine_.Stop(fault::FLAG, text, blockIdx, flag->site->frames);
                }
            }
        }
    }
    for (const Mutex& mutex : mutexes_) {
        if (mutex.lockedAt != nullptr) {
            machine_.Stop(fault::FLAG, "the kernel ends with a mutex still locked", blockIdx, mutex.lockedAt->frames);
        }
    }
    if (copyLoops[0].on || copyLoops[1].on) {
        Fail(fault::STATE, "the kernel ends with copies still in loop mode: ResetLoopModePara is missing");
    }
    if (squeezedBytes != UNSET) {
        Fail(fault::STATE, "the kernel ends after a Squeeze with STORE_REG that no StoreUnAlign follows");
    }
    // The atomic operation means nothing without a type.
    constexpr uint64_t OPERATION = 3ULL << ctrl::ATOMIC_OPERATION;
    if (const uint64_t changed = (ctrl ^ ctrlAtRest) & ~OPERATION) {
        const int bit = __builtin_ctzll(changed);
        const std::string text = bit < ctrl::ATOMIC_OPERATION ? "the kernel ends with atomic copies still switched on"
                                 : bit == ctrl::MASK_COUNTS   ? "the kernel ends with the mask still in counter mode"
                                                              : Format("the kernel ends with CTRL[%d] changed", bit);
        machine_.Stop(fault::STATE, text, blockIdx, controlChangedAt_->frames);
    }
    // The device flushes the cache now. Only a core that polls can rely on that, so the lines stay marked as dirty.
    for (const auto& [line, cached] : cache_) {
        if (const auto dirty = machine_.dirtyLines.find(line); dirty != machine_.dirtyLines.end()) {
            if (dirty->second.write.core == blockIdx) {
                dirty->second.writerEnded = true;
                Publish(line, Pipe::S);
            }
        }
    }
}

}  // namespace aqemu
