// The exact arithmetic of the register API.
#pragma once

#include "compute.h"

namespace aqemu {

// The device subtracts by adding the complement, so a carry out of a subtraction means that it did not borrow.
template <bool subtracts>
AQ_INLINE void AddWithCarry(Mask& carry, Register& dst, const Register& src0, const Register& src1, const Mask& carryIn,
                            const Mask& mask)
{
    Register incoming;
    Register sum;
    Register outgoing;
    KeepLowBytes<uint32_t, 1>(incoming, carryIn);
    const auto add = [](lane::Modes, Bytes a, Bytes b, Bytes c)
                         AQ_LAMBDA { return (U32)a + (U32)(subtracts ? ~b : b) + ((U32)c & 1); };
    const auto carries = [](lane::Modes, Bytes a, Bytes b, Bytes total) AQ_LAMBDA {
        const Bytes addend = subtracts ? ~b : b;
        return (I32)((a & addend) | ((a | addend) & ~total)) >> 31;
    };
    Compute<uint32_t>(sum, mask, add, src0, src1, incoming);
    Compute<uint32_t>(outgoing, mask, carries, src0, src1, sum);
    KeepLowBytes<uint32_t, 1>(carry, outgoing);
    dst = sum;
}

template <typename T>
AQ_INLINE Bytes HighProduct(Bytes a, Bytes b)
{
    using Wide = Vec<std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;
    using Bits = Vec<uint64_t>;
    const Wide even = ((Wide)((Bits)a << 32) >> 32) * ((Wide)((Bits)b << 32) >> 32);
    const Wide odd = ((Wide)a >> 32) * ((Wide)b >> 32);
    return (Bytes)((Bits)even >> 32 | (Bits)odd >> 32 << 32);
}

}  // namespace aqemu

