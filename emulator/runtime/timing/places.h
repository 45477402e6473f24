// Which places in a kernel its time goes to. Only a profile keeps these, and they have no say in any time.
#pragma once

#include <functional>
#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "figures.h"

namespace aqemu::timing {

// How much each place did, by its number.
using Tally = std::map<uint32_t, double>;

// Where a step comes from. A vector function has work from many places, and so has the scalar code before any step.
struct Origin {
    uint32_t place;
    Tally work;
    Tally scalar;

    bool operator<(const Origin& other) const
    {
        return std::tie(place, work, scalar) < std::tie(other.place, other.work, other.scalar);
    }
};

// One of the two parts of a step's time.
struct Account {
    uint32_t origin;
    bool isScalar = false;
};

class Places {
public:
    // `here` numbers the place that the running core is at, from 0.
    explicit Places(std::function<uint32_t()> here) : here_(std::move(here)) {}

    uint32_t Here();
    // Quicker, when the core has just reached this basic block.
    uint32_t OfBasicBlock(uintptr_t address);
    uint32_t Number(Origin origin);

    void Charge(Account account, bool onPath, int cause, double ns);
    // The place to show for an account, and the one that takes most of it.
    std::pair<uint32_t, uint32_t> Describe(Account account) const;

    const std::vector<PlaceTime>& Times() const { return times_; }

private:
    const Tally& TallyOf(Account account) const;

    std::function<uint32_t()> here_;
    std::unordered_map<uintptr_t, uint32_t> basicBlocks_;
    std::map<Origin, uint32_t> numbers_;
    std::vector<const Origin*> origins_;
    std::vector<PlaceTime> times_;
};

}  // namespace aqemu::timing
