// Making masks, and computing with them.
#pragma once

#include "elements.h"

namespace aqemu {

constexpr int MASK_BYTES = REGISTER_BYTES / 8;

template <typename T>
AQ_INLINE Mask FirstElements(uint32_t count)
{
    using Lane = BitsOf<T>;
    constexpr uint32_t LANES = REGISTER_BYTES / sizeof(T);
    const Lane last = static_cast<Lane>((count < LANES ? count : LANES) - 1);
    const Lane bit = count == 0 ? 0 : 0xFF;
    Mask mask;
    Generate(mask, [&](int i) AQ_LAMBDA {
        const Vec<Lane> index = LaneNumbers<Lane>() + static_cast<Lane>(i * LANES / PARTS);
        return (Vec<Lane>)(index <= last) & bit;
    });
    return mask;
}

// How many leading elements a pattern selects.
constexpr uint32_t LeadingElements(AscendC::Reg::MaskPattern pattern, uint32_t lanes)
{
    const uint32_t counts[] = {lanes, 1, 2, 3, 4, 8, 16, 32, 64, 128, lanes, lanes, lanes / 2, lanes / 4, 0, 0};
    return counts[static_cast<int>(pattern)];
}

// What one lane of the mask covers.
template <typename T, const AscendC::Reg::RegTrait& trait>
using MaskLane = LaneOf<AscendC::Reg::RegTensor<T, trait>>;

// The mask in which each bit of `packed`, from byte `first` on, is repeated `times` times.
template <int times>
AQ_INLINE Mask MaskOfBits(const Register& packed, int first = 0)
{
    const auto expand = [first](Plane& flags, const Plane& bits) AQ_LAMBDA {
        constexpr int WORDS = VECTOR_BYTES / 8;
        AQ_UNROLL
        for (int i = 0; i < PARTS / times; ++i) {
            Vec<uint64_t> copies = {};
            for (int word = 0; word < WORDS; ++word) {
                const int at = first + i * WORDS + word;
                copies[word] = bits.part[at / VECTOR_BYTES][at % VECTOR_BYTES] * 0x0101010101010101ULL;
            }
            flags.part[i] = (Bytes)((Bytes)(copies & 0x8040201008040201ULL) != 0);
        }
    };
    Mask mask;
    Rearrange(mask, expand, packed);
    for (int done = 1; done < times; done *= 2) {
        Zip<uint8_t, 0>(mask, mask, mask);
    }
    return mask;
}

// Every `step`th bit of a mask, packed as UB holds them.
template <int step>
AQ_INLINE Register BitsOfMask(const Mask& mask)
{
    Register kept = mask;
    for (int done = 1; done < step; done *= 2) {
        PackLowHalves<uint8_t>(kept, kept);
    }
    const Elements<uint64_t> flags(kept);
    Elements<uint8_t> bits;
    for (int i = 0; i < MASK_BYTES / step; ++i) {
        bits.value[i] = (flags.value[i] & 0x8040201008040201ULL) * 0x0101010101010101ULL >> 56;
        bits.SpoilIf(flags.IsUndefined(i), i);
    }
    bits.DependOn(flags);
    bits.Give(kept);
    return kept;
}

// dst = function(sources...) on every bit. An undefined bit of a source spoils only the results that depend on it, so
// masks of valid lanes can clean masks that were computed from a tile's padding.
template <typename Function>
AQ_INLINE void MapBits(Mask& dst, Function function, const Mask& a, const Mask& b, const Mask& c)
{
    AQ_TIMED({"mask"});
    const auto undefinedPart = [&](int i) AQ_LAMBDA {
        const Bytes result = function(a.part[i], b.part[i], c.part[i]);
        Bytes varies = {};
        for (int flips = 1; flips < 8; ++flips) {
            const auto flipped = [&](const Mask& source, int bit) AQ_LAMBDA {
                return flips & bit ? source.part[i] ^ Undefined(source, i) : source.part[i];
            };
            varies |= result ^ function(flipped(a, 1), flipped(b, 2), flipped(c, 4));
        }
        return varies;
    };
    Trace(dst, undefinedPart, a, b, c);
    AQ_UNROLL
    for (int i = 0; i < PARTS; ++i) {
        dst.part[i] = function(a.part[i], b.part[i], c.part[i]);
    }
}

}  // namespace aqemu

