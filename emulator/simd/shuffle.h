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

// Bit i is the top bit of byte i.
AQ_INLINE uint64_t TopBits(Bytes bytes)
{
#if AQ_VECTOR_BYTES == 64 && defined(__AVX512BW__)
    return __builtin_ia32_cvtb2mask512((Vec<char>)bytes);
#elif AQ_VECTOR_BYTES == 32 && defined(__AVX2__)
    return static_cast<uint32_t>(__builtin_ia32_pmovmskb256((Vec<char>)bytes));
#else
    uint64_t bits = 0;
    AQ_UNROLL
    for (int word = 0; word < VECTOR_BYTES / 8; ++word) {
        // The product lines the eight bits up in its highest byte.
        bits |= (((Vec<uint64_t>)bytes)[word] & 0x8080808080808080) * 0x0002040810204081 >> 56 << 8 * word;
    }
    return bits;
#endif
}

// Calls visit(byte) for each byte whose bit is set, in order.
template <size_t parts, size_t words, typename Visit>
AQ_INLINE void ForMarkedBytes(const Bytes (&bytes)[parts], const uint64_t (&marks)[words], Visit visit)
{
    uint8_t listed[sizeof(bytes)];
#if AQ_VECTOR_BYTES == 64 && defined(__AVX512VBMI2__)
    // One loop for them all, since its end is hard to predict.
    uint8_t* end = listed;
    AQ_UNROLL
    for (size_t i = 0; i < parts; ++i) {
        Bytes marked;
        asm("vpcompressb %1, %0%{%2%}%{z%}" : "=v"(marked) : "v"(bytes[i]), "Yk"(marks[i]));
        std::memcpy(end, &marked, VECTOR_BYTES);
        end += __builtin_popcountll(marks[i]);
    }
    for (const uint8_t* next = listed; next != end; ++next) {
        visit(*next);
    }
#else
    std::memcpy(listed, bytes, sizeof(bytes));
    AQ_UNROLL
    for (size_t word = 0; word < words; ++word) {
        if (marks[word] == UINT64_MAX) {
            AQ_UNROLL
            for (size_t at = 0; at < 64; ++at) {
                visit(listed[64 * word + at]);
            }
            continue;
        }
        for (uint64_t left = marks[word]; left != 0; left &= left - 1) {
            visit(listed[64 * word + static_cast<unsigned>(__builtin_ctzll(left))]);
        }
    }
#endif
}

// Every second T of two vectors. From lane 0, these are the low halves of the next wider type.
template <typename T, int first>
AQ_INLINE Bytes AlternateLanes(Bytes low, Bytes high)
{
#if AQ_VECTOR_BYTES == 32 && defined(__AVX2__)
    if constexpr (sizeof(T) == 4) {
        // g++ would take three instructions, two of them slow.
        const F32 byHalves = __builtin_ia32_shufps256((F32)low, (F32)high, first == 0 ? 0x88 : 0xDD);
        return (Bytes)__builtin_ia32_permdf256((Vec<double>)byHalves, 0xD8);
    }
#endif
    return Shuffle<T, detail::Alternate<first>>(low, high);
}

// One half of even[0], odd[0], even[1], odd[1] and so on.
template <typename T, int half>
AQ_INLINE Bytes ZipLanes(Bytes even, Bytes odd)
{
    return Shuffle<T, detail::Zip<half>>(even, odd);
}

}  // namespace aqemu
