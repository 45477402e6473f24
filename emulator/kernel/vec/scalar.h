// Arithmetic and logic between a tensor and a scalar, and shifts.
#pragma once

#include "arithmetic.h"

// CANN declares each form twice, the second time with a type for the scalar.
#define AQ_SCALAR_FORMS(Name, U, ...)                                                                                 \
    template <__VA_ARGS__>                                                                                            \
    AQ_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const U& scalarValue,                   \
                        const int32_t& count)                                                                         \
    {                                                                                                                 \
        using namespace aqemu::vec;                                                                                   \
        Name##Of<T, true>(Counted<isSetMask>(count), dst, src, Value(scalarValue));                                   \
    }                                                                                                                 \
    template <__VA_ARGS__>                                                                                            \
    AQ_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const U& scalarValue,                   \
                        aqemu::vec::Mask mask, aqemu::vec::Repeats repeatTime, const UnaryRepeatParams& repeatParams) \
    {                                                                                                                 \
        using namespace aqemu::vec;                                                                                   \
        Name##Of<T, false>(Repeated<isSetMask>(mask, repeatTime, repeatParams), dst, src, Value(scalarValue));        \
    }

// The form with Void is for a kernel that takes the address, as in arithmetic.h.
#define AQ_ON_THE_RIGHT(Name)                                                                                      \
    namespace AscendC {                                                                                            \
    AQ_SCALAR_FORMS(Name, T, typename T, bool isSetMask = true)                                                    \
    template <typename T, bool isSetMask = true, typename Void>                                                    \
    AQ_INLINE Void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalarValue, uint64_t mask, \
                        uint8_t repeatTime, const UnaryRepeatParams& repeatParams)                                 \
    {                                                                                                              \
        Name<T, isSetMask>(dst, src, scalarValue, mask, repeatTime, repeatParams);                                 \
    }                                                                                                              \
    AQ_SCALAR_FORMS(Name, U, typename T, typename U, bool isSetMask = true,                                        \
                    std::enable_if_t<std::is_same_v<T, U>, bool> = true)                                           \
    }

#define AQ_EITHER_SIDE_TEMPLATE                                      \
    template <typename T = BinaryDefaultType, bool isSetMask = true, \
              AQ_CONFIG(BinaryConfig) config = DEFAULT_BINARY_CONFIG, typename U, typename S, typename V>

#define AQ_EITHER_SIDE_CALL(Name, counted, form)                                                         \
    using namespace aqemu::vec;                                                                          \
    const LocalTensor<ElementOfSides<S, V>>& result = dst;                                               \
    Name##Of<ElementOfSides<S, V>, counted>(form, result, Side<0, config.scalarTensorIndex>(src0, src1), \
                                            Side<1, config.scalarTensorIndex>(src0, src1))

#define AQ_ON_EITHER_SIDE(Name)                                                                                        \
    namespace AscendC {                                                                                                \
    AQ_EITHER_SIDE_TEMPLATE AQ_INLINE void Name(const U& dst, const S& src0, const V& src1, const int32_t& count)      \
    {                                                                                                                  \
        AQ_EITHER_SIDE_CALL(Name, true, Counted(count));                                                               \
    }                                                                                                                  \
    AQ_EITHER_SIDE_TEMPLATE AQ_INLINE void Name(const U& dst, const S& src0, const V& src1, aqemu::vec::Mask mask,     \
                                                aqemu::vec::Repeats repeatTime, const UnaryRepeatParams& repeatParams) \
    {                                                                                                                  \
        AQ_EITHER_SIDE_CALL(Name, false, Repeated<isSetMask>(mask, repeatTime, repeatParams));                         \
    }                                                                                                                  \
    }

// clang-format off
AQ_OPERATION(Adds, 0, lane::Add<T>(a, b, modes), BASIC | BF16, INTS8 | INTS64 | COMPLEX, BASIC, BASIC)
AQ_OPERATION(Muls, 0, lane::Mul<T>(a, b, modes), BASIC | BF16, INTS64 | COMPLEX, BASIC, BASIC)
AQ_OPERATION(Maxs, 0, lane::Max<T>(a, b, modes), BASIC | BF16, INTS8 | INTS64, BASIC, BASIC)
AQ_OPERATION(Mins, 0, lane::Min<T>(a, b, modes), BASIC | BF16, INTS8 | INTS64, BASIC, BASIC)
AQ_OPERATION(LeakyRelu, 0, lane::LeakyRelu<T>(a, b, modes), FLOATS, 0, FLOATS, FLOATS)
AQ_OPERATION(Subs, 0, lane::Sub<T>(a, b, modes), BASIC | BF16, INTS64 | COMPLEX)
AQ_OPERATION(Divs, 0, lane::Div<T>(a, b, modes), FLOATS, INTS64 | COMPLEX)
AQ_OPERATION(Ands, BITWISE | ZERO_DECIDES, a & b, INTS16, INTS64)
AQ_OPERATION(Ors, BITWISE | ONE_DECIDES, a | b, INTS16, INTS64)

