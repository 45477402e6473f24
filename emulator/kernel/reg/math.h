// The register API's approximate functions, and the structs that choose their algorithms.
#pragma once

#include "compute.h"

namespace AscendC::Reg {

#define AQ_SPECIFIC_MODE(Name, ...)                     \
    struct Name##SpecificMode {                         \
        MaskMergeMode mrgMode = MaskMergeMode::ZEROING; \
        __VA_ARGS__                                     \
        Name##Algo algo = Name##Algo::INTRINSIC;        \
    }

AQ_SPECIFIC_MODE(Exp, );
AQ_SPECIFIC_MODE(Ln, );
AQ_SPECIFIC_MODE(Log, );
AQ_SPECIFIC_MODE(Log2, );
AQ_SPECIFIC_MODE(Log10, );
AQ_SPECIFIC_MODE(Div, bool precisionMode = false;);
AQ_SPECIFIC_MODE(Sqrt, bool precisionMode = false;);

#undef AQ_SPECIFIC_MODE

}  // namespace AscendC::Reg

namespace aqemu {

template <typename Specific, typename Mode>
constexpr Specific SpecificModeOf(Mode mode)
{
    if constexpr (std::is_same_v<Mode, AscendC::Reg::MaskMergeMode>) {
        return {mode};
    } else {
        return *mode;
    }
}

static_assert(static_cast<Software>(lane::Method::EXACT) == Software::EXACT);

// Unlike in a tensor function's config, DIFF_COMPENSATION and FAST_INVERSE mean nothing without precisionMode.
template <typename Specific>
constexpr lane::Method MethodOfMode(Specific mode)
{
    using AscendC::DivAlgo, AscendC::SqrtAlgo, lane::Method;
    const Method named = MethodOf(mode.algo);
    if constexpr (std::is_same_v<decltype(mode.algo), DivAlgo>) {
        if (mode.precisionMode) {
            return named == Method::EXACT ? named : Method::EXACT_FLUSHING;
        }
        return mode.algo == DivAlgo::DIFF_COMPENSATION ? Method::INSTRUCTION : named;
    } else if constexpr (std::is_same_v<decltype(mode.algo), SqrtAlgo>) {
        return mode.precisionMode ? Method::EXACT : mode.algo == SqrtAlgo::FAST_INVERSE ? Method::INSTRUCTION : named;
    } else {
        return named;
    }
}

}  // namespace aqemu

