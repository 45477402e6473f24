// Finds the loops of a vector function, from the basic blocks that it passes.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_set>
#include <vector>

namespace aqemu::timing {

class LoopFinder {
public:
    struct Place {
        uintptr_t address;
        uintptr_t frame;  // with `caller`, tells two calls of one function apart
        uintptr_t caller;
    };

    struct Passage {
        bool repeats = false;               // a loop begins another round here
        std::optional<uint64_t> loopBegan;  // a loop that was not reported yet began at this position
    };

    // `position` counts whatever the caller likes.
    Passage Pass(const Place& place, uint64_t position);
    void Leave() { path_.clear(); }

private:
    struct Visit {
        Place place;
        std::optional<uint64_t> unreported;
    };

    std::vector<Visit> path_;  // to the current block, without the rounds that are over
    std::unordered_set<uintptr_t> heads_;
};

}  // namespace aqemu::timing
