// AscendCUtils, the system workspace, and other helpers that kernels borrow from CANN's implementation.
#pragma once

#include "../vec/reduce.h"
#include "constants.h"
#include "scalar.h"

#define UB_ADDR __ubuf__ uint8_t*
#define __host_aicore__
#define __forceinline__ inline
#define __BLOCK_LOCAL__
#define __sync_alias__
#define __sync_noalias__
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define ASCEND_IS_NOT_AIV constexpr(false)
#define ASCEND_IS_NOT_AIC constexpr(true)
#define PRELOAD(length) AscendC::ICachePreLoad(length)

#ifndef likely
#define likely(x) __builtin_expect(!!(x), 1)
#endif
#ifndef unlikely
#define unlikely(x) __builtin_expect(!!(x), 0)
#endif

// The part of the workspace that CANN keeps for its library. The emulator's library needs none, so it has no bytes.
AQ_INLINE GM_ADDR GetSysWorkSpacePtr() { return reinterpret_cast<GM_ADDR>(aqemu::Sanitizer().watchedBegin); }

namespace AscendC {

using ::GetSysWorkSpacePtr, ::GetTPipePtr;

// CANN's launch has set it already, and then only the check remains.
AQ_INLINE void SetSysWorkspace(GM_ADDR workspace)
{
    AQ_CHECK(workspace != nullptr, ARGUMENT, "SetSysWorkspace is given a null pointer");
}

AQ_INLINE void SetSysWorkspaceForce(GM_ADDR workspace) { SetSysWorkspace(workspace); }

enum class EngineType : int32_t { AIC = 1, AIV };

template <EngineType engine, auto function, class... Args>
AQ_INLINE void Async(Args... args)
{
    static_assert(engine == EngineType::AIV, "Async<EngineType::AIC> needs the cube unit, which is not emulated");
    function(args...);
}

#if __NPU_ARCH__ == 3510
// Unlike asc_vf_call, it takes any function, and makes a vector function of its body.
template <auto function, typename... Args>
AQ_INLINE void VF_CALL(Args&&... args)
{
    const aqemu::VectorFunction scope;
    function(args...);
}
#endif

#if __NPU_ARCH__ != 2002
// The whole register, of which a sum is the low bits.
AQ_INLINE int64_t GetAccVal()
{
    const aqemu::VectorResult& sum = aqemu::thisCore->lastSum;
    return sum.defined[3] != 0 ? GetScalarBitcodeValue(GetAccVal<float>()) : GetScalarBitcodeValue(GetAccVal<half>());
}
#endif

struct AscendCUtils {
    AQ_INLINE static int32_t GetBitSize(int32_t byteSize) { return byteSize * ONE_BYTE_BIT_SIZE; }
    AQ_INLINE static int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
    AQ_INLINE static int32_t GetC0Count(const int32_t dtypeSize) { return GetC0Size() / dtypeSize; }
    AQ_INLINE static int32_t GetDefaultBlockNum() { return DEFAULT_BLK_NUM; }
    AQ_INLINE static int64_t GetRsvdCnt() { return aqemu::Sanitizer().lastGathered; }

    template <typename T, bool isSetMask = true>
    AQ_INLINE static void SetMask(const uint64_t& maskHigh, const uint64_t& maskLow)
    {
        if constexpr (isSetMask) {
            set_vector_mask(maskHigh, maskLow);
        }
    }

    template <typename T, bool isSetMask = true>
    AQ_INLINE static void SetMask(int32_t len)
    {
        SetMask<T, isSetMask>(aqemu::vec::LeadingBits(len, 1), aqemu::vec::LeadingBits(len, 0));
    }

    template <bool isSetMask = true>
    AQ_INLINE static void ResetMask()
    {
        SetMask<half, isSetMask>(FULL_MASK, FULL_MASK);
    }

    template <typename T>
    AQ_INLINE static void SetMaskCount()
    {
        set_mask_count();
    }

    template <typename T>
    AQ_INLINE static void SetMaskNorm()
    {
        set_mask_norm();
    }

    // 1 lets a result overflow, and 0 saturates it.
    AQ_INLINE static void SetOverflow(uint64_t ctrlValue)
    {
        constexpr int BIT = aqemu::ARCH == 2002 ? aqemu::ctrl::INTEGERS_SATURATE : aqemu::ctrl::FLOATS_OVERFLOW;
        aqemu::SetCtrl<BIT, BIT>(ctrlValue == (aqemu::ARCH == 2002 ? 0 : 1));
    }
};

}  // namespace AscendC
