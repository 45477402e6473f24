// Reads elements of any real type as float or as a signed integer, without loss.
#ifndef AQ_OP_KERNEL_COMMON_WIDEN_H
#define AQ_OP_KERNEL_COMMON_WIDEN_H

#if __NPU_ARCH__ == 3510
#include "registers.h"
#else
#include "ordered.h"
#include "tiles.h"
#endif

namespace aq {

template <typename T, typename... Choices>
constexpr bool IS_AMONG = (AscendC::Std::is_same<T, Choices>::value || ...);

template <typename T>
constexpr bool IS_INTEGER = IS_AMONG<T, int8_t, uint8_t, int16_t, int32_t, int64_t>;

// On the scalar unit, and on the vector unit, which does not take int64_t here.
template <typename T>
using Wide = typename AscendC::Std::conditional<IS_INTEGER<T>, int64_t, float>::type;
template <typename T>
using WideLane = typename AscendC::Std::conditional<IS_INTEGER<T>, int32_t, float>::type;

constexpr uint32_t WIDE_LANES = 64;

template <typename To, typename From>
__aicore__ inline To Reinterpret(From value)
{
    union {
        From from;
        To to;
    } both = {value};
    return both.to;
}

// The bits of a float without its sign.
constexpr int32_t MAGNITUDE = 0x7FFFFFFF;

// By the bits: the ascend310p saturates, and promises nothing for arithmetic on NaN.
template <typename T>
__aicore__ inline bool IsNan(T value)
{
    if constexpr (IS_INTEGER<T>) {
        return false;
    } else {
        return (Reinterpret<int32_t>(value) & MAGNITUDE) > 0x7F800000;
    }
}

__aicore__ inline bool IsFinite(float value) { return (Reinterpret<int32_t>(value) & MAGNITUDE) < 0x7F800000; }

template <typename T>
__aicore__ inline Wide<T> Widen(T value)
{
    if constexpr (IS_INTEGER<T> || IS_AMONG<T, float>) {
        return static_cast<Wide<T>>(value);
    } else if constexpr (IS_AMONG<T, half>) {
        // A saturating conversion would lose inf and NaN.
        const uint32_t bits = *reinterpret_cast<uint16_t*>(&value);
        const uint32_t special = (bits & 0x8000) << 16 | 0x7F800000 | (bits & 0x3FF) << 13;
        return (bits & 0x7C00) == 0x7C00 ? Reinterpret<float>(special) : static_cast<float>(value);
    } else {
        // The older scalar units do not convert bfloat16_t.
        return Reinterpret<float>(static_cast<uint32_t>(*reinterpret_cast<uint16_t*>(&value)) << 16);
    }
}

#if __NPU_ARCH__ == 3510
constexpr Reg::CastTrait INTEGER_TO_FLOAT = {Reg::RegLayout::UNKNOWN, Reg::SatMode::UNKNOWN,
                                             Reg::MaskMergeMode::ZEROING, AscendC::RoundMode::CAST_RINT};

template <typename T>
__simd_callee__ inline void LoadWide(Reg::RegTensor<WideLane<T>>& wide, __ubuf__ T* src, Reg::MaskReg& all)
{
    static constexpr Reg::CastTrait EXACT = {Reg::RegLayout::ZERO, Reg::SatMode::UNKNOWN, Reg::MaskMergeMode::ZEROING,
                                             AscendC::RoundMode::UNKNOWN};
    constexpr Reg::LoadDist SPREAD = sizeof(T) == 2 ? Reg::LoadDist::DIST_UNPACK_B16 : Reg::LoadDist::DIST_UNPACK4_B8;
    if constexpr (sizeof(T) == 4) {
        Reg::LoadAlign(wide, src);
    } else if constexpr (IS_AMONG<T, uint8_t>) {
        Reg::LoadAlign<T, SPREAD>((Reg::RegTensor<T>&)wide, src);
    } else {
        Reg::RegTensor<T> narrow;
        Reg::LoadAlign<T, SPREAD>(narrow, src);
        Reg::Cast<WideLane<T>, T, EXACT>(wide, narrow, all);
    }
}
#elif __NPU_ARCH__ == 2201
// Gives `src` itself if it is wide already, and otherwise `dst`. Narrow integers have no direct Cast to int32_t, and
// pass through `scratch`.
template <typename T>
__aicore__ inline AscendC::LocalTensor<WideLane<T>> WidenTile(const Ordered& vector, const Ints& dst,
                                                              const AscendC::LocalTensor<T>& src, const Ints& scratch)
{
    if constexpr (sizeof(T) == 4) {
        return src;
    } else if constexpr (IS_INTEGER<T>) {
        using Between = typename AscendC::Std::conditional<sizeof(T) == 1, half, float>::type;
        vector.Cast(scratch.ReinterpretCast<Between>(), src, AscendC::RoundMode::CAST_NONE);
        vector.Cast(dst, scratch.ReinterpretCast<Between>(), AscendC::RoundMode::CAST_RINT);
        return dst;
    } else {
        vector.Cast(AsFloats(dst), src, AscendC::RoundMode::CAST_NONE);
        return AsFloats(dst);
    }
}
#endif

}  // namespace aq

#endif
