// Who last touched each byte of a memory, as runs of bytes with the same past.
#pragma once

#include <vector>

#include "clock.h"
#include "report.h"

namespace aqemu {

// A place in a kernel, and the API call made there.
struct Site {
    const char* name;
    Backtrace frames;
};

struct Access {
    Time time;
    const Site* site;
    uint32_t core;
    Pipe pipe;
    Effect effect;
    bool isSignal = false;     // part of a flag that cores poll, where a read may race with a write
    bool isWriteBack = false;  // the rest of a cache line that a scalar write takes along
    bool clears = false;       // a copy of zeros into the workspace
    uint8_t vectorAccess = 0;  // inside a vector function: a VectorAccess
    const void* reg = nullptr;
};

class History {
public:
    // Visits each earlier access to these bytes, with the first address that they share.
    template <typename Visitor>
    void ForEach(uintptr_t begin, uintptr_t end, Visitor visit) const
    {
        for (auto run = std::prev(runs_.upper_bound(begin)); run != runs_.end() && run->first < end; ++run) {
            for (const Access& access : run->second) {
                visit(access, std::max(begin, run->first));
            }
        }
    }

    // The access must have been checked against the earlier ones: a write then stands for them all.
    void Record(uintptr_t begin, uintptr_t end, const Access& access)
    {
        const auto first = Split(begin);
        const auto last = Split(end);
        if (access.effect == Effect::WRITE && !access.isWriteBack) {
            runs_.erase(std::next(first), last);
            first->second.assign(1, access);
            return;
        }
        const auto superseded = [&](const Access& old) {
            return old.core == access.core && old.pipe == access.pipe && old.effect == access.effect &&
                   old.isWriteBack == access.isWriteBack && old.vectorAccess == access.vectorAccess;
        };
        for (auto run = first; run != last; ++run) {
            std::vector<Access>& past = run->second;
            past.erase(std::remove_if(past.begin(), past.end(), superseded), past.end());
            past.push_back(access);
        }
    }

private:
    using Runs = std::map<uintptr_t, std::vector<Access>>;  // each lasts until the next begins

    Runs::iterator Split(uintptr_t at)
    {
        const auto next = runs_.upper_bound(at);
        const auto run = std::prev(next);
        return run->first == at ? run : runs_.emplace_hint(next, at, run->second);
    }

    Runs runs_ = {{0, {}}};
};

}  // namespace aqemu
