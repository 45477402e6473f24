// The tensor API's vector instructions on a fixed number of elements. Before the ascend950 an instruction may start
// before the one that feeds it has finished, so each is followed by a barrier.
#ifndef AQ_OP_KERNEL_COMMON_ORDERED_H
#define AQ_OP_KERNEL_COMMON_ORDERED_H

#include "tiles.h"

namespace aq {

using Ints = AscendC::LocalTensor<int32_t>;

template <typename T>
__aicore__ inline AscendC::LocalTensor<float> AsFloats(const AscendC::LocalTensor<T>& tensor)
{
    return tensor.template ReinterpretCast<float>();
}

class Ordered {
public:
    __aicore__ inline explicit Ordered(uint32_t count) : count_(static_cast<int32_t>(count)) {}

#define AQ_ORDERED(Name)                                           \
    template <typename... Operands>                                \
    __aicore__ inline void Name(const Operands&... operands) const \
    {                                                              \
        AscendC::Name(operands..., count_);                        \
        AscendC::PipeBarrier<PIPE_V>();                            \
    }
    AQ_ORDERED(Abs)
    AQ_ORDERED(Add)
    AQ_ORDERED(AddReluCast)
    AQ_ORDERED(Adds)
    AQ_ORDERED(And)
    AQ_ORDERED(Cast)
    AQ_ORDERED(Compare)
    AQ_ORDERED(CompareScalar)
    AQ_ORDERED(Div)
    AQ_ORDERED(Duplicate)
    AQ_ORDERED(Exp)
    AQ_ORDERED(Ln)
    AQ_ORDERED(Max)
    AQ_ORDERED(Maxs)
    AQ_ORDERED(Min)
    AQ_ORDERED(Mins)
    AQ_ORDERED(Mul)
    AQ_ORDERED(Muls)
    AQ_ORDERED(Not)
    AQ_ORDERED(Or)
    AQ_ORDERED(Select)
    AQ_ORDERED(ShiftLeft)
    AQ_ORDERED(ShiftRight)
    AQ_ORDERED(Sqrt)
    AQ_ORDERED(Sub)
    AQ_ORDERED(SubReluCast)
#undef AQ_ORDERED

    // CANN writes the first block from the scalar unit, without waiting for instructions that still read it.
    template <typename T>
    __aicore__ inline void CreateVecIndex(const AscendC::LocalTensor<T>& dst, T first) const
    {
        Await<AscendC::HardEvent::V_S>();
        AscendC::CreateVecIndex(dst, first, count_);
        AscendC::PipeBarrier<PIPE_V>();
    }

#if __NPU_ARCH__ != 2002
    // On a signed type, both shifts leave the sign bit where it is.
    template <typename T>
    __aicore__ inline void ShiftLeftLogical(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
                                            uint32_t bits) const
    {
        using U = Unsigned<T>;
        ShiftLeft(dst.template ReinterpretCast<U>(), src.template ReinterpretCast<U>(), static_cast<U>(bits));
    }

    template <typename T>
    __aicore__ inline void ShiftRightLogical(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
                                             uint32_t bits) const
    {
        using U = Unsigned<T>;
        ShiftRight(dst.template ReinterpretCast<U>(), src.template ReinterpretCast<U>(), static_cast<U>(bits));
    }

    // And takes only 16-bit lanes, and needs its mask in a tensor.
    template <typename T>
    __aicore__ inline void KeepLowBits(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
                                       uint32_t bits) const
    {
        ShiftLeftLogical(dst, src, 8 * sizeof(T) - bits);
        ShiftRightLogical(dst, dst, 8 * sizeof(T) - bits);
    }
#endif

private:
    template <typename T>
    using Unsigned = typename AscendC::Std::conditional<sizeof(T) == 2, uint16_t, uint32_t>::type;

    int32_t count_;
};

}  // namespace aq

#endif