namespace AscendC::Reg {

AQ_UNARY(Abs, takes::SIGNED<E>, lane::Abs<E>(a, modes))
AQ_UNARY(Neg, takes::SIGNED<E>, lane::Neg<E>(a, modes))
AQ_UNARY(Relu, (takes::FLOATS_AND<E, int32_t, int64_t>), lane::Relu<E>(a, modes))

AQ_MERGING_BINARY(Add, takes::NUMBERS<E>, lane::Add<E>(a, b, modes))
AQ_MERGING_BINARY(Max, takes::REALS<E>, lane::Max<E>(a, b, modes))
AQ_MERGING_BINARY(Min, takes::REALS<E>, lane::Min<E>(a, b, modes))
AQ_BINARY(Sub, takes::NUMBERS<E>, lane::Sub<E>(a, b, modes))
AQ_BINARY(Mul, takes::FACTORS<E>, lane::Mul<E>(a, b, modes))
AQ_BINARY(Prelu, takes::FLOATS<E>, lane::LeakyRelu<E>(a, b, modes))
AQ_BINARY(AbsSub, (takes::FLOATS_AND<E, int64_t>), lane::Abs<E>(lane::Sub<E>(a, b, modes), modes))
AQ_ACCUMULATING_BINARY(MulAddDst, (takes::REALS<E> && takes::FACTORS<E>), lane::MulAdd<E>(a, b, old, modes))
AQ_ACCUMULATING_BINARY(MulDstAdd, lane::IS_FLOAT<E>, lane::MulAdd<E>(old, a, b, modes))

AQ_WITH_SCALAR(Adds, takes::NUMBERS<E>, false, lane::Add<E>(a, b, modes))
AQ_WITH_SCALAR(Muls, takes::FACTORS_BUT_BFLOAT16<E>, false, lane::Mul<E>(a, b, modes))
AQ_WITH_SCALAR(Maxs, takes::REALS<E>, false, lane::Max<E>(a, b, modes))
AQ_WITH_SCALAR(Mins, takes::REALS<E>, false, lane::Min<E>(a, b, modes))
AQ_WITH_SCALAR(LeakyRelu, takes::FLOATS<E>, false, lane::LeakyRelu<E>(a, b, modes))
AQ_WITH_SCALAR(Axpy, (takes::FLOATS_AND<E, int64_t, uint64_t>), true, lane::MulAdd<E>(a, b, old, modes))

// The layout says which half of each 32-bit lane gets the result. Ties round away from zero.
template <typename T0 = DefaultType, typename T1 = DefaultType, typename T2, RegLayout layout = RegLayout::ZERO,
          typename T3, typename T4>
AQ_INLINE void MulsCast(T3& dstReg, T4& srcReg, T2 scalarValue, MaskReg& mask)
{
    AQ_TIMED({"MulsCast"});
    using namespace aqemu;
    static_assert(std::is_same_v<ElementOf<T0, T3>, half> && std::is_same_v<ElementOf<T1, T4>, float> &&
                      std::is_same_v<T2, float>,
                  "Reg::MulsCast takes a float register and a float scalar to half");
    static_assert(layout == RegLayout::ZERO || layout == RegLayout::ONE, "Reg::MulsCast takes RegLayout::ZERO or ONE");
    CheckDistinct("MulsCast", &dstReg, &srcReg);
    const auto function = [scalarValue](lane::Modes modes, Bytes a) AQ_LAMBDA {
        return lane::Narrow<half, Rounding::AWAY>((F32)a * static_cast<float>(scalarValue), modes);
    };
    Compute<float>(dstReg, mask, function, srcReg);
    KeepLowBytes<float, 2, -16 * static_cast<int>(layout)>(dstReg, dstReg);
}

// The low and the high half of each product.
template <typename T = DefaultType, typename U>
AQ_INLINE void Mull(U& dstReg0, U& dstReg1, U& srcReg0, U& srcReg1, MaskReg& mask)
{
    AQ_ELEMENT(Mull, U, (IS_ONE_OF<E, int32_t, uint32_t>));
    Register low;
    Compute<E>(low, mask, [](lane::Modes, Bytes a, Bytes b) AQ_LAMBDA { return (U32)a * (U32)b; }, srcReg0, srcReg1);
    const auto high = [](lane::Modes, Bytes a, Bytes b) AQ_LAMBDA { return HighProduct<E>(a, b); };
    Compute<E>(dstReg1, mask, high, srcReg0, srcReg1);
    static_cast<Register&>(dstReg0) = low;
}

#define AQ_WITH_CARRY(Name, Chained, subtracts)                                                                 \
    template <typename T = DefaultType, typename U>                                                             \
    AQ_INLINE void Chained(MaskReg& carry, U& dstReg, U& srcReg0, U& srcReg1, MaskReg& carrySrc, MaskReg& mask) \
    {                                                                                                           \
        AQ_ELEMENT(Chained, U, (IS_ONE_OF<E, int32_t, uint32_t>));                                              \
        AddWithCarry<subtracts>(carry, dstReg, srcReg0, srcReg1, carrySrc, mask);                               \
    }                                                                                                           \
    template <typename T = DefaultType, typename U>                                                             \
    AQ_INLINE void Name(MaskReg& carry, U& dstReg, U& srcReg0, U& srcReg1, MaskReg& mask)                       \
    {                                                                                                           \
        AQ_ELEMENT(Name with a carry, U, (IS_ONE_OF<E, int32_t, uint32_t>));                                    \
        Mask first;                                                                                             \
        Generate(first, [](int) AQ_LAMBDA { return Splat<uint8_t>(subtracts ? 0xFF : 0); });                    \
        AddWithCarry<subtracts>(carry, dstReg, srcReg0, srcReg1, first, mask);                                  \
    }

AQ_WITH_CARRY(Add, AddC, false)
AQ_WITH_CARRY(Sub, SubC, true)

// The names of earlier releases.
AQ_WITH_CARRY(AddCarryOut, AddCarryOuts, false)
AQ_WITH_CARRY(SubCarryOut, SubCarryOuts, true)

#undef AQ_WITH_CARRY

#define AQ_OLD_NAME(Old, Name)                                                                   \
    template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U> \
    AQ_INLINE void Old(U& dstReg, U& srcReg0, U& srcReg1, MaskReg& mask)                         \
    {                                                                                            \
        Name<T, mode, U>(dstReg, srcReg0, srcReg1, mask);                                        \
    }

AQ_OLD_NAME(Mula, MulAddDst)
AQ_OLD_NAME(FusedAbsSub, AbsSub)
AQ_OLD_NAME(FusedMulDstAdd, MulDstAdd)

#undef AQ_OLD_NAME

template <typename T0 = DefaultType, typename T1 = DefaultType, typename T2, RegLayout layout = RegLayout::ZERO,
          typename T3, typename T4>
AQ_INLINE void FusedMulsCast(T3& dstReg, T4& srcReg, T2 scalarValue, MaskReg& mask)
{
    MulsCast<T0, T1, T2, layout>(dstReg, srcReg, scalarValue, mask);
}

}  // namespace AscendC::Reg
