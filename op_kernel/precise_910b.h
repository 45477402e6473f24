// The functions on the tensor API. CANN promises these chips' instructions no bound in steps, and nothing about
// subnormals. So subnormals are flushed by hand, and halves go through float, where even an error of 1e-4 is a fifth of
// their step. Its Reciprocal and Rsqrt are only estimates, and are not used.
#ifndef AQ_OP_KERNEL_PRECISE_910B_H
#define AQ_OP_KERNEL_PRECISE_910B_H

#include "common/widen.h"
#include "precise_constants.h"

namespace aq {

template <Function function, typename T>
class Precise {
public:
    using Tile = AscendC::LocalTensor<T>;

    __aicore__ inline explicit Precise(uint32_t sequence) : flushes_(sequence != SEQUENCE_KEEPING) {}

    __aicore__ inline void Init(AscendC::TPipe& pipe, uint32_t capacity)
    {
        pipe.InitBuffer(scratch_, capacity * TENSOR_SCRATCH_BYTES<function>);
        first_ = scratch_.Get<float>();
        spare_ = first_[capacity];
        second_ = first_[DIVIDES ? 2 * capacity : 0];
        tiny_ = first_[(DIVIDES ? 3 : 2) * capacity].template ReinterpretCast<uint8_t>();
    }

    __aicore__ inline void Compute(const Tile& y, const Tile& x1, const Tile& x2, uint32_t count)
    {
        // Compare takes only whole repeats. Lanes past the tile's end are never written out.
        const Ordered vector(AscendC::AlignUp(count, WIDE_LANES));
        const Floats a = Operand(vector, first_, x1);
        const Floats b = DIVIDES ? Operand(vector, second_, x2) : a;
        const Floats result = IS_HALF ? first_ : AsFloats(y);
        Apply(vector, result, a, b);
        if (flushes_ && MAY_UNDERFLOW<function>) {
            Flush(vector, result, result);
        }
        if constexpr (IS_HALF) {
            vector.Cast(y, result, AscendC::RoundMode::CAST_RINT);
        }
    }

private:
    using Floats = AscendC::LocalTensor<float>;
    static constexpr bool DIVIDES = function == Function::DIV;
    static constexpr bool IS_HALF = sizeof(T) == 2;

    __aicore__ inline void Flush(const Ordered& vector, const Floats& dst, const Floats& src)
    {
        const float bound = FLUSH_BOUND<T>;
        vector.Abs(spare_, src);
        vector.CompareScalar(tiny_, spare_, bound, AscendC::CMPMODE::LT);
        vector.Muls(spare_, src, 0.0f);
        vector.Select(dst, tiny_, spare_, src, AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE);
    }

    __aicore__ inline Floats Operand(const Ordered& vector, const Floats& room, const Tile& x)
    {
        const Floats wide = WidenTile(vector, room.template ReinterpretCast<int32_t>(), x, Ints());
        // The exp of a subnormal rounds to 1 as it is.
        if (!flushes_ || function == Function::EXP) {
            return wide;
        }
        Flush(vector, room, wide);
        return room;
    }

    __aicore__ inline void Apply(const Ordered& vector, const Floats& y, const Floats& a, const Floats& b)
    {
        if constexpr (function == Function::EXP) {
            vector.Exp(y, a);
        } else if constexpr (IS_LOGARITHM<function>) {
            vector.Ln(y, a);
            if constexpr (function != Function::LN) {
                const float factor = Base<function>::OF_E_HIGH;
                vector.Muls(y, y, factor);
            }
        } else if constexpr (function == Function::SQRT) {
            vector.Sqrt(y, a);
        } else if constexpr (DIVIDES) {
            vector.Div(y, a, b);
        } else {
            if constexpr (function == Function::RSQRT) {
                vector.Sqrt(y, a);
            }
            vector.Duplicate(spare_, 1.0f);
            vector.Div(y, spare_, function == Function::RSQRT ? y : a);
        }
    }

    bool flushes_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> scratch_;
    Floats first_;
    Floats second_;
    Floats spare_;
    AscendC::LocalTensor<uint8_t> tiny_;
};

}  // namespace aq

#endif
