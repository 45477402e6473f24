#include "places.h"

#include <algorithm>

namespace aqemu::timing {

uint32_t Places::Here()
{
    const uint32_t place = here_();
    times_.resize(std::max<size_t>(times_.size(), place + 1));
    return place;
}

uint32_t Places::OfBasicBlock(uintptr_t address)
{
    const auto [known, isNew] = basicBlocks_.try_emplace(address);
    return isNew ? known->second = Here() : known->second;
}

// Loops repeat their origins, so each is kept once, with its cycles turned into shares.
uint32_t Places::Number(Origin origin)
{
    for (Tally* tally : {&origin.work, &origin.scalar}) {
        double total = 0;
        for (const auto& [place, cycles] : *tally) {
            total += cycles;
        }
        for (auto& [place, cycles] : *tally) {
            cycles /= total;
        }
        if (total == 0) {
            *tally = {{origin.place, 1}};
        }
    }
    const auto [known, isNew] = numbers_.try_emplace(std::move(origin), origins_.size());
    if (isNew) {
        origins_.push_back(&known->first);
    }
    return known->second;
}

const Tally& Places::TallyOf(Account account) const
{
    const Origin& origin = *origins_[account.origin];
    return account.isScalar ? origin.scalar : origin.work;
}

void Places::Charge(Account account, bool onPath, int cause, double ns)
{
    for (const auto& [place, share] : TallyOf(account)) {
        (onPath ? times_[place].pathNs : times_[place].busyNs)[cause] += share * ns;
    }
}

std::pair<uint32_t, uint32_t> Places::Describe(Account account) const
{
    const Tally& tally = TallyOf(account);
    const auto cheaper = [](const auto& a, const auto& b) { return a.second < b.second; };
    const uint32_t costliest = std::max_element(tally.begin(), tally.end(), cheaper)->first;
    return {account.isScalar ? costliest : origins_[account.origin]->place, costliest};
}

}  // namespace aqemu::timing
