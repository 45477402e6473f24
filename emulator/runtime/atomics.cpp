#include "atomics.h"

#include <algorithm>
#include <cstring>

namespace aqemu {
namespace {

template <typename T>
void MergeLargest(uint8_t* dst, const uint8_t* src, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof(T)) {
        T held;
        T offered;
        std::memcpy(&held, dst + at, sizeof(T));
        std::memcpy(&offered, src + at, sizeof(T));
        held = std::max(held, offered);
        std::memcpy(dst + at, &held, sizeof(T));
    }
}

}  // namespace

void Merge(uint64_t control, uint8_t* dst, const uint8_t* src, size_t bytes)
{
    const auto type = ctrl::AtomicTypeIn(control);
    (type == AtomicType::INT16 ? MergeLargest<int16_t> : MergeLargest<int32_t>)(dst, src, bytes);
}

}  // namespace aqemu
