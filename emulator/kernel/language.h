// AscendC's keywords and the macros that CANN's build supplies.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "../simd/vector.h"

#define __global__
#define __aicore__
#define __gm__
#define __ubuf__
// A vector function stays a function of its own, with all that it calls inside it.
#define __simd_vf__ __attribute__((noinline))
#define __simd_callee__ AQ_LAMBDA

#define GM_ADDR __gm__ uint8_t*

enum KernelMetaType { KERNEL_TYPE_AIV_ONLY, KERNEL_TYPE_MIX_AIV_1_0 = 2 };

#define KERNEL_TASK_TYPE_DEFAULT(value) static_assert(std::is_same_v<decltype(value), KernelMetaType>)
#define REGISTER_TILING_DEFAULT(Struct) static_assert(std::is_trivially_copyable_v<Struct>)
#define GET_TILING_DATA_WITH_STRUCT(Struct, name, address) \
    Struct name;                                           \
    std::memcpy(&name, address, sizeof(Struct))

template <auto funcPtr, typename... Args>
AQ_INLINE void asc_vf_call(Args&&... args)
{
    funcPtr(args...);
}

namespace AscendC::Std {
using std::conditional;
using std::is_same;
}  // namespace AscendC::Std
