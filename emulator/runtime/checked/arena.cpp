#include "arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "../core/status.h"

namespace aqemu {
namespace {

constexpr size_t GAP = 256 << 20;
constexpr size_t PACKED_SKEW = 2048;  // so that the arguments do not all start in one set of the scalar cache
constexpr size_t UB_PITCH = 4 * UB_SPAN;

size_t RoundUp(size_t bytes) { return (bytes / UB_SPAN + 1) * UB_SPAN; }

}  // namespace

uint8_t* Map(uint8_t* at, size_t bytes, int protection, int sharing)
{
    const int flags = sharing | MAP_ANONYMOUS | MAP_NORESERVE | (at == nullptr ? 0 : MAP_FIXED);
    void* memory = mmap(at, bytes, protection, flags, -1, 0);
    if (memory == MAP_FAILED) {
        throw Failure(RUNTIME_ERROR, "the emulator cannot map " + std::to_string(bytes) + " bytes: " + strerror(errno));
    }
    return static_cast<uint8_t*>(memory);
}

Arena::Arena(const std::vector<Region>& regions, uint32_t cores) : regions_(regions), arguments_(regions.size())
{
    std::vector<size_t> order(regions.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return regions[a].data < regions[b].data; });
    std::vector<size_t> owner(regions.size());
    for (const size_t index : order) {
        const Region& region = regions[index];
        const bool writable = !region.IsReadOnly();
        Allocation* last = allocations_.empty() ? nullptr : &allocations_.back();
        if (last != nullptr && region.bytes > 0 && region.data < last->host + last->bytes) {
            last->bytes = std::max<size_t>(last->bytes, region.data + region.bytes - last->host);
            last->writable |= writable;
        } else {
            allocations_.push_back({region.name, region.data, region.bytes, writable, region.role == Role::WORKSPACE});
        }
        owner[index] = allocations_.size() - 1;
        allocations_.back().isResult |= region.IsResult();
    }

    bytes_ = 2 * GAP + cores * UB_PITCH;
    for (const Allocation& allocation : allocations_) {
        bytes_ += 2 * (RoundUp(allocation.bytes) + GAP);
    }
    base_ = Map(nullptr, bytes_, PROT_NONE, MAP_PRIVATE);
    uint8_t* next = base_ + (GAP - Begin() % UB_SPAN);
    const auto take = [&](size_t bytes, int sharing) {
        uint8_t* memory = Map(next, bytes, PROT_READ | PROT_WRITE, sharing);
        next += bytes + GAP;
        return memory;
    };
    // The launch runs in a process of its own, so its results need shared pages.
    for (Allocation& allocation : allocations_) {
        allocation.data = take(RoundUp(allocation.bytes), allocation.isResult ? MAP_SHARED : MAP_PRIVATE);
    }
    for (Allocation& allocation : allocations_) {
        allocation.defined = allocation.writable ? take(RoundUp(allocation.bytes), MAP_PRIVATE) : nullptr;
    }
    // In the order of the arguments, since where they lie on the host must not change the modelled time.
    std::vector<bool> placed(allocations_.size());
    for (const size_t index : owner) {
        if (!placed[index]) {
            placed[index] = true;
            allocations_[index].packedBegin = packedBytes_;
            packedBytes_ += RoundUp(allocations_[index].bytes) + PACKED_SKEW;
        }
    }
    // Page faults would take most of a large launch's time.
    madvise(base_, next - base_, MADV_HUGEPAGE);
    ubs_ = take(cores * UB_PITCH, MAP_PRIVATE);

    for (size_t index = 0; index < regions.size(); ++index) {
        const Region& region = regions[index];
        const Allocation& allocation = allocations_[owner[index]];
        const size_t offset = region.data - allocation.host;
        arguments_[index] = region.role == Role::ABSENT ? nullptr : allocation.data + offset;
        if (region.bytes > 0 && (region.IsReadOnly() || region.role == Role::INPUT_AND_OUTPUT)) {
            std::memcpy(allocation.data + offset, region.data, region.bytes);
            if (allocation.defined != nullptr) {
                std::memset(allocation.defined + offset, 0xFF, region.bytes);
            }
        }
    }
    for (size_t index = 0; index < regions.size(); ++index) {
        if (regions[index].role == Role::TENSOR_LIST) {
            auto* words = reinterpret_cast<uint64_t*>(arguments_[index]);
            for (size_t at = words[0] / sizeof(uint64_t); at < regions[index].bytes / sizeof(uint64_t); ++at) {
                words[at] = reinterpret_cast<uint64_t>(arguments_[words[at]]);
            }
        }
    }
}

Arena::~Arena() { munmap(base_, bytes_); }

void Arena::CopyBack() const
{
    for (size_t index = 0; index < regions_.size(); ++index) {
        const Region& region = regions_[index];
        if (region.bytes > 0 && region.IsResult()) {
            std::memcpy(region.data, arguments_[index], region.bytes);
        }
    }
}

UnifiedMemory Arena::Ub(uint32_t core) const { return {ubs_ + core * UB_PITCH, ubs_ + core * UB_PITCH + 2 * UB_SPAN}; }

const Allocation* Arena::Nearest(uintptr_t address) const
{
    for (const Allocation& allocation : allocations_) {
        if (address + GAP / 2 >= allocation.Begin() && address < allocation.End() + GAP / 2) {
            return &allocation;
        }
    }
    return nullptr;
}

}  // namespace aqemu
