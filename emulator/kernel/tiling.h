// How a kernel learns its tiling key and reads its tiling data.
#pragma once

#include "checks.h"

// CANN compiles a kernel once for each key. Here one build serves all keys, unless the kernel needs a constant.
#ifndef TILING_KEY_VAR
#define TILING_KEY_VAR (aqemu::thisCore->tilingKey)
#endif
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) aqemu::IsAmong<__VA_ARGS__>(TILING_KEY_VAR)

// For a user's kernel, python/ascquant/emulator/scan.py reads the registrations and names the struct of the key.
#ifndef AQ_TILING_STRUCT
#define AQ_TILING_STRUCT AqDefaultTiling
#endif
#define REGISTER_TILING_DEFAULT(...) using AqDefaultTiling [[maybe_unused]] = __VA_ARGS__
#define REGISTER_TILING_FOR_TILINGKEY(expression, ...) static_assert(sizeof(__VA_ARGS__) > 0, expression)
#define REGISTER_NONE_TILING static_assert(true)

// The device copies the data once. Without the barrier, the compiler may go back to GM for a field.
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address) \
    Struct name = *aqemu::TilingAt<Struct>(address);       \
    asm("" : "+m"(name));
#define GET_TILING_DATA(name, address)                       \
    auto name = *aqemu::TilingAt<AQ_TILING_STRUCT>(address); \
    asm("" : "+m"(name));
#define GET_TILING_DATA_MEMBER(Struct, member, name, address)                    \
    auto aqWhole##name = aqemu::Boxed(aqemu::TilingAt<Struct>(address)->member); \
    auto& name = aqWhole##name.value;

#define __tiling_data_ptr__ const
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, name, address) const Struct* name = aqemu::TilingAt<Struct>(address);
#define COPY_TILING_WITH_STRUCT(Struct, source, name)                     \
    const Struct aqCopy##name = *reinterpret_cast<const Struct*>(source); \
    const Struct* name = &aqCopy##name;
#define COPY_TILING_WITH_ARRAY(Type, count, source, name)                                    \
    const auto aqCopy##name = aqemu::Boxed(*reinterpret_cast<const Type(*)[count]>(source)); \
    const Type(*name)[count] = &aqCopy##name.value;

namespace aqemu {

template <uint64_t... keys>
AQ_INLINE constexpr bool IsAmong(uint64_t key)
{
    return ((key == keys) || ...);
}

#ifdef AQ_DESCRIBES_TILING
// python/ascquant/emulator/layout.py finds these in the debug information.
template <typename Struct>
[[gnu::used]] inline Struct* aqTilingStruct = nullptr;
#endif

template <typename Struct>
AQ_INLINE const Struct* TilingAt(const void* address)
{
#ifdef AQ_DESCRIBES_TILING
    aqTilingStruct<std::remove_cv_t<Struct>> = nullptr;
#endif
    return static_cast<const Struct*>(address);
}

// A copy of anything, even of an array. The kernel itself reads it, so this is not AQ_INLINE.
template <typename T>
auto Boxed(const T& original)
{
    struct Box {
        T value;
    };
    return reinterpret_cast<const Box&>(original);
}

}  // namespace aqemu
