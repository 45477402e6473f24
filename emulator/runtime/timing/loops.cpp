#include "loops.h"

#include <algorithm>
#include <utility>

namespace aqemu::timing {

// A block that is on the path already is the head of a loop. Once known, a head also marks loops of a single round.
LoopFinder::Passage LoopFinder::Pass(const Place& place, uint64_t position)
{
    const auto hasReturned = [&](const Place& earlier) {
        return earlier.frame < place.frame || (earlier.frame == place.frame && earlier.caller != place.caller);
    };
    while (!path_.empty() && hasReturned(path_.back().place)) {
        path_.pop_back();
    }
    const auto head = std::find_if(path_.rbegin(), path_.rend(),
                                   [&](const Visit& visit) { return visit.place.address == place.address; });
    if (head == path_.rend()) {
        const bool known = heads_.count(place.address) > 0;
        path_.push_back({place, known ? std::nullopt : std::optional(position)});
        return {false, known ? std::optional(position) : std::nullopt};
    }
    path_.erase(head.base(), path_.end());
    if (path_.back().unreported) {
        heads_.insert(place.address);
    }
    return {true, std::exchange(path_.back().unreported, std::nullopt)};
}

}  // namespace aqemu::timing
