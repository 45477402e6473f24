// `dst = a + b` and its like on whole tensors. The assignment issues the instruction.
#pragma once

#include "../vec/arithmetic.h"
#include "../vec/compare.h"

namespace aqemu {

template <typename Function>
struct TensorExpression {
    Function assignTo;
};

template <typename Function>
TensorExpression(Function) -> TensorExpression<Function>;

// And and Or take wider elements as pairs of 16 bits.
template <typename T>
AQ_INLINE auto AsShorts(const AscendC::LocalTensor<T>& tensor)
{
    return tensor.template ReinterpretCast<std::conditional_t<IS_ONE_OF<T, int32_t, uint32_t>, uint16_t, T>>();
}

}  // namespace aqemu

namespace AscendC {

#define AQ_OPERATOR(symbol, ...)                                                           \
    template <typename T>                                                                  \
    AQ_INLINE auto operator symbol(const LocalTensor<T>& src0, const LocalTensor<T>& src1) \
    {                                                                                      \
        return aqemu::TensorExpression{[=](const auto& dst) AQ_LAMBDA { __VA_ARGS__; }};   \
    }
#define AQ_ARITHMETIC(symbol, Name) AQ_OPERATOR(symbol, Name(dst, src0, src1, int32_t(dst.GetSize())))
#define AQ_BITWISE(symbol, Name)               \
    AQ_OPERATOR(symbol, using aqemu::AsShorts; \
                Name(AsShorts(dst), AsShorts(src0), AsShorts(src1), int32_t(AsShorts(dst).GetSize())))
#define AQ_COMPARISON(symbol, mode) AQ_OPERATOR(symbol, Compare(dst, src0, src1, CMPMODE::mode, src0.GetSize()))

AQ_ARITHMETIC(+, Add)
AQ_ARITHMETIC(-, Sub)
AQ_ARITHMETIC(*, Mul)
AQ_ARITHMETIC(/, Div)
AQ_BITWISE(&, And)
AQ_BITWISE(|, Or)
AQ_COMPARISON(<, LT)
AQ_COMPARISON(>, GT)
AQ_COMPARISON(<=, LE)
AQ_COMPARISON(>=, GE)
AQ_COMPARISON(==, EQ)
AQ_COMPARISON(!=, NE)

#undef AQ_COMPARISON
#undef AQ_BITWISE
#undef AQ_ARITHMETIC
#undef AQ_OPERATOR

}  // namespace AscendC
