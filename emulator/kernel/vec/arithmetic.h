// Arithmetic and logic on one or two tensors, element by element.
#pragma once

#include "../algorithms.h"
#include "engine.h"
#include "support.h"

namespace aqemu::vec {

using AscendC::LocalTensor;

// Turns the 64 halves at the start of a Row into floats.
AQ_INLINE void WidenHalves(Row& row)
{
    for (uint32_t at = REGISTER_BYTES / sizeof(float); at-- > 0;) {
        row.Set(at, DecodeHalf(U32{row.Get<uint16_t>(at)})[0]);
    }
}

// Map with function(first source, second source, old destination, modes) on host vectors.
template <uint32_t traits = 0, bool widens = false, typename Function, typename... Operands>
AQ_INLINE void MapParts(const char* name, const Form& form, Function function, const Operands&... operands)
{
    const auto compute = [&](Row* rows) AQ_LAMBDA {
        if constexpr (widens) {
            WidenHalves(rows[1]);
            WidenHalves(rows[2]);
        }
        const lane::Modes modes = ArithmeticModes(thisCore->ctrl);
        for (uint32_t i = 0; i < Row::PARTS; ++i) {
            rows[0].part[i] = function(rows[1].part[i], rows[2].part[i], rows[0].part[i], modes);
        }
    };
    Map<traits>(name, form, compute, operands...);
}

#define AQ_PARTS(expression)                                                           \
    []([[maybe_unused]] Bytes a, [[maybe_unused]] Bytes b, [[maybe_unused]] Bytes old, \
       [[maybe_unused]] lane::Modes modes) AQ_LAMBDA { return expression; }

// Only these types may accumulate, and only in the instructions that say so below.
template <typename T>
constexpr uint32_t SUMS = IS_ONE_OF<T, half, int32_t, float> ? uint32_t{ACCUMULATES} : 0;

template <typename Config>
constexpr Config DEFAULT_CONFIG = {};

}  // namespace aqemu::vec

