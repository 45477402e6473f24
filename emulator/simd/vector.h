// The host's vectors, through the compiler's portable extensions. Every width computes the same bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "attributes.h"

#ifndef AQ_VECTOR_BYTES
#define AQ_VECTOR_BYTES 16
#endif

namespace aqemu {

constexpr int VECTOR_BYTES = AQ_VECTOR_BYTES;

template <typename T>
struct VectorOf {
    typedef T Type __attribute__((vector_size(VECTOR_BYTES)));
};

template <typename T>
using Vec = typename VectorOf<T>::Type;

using Bytes = Vec<uint8_t>;
using I32 = Vec<int32_t>;
using U32 = Vec<uint32_t>;
using F32 = Vec<float>;

template <int size>
using UnsignedOfSize =
    std::conditional_t<size == 1, uint8_t,
                       std::conditional_t<size == 2, uint16_t, std::conditional_t<size == 4, uint32_t, uint64_t>>>;

// The unsigned integer that holds a T.
template <typename T>
using BitsOf = UnsignedOfSize<sizeof(T)>;

template <typename To, typename From>
AQ_INLINE To BitCast(const From& from)
{
    static_assert(sizeof(To) == sizeof(From));
    To to;
    std::memcpy(static_cast<void*>(&to), &from, sizeof(To));
    return to;
}

template <typename T>
AQ_INLINE Vec<T> Splat(T value)
{
    return (Vec<T>)(Vec<BitsOf<T>>{} + BitCast<BitsOf<T>>(value));
}

template <typename V>
AQ_INLINE V Larger(V a, V b)
{
    return a > b ? a : b;
}

template <typename V>
AQ_INLINE V Smaller(V a, V b)
{
    return a < b ? a : b;
}

// These instructions mean just that, NaN and zeros included. Against a constant, g++ would compare and blend instead.
#if defined(__AVX512F__) && AQ_VECTOR_BYTES == 64
AQ_INLINE F32 Larger(F32 a, F32 b)
{
    asm("vmaxps %2, %1, %0" : "=v"(a) : "v"(a), "v"(b));
    return a;
}

AQ_INLINE F32 Smaller(F32 a, F32 b)
{
    asm("vminps %2, %1, %0" : "=v"(a) : "v"(a), "v"(b));
    return a;
}
#elif defined(__AVX__) && AQ_VECTOR_BYTES == 32
AQ_INLINE F32 Larger(F32 a, F32 b) { return __builtin_ia32_maxps256(a, b); }
AQ_INLINE F32 Smaller(F32 a, F32 b) { return __builtin_ia32_minps256(a, b); }
#elif defined(__SSE__) && AQ_VECTOR_BYTES == 16
AQ_INLINE F32 Larger(F32 a, F32 b) { return __builtin_ia32_maxps(a, b); }
AQ_INLINE F32 Smaller(F32 a, F32 b) { return __builtin_ia32_minps(a, b); }
#endif

// By a constant. With AVX2, g++ would spell it out in shifts and adds, which take more instructions.
AQ_INLINE I32 Multiplied(I32 value, int32_t factor)
{
    I32 factors = Splat(factor);
#ifdef __AVX2__
    asm("" : "+v"(factors));
#endif
    return value * factors;
}

namespace detail {

template <typename T, size_t... lane>
AQ_INLINE Vec<T> LaneNumbers(std::index_sequence<lane...>)
{
    return Vec<T>{static_cast<T>(lane)...};
}

}  // namespace detail

template <typename T>
AQ_INLINE Vec<T> LaneNumbers()
{
    return detail::LaneNumbers<T>(std::make_index_sequence<VECTOR_BYTES / sizeof(T)>());
}

}  // namespace aqemu
