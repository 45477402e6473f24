// Comparisons, which give a bit for each element, and Select, which takes such bits.
#pragma once

#include "../../simd/lanes.h"
#include "irregular.h"

namespace AscendC {

enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

}  // namespace AscendC

namespace aqemu::vec {

using AscendC::CMPMODE;
using AscendC::SELMODE;

// Lanes that are masked off give 0.
template <typename T>
AQ_INLINE Row CompareRepeat(Irregular& instruction, const Operand* sources, CMPMODE relation, uint32_t repeat)
{
    const Row left = instruction.Load(sources[0], repeat);
    const Row right = instruction.Load(sources[1], repeat);
    Row holds;
    for (uint32_t i = 0; i < Row::PARTS; ++i) {
        const auto compare = [&](CMPMODE how) AQ_LAMBDA { return lane::Compare<T>(left.part[i], right.part[i], how); };
        // There, even NE is false for a NaN.
        const bool ordered = ARCH == 2201 && relation == CMPMODE::NE;
        holds.part[i] = ordered ? compare(CMPMODE::LT) | compare(CMPMODE::GT) : compare(relation);
    }
    Row bits;
    for (uint32_t at = 0; at < instruction.lanes; ++at) {
        const uint8_t bit = instruction.IsActive(repeat, at) << at % 8;
        const bool undefined = left.IsUndefined(at, 8 * sizeof(T)) || right.IsUndefined(at, 8 * sizeof(T));
        bits.data[at / 8] |= holds.data[at * sizeof(T)] & bit;
        bits.undefined[at / 8] |= undefined ? bit : 0;
    }
    return bits;
}

// The bits of all repeats are dense. Before the ascend950 this instruction has no mask.
template <typename T, bool counted, bool withScalar, typename U>
AQ_INLINE void CompareOf(const Form& form, const LocalTensor<U>& dst, Operand left, Operand right, CMPMODE relation)
{
    const char* name = withScalar ? "Compares" : "Compare";
    AQ_REQUIRE_TYPE(Compare or Compares, T, counted, WORDS, INTS8 | INTS64 | TYPES<double>, FLOATS | INT32, FLOATS);
    static_assert(TYPES<U> & (withScalar ? TYPES<uint8_t> : INTS8), "Compare and Compares put their bits in uint8_t");
    constexpr bool ONLY_EQ = ARCH == 3510 ? withScalar && std::is_same_v<T, double> : std::is_same_v<T, int32_t>;
    AQ_CHECK(!ONLY_EQ || relation == CMPMODE::EQ, UNSUPPORTED, "this SoC's %s has only EQ for this type", name);
    AQ_CHECK(!counted || form.count * sizeof(T) % REGISTER_BYTES == 0, ARGUMENT,
             "%s is given a count of %ld, whose elements do not fill a multiple of 256 bytes", name, form.count);
    Operand operands[] = {dst, left, right};
    Irregular instruction(name, ARCH == 3510 ? form : Unmasked(form), ApplyStrides(form, operands, 3));
    const uint32_t bytes = instruction.lanes / 8;
    for (uint32_t repeat = 0; repeat < instruction.repeats; ++repeat) {
        instruction.Write(dst, repeat * bytes, CompareRepeat<T>(instruction, operands + 1, relation, repeat), 0, bytes);
    }
}

// Takes its bits from `selMask`, or from the compare register if that is null.
AQ_INLINE void SelectRows(const Form& form, const LocalView* selMask, bool advances, Operand dst, Operand left,
                          Operand right)
{
    Operand operands[] = {dst, left, right};
    Irregular instruction("Select", form, ApplyStrides(form, operands, 3));
    operands[2].strides = form.strides[2];  // even after a scalar
    instruction.CheckOverlap(operands[0], operands[1]);
    instruction.CheckOverlap(operands[0], operands[2]);
    const uint32_t size = dst.bits / 8;
    Row bits = Kept(thisCore->compareMask);
    for (uint32_t repeat = 0; repeat < instruction.repeats; ++repeat) {
        if (selMask != nullptr && (advances || repeat == 0)) {
            bits = instruction.ReadBits(*selMask, repeat * instruction.lanes / 8, repeat);
        }
        const Row whereSet = instruction.Load(operands[1], repeat);
        Row result = instruction.Load(operands[2], repeat);
        for (uint32_t at = 0; at < instruction.lanes; ++at) {
            if (BitAt(bits.undefined, at)) {
                result.MarkUndefined(at, dst.bits);
            } else if (BitAt(bits.data, at)) {
                CopySpan(result, at * size, whereSet, at * size, size);
            }
        }
        instruction.Store(operands[0], repeat, result);
    }
}

template <typename T, typename U, bool counted>
constexpr void RequireSelect()
{
    AQ_REQUIRE_TYPE(Select, T, counted, WORDS, INTS8 | INTS64 | COMPLEX, FLOATS, FLOATS);
    static_assert(TYPES<U> & TYPES<uint8_t, uint16_t, uint32_t, uint64_t>, "Select's selMask must be unsigned");
}

template <bool counted, typename T, typename U>
AQ_INLINE void SelectOf(const Form& form, const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const Operand& left,
                        const Operand& right, SELMODE mode)
{
    RequireSelect<T, U, counted>();
    const bool withScalar = left.kind != Operand::VECTOR || right.kind != Operand::VECTOR;
    AQ_CHECK(withScalar == (mode == SELMODE::VSEL_TENSOR_SCALAR_MODE), ARGUMENT,
             "Select takes a scalar in VSEL_TENSOR_SCALAR_MODE, and only there");
    SelectRows(form, &selMask, mode != SELMODE::VSEL_CMPMASK_SPR, dst, left, right);
    // The older SoCs pass the scalar, or the address of the bits, through UB and then the compare register.
    if (mode != SELMODE::VSEL_CMPMASK_SPR) {
        UseScratch();
    }
    if constexpr (ARCH != 3510) {
        thisCore->compareMask = {};
    }
}

template <typename T>
AQ_INLINE T FromCompareMask(const char* what)
{
    const Row row = Kept(thisCore->compareMask);
    AQ_CHECK(!row.IsUndefined(0, 8 * sizeof(T)), UNINITIALISED, "Select needs its %s from SetCmpMask", what);
    return row.Get<T>(0);
}

// The ascend950's scalar unit moves the mask, between barriers on all pipes.
AQ_INLINE void StallForCompareMask()
{
    if constexpr (ARCH == 3510) {
        Stall<Pipe::V, Pipe::MTE2, Pipe::MTE3>();
    }
}

}  // namespace aqemu::vec

