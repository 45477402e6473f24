// Fixed rearrangements of the lanes of two host vectors.
#pragma once

#include "vector.h"

namespace aqemu {
namespace detail {

template <typename T, typename Pattern, size_t... lane>
AQ_INLINE Vec<T> Shuffle(Vec<T> low, Vec<T> high, std::index_sequence<lane...>)
{
#ifdef __clang__
    return __builtin_shufflevector(low, high, Pattern::Source(lane, sizeof...(lane))...);
#else
    return __builtin_shuffle(low, high, Vec<T>{Pattern::Source(lane, sizeof...(lane))...});
#endif
}

template <int first>
struct Alternate {
    static constexpr uint8_t Source(int lane, int) { return 2 * lane + first; }
};

template <int half>
struct Zip {
    static constexpr uint8_t Source(int lane, int lanes) { return half * lanes / 2 + lane / 2 + lane % 2 * lanes; }
};

}  // namespace detail

// Lane i of the result is lane Pattern::Source(i, lanes) of low and high, laid end to end.
template <typename T, typename Pattern>
AQ_INLINE Bytes Shuffle(Bytes low, Bytes high)
{
    using Lane = BitsOf<T>;
    return (Bytes)detail::Shuffle<Lane, Pattern>((Vec<Lane>)low, (Vec<Lane>)high,
                                                 std::make_index_sequence<VECTOR_BYTES / sizeof(T)>());
}

// Every second T of two vectors. From lane 0, these are the low halves of the next wider type.
template <typename T, int first>
AQ_INLINE Bytes AlternateLanes(Bytes low, Bytes high)
{
    return Shuffle<T, detail::Alternate<first>>(low, high);
}

// One half of even[0], odd[0], even[1], odd[1] and so on.
template <typename T, int half>
AQ_INLINE Bytes ZipLanes(Bytes even, Bytes odd)
{
    return Shuffle<T, detail::Zip<half>>(even, odd);
}

}  // namespace aqemu
