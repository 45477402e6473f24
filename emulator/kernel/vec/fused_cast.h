// Arithmetic whose result is converted to a narrower type.
#pragma once

#include "arithmetic.h"
#include "cast.h"

namespace aqemu::vec {

// As on the ascend950, the result is rounded to the sources' type and then to the destination's.
template <typename T, typename U, typename Function, typename Conversion>
AQ_INLINE void ComputeAndConvert(const char* name, const Form& form, Function function, Conversion convert,
                                 const Operand& dst, const Operand& src0, const Operand& src1)
{
    const auto compute = [&](Row* rows) AQ_LAMBDA {
        for (uint32_t i = 0; i < Row::PARTS; ++i) {
            rows[1].part[i] = function(rows[1].part[i], rows[2].part[i], Bytes{}, ArithmeticModes(thisCore->ctrl));
        }
        ConvertRow<T, U>(rows[0], rows[1], convert);
    };
    Map(name, form, compute, dst, src0, src1);
}

template <typename T, typename U, RoundMode mode = RoundMode::CAST_RINT>
AQ_INLINE void ConvertSaturating(U32 (&lanes)[Row::PARTS])
{
    Convert<T, U, RoundingOf(mode)>(lanes, OverflowUnder(thisCore->ctrl, true));
}

AQ_INLINE void DequantizeAndRectify(U32 (&lanes)[Row::PARTS])
{
    Dequantize(lanes);
    for (U32& part : lanes) {
        part = (U32)lane::Relu<half>((Bytes)part, ArithmeticModes(thisCore->ctrl));
    }
}

template <typename T, typename U, bool counted>
constexpr bool FROM_INT64 = ARCH == 3510 && counted && TYPES<U> == INT64 && IS_ONE_OF<T, float, int32_t>;

template <typename T, typename U, bool counted>
constexpr bool MUL_CASTS = (std::is_same_v<U, half> && (TYPES<T> & INTS8)) || FROM_INT64<T, U, counted>;

template <typename T, typename U, bool counted>
constexpr bool RELU_CASTS =
    (IS_ONE_OF<U, half, int16_t> && TYPES<T> == INT8) || WIDENS<U, T> || FROM_INT64<T, U, counted>;

template <typename T, typename U, bool counted>
constexpr bool DEQUANTIZES = std::is_same_v<T, half> && TYPES<U> == INT32;

}  // namespace aqemu::vec

#define AQ_FUSED_CAST(Name, pairs, expression, convert)                                                               \
    namespace aqemu::vec {                                                                                            \
    template <typename T, typename U, bool counted>                                                                   \
    AQ_INLINE void Name##Of(const Form& form, const Operand& dst, const Operand& src0, const Operand& src1)           \
    {                                                                                                                 \
        static_assert(pairs<T, U, counted>, "this SoC has no " #Name " for this pair of types in this calling form"); \
        ComputeAndConvert<T, U>(#Name, form, AQ_PARTS(expression), convert, dst, src0, src1);                         \
    }                                                                                                                 \
    }                                                                                                                 \
    AQ_FORMS_OF_TWO_TYPES(Name, Mask)

// clang-format off
AQ_FUSED_CAST(MulCast, MUL_CASTS, lane::Mul<U>(a, b, modes), (ConvertSaturating<T, U>))
AQ_FUSED_CAST(AddReluCast, RELU_CASTS, lane::Relu<U>(lane::Add<U>(a, b, modes), modes), (ConvertSaturating<T, U>))
AQ_FUSED_CAST(SubReluCast, RELU_CASTS, lane::Relu<U>(lane::Sub<U>(a, b, modes), modes), (ConvertSaturating<T, U>))
AQ_FUSED_CAST(AddDeqRelu, DEQUANTIZES, lane::Add<U>(a, b, modes), (UseScratch(), DequantizeAndRectify))
// clang-format on

#define AQ_MULS_CAST(Name)                                                                                   \
    template <typename T0 = BinaryDefaultType, typename T1 = BinaryDefaultType,                              \
              AQ_CONFIG(BinaryConfig) config = DEFAULT_BINARY_CONFIG, typename T2, typename T3, typename T4> \
    AQ_INLINE void Name(const T2& dst, const T3& src0, const T4& src1, const uint32_t count)                 \
    {                                                                                                        \
        using namespace aqemu;                                                                               \
        using namespace aqemu::vec;                                                                          \
        static_assert(ARCH == 3510 && WIDENS<ElementOfSides<T3, T4>, typename T2::PrimType>,                 \
                      "only the ascend950 has " #Name ", from float to half");                               \
        ComputeAndConvert<half, float>(#Name, Counted(count), AQ_PARTS(lane::Mul<float>(a, b, modes)),       \
                                       ConvertSaturating<half, float, RoundMode::CAST_ROUND>, dst,           \
                                       Side<0, config.scalarTensorIndex>(src0, src1),                        \
                                       Side<1, config.scalarTensorIndex>(src0, src1));                       \
    }

namespace AscendC {

template <bool isSetMask>
AQ_INLINE void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0,
                          const LocalTensor<int32_t>& src1, aqemu::vec::Mask mask, aqemu::vec::Repeats repeatTime,
                          const BinaryRepeatParams& repeatParams)
{
    AddDeqRelu<half, int32_t, isSetMask>(dst, src0, src1, mask, repeatTime, repeatParams);
}

AQ_MULS_CAST(MulsCast)
AQ_MULS_CAST(FusedMulsCast)

}  // namespace AscendC