namespace AscendC {

template <typename T, typename U>
AQ_INLINE void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                       CMPMODE cmpMode, uint32_t count)
{
    aqemu::vec::CompareOf<T, true, false>(aqemu::vec::Counted(count), dst, src0, src1, cmpMode);
}

template <typename T, typename U, bool isSetMask = true>
AQ_INLINE void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                       CMPMODE cmpMode, aqemu::vec::ConstMask mask, aqemu::vec::Repeats repeatTime,
                       const BinaryRepeatParams& repeatParams)
{
    using namespace aqemu::vec;
    CompareOf<T, false, false>(Repeated<isSetMask>(mask, repeatTime, repeatParams), dst, src0, src1, cmpMode);
}

// One repeat, into the compare register.
template <typename T, bool isSetMask = true>
AQ_INLINE void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE cmpMode,
                       aqemu::vec::ConstMask mask, const BinaryRepeatParams& repeatParams)
{
    using namespace aqemu::vec;
    AQ_REQUIRE_TYPE(Compare into a register, T, false, FLOATS, 0, FLOATS, FLOATS);
    const Form form = Repeated<isSetMask>(mask, 1, repeatParams);
    const Operand sources[] = {{src0, form.strides[1]}, {src1, form.strides[2]}};
    Irregular instruction("Compare", form, 8 * sizeof(T));
    if (instruction.repeats > 0) {
        Keep(aqemu::thisCore->compareMask, CompareRepeat<T>(instruction, sources, cmpMode, 0));
    }
    // The ascend950 has no such register, and the scalar unit keeps the mask.
    if constexpr (aqemu::ARCH == 3510) {
        aqemu::Stall<aqemu::Pipe::V>();
    }
}

