// One core under the sanitizer. Its rules are in five files: pipes.cpp orders instructions, dependence.cpp adds
// the order that values impose, ub.cpp and gm.cpp check accesses against that order, and scalar_cache.cpp adds what the
// scalar unit's cache changes.
#pragma once

#include <optional>

#include "machine.h"

namespace aqemu {

class CoreSanitizer final : public CheckedCore {
public:
    CoreSanitizer(Machine& machine, uint32_t block, UnifiedMemory memory, Events& reader);

    void RunKernel();

    [[noreturn]] void Fail(fault::Kind kind, const char* format, ...) override;
    void Issue(Pipe pipe, const char* name) override;
    void Read(const void* src, void* data, void* undefined, size_t bytes) override;
    void Write(void* dst, const void* data, const void* undefined, const void* selected, size_t bytes) override;
    bool Sweep(Stream dst, const Stream* sources, uint32_t count, uint32_t repeats) override;
    void Copy(void* dst, const void* src, size_t bytes) override;
    Lineage LoadRegister(const void* reg, const void* src, void* data, void* undefined, size_t bytes) override;
    void StoreRegister(const void* reg, const Lineage& lineage, void* dst, const void* data, const void* undefined,
                       const void* selected, size_t bytes) override;
    void EnterVectorFunction(const void* const* pointers, size_t count) override;
    void LeaveVectorFunction() override;
    void MemoryBarrier(uint8_t before, uint8_t after) override;
    void ScalarAccess(const void* address, size_t bytes, Effect effect) override;
    void UncachedAccess(const void* address, size_t bytes, Effect effect) override;
    void FlushCacheLine(const void* address) override;
    void FlushCache() override;
    void AddBuffer(uint32_t offset, uint64_t bytes, bool exclusive) override;
    void SetBufferFree(const void* buffer, bool free) override;
    void RemoveBuffer(const void* buffer) override;
    uint64_t RoomFrom(const char* name, const void* address) override;
    void RemoveExclusiveBuffers() override;
    void RequireScratch(uint32_t bytes) override;
    void SetFlag(Pipe from, Pipe to, int id) override;
    void WaitFlag(Pipe from, Pipe to, int id) override;
    void Lock(Pipe pipe, int id) override;
    void Unlock(Pipe pipe, int id) override;
    void Barrier(Pipe pipe) override;
    void BarrierOnAllPipes() override;
    void Signal(uint64_t channel, Pipe pipe) override;
    void Await(uint64_t channel, uint32_t count, const char* name) override;
    void SyncCores() override;
    void RequireZeros(const char* name, const void* gm, size_t bytes) override;
    void ControlChanged() override;

    bool finished = false;

private:
    struct Flag {
        Clock clock;
        const Site* site;
    };

    struct Mutex {
        Pipe pipe = Pipe::S;  // the last to lock it
        const Site* lockedAt = nullptr;
        std::optional<Clock> unlocked;
    };

    struct Buffer {
        uint64_t end;
        bool exclusive;
        const Site* freedAt = nullptr;
    };

    // What this core knew when it fetched a line into its scalar cache.
    struct CachedLine {
        Clock known;
        Time polledAt;  // 0 unless the fetch was a poll
    };

    [[noreturn]] void Stop(fault::Kind kind, const std::string& text, const Site* earlier = nullptr);

    // pipes.cpp
    Clock& Known(Pipe pipe) { return known_[static_cast<int>(pipe)]; }
    void Drain(Pipe pipe) { Known(pipe).Advance(pipe, issued_[static_cast<int>(pipe)]); }
    Clock After(Pipe pipe);
    Mutex& MutexOf(int id);
    std::optional<Flag>& FlagOf(Pipe from, Pipe to, int id);
    // Auto-sync needs the past too, to know what it must order.
    bool KeepsHistory() const { return machine_.settings.findsHazards || machine_.settings.autoSync; }
    std::string DescribeHazard(const Access& earlier, const Access& access, const std::string& place);
    void ReportHazard(const Access& earlier, const Access& access, const std::string& place);
    bool IsOrdered(const Access& earlier, const Access& access);
    bool IsOrderedInVectorFunction(const Access& earlier, const Access& access) const;
    void CheckEnd();

    // ub.cpp
    uint64_t UbOffset(const void* address, size_t bytes);
    uint64_t RoomInBuffer(const void* address);
    [[noreturn]] void ReportScratch();
    void TouchUb(uint64_t offset, size_t bytes, Effect effect);
    void CheckUb(uint64_t offset, size_t bytes, Effect effect);
    void ScalarUbAccess(const void* address, size_t bytes, Effect effect);

    // dependence.cpp
    void OverwritesScalarRead(const Access& read, uint64_t at);
    void ChangeValue(uint64_t offset, size_t bytes);
    void ConcludeInstruction(bool isLast);

    // gm.cpp
    const Allocation& Locate(const void* address, size_t bytes, Effect effect);
    void TouchGm(const Allocation& allocation, uintptr_t begin, uintptr_t end, const Access& access);
    void CopyIn(void* dst, const void* src, size_t bytes);
    void CopyOut(void* dst, const void* src, size_t bytes);

    // scalar_cache.cpp
    const Allocation& StartScalarGmAccess(const void* address, size_t bytes, Effect effect);
    void FinishScalarGmAccess(const Allocation& allocation, uintptr_t begin, size_t bytes, Effect effect);
    void CachedRead(const Allocation& allocation, uintptr_t begin, size_t bytes);
    void CachedWrite(const Allocation& allocation, uintptr_t begin, size_t bytes);
    void RequireFresh(const Allocation& allocation, uintptr_t begin, uintptr_t end);
    void RequireFlushed(const Allocation& allocation, uintptr_t begin, uintptr_t end, const Access& access);
    void Poll(uintptr_t line);
    void Publish(uintptr_t line, Pipe pipe);
    void Flush(uintptr_t line);

    Machine& machine_;
    UnifiedMemory ub_;
    Access current_{};

    std::array<Clock, PIPES> known_;  // what has finished before the next instruction of each pipe starts
    PipeTimes issued_{};
    std::optional<Flag> flags_[PIPES][PIPES][EVENT_IDS];
    Mutex mutexes_[MUTEXES];
    std::map<uint64_t, size_t> signalsTaken_;
    const Site* controlChangedAt_ = nullptr;

    History ubHistory_;
    std::map<uint64_t, Buffer> buffers_;
    uint64_t scratchBegin_ = UB_SPAN;  // where a buffer reaches into what an instruction has used as scratch
    const Site* scratchUser_ = nullptr;

    std::optional<std::tuple<Access, Access, uint64_t>> overwrite_;  // the read, the write and the place
    bool onTrial_ = false;
    uint64_t changedAt_ = 0;
    std::vector<uint8_t> unchanged_;

    uint32_t vectorDepth_ = 0;
    Time vectorStart_ = 0;
    Time vectorBarriers_[4][4] = {};
    std::vector<uint64_t> vectorBuffers_;
    Lineage storing_;

    std::map<uintptr_t, CachedLine> cache_;
    std::set<uintptr_t> invalidated_;
    std::set<uintptr_t> polledLines_;
    bool allInvalidated_ = false;
};

inline bool Conflict(Effect a, Effect b) { return a != b || a == Effect::WRITE; }

std::string PlaceInGm(const Allocation& allocation, uintptr_t address);

}  // namespace aqemu