namespace AscendC::Reg {

// Opens a function whose mode is a MaskMergeMode or points to its own struct, and defines METHOD.
#define AQ_METHOD(Name, types)                                                                                         \
    using namespace aqemu;                                                                                             \
    static_assert(IS_ONE_OF<decltype(mode), MaskMergeMode, const Name##SpecificMode*>,                                 \
                  "Reg::" #Name " takes a MaskMergeMode or the address of a constexpr " #Name "SpecificMode");         \
    constexpr auto SPECIFIC = SpecificModeOf<Name##SpecificMode>(mode);                                                \
    constexpr lane::Method METHOD = MethodOfMode(SPECIFIC);                                                            \
    AQ_ELEMENT_IN(std::is_integral_v<E> ? Software::INTEGER_DIVISION : static_cast<Software>(METHOD), Name, U, types); \
    AQ_ZEROING(Name, SPECIFIC.mrgMode);                                                                                \
    static_assert(HasMethod<E>(METHOD) && HasMethod<E>(MethodOf(SPECIFIC.algo)),                                       \
                  "Reg::" #Name " does not have this algorithm for this element type")

#define AQ_FUNCTION(Name, ...)                                                                                        \
    template <typename T = DefaultType, auto mode = MaskMergeMode::ZEROING, typename U>                               \
    AQ_INLINE void Name(U& dstReg, U& srcReg, MaskReg& mask)                                                          \
    {                                                                                                                 \
        AQ_METHOD(Name, takes::FLOATS<E>);                                                                            \
        Compute<E>(dstReg, mask, [](lane::Modes modes, Bytes a) AQ_LAMBDA { return __VA_ARGS__(a, modes); }, srcReg); \
    }

AQ_FUNCTION(Exp, lane::Exp<E, METHOD>)
AQ_FUNCTION(Ln, lane::Ln<E, METHOD>)
AQ_FUNCTION(Log, lane::Ln<E, METHOD>)
AQ_FUNCTION(Log2, lane::Ln<E, METHOD, 2>)
AQ_FUNCTION(Log10, lane::Ln<E, METHOD, 10>)
AQ_FUNCTION(Sqrt, lane::Sqrt<E, METHOD>)

template <typename T = DefaultType, auto mode = MaskMergeMode::ZEROING, typename U>
AQ_INLINE void Div(U& dstReg, U& srcReg0, U& srcReg1, MaskReg& mask)
{
    AQ_METHOD(Div, takes::FACTORS_BUT_BFLOAT16<E>);
    const auto divide = [](lane::Modes modes, Bytes a, Bytes b) AQ_LAMBDA { return lane::Div<E, METHOD>(a, b, modes); };
    Compute<E>(dstReg, mask, divide, srcReg0, srcReg1);
}

#undef AQ_FUNCTION
#undef AQ_METHOD

// For half, the layout says which half of each 32-bit lane is read, and the mask selects source elements.
template <typename T = DefaultType, typename U = DefaultType, RegLayout layout = RegLayout::ZERO,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, typename V>
AQ_INLINE void ExpSub(S& dstReg, V& srcReg0, V& srcReg1, MaskReg& mask)
{
    AQ_ELEMENT(ExpSub, S, (std::is_same_v<E, float> && takes::FLOATS<ElementOf<U, V>>));
    AQ_ZEROING(ExpSub, mode);
    static_assert(layout == RegLayout::ZERO || layout == RegLayout::ONE, "Reg::ExpSub takes RegLayout::ZERO or ONE");
    constexpr size_t BYTES = sizeof(ElementOf<U, V>);
    constexpr int SHIFT = BYTES == 2 ? 16 * static_cast<int>(layout) : 0;
    if constexpr (BYTES == 2) {
        CheckDistinct("ExpSub", &dstReg, &srcReg0);
        CheckDistinct("ExpSub", &dstReg, &srcReg1);
    }
    Register left;
    Register right;
    Mask selected;
    KeepLowBytes<float, BYTES, SHIFT>(left, srcReg0);
    KeepLowBytes<float, BYTES, SHIFT>(right, srcReg1);
    KeepLowBytes<float, BYTES, SHIFT>(selected, mask);
    const auto function = [](lane::Modes modes, Bytes a, Bytes b) AQ_LAMBDA {
        return lane::Exp<float>((Bytes)(BYTES == 2 ? DecodeHalf((U32)a) - DecodeHalf((U32)b) : (F32)a - (F32)b), modes);
    };
    Compute<float>(dstReg, selected, function, left, right);
}

template <typename T = DefaultType, typename U = DefaultType, RegLayout layout = RegLayout::ZERO,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, typename V>
AQ_INLINE void FusedExpSub(S& dstReg, V& srcReg0, V& srcReg1, MaskReg& mask)
{
    ExpSub<T, U, layout, mode>(dstReg, srcReg0, srcReg1, mask);
}

// The moduli of complex numbers, without gaps. Those of a single register fill half of the destination.
template <typename T = DefaultType, typename U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename S,
          typename V>
AQ_INLINE void Abs(S& dstReg, V& srcReg, MaskReg& mask)
{
    using Z = aqemu::ElementOf<U, V>;
    AQ_ELEMENT(Abs, S, (lane::IS_COMPLEX<Z> && std::is_same_v<Z, Complex<E>>));
    AQ_ZEROING(Abs, mode);
    CheckDistinct("Abs", &dstReg, &srcReg);
    const auto modulus = [](lane::Modes modes, Bytes z) AQ_LAMBDA { return lane::Modulus<Z>(z, modes); };
    V moduli;
    Compute<Z>(moduli, mask, modulus, srcReg);
    if constexpr (V::REG_NUM == 2) {
        static_cast<Register&>(dstReg) = moduli.reg[0];
    } else {
        Register zeros;
        Generate(zeros, [](int) AQ_LAMBDA { return Bytes{}; });
        Unzip<E, 0>(dstReg, moduli, zeros);
    }
}

}  // namespace AscendC::Reg