template <typename T>
AQ_INLINE void GetCmpMask(const LocalTensor<T>& dst)
{
    using namespace aqemu::vec;
    Irregular("GetCmpMask", WholeRepeats(1), 16).Write(dst, 0, Kept(aqemu::thisCore->compareMask), 0, 16, 16);
    StallForCompareMask();
}

template <typename T>
AQ_INLINE void SetCmpMask(const LocalTensor<T>& src)
{
    aqemu::Issue(aqemu::Pipe::V, "SetCmpMask");
    aqemu::vec::Row row;
    aqemu::Sanitizer().Read(aqemu::Reach("SetCmpMask", src, 16, 16), row.data, row.undefined, 16);
    aqemu::vec::Keep(aqemu::thisCore->compareMask, row);
    aqemu::vec::StallForCompareMask();
}

#if __NPU_ARCH__ == 3510
#define AQ_SIDES Side<0, config.scalarTensorIndex>(src0, src1), Side<1, config.scalarTensorIndex>(src0, src1)
#define AQ_SIDES_TEMPLATE(...)                                                                              \
    template <typename T0 = BinaryDefaultType, typename T1 = BinaryDefaultType,                             \
              __VA_ARGS__ AQ_CONFIG(BinaryConfig) config = DEFAULT_BINARY_CONFIG, typename T2, typename T3, \
              typename T4>
#define AQ_COMPARE_ON_EITHER_SIDE(Name)                                                                             \
    AQ_SIDES_TEMPLATE(bool isSetMask = true, )                                                                      \
    AQ_INLINE void Name(const T2& dst, const T3& src0, const T4& src1, CMPMODE cmpMode, uint32_t count)             \
    {                                                                                                               \
        using namespace aqemu::vec;                                                                                 \
        CompareOf<ElementOfSides<T3, T4>, true, true>(Counted(count), dst, AQ_SIDES, cmpMode);                      \
    }                                                                                                               \
    AQ_SIDES_TEMPLATE(bool isSetMask = true, )                                                                      \
    AQ_INLINE void Name(const T2& dst, const T3& src0, const T4& src1, CMPMODE cmpMode, aqemu::vec::ConstMask mask, \
                        aqemu::vec::Repeats repeatTime, const UnaryRepeatParams& repeatParams)                      \
    {                                                                                                               \
        using namespace aqemu::vec;                                                                                 \
        const Form form = Repeated<isSetMask>(mask, repeatTime, repeatParams);                                      \
        CompareOf<ElementOfSides<T3, T4>, false, true>(form, dst, AQ_SIDES, cmpMode);                               \
    }
#else
#define AQ_COMPARE_ON_EITHER_SIDE(Name)
#endif

#define AQ_COMPARE_WITH_SCALAR(Name)                                                                                \
    template <typename T, typename U>                                                                               \
    AQ_INLINE void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const T src1Scalar, CMPMODE cmpMode, \
                        uint32_t count)                                                                             \
    {                                                                                                               \
        using namespace aqemu::vec;                                                                                 \
        CompareOf<T, true, true>(Counted(count), dst, src0, Value(src1Scalar), cmpMode);                            \
    }                                                                                                               \
    template <typename T, typename U, bool isSetMask = true>                                                        \
    AQ_INLINE void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const T src1Scalar, CMPMODE cmpMode, \
                        aqemu::vec::ConstMask mask, aqemu::vec::Repeats repeatTime,                                 \
                        const UnaryRepeatParams& repeatParams)                                                      \
    {                                                                                                               \
        using namespace aqemu::vec;                                                                                 \
        const Form form = Repeated<isSetMask>(mask, repeatTime, repeatParams);                                      \
        CompareOf<T, false, true>(form, dst, src0, Value(src1Scalar), cmpMode);                                     \
    }                                                                                                               \
    AQ_COMPARE_ON_EITHER_SIDE(Name)