namespace AscendC::Reg {

template <typename T, MaskPattern mode = MaskPattern::ALL, const RegTrait& regTrait = RegTraitNumOne>
AQ_INLINE MaskReg CreateMask()
{
    AQ_TIMED({"mask"});
    using namespace aqemu;
    using Lane = MaskLane<T, regTrait>;
    constexpr uint32_t LANES = REGISTER_BYTES / sizeof(Lane);
    static_assert(LeadingElements(mode, LANES) <= LANES,
                  "CreateMask: this MaskPattern is longer than a register of this type");
    if constexpr (mode == MaskPattern::M3 || mode == MaskPattern::M4) {
        Elements<Lane> flags;
        for (uint32_t i = 0; i < LANES; i += mode == MaskPattern::M3 ? 3 : 4) {
            flags.value[i] = 0xFF;
        }
        Mask mask;
        flags.Give(mask);
        return mask;
    } else {
        return FirstElements<Lane>(LeadingElements(mode, LANES));
    }
}

template <typename T, const RegTrait& regTrait = RegTraitNumOne>
AQ_INLINE MaskReg UpdateMask(uint32_t& scalarValue)
{
    AQ_TIMED({"mask"});
    using Lane = aqemu::MaskLane<T, regTrait>;
    constexpr uint32_t LANES = aqemu::REGISTER_BYTES / sizeof(Lane);
    const uint32_t count = scalarValue;
    scalarValue = count < LANES ? 0 : count - LANES;
    return aqemu::FirstElements<Lane>(count);
}

// From the bits in one of the register's 16 or 32 pieces.
template <typename T = DefaultType, int16_t offset, typename U>
AQ_INLINE void MaskGenWithRegTensor(MaskReg& dst, U& srcReg)
{
    AQ_TIMED({"MaskGenWithRegTensor"});
    constexpr int SIZE = sizeof(aqemu::ElementOf<T, U>);
    static_assert((SIZE == 2 || SIZE == 4) && U::REG_NUM == 1, "MaskGenWithRegTensor takes a type of 2 or 4 bytes");
    static_assert(0 <= offset && offset < 8 * SIZE, "MaskGenWithRegTensor: the offset lies outside the register");
    dst = aqemu::MaskOfBits<SIZE>(srcReg, offset * aqemu::MASK_BYTES / SIZE);
}

// From the mask of the tensor-level API.
template <typename T>
AQ_INLINE MaskReg MoveMask()
{
    AQ_TIMED({"mask"});
    using namespace aqemu;
    static_assert(sizeof(T) == 2 || sizeof(T) == 4, "MoveMask takes a type of 2 or 4 bytes");
    Register bits;
    Generate(bits, [](int) AQ_LAMBDA { return Vec<uint64_t>{thisCore->vectorMask[0], thisCore->vectorMask[1]}; });
    return MaskOfBits<sizeof(T)>(bits);
}

#define AQ_MASK_INSTRUCTION(Name, expression)                                                                  \
    AQ_INLINE void Name(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask)                             \
    {                                                                                                          \
        using aqemu::Bytes;                                                                                    \
        aqemu::MapBits(dst, [](Bytes a, Bytes b, Bytes m) AQ_LAMBDA { return expression; }, src0, src1, mask); \
    }

AQ_MASK_INSTRUCTION(And, (a & b & m))
AQ_MASK_INSTRUCTION(Or, ((a | b) & m))
AQ_MASK_INSTRUCTION(Xor, ((a ^ b) & m))
AQ_MASK_INSTRUCTION(Select, aqemu::Blend(m, a, b))

#undef AQ_MASK_INSTRUCTION

AQ_INLINE void Not(MaskReg& dst, MaskReg& src, MaskReg& mask)
{
    using aqemu::Bytes;
    aqemu::MapBits(dst, [](Bytes a, Bytes, Bytes m) AQ_LAMBDA { return ~a & m; }, src, src, mask);
}

AQ_INLINE void Move(MaskReg& dst, MaskReg& src, MaskReg& mask) { And(dst, src, src, mask); }

AQ_INLINE void Move(MaskReg& dst, MaskReg& src) { dst = src; }

template <typename T>
AQ_INLINE void Interleave(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1)
{
    AQ_TIMED({"mask rearrangement"});
    static_assert(aqemu::IS_REGISTER_SIZE<T> && sizeof(T) < 8, "Interleave of masks takes a type of 1, 2 or 4 bytes");
    aqemu::ZipBoth<T>(dst0, dst1, src0, src1);
}

template <typename T>
AQ_INLINE void DeInterleave(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1)
{
    AQ_TIMED({"mask rearrangement"});
    static_assert(aqemu::IS_REGISTER_SIZE<T> && sizeof(T) < 8, "DeInterleave of masks takes a type of 1, 2 or 4 bytes");
    aqemu::UnzipBoth<T>(dst0, dst1, src0, src1);
}

// The other half is zeros: CANN's 64-bit reductions rely on that.
template <HighLowPart part = HighLowPart::LOWEST>
AQ_INLINE void Pack(MaskReg& dst, MaskReg& src)
{
    AQ_TIMED({"mask rearrangement"});
    aqemu::PackLowHalves<uint8_t, part == HighLowPart::HIGHEST>(dst, src);
}

template <HighLowPart part = HighLowPart::LOWEST>
AQ_INLINE void UnPack(MaskReg& dst, MaskReg& src)
{
    AQ_TIMED({"mask rearrangement"});
    aqemu::Zip<uint8_t, part == HighLowPart::HIGHEST>(dst, src, aqemu::Zeros());
}

}  // namespace AscendC::Reg
