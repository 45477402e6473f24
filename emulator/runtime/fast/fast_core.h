// What the fast mode adds to a core. The headers in kernel/fast/ use it.
#pragma once

#include "../core/core.h"

namespace aqemu {

// What the cores of one launch share.
class Team {
public:
    // Returns when every core has called it.
    virtual void SyncCores() = 0;
    // Merges UB data into GM with the atomic type and operation in the calling core's CTRL.
    virtual void MergeAtomically(uint8_t* dst, const uint8_t* src, size_t bytes) = 0;
    // Whether these bytes lie in one input, and the launch cannot change them.
    virtual bool IsConstant(const uint8_t* data, size_t bytes) const = 0;

protected:
    ~Team() = default;
};

// A buffer of UB that vector functions take as const.
struct ConstBuffer {
    uint8_t* ub = nullptr;
    size_t span = 0;              // its length, while a queue has handed it out and GM may stand in for it
    bool blank = false;           // nothing has been written to it since
    const uint8_t* gm = nullptr;  // the source of the copy that was skipped, if any
    size_t bytes = 0;
};

// A tile that is expected in GM.
struct Ahead {
    const uint8_t* gm = nullptr;
    size_t bytes = 0;
};

constexpr size_t UB_PAGE = 1024;

struct FastCore : Core {
    Team* team = nullptr;

    // prefetch.h: how far each page of UB is from the GM that it will hold next.
    uintptr_t ahead[UB_SPAN / UB_PAGE] = {};
    size_t aheadOfAll = 0;  // what all of those hold, or 0

    // streaming.h: the source of the last copies, if all went from one place in UB to GM, and their size.
    const uint8_t* repeatedTile = nullptr;
    size_t repeatedBytes = 0;
    Ahead afterNext[2];  // of the last two inputs that were read in place

    // in_place.h
    ConstBuffer constBuffers[8];
    uint32_t constBufferCount = 0;
};

AQ_INLINE FastCore& Fast() { return static_cast<FastCore&>(*thisCore); }

}  // namespace aqemu