AQ_COMPARE_WITH_SCALAR(Compares)
AQ_COMPARE_WITH_SCALAR(CompareScalar)

// Select sets the mask whatever isSetMask says.
#define AQ_SELECT(Dst, U, Src0, Src1, COUNTED_TEMPLATE, MASKED_TEMPLATE, ...)                                          \
    COUNTED_TEMPLATE AQ_INLINE void Select(const Dst& dst, const LocalTensor<U>& selMask, const Src0& src0, Src1 src1, \
                                           SELMODE selMode, uint32_t count)                                            \
    {                                                                                                                  \
        using namespace aqemu::vec;                                                                                    \
        SelectOf<true>(Counted(count), dst, selMask, __VA_ARGS__, selMode);                                            \
    }                                                                                                                  \
    MASKED_TEMPLATE AQ_INLINE void Select(const Dst& dst, const LocalTensor<U>& selMask, const Src0& src0, Src1 src1,  \
                                          SELMODE selMode, aqemu::vec::Mask mask, aqemu::vec::Repeats repeatTime,      \
                                          const BinaryRepeatParams& repeatParams)                                      \
    {                                                                                                                  \
        using namespace aqemu::vec;                                                                                    \
        SelectOf<false>(Repeated<true>(mask, repeatTime, repeatParams), dst, selMask, __VA_ARGS__, selMode);           \
    }
#define AQ_SELECT_TEMPLATE(...) template <typename T, typename U __VA_ARGS__>

// clang-format off
AQ_SELECT(LocalTensor<T>, U, LocalTensor<T>, const LocalTensor<T>&,
          AQ_SELECT_TEMPLATE(), AQ_SELECT_TEMPLATE(, bool isSetMask = true), src0, src1)
AQ_SELECT(LocalTensor<T>, U, LocalTensor<T>, T,
          AQ_SELECT_TEMPLATE(), AQ_SELECT_TEMPLATE(, bool isSetMask = true), src0, Value(src1))
#if __NPU_ARCH__ == 3510
AQ_SELECT(T2, T1, T3, const T4&, AQ_SIDES_TEMPLATE(), AQ_SIDES_TEMPLATE(bool isSetMask = true, ), AQ_SIDES)
#endif
// clang-format on

// SetCmpMask has given the bits, or in VSEL_TENSOR_TENSOR_MODE their address.
template <typename T, SELMODE selMode>
AQ_INLINE void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                      aqemu::vec::Repeats repeatTime, const BinaryRepeatParams& repeatParams)
{
    using namespace aqemu::vec;
    RequireSelect<T, uint8_t, false>();
    static_assert(selMode != SELMODE::VSEL_TENSOR_SCALAR_MODE, "Select takes selMask and one tensor in this mode");
    const Form form = Repeated<false>(Mask(MASK_PLACEHOLDER), repeatTime, repeatParams);
    if constexpr (selMode == SELMODE::VSEL_CMPMASK_SPR) {
        SelectRows(form, nullptr, false, dst, src0, src1);
    } else {
        uint8_t* ub = aqemu::thisCore->ub;
        const uint32_t offset = FromCompareMask<uint32_t>("selMask's address") % aqemu::UB_SPAN;
        const aqemu::LocalView selMask = {ub + offset, ub, ub + aqemu::thisCore->ubBytes};
        SelectRows(form, &selMask, true, dst, src0, src1);
    }
}

// SetCmpMask has given the scalar.
template <typename T, typename U>
AQ_INLINE void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
                      aqemu::vec::Repeats repeatTime, const BinaryRepeatParams& repeatParams)
{
    using namespace aqemu::vec;
    RequireSelect<T, U, false>();
    SelectRows(Repeated<false>(Mask(MASK_PLACEHOLDER), repeatTime, repeatParams), &selMask, true, dst, src0,
               Value(FromCompareMask<T>("scalar")));
}

}  // namespace AscendC