// Defines vec::<Name>Of<T, counted, method>(form, operands...). The rest is its Support.
#define AQ_OPERATION(Name, traits, expression, ...)                                                        \
    namespace aqemu::vec {                                                                                 \
    template <typename T, bool counted, lane::Method method = lane::Method::INSTRUCTION, typename... Each> \
    AQ_INLINE void Name##Of(const Form& form, const Each&... operands)                                     \
    {                                                                                                      \
        AQ_REQUIRE_TYPE(Name, T, counted, __VA_ARGS__);                                                    \
        static_assert(AQ_HAS_METHOD, #Name " has no such algorithm for this type");                        \
        if constexpr (Support{__VA_ARGS__}.Has<T>(counted)) {                                              \
            MapParts<traits>(#Name, form, AQ_PARTS(expression), operands...);                              \
        }                                                                                                  \
    }                                                                                                      \
    }

// A CONFIGURED function takes its algorithm as a last template argument, on the ascend950.
#define AQ_PLAIN_PARAMETER(Name)
#define AQ_PLAIN_METHOD
#if __NPU_ARCH__ == 3510
#define AQ_HAS_METHOD HasMethod<T>(method)
#define AQ_CONFIGURED_PARAMETER(Name) , AQ_CONFIG(Name##Config) config = aqemu::vec::DEFAULT_CONFIG<Name##Config>
#define AQ_CONFIGURED_METHOD , aqemu::MethodOf(config.algo)
#else
#define AQ_HAS_METHOD true
#define AQ_CONFIGURED_PARAMETER(Name)
#define AQ_CONFIGURED_METHOD
#endif

#define AQ_UNARY_PARAMETERS const LocalTensor<T>&dst, const LocalTensor<T>&src
#define AQ_UNARY_ARGUMENTS dst, src
#define AQ_UNARY_STRIDES UnaryRepeatParams
#define AQ_BINARY_PARAMETERS const LocalTensor<T>&dst, const LocalTensor<T>&src0, const LocalTensor<T>&src1
#define AQ_BINARY_ARGUMENTS dst, src0, src1
#define AQ_BINARY_STRIDES BinaryRepeatParams

#define AQ_COUNTED(Name, arity, kind, ...)                                                                    \
    AQ_OPERATION(Name, __VA_ARGS__)                                                                           \
    namespace AscendC {                                                                                       \
    template <typename T AQ_##kind##_PARAMETER(Name)>                                                         \
    AQ_INLINE void Name(AQ_##arity##_PARAMETERS, const int32_t& count)                                        \
    {                                                                                                         \
        aqemu::vec::Name##Of<T, true AQ_##kind##_METHOD>(aqemu::vec::Counted(count), AQ_##arity##_ARGUMENTS); \
    }                                                                                                         \
    }

// The last form has CANN's exact signature, for a kernel that takes its address. No call can deduce Void.
#define AQ_ALL_FORMS(Name, arity, kind, ...)                                                            \
    AQ_COUNTED(Name, arity, kind, __VA_ARGS__)                                                          \
    namespace AscendC {                                                                                 \
    template <typename T, bool isSetMask = true AQ_##kind##_PARAMETER(Name)>                            \
    AQ_INLINE void Name(AQ_##arity##_PARAMETERS, aqemu::vec::Mask mask, aqemu::vec::Repeats repeatTime, \
                        const AQ_##arity##_STRIDES& repeatParams)                                       \
    {                                                                                                   \
        aqemu::vec::Name##Of<T, false AQ_##kind##_METHOD>(                                              \
            aqemu::vec::Repeated<isSetMask>(mask, repeatTime, repeatParams), AQ_##arity##_ARGUMENTS);   \
    }                                                                                                   \
    template <typename T, bool isSetMask = true, typename Void>                                         \
    AQ_INLINE Void Name(AQ_##arity##_PARAMETERS, uint64_t mask, uint8_t repeatTime,                     \
                        const AQ_##arity##_STRIDES& repeatParams)                                       \
    {                                                                                                   \
        Name<T, isSetMask>(AQ_##arity##_ARGUMENTS, mask, repeatTime, repeatParams);                     \
    }                                                                                                   \
    }

// The types are those of the ascend950, those it adds for a count, those of the ascend910b, and of the ascend310p.
// clang-format off
AQ_ALL_FORMS(Abs, UNARY, PLAIN, 0, lane::Abs<T>(a, modes), BASIC, INT8 | INT64, FLOATS, FLOATS)
AQ_ALL_FORMS(Relu, UNARY, PLAIN, 0, lane::Relu<T>(a, modes), INT32 | FLOATS, INT64, INT32 | FLOATS, INT32 | FLOATS)
AQ_ALL_FORMS(Not, UNARY, PLAIN, BITWISE, ~a, INTS16 | INTS32 | FLOATS, INTS8 | INTS64, INTS16, INTS16)
AQ_COUNTED(Neg, UNARY, PLAIN, 0, lane::Neg<T>(a, modes), BASIC | INT8 | INT64)
AQ_ALL_FORMS(Exp, UNARY, CONFIGURED, 0, (lane::Exp<T, method>(a, modes)), FLOATS, 0, FLOATS, FLOATS)
AQ_ALL_FORMS(Ln, UNARY, CONFIGURED, 0, (lane::Ln<T, method>(a, modes)), FLOATS, 0, FLOATS, FLOATS)
AQ_ALL_FORMS(Sqrt, UNARY, CONFIGURED, 0, (lane::Sqrt<T, method>(a, modes)), FLOATS, 0, FLOATS, FLOATS)
AQ_ALL_FORMS(Rsqrt, UNARY, CONFIGURED, 0,
             (counted ? lane::RsqrtOfCount<T, method>(a, modes) : lane::Rsqrt<T, method>(a, modes)),
             FLOATS, 0, FLOATS, FLOATS)
AQ_ALL_FORMS(Reciprocal, UNARY, CONFIGURED, 0, (lane::Reciprocal<T, method>(a, modes)), FLOATS, INTS64, FLOATS, FLOATS)

AQ_ALL_FORMS(Add, BINARY, PLAIN, SUMS<T>, lane::Add<T>(a, b, modes), WORDS, INTS8 | INTS64 | COMPLEX, BASIC, BASIC)
AQ_ALL_FORMS(Sub, BINARY, PLAIN, SUMS<T>, lane::Sub<T>(a, b, modes), WORDS, INTS8 | INTS64 | COMPLEX, BASIC, BASIC)
AQ_ALL_FORMS(Mul, BINARY, PLAIN, SUMS<T>, lane::Mul<T>(a, b, modes), WORDS, INTS64 | COMPLEX, BASIC, BASIC)
AQ_ALL_FORMS(Max, BINARY, PLAIN, SUMS<T>, lane::Max<T>(a, b, modes), WORDS, INTS8 | INTS64, BASIC, BASIC)
AQ_ALL_FORMS(Min, BINARY, PLAIN, SUMS<T>, lane::Min<T>(a, b, modes), WORDS, INTS8 | INTS64, BASIC, BASIC)
AQ_ALL_FORMS(Div, BINARY, CONFIGURED, 0, (lane::Div<T, method>(a, b, modes)),
             WORDS & ~BF16, INTS64 | COMPLEX, FLOATS, FLOATS)
AQ_ALL_FORMS(And, BINARY, PLAIN, BITWISE | ZERO_DECIDES, a & b, INTS16 | INTS32, INTS8 | INTS64, INTS16, INTS16)
AQ_ALL_FORMS(Or, BINARY, PLAIN, BITWISE | ONE_DECIDES, a | b, INTS16 | INTS32, INTS8 | INTS64, INTS16, INTS16)
AQ_COUNTED(Prelu, BINARY, PLAIN, 0, lane::LeakyRelu<T>(a, b, modes), FLOATS)

AQ_ALL_FORMS(AddRelu, BINARY, PLAIN, SUMS<T>, lane::Relu<T>(lane::Add<T>(a, b, modes), modes),
             INT16 | FLOATS, INTS64, INT16 | FLOATS, INT16 | FLOATS)
AQ_ALL_FORMS(SubRelu, BINARY, PLAIN, SUMS<T>, lane::Relu<T>(lane::Sub<T>(a, b, modes), modes),
             INT16 | FLOATS, INTS64, INT16 | FLOATS, INT16 | FLOATS)
AQ_ALL_FORMS(FusedMulAdd, BINARY, PLAIN, READS_DST, lane::MulAdd<T>(a, old, b, modes),
             FLOATS | BF16, INTS64, FLOATS, FLOATS)
#define AQ_MUL_ADD_RELU READS_DST, lane::Relu<T>(lane::MulAdd<T>(a, old, b, modes), modes), FLOATS, INTS64, FLOATS, FLOATS
AQ_ALL_FORMS(MulAddRelu, BINARY, PLAIN, AQ_MUL_ADD_RELU)
AQ_ALL_FORMS(FusedMulAddRelu, BINARY, PLAIN, AQ_MUL_ADD_RELU)
AQ_COUNTED(AbsSub, BINARY, PLAIN, 0, lane::Abs<T>(lane::Sub<T>(a, b, modes), modes), FLOATS)
AQ_COUNTED(FusedAbsSub, BINARY, PLAIN, 0, lane::Abs<T>(lane::Sub<T>(a, b, modes), modes), FLOATS)
// clang-format on

namespace aqemu::vec {

// These also take sources of half for a destination of float.
template <typename T, typename U>
constexpr bool WIDENS = std::is_same_v<T, float> && std::is_same_v<U, half>;

template <typename T, typename U, bool counted>
AQ_INLINE void MulAddDstOf(const Form& form, const Operand& dst, const Operand& src0, const Operand& src1)
{
    AQ_REQUIRE_TYPE(MulAddDst, T, counted, FLOATS, INTS64, FLOATS, FLOATS);
    static_assert(std::is_same_v<T, U> || WIDENS<T, U>, "MulAddDst has no such pair of types");
    MapParts<READS_DST, WIDENS<T, U>>("MulAddDst", form, AQ_PARTS(lane::MulAdd<T>(a, b, old, modes)), dst, src0, src1);
}

// For bfloat16_t, CANN multiplies and then adds.
template <typename T, typename U, bool counted>
AQ_INLINE void AxpyOf(const Form& form, const Operand& dst, const Operand& src, const Operand& scalar)
{
    AQ_REQUIRE_TYPE(Axpy, T, counted, FLOATS | BF16, INTS64, FLOATS, FLOATS);
    static_assert(std::is_same_v<T, U> || WIDENS<T, U>, "Axpy has no such pair of types");
    const auto axpy = AQ_PARTS(
        (TYPES<T> == BF16 ? lane::Add<T>(lane::Mul<T>(a, b, modes), old, modes) : lane::MulAdd<T>(a, b, old, modes)));
    MapParts<READS_DST, WIDENS<T, U>>("Axpy", form, axpy, dst, src, scalar);
}

template <typename T, typename U>
AQ_INLINE void ExpSubOf(const Form& form, const Operand& dst, const Operand& src0, const Operand& src1)
{
    AQ_REQUIRE_TYPE(ExpSub, U, true, FLOATS);
    static_assert(std::is_same_v<T, float>, "ExpSub gives float");
    const auto power = AQ_PARTS(lane::Exp<T>(lane::Sub<T>(a, b, modes), modes));
    MapParts<0, WIDENS<T, U>>("ExpSub", form, power, dst, src0, src1);
}

}  // namespace aqemu::vec

#define AQ_FORMS_OF_TWO_TYPES(Name, MaskType)                                                              \
    namespace AscendC {                                                                                    \
    template <typename T, typename U>                                                                      \
    AQ_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
                        const int32_t& count)                                                              \
    {                                                                                                      \
        aqemu::vec::Name##Of<T, U, true>(aqemu::vec::Counted(count), dst, src0, src1);                     \
    }                                                                                                      \
    template <typename T, typename U, bool isSetMask = true>                                               \
    AQ_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
                        aqemu::vec::MaskType mask, aqemu::vec::Repeats repeatTime,                         \
                        const BinaryRepeatParams& repeatParams)                                            \
    {                                                                                                      \
        using namespace aqemu::vec;                                                                        \
        Name##Of<T, U, false>(Repeated<isSetMask>(mask, repeatTime, repeatParams), dst, src0, src1);       \
    }                                                                                                      \
    }

AQ_FORMS_OF_TWO_TYPES(MulAddDst, ConstMask)

namespace AscendC {

template <typename T, typename U>
AQ_INLINE void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& scalarValue, const int32_t& count)
{
    using namespace aqemu::vec;
    AxpyOf<T, U, true>(Counted(count), dst, src, Value(scalarValue));
}

template <typename T, typename U, bool isSetMask = true>
AQ_INLINE void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& scalarValue, aqemu::vec::Mask mask,
                    aqemu::vec::Repeats repeatTime, const UnaryRepeatParams& repeatParams)
{
    using namespace aqemu::vec;
    AxpyOf<T, U, false>(Repeated<isSetMask>(mask, repeatTime, repeatParams), dst, src, Value(scalarValue));
}

template <typename T, typename U>
AQ_INLINE void ExpSub(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,
                      const uint32_t count)
{
    aqemu::vec::ExpSubOf<T, U>(aqemu::vec::Counted(count), dst, src0, src1);
}

template <typename T, typename U>
AQ_INLINE void FusedExpSub(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,
                           const uint32_t count)
{
    ExpSub(dst, src0, src1, count);
}

}  // namespace AscendC
