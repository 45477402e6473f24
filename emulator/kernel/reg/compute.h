// What the register API's computing instructions share: their element types, and their three usual forms.
#pragma once

#include "../algorithms.h"
#include "pair.h"

namespace aqemu::takes {

template <typename T>
constexpr bool INTEGERS = IS_ONE_OF<T, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>;
template <typename T>
constexpr bool FLOATS = IS_ONE_OF<T, half, float>;
template <typename T>
constexpr bool REALS = INTEGERS<T> || lane::IS_FLOAT<T>;
template <typename T>
constexpr bool MOVABLE = REALS<T> || std::is_same_v<T, bool>;
template <typename T>
constexpr bool NUMBERS = REALS<T> || lane::IS_COMPLEX<T>;
template <typename T>
constexpr bool SIGNED = FLOATS<T> || (INTEGERS<T> && std::is_signed_v<T>);
template <typename T>
constexpr bool FACTORS = NUMBERS<T> && sizeof(T) > 1;
template <typename T>
constexpr bool FACTORS_BUT_BFLOAT16 = FACTORS<T> && !std::is_same_v<T, bfloat16_t>;
template <typename T, typename... Others>
constexpr bool FLOATS_AND = FLOATS<T> || IS_ONE_OF<T, Others...>;

}  // namespace aqemu::takes

namespace aqemu {

// dst = function(modes, sources...) in the selected lanes, for registers and pairs. The function works on Bytes.
template <typename T, AscendC::Reg::MaskMergeMode mode = AscendC::Reg::MaskMergeMode::ZEROING, typename Tensor,
          typename Function, typename... Sources>
AQ_INLINE void Compute(Tensor& dst, const Mask& mask, Function function, const Sources&... sources)
{
    const lane::Modes modes = ArithmeticModes(CtrlInVectorFunction());
    const auto onBytes = [&](auto... operands) AQ_LAMBDA { return function(modes, (Bytes)operands...); };
    MapLanes<T, mode, BitsOf<T>>(dst, mask, onBytes, sources...);
}

// Keeps the low bytes of each T, after moving it right by `shift` bits, or left if that is negative.
template <typename T, size_t bytes, int shift = 0>
AQ_INLINE void KeepLowBytes(Register& dst, const Register& src)
{
    const auto keep = [](Plane& kept, const Plane& all) AQ_LAMBDA {
        constexpr BitsOf<T> LOW = BitsOf<T>(-1) >> 8 * (sizeof(T) - bytes);
        AQ_UNROLL
        for (int i = 0; i < PARTS; ++i) {
            const lane::Unsigned<T> bits = (lane::Unsigned<T>)all.part[i];
            kept.part[i] = (Bytes)((bits >> std::max(shift, 0) & LOW) << std::max(-shift, 0));
        }
    };
    Rearrange(dst, keep, src);
}

AQ_INLINE void CheckDistinct([[maybe_unused]] const char* name, const void* dst, const void* src)
{
    AQ_CHECK(dst != src, ARGUMENT, "%s changes the element type, so its destination cannot be a source", name);
}

}  // namespace aqemu

// Opens an instruction whose element type, E, comes from T and Tensor.
#define AQ_ELEMENT(Name, Tensor, supported) AQ_ELEMENT_IN(Software::NONE, Name, Tensor, supported)
#define AQ_ELEMENT_IN(software, Name, Tensor, supported) \
    using namespace aqemu;                               \
    using E = ElementOf<T, Tensor>;                      \
    AQ_TIMED(OperationOn<E>(#Name, software));           \
    static_assert(supported, "Reg::" #Name " does not take this element type")

#define AQ_ZEROING(Name, mergeMode) \
    static_assert(mergeMode == MaskMergeMode::ZEROING, "Reg::" #Name " takes only MaskMergeMode::ZEROING")

// In each form, `types` is a condition on E, and `result` is made of the Bytes a and b, and of modes.
#define AQ_UNARY(Name, types, result)                                                                  \
    template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U>       \
    AQ_INLINE void Name(U& dstReg, U& srcReg, MaskReg& mask)                                           \
    {                                                                                                  \
        AQ_ELEMENT(Name, U, types);                                                                    \
        AQ_ZEROING(Name, mode);                                                                        \
        Compute<E>(dstReg, mask, [](lane::Modes modes, Bytes a) AQ_LAMBDA { return result; }, srcReg); \
    }

// `old` is the destination's value, which counts as a source only if `accumulates`.
#define AQ_BINARY_WITH(Name, types, merges, accumulates, result)                                            \
    template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U>            \
    AQ_INLINE void Name(U& dstReg, U& srcReg0, U& srcReg1, MaskReg& mask)                                   \
    {                                                                                                       \
        AQ_ELEMENT_IN(mode == MaskMergeMode::MERGING ? Software::MERGING : Software::NONE, Name, U, types); \
        static_assert(mode != MaskMergeMode::UNKNOWN || !merges,                                            \
                      "Reg::" #Name " takes only MaskMergeMode::ZEROING or MERGING");                       \
        AQ_ZEROING(Name, (merges ? MaskMergeMode::ZEROING : mode));                                         \
        const auto function = [](lane::Modes modes, Bytes a, Bytes b, [[maybe_unused]] Bytes old)           \
                                  AQ_LAMBDA { return result; };                                             \
        Compute<E, mode>(dstReg, mask, function, srcReg0, srcReg1, accumulates ? dstReg : srcReg0);         \
    }

#define AQ_BINARY(Name, types, result) AQ_BINARY_WITH(Name, types, false, false, result)
#define AQ_MERGING_BINARY(Name, types, result) AQ_BINARY_WITH(Name, types, true, false, result)
#define AQ_ACCUMULATING_BINARY(Name, types, result) AQ_BINARY_WITH(Name, types, false, true, result)

// The scalar's own type must meet the condition too.
#define AQ_WITH_SCALAR(Name, types, accumulates, result)                                                     \
    template <typename T = DefaultType, typename U, MaskMergeMode mode = MaskMergeMode::ZEROING, typename S> \
    AQ_INLINE void Name(S& dstReg, S& srcReg, U scalarValue, MaskReg& mask)                                  \
    {                                                                                                        \
        AQ_ELEMENT(Name, S, types);                                                                          \
        AQ_ZEROING(Name, mode);                                                                              \
        {                                                                                                    \
            using E = U;                                                                                     \
            static_assert(types, "Reg::" #Name " does not take a scalar of this type");                      \
        }                                                                                                    \
        const Bytes b = lane::Broadcast(static_cast<E>(scalarValue));                                        \
        const auto function = [b](lane::Modes modes, Bytes a, [[maybe_unused]] Bytes old)                    \
                                  AQ_LAMBDA { return result; };                                              \
        Compute<E>(dstReg, mask, function, srcReg, accumulates ? dstReg : srcReg);                           \
    }
