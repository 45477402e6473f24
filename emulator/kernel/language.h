// AscendC's keywords, the macros that CANN's build supplies, and its small helpers.
#pragma once

#include "checks.h"
#include "fast/in_place.h"
#include "tiling.h"
#include "types.h"

#define __global__
#define __aicore__
#define __vector__
#define __mix__(...)
#define __schedmode__(...)
#define __gm__
#define __ubuf__
#define __local_mem__
// A vector function stays a function of its own, with all that it calls inside it.
#define __simd_vf__ __attribute__((noinline))
#define __no_simd_vf_fusion__
#define __simd_callee__ AQ_INLINED_IF_FAST
#define __VEC_SCOPE__ if (const aqemu::VectorFunction aqVectorScope; true)

#define GM_ADDR __gm__ uint8_t*

// Only vector cores are emulated.
#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)

enum KernelMetaType {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_AIC_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
    KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2,
    KERNEL_TYPE_AICORE,
    KERNEL_TYPE_VECTORCORE,
    KERNEL_TYPE_MIX_AICORE,
    KERNEL_TYPE_MIX_VECTOR_CORE,
    KERNEL_TYPE_MAX,
};

// A template tiling key's own type overrides the default.
#ifdef AQ_KERNEL_TYPE
#define KERNEL_TASK_TYPE_DEFAULT(value) aqemu::DeclareKernelType<AQ_KERNEL_TYPE>()
#else
#define KERNEL_TASK_TYPE_DEFAULT(value) aqemu::DeclareKernelType<value>()
#endif
#define KERNEL_TASK_TYPE(key, value) (TILING_KEY_IS(key) ? aqemu::DeclareKernelType<value>() : void())
#define ascendc_assert(condition, ...) AQ_CHECK(condition, CRASH, "the kernel's assertion %s fails", #condition)

namespace aqemu {

template <KernelMetaType type>
AQ_INLINE void DeclareKernelType()
{
    // CANN passes over the ascend310p's MIX_VECTOR_CORE on other SoCs.
    static_assert(type == KERNEL_TYPE_MIX_VECTOR_CORE ||
                      (ARCH == 2002 ? type == KERNEL_TYPE_AICORE
                                    : type == KERNEL_TYPE_AIV_ONLY || type == KERNEL_TYPE_MIX_AIV_1_0),
                  "this SoC lacks this kernel type, or it needs cube cores, which are not emulated");
    if constexpr (CHECKED && type != KERNEL_TYPE_MIX_VECTOR_CORE) {
        Sanitizer().declaredVectorOnly = type == KERNEL_TYPE_AIV_ONLY;
    }
}

// Marks a vector function for as long as it lives. A function may be called without asc_vf_call, so every RegTensor is
// one of these too: registers live only inside vector functions.
struct VectorFunction {
#if AQ_CHECKED
    AQ_INLINE explicit VectorFunction(const void* const* pointers = nullptr, size_t count = 0)
    {
        Sanitizer().EnterVectorFunction(pointers, count);
    }
    AQ_INLINE VectorFunction(const VectorFunction&) : VectorFunction() {}
    AQ_INLINE VectorFunction& operator=(const VectorFunction&) { return *this; }
    AQ_INLINE ~VectorFunction() { Sanitizer().LeaveVectorFunction(); }
#else
    VectorFunction() = default;
    VectorFunction(const void* const*, size_t) {}
#endif
};

template <typename T>
constexpr bool IS_BASIC = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_pointer_v<T> || IS_DEVICE_SCALAR<T>;

template <typename... Parameters>
constexpr bool TakesOnlyBasicTypes(void (*)(Parameters...))
{
    return (IS_BASIC<Parameters> && ...);
}

}  // namespace aqemu

#if __NPU_ARCH__ == 3510
template <auto funcPtr, typename... Args>
AQ_INLINE void asc_vf_call(Args&&... args)
{
    static_assert(aqemu::TakesOnlyBasicTypes(funcPtr),
                  "a vector function takes only UB pointers and basic types: no references, structs or arrays");
    const void* pointers[sizeof...(Args) + 1] = {};
    size_t count = 0;
    const auto note = [&](const auto& argument) AQ_LAMBDA {
        if constexpr (std::is_pointer_v<std::decay_t<decltype(argument)>>) {
            pointers[count++] = argument;
        }
    };
    (note(args), ...);
    [[maybe_unused]] const aqemu::VectorFunction scope(pointers, count);
    if constexpr (aqemu::CHECKED) {
        funcPtr(args...);
    } else {
        aqemu::CallReadingInPlace<funcPtr>(funcPtr, args...);
    }
}
#endif

namespace AscendC {

constexpr int32_t ONE_BLK_SIZE = aqemu::BLOCK_BYTES;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = aqemu::REGISTER_BYTES;

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr int32_t CeilDivision(int32_t num1, int32_t num2) { return num2 == 0 ? 0 : (num1 + num2 - 1) / num2; }

template <typename T, typename U>
using IsSameType = std::is_same<T, U>;

template <bool condition, typename T, typename U>
using Conditional = std::conditional<condition, T, U>;

namespace Std {
using std::conditional;
using std::conditional_t;
using std::enable_if;
using std::enable_if_t;
using std::is_same;
using std::is_same_v;
}  // namespace Std

}  // namespace AscendC
