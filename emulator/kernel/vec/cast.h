// Conversions of tensors.
#pragma once

#include "../cast_table.h"
#include "engine.h"

namespace aqemu::vec {

// clang-format off
template <typename T> struct Component { using Type = T; };
template <typename T> struct Component<Complex<T>> { using Type = T; };
// clang-format on

// A Row's elements are dense, so they move to their lanes and back. convert(lanes) works as Convert does.
template <typename To, typename From, typename Function>
AQ_INLINE void ConvertRow(Row& to, const Row& from, Function convert)
{
    using Lane = CastLane<typename Component<To>::Type, typename Component<From>::Type>;
    U32 lanes[Row::PARTS] = {};
    auto* bytes = reinterpret_cast<uint8_t*>(lanes);
    for (uint32_t lane = 0; lane < REGISTER_BYTES / Lane::BYTES; ++lane) {
        std::memcpy(bytes + lane * Lane::BYTES, from.data + lane * Lane::FROM_BYTES, Lane::FROM_BYTES);
    }
    convert(lanes);
    for (uint32_t lane = 0; lane < REGISTER_BYTES / Lane::BYTES; ++lane) {
        std::memcpy(to.data + lane * Lane::TO_BYTES, bytes + lane * Lane::BYTES, Lane::TO_BYTES);
    }
}

template <typename To, typename From, typename Function>
AQ_INLINE void MapCastLanes(const char* name, const Form& form, const AscendC::LocalTensor<To>& dst,
                            const AscendC::LocalTensor<From>& src, Function convert)
{
    Map(name, form, [&](Row* rows) AQ_LAMBDA { ConvertRow<To, From>(rows[0], rows[1], convert); }, dst, src);
}

// From int32_t to half.
AQ_INLINE void Dequantize(U32 (&lanes)[Row::PARTS])
{
    AQ_CHECK(thisCore->hasDeqScale, STATE, "Cast from int32_t to half multiplies by a scale: call SetDeqScale first");
    const F32 scale = DecodeHalf(Splat<uint32_t>(thisCore->deqScale));
    for (U32& part : lanes) {
        part = EncodeHalf(DecodeElement<int32_t>(part) * scale, OverflowUnder(thisCore->ctrl, false).floats);
    }
}

// A tensor's round mode is a run-time value. Only those in `modes` are compiled.
template <typename To, typename From, cast::Modes modes, int... each>
AQ_INLINE void ConvertInMode(U32 (&lanes)[Row::PARTS], RoundMode chosen, Overflow overflow,
                             std::integer_sequence<int, each...>)
{
    const auto attempt = [&](auto mode) AQ_LAMBDA {
        if constexpr ((modes & cast::Only(mode.value)) != 0) {
            if (chosen == mode.value) {
                Convert<To, From, RoundingOf(mode.value)>(lanes, overflow);
            }
        }
    };
    (attempt(std::integral_constant<RoundMode, RoundMode(each)>()), ...);
}

template <typename To, typename From>
AQ_INLINE void Cast(const AscendC::LocalTensor<To>& dst, const AscendC::LocalTensor<From>& src, RoundMode mode,
                    const Form& form)
{
    constexpr cast::Modes MODES = cast::SUPPORT<From, To>.tensor;
    static_assert(MODES != 0, "this SoC has no Cast for this pair of types");
    static constexpr const char* NAMES[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD", "HYBRID"};
    AQ_CHECK(MODES & cast::Only(mode), UNSUPPORTED, "this SoC has no Cast with CAST_%s for this pair of types",
             int(mode) < 8 ? NAMES[int(mode)] : "UNKNOWN");
    if constexpr (std::is_same_v<From, int32_t> && std::is_same_v<To, half>) {
        MapCastLanes("Cast", form, dst, src, Dequantize);
    } else if constexpr (MODES != 0) {
        // Where the instruction behind the call has no choice of saturation, CTRL does not give it one.
        using FromPart = typename Component<From>::Type;
        using ToPart = typename Component<To>::Type;
        constexpr bool SATURATES = (cast::SUPPORT<FromPart, ToPart>.reg & cast::SAT) != 0;
        MapCastLanes("Cast", form, dst, src, [mode](U32(&lanes)[Row::PARTS]) AQ_LAMBDA {
            const Overflow overflow = SATURATES ? OverflowUnder(thisCore->ctrl, true) : UNSATURATED_FLOATS;
            ConvertInMode<ToPart, FromPart, MODES>(lanes, mode, overflow, std::make_integer_sequence<int, 8>());
        });
    }
}

template <bool isSetMask, typename To, typename From>
AQ_INLINE Form RepeatedCast(ConstMask mask, aqemu::vec::Repeats repeatTime, const AscendC::UnaryRepeatParams& params)
{
    static_assert(!IS_ONE_OF<To, double, complex32, complex64> && !IS_ONE_OF<From, double, complex32, complex64>,
                  "Cast takes double and complex types only with a count");
    return Repeated<isSetMask>(mask, repeatTime, params);
}

}  // namespace aqemu::vec

namespace AscendC {

template <typename T, typename U>
AQ_INLINE void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& roundMode,
                    const uint32_t count)
{
    aqemu::vec::Cast(dst, src, roundMode, aqemu::vec::Counted(count));
}

template <typename T, typename U, bool isSetMask = true>
AQ_INLINE void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& roundMode,
                    aqemu::vec::ConstMask mask, aqemu::vec::Repeats repeatTime, const UnaryRepeatParams& repeatParams)
{
    aqemu::vec::Cast(dst, src, roundMode, aqemu::vec::RepeatedCast<isSetMask, T, U>(mask, repeatTime, repeatParams));
}

template <typename T, RoundMode roundMode>
AQ_INLINE void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t count)
{
    using namespace aqemu;
    static_assert(ARCH == 3510 && IS_ONE_OF<T, half, aqemu::bfloat16_t, float>,
                  "only the ascend950 has Truncate, for half, bfloat16_t and float");
    static_assert((cast::FIVE & cast::Only(roundMode)) != 0, "Truncate lacks this RoundMode");
    vec::MapCastLanes("Truncate", vec::Counted(count), dst, src, [](U32(&lanes)[vec::Row::PARTS]) AQ_LAMBDA {
        Convert<T, T, RoundingOf(roundMode)>(lanes, OverflowUnder(thisCore->ctrl, false));
    });
}

AQ_INLINE void SetDeqScale(half scale)
{
    aqemu::thisCore->deqScale = scale.bits;
    aqemu::thisCore->hasDeqScale = true;
}

}  // namespace AscendC
