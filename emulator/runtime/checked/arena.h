// The device's memory during one checked launch. The kernel works on copies, far apart and with nothing mapped between
// them, and the caller's arrays change only if it ends without a fault.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "../core/device.h"

namespace aqemu {

// Zeroed pages, at this address unless it is null. `protection` and `sharing` are mmap's.
uint8_t* Map(uint8_t* at, size_t bytes, int protection, int sharing);

// A T of zeros that a forked child can write to.
template <typename T>
auto MapShared()
{
    const auto unmap = [](T* page) { munmap(page, sizeof(T)); };
    return std::unique_ptr<T, decltype(unmap)>(
        reinterpret_cast<T*>(Map(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED)), unmap);
}

// The first byte that has an undefined bit, or null. A comparison's result can be defined in part of a byte.
inline const uint8_t* FindUndefined(const uint8_t* defined, size_t bytes)
{
    if (bytes == 0 || (defined[0] == 0xFF && std::memcmp(defined, defined + 1, bytes - 1) == 0)) {
        return nullptr;
    }
    return std::find_if(defined, defined + bytes, [](uint8_t bits) { return bits != 0xFF; });
}

// One allocation in GM. Arguments that overlap on the host share one.
struct Allocation {
    std::string name;
    uint8_t* host;
    size_t bytes;
    bool writable;
    bool isWorkspace;
    bool isResult = false;
    uint8_t* data = nullptr;
    uint8_t* defined = nullptr;  // FF for each byte that has a value; null if all do
    uint64_t packedBegin = 0;    // where it would lie if the allocations had no gaps between them

    uint64_t Packed(uintptr_t address) const { return packedBegin + (address - Begin()); }
    uintptr_t Begin() const { return reinterpret_cast<uintptr_t>(data); }
    uintptr_t End() const { return Begin() + bytes; }
};

// A core's UB, and a byte for each of its bytes that is FF once that has a value.
struct UnifiedMemory {
    uint8_t* data;
    uint8_t* defined;
};

class Arena {
public:
    Arena(const std::vector<Region>& regions, uint32_t cores);
    Arena(const Arena&) = delete;
    ~Arena();

    void CopyBack() const;

    // Where the kernel finds each argument.
    const std::vector<uint8_t*>& Arguments() const { return arguments_; }
    UnifiedMemory Ub(uint32_t core) const;

    // The allocation that an address is in, or has strayed from. Null if it is nowhere near GM.
    const Allocation* Nearest(uintptr_t address) const;

    uintptr_t Begin() const { return reinterpret_cast<uintptr_t>(base_); }
    size_t Bytes() const { return bytes_; }
    size_t PackedBytes() const { return packedBytes_; }

private:
    std::vector<Region> regions_;
    std::vector<Allocation> allocations_;
    std::vector<uint8_t*> arguments_;
    uint8_t* base_ = nullptr;
    uint8_t* ubs_ = nullptr;
    size_t bytes_ = 0;
    size_t packedBytes_ = 0;
};

}  // namespace aqemu
