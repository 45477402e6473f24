// Makes a kernel library out of one entry point of any signature, for aq.emulator.build.
#pragma once

#include <string>

#include "compat/predefined.h"
#include "language.h"
#include "library.h"

namespace aqemu {

template <typename Function>
struct UserEntry;

template <typename... Parameters>
struct UserEntry<void (*)(Parameters...)> {
    static_assert((std::is_trivially_copyable_v<Parameters> && ...), "a kernel takes only pointers and plain data");

    // A word for each parameter: "pointer", or what NumPy calls its type, or "V" and the size of any other.
    static std::string Describe() { return (std::string() + ... + (Word<Parameters>() + " ")); }

    template <auto entry>
    static void Call(uint8_t* const* arguments)
    {
        Call<entry>(arguments, std::index_sequence_for<Parameters...>());
    }

private:
    template <typename T>
    static std::string Word()
    {
        if constexpr (std::is_pointer_v<T>) {
            return "pointer";
        } else if constexpr (IS_ONE_OF<T, bool, bfloat16_t>) {
            return std::is_same_v<T, bool> ? "bool" : "bfloat16";
        } else {
            const char* integer = std::is_signed_v<T> || std::is_enum_v<T> ? "i" : std::is_integral_v<T> ? "u" : "V";
            return (IS_ONE_OF<T, half, float, double> ? "f" : integer) + std::to_string(sizeof(T));
        }
    }

    // A value comes as the address of its bytes.
    template <typename T>
    AQ_INLINE static T Argument(uint8_t* address)
    {
        if constexpr (std::is_pointer_v<T>) {
            return reinterpret_cast<T>(address);
        } else {
            return *TilingAt<T>(address);
        }
    }

    template <auto entry, size_t... index>
    static void Call([[maybe_unused]] uint8_t* const* arguments, std::index_sequence<index...>)
    {
#ifdef AQ_KERNEL_TYPE
        DeclareKernelType<AQ_KERNEL_TYPE>();
#endif
        entry(Argument<Parameters>(arguments[index])...);
    }
};

// A kernel may share its name with a function of the C library, such as abs or select, which returns a value.
template <typename... Parameters>
constexpr auto AmongOverloads(void (*entry)(Parameters...))
{
    return entry;
}

}  // namespace aqemu

#ifdef AQ_DESCRIBES_TILING
// This instantiates the kernel, and emits none of its code.
#undef __global__
#define __global__ inline
#define AQ_USER_ENTRY(...)                                                            \
    inline void AqInstantiate()                                                       \
    {                                                                                 \
        constexpr auto ENTRY = aqemu::AmongOverloads(__VA_ARGS__);                    \
        aqemu::UserEntry<std::remove_const_t<decltype(ENTRY)>>::Call<ENTRY>(nullptr); \
    }
#else
#define AQ_USER_ENTRY(...)                                                                                        \
    using AqEntry = aqemu::UserEntry<decltype(aqemu::AmongOverloads(__VA_ARGS__))>;                               \
    static const aqemu::Kernel AQ_KERNELS[] = {{"", nullptr, AqEntry::Call<aqemu::AmongOverloads(__VA_ARGS__)>}}; \
    static const aqemu::RegisteredKernels AQ_REGISTERED(AQ_KERNELS);                                              \
    extern "C" AQ_EXPORT const char* aqEmulatorParameters()                                                       \
    {                                                                                                             \
        static const std::string words = AqEntry::Describe();                                                     \
        return words.c_str();                                                                                     \
    }
#endif