AQ_ON_THE_RIGHT(Adds) AQ_ON_THE_RIGHT(Muls) AQ_ON_THE_RIGHT(Maxs) AQ_ON_THE_RIGHT(Mins) AQ_ON_THE_RIGHT(LeakyRelu)
AQ_ON_EITHER_SIDE(Subs) AQ_ON_EITHER_SIDE(Divs) AQ_ON_EITHER_SIDE(Ands) AQ_ON_EITHER_SIDE(Ors)
#if __NPU_ARCH__ == 3510
AQ_ON_EITHER_SIDE(Adds) AQ_ON_EITHER_SIDE(Muls) AQ_ON_EITHER_SIDE(Maxs) AQ_ON_EITHER_SIDE(Mins)
#endif

namespace aqemu::vec {
    // clang-format on

    // Rounding adds the last bit that was shifted out.
    template <typename T, bool left>
    AQ_INLINE void Shift(const char* name, const Form& form, const Operand& dst, const Operand& src,
                         const Operand& counts, bool rounds = false)
    {
        using Count = std::make_signed_t<T>;
        const auto compute = [&](Row* rows) AQ_LAMBDA {
            for (uint32_t at = 0; at < (counts.kind == Operand::VECTOR ? REGISTER_BYTES / sizeof(T) : 1); ++at) {
                const bool signless = counts.kind == Operand::VALUE && std::is_unsigned_v<T> && sizeof(T) < 8;
                if (!rows[2].IsUndefined(at, counts.bits)) {
                    CheckRange(name, "shift", signless ? int64_t(rows[2].Get<T>(at)) : rows[2].Get<Count>(at), 0,
                               ARCH == 3510 ? INT64_MAX : counts.bits);
                }
            }
            for (uint32_t i = 0; i < Row::PARTS; ++i) {
                const Bytes x = rows[1].part[i];
                const Bytes by = rows[2].part[i];
                rows[0].part[i] = left ? lane::ShiftLeft<T>(x, by) : lane::ShiftRight<T>(x, by);
                if (rounds && std::is_signed_v<T> && counts.value != 0) {
                    const Vec<T> lost = (Vec<T>)lane::ShiftRight<T>(x, (Bytes)((Vec<T>)by - 1)) & 1;
                    rows[0].part[i] = (Bytes)((Vec<T>)rows[0].part[i] + lost);
                }
            }
        };
        Map(name, form, compute, dst, src, counts);
    }

}  // namespace aqemu::vec

#define AQ_SHIFT(Name, left)                                                                                         \
    namespace aqemu::vec {                                                                                           \
    template <typename T, bool counted, typename... Each>                                                            \
    AQ_INLINE void Name##Of(const Form& form, const Each&... operands)                                               \
    {                                                                                                                \
        AQ_REQUIRE_TYPE(Name, T, counted, INTS16 | INTS32, INTS8 | INTS64, INTS16 | INTS32);                         \
        Shift<T, left>(#Name, form, operands...);                                                                    \
    }                                                                                                                \
    }                                                                                                                \
    AQ_ON_THE_RIGHT(Name)                                                                                            \
    namespace AscendC {                                                                                              \
    template <typename T, typename U>                                                                                \
    AQ_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<U>& src1,           \
                        const int32_t& count)                                                                        \
    {                                                                                                                \
        static_assert(aqemu::ARCH == 3510 && std::is_same_v<U, std::make_signed_t<T>>,                               \
                      "only the ascend950 has " #Name " by a tensor, whose type is signed and as wide as the data"); \
        aqemu::vec::Name##Of<T, true>(aqemu::vec::Counted(count), dst, src0, src1);                                  \
    }                                                                                                                \
    }

AQ_SHIFT(ShiftLeft, true)
AQ_SHIFT(ShiftRight, false)

namespace AscendC {

template <typename T, bool isSetMask = true>
AQ_INLINE void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalarValue,
                          aqemu::vec::Mask mask, aqemu::vec::Repeats repeatTime, const UnaryRepeatParams& repeatParams,
                          bool roundEn)
{
    using namespace aqemu::vec;
    AQ_CHECK(!roundEn || aqemu::ARCH == 2201, UNSUPPORTED, "this SoC's ShiftRight has no roundEn");
    ShiftRightOf<T, false>(Repeated<isSetMask>(mask, repeatTime, repeatParams), dst, src, Value(scalarValue), roundEn);
}

}  // namespace AscendC
