// A 256-byte register as host vectors, and the few ways in which instructions read and write one. An instruction that
// is built from these is checked without more ado: they carry along which bytes are undefined, and which loads a value
// comes from.
#pragma once

#include "../fast/prefetch.h"
#include "../language.h"
#include "enums.h"
#include "timed.h"

namespace aqemu {

constexpr int PARTS = REGISTER_BYTES / VECTOR_BYTES;

struct Plane {
    Bytes part[PARTS];
};

struct Shadow {
    AQ_INLINE Shadow() { std::memset(&undefined, 0xFF, sizeof(undefined)); }

    Plane undefined;
    Lineage lineage;
    uint64_t maker = 0;  // the instruction that wrote it
};

// Kernels reinterpret a register by casting its reference, so every element type has this one layout.
struct Register : Plane {
#if AQ_CHECKED
    AQ_INLINE Register() : Plane() {}
    Shadow shadow;
#else
    static Shadow shadow;  // never defined: only code under `if constexpr (CHECKED)` names it
#endif
};

// Twice as many elements: reg[0] has the low half of each, and reg[1] the high half. Its mask has a lane for each half
// of reg[0]. See pair.h.
struct RegisterPair {
    Register reg[2];
};

// All ones in each lane of type T whose lowest byte is all ones.
template <typename T>
AQ_INLINE Bytes SpreadLowestByte(Bytes bytes)
{
    constexpr int REST = 8 * sizeof(T) - 8;
    return (Bytes)((Vec<std::make_signed_t<BitsOf<T>>>)((Vec<BitsOf<T>>)bytes << REST) >> REST);
}

// All ones in each lane of type T that has any byte set.
template <typename T>
AQ_INLINE Bytes SpreadAnyByte(Bytes bytes)
{
    return (Bytes)((Vec<BitsOf<T>>)bytes != 0);
}

// The hardware has one mask bit for each byte of a register, and an element obeys the bit of its lowest byte. Here a
// bit is a byte, 00 or FF. A constant mask therefore folds into the instructions that use it, and a full one is free.
struct Mask : Register {
    // All ones in the lanes of the selected elements.
    template <typename T>
    AQ_INLINE Bytes Lanes(int index) const
    {
        return SpreadLowestByte<T>(part[index]);
    }
};

AQ_INLINE Bytes Blend(Bytes lanes, Bytes selected, Bytes others) { return (selected & lanes) | (others & ~lanes); }

// For an instruction that fits none of the forms below. It calls this before it writes dst, which may be a source.
// undefinedPart(i) gives the undefined bytes of part i of the result.
template <typename Function, typename... Sources>
AQ_INLINE void Trace(Register& dst, [[maybe_unused]] Function undefinedPart, [[maybe_unused]] const Sources&... sources)
{
    if constexpr (CHECKED) {
        AQ_TIMED({"a step of an instruction"});
        RegisterFlow& flow = EventStream().registerFlow;
        (Consume(flow, sources.shadow.maker), ...);
        Shadow shadow;
        shadow.maker = flow.serial;
        for (int i = 0; i < PARTS; ++i) {
            shadow.undefined.part[i] = undefinedPart(i);
        }
        (shadow.lineage.Add(sources.shadow.lineage), ...);
        dst.shadow = shadow;
    }
}

AQ_INLINE Bytes Undefined([[maybe_unused]] const Register& source, [[maybe_unused]] int index)
{
    if constexpr (CHECKED) {
        return source.shadow.undefined.part[index];
    }
    return Bytes{};
}

// dst = part(i), from no other register.
template <typename Function>
AQ_INLINE void Generate(Register& dst, Function part)
{
    Trace(dst, [](int) AQ_LAMBDA { return Bytes{}; });
    AQ_UNROLL
    for (int i = 0; i < PARTS; ++i) {
        dst.part[i] = (Bytes)part(i);
    }
}

AQ_INLINE Register Zeros()
{
    Register zeros;
    Generate(zeros, [](int) AQ_LAMBDA { return Bytes{}; });
    return zeros;
}

AQ_INLINE Mask FullMask()
{
    Mask mask;
    Generate(mask, [](int) AQ_LAMBDA { return ~Bytes{}; });
    return mask;
}

// dst = function(sources...) in the lanes of type T that the mask selects. The function takes and gives vectors of
// Operand. An undefined byte spoils its whole Operand, so bitwise instructions pass uint8_t.
template <typename T, AscendC::Reg::MaskMergeMode mode, typename Operand = T, typename Function, typename... Sources>
AQ_INLINE void MapLanes(Register& dst, const Mask& mask, Function function, const Sources&... sources)
{
    constexpr bool MERGING = mode == AscendC::Reg::MaskMergeMode::MERGING;
    const auto undefinedPart = [&](int i) AQ_LAMBDA {
        const Bytes spoilt = SpreadAnyByte<Operand>((Bytes{} | ... | Undefined(sources, i)));
        return Blend(mask.Lanes<T>(i), spoilt, MERGING ? Undefined(dst, i) : Bytes{}) |
               SpreadLowestByte<T>(Undefined(mask, i));
    };
    Trace(dst, undefinedPart, mask, MERGING ? dst : static_cast<const Register&>(mask), sources...);
    AQ_UNROLL
    for (int i = 0; i < PARTS; ++i) {
        const Bytes result = (Bytes)function((Vec<Operand>)sources.part[i]...);
        dst.part[i] = Blend(mask.Lanes<T>(i), result, MERGING ? dst.part[i] : Bytes{});
    }
}

template <typename Lane, AscendC::Reg::MaskMergeMode mode>
AQ_INLINE void CopyLanes(Register& dst, const Register& src, const Mask& mask)
{
    MapLanes<Lane, mode, uint8_t>(dst, mask, [](Bytes bytes) AQ_LAMBDA { return bytes; }, src);
}

// For instructions that only move bytes: move(Plane& result, const Plane&... sources) fills in a result of zeros.
template <typename Function, typename... Sources>
AQ_INLINE void Rearrange(Register& dst, Function move, const Sources&... sources)
{
    Plane result = {};
    move(result, static_cast<const Plane&>(sources)...);
    if constexpr (CHECKED) {
        Plane undefined = {};
        move(undefined, sources.shadow.undefined...);
        Trace(dst, [&](int i) AQ_LAMBDA { return undefined.part[i]; }, sources...);
    }
    static_cast<Plane&>(dst) = result;
}

AQ_INLINE Bytes LoadVector(const void* base, int index)
{
    Bytes value;
    std::memcpy(&value, static_cast<const uint8_t*>(base) + index * VECTOR_BYTES, VECTOR_BYTES);
    return value;
}

// Starts a load or a store.
AQ_INLINE void IssueAt(const char* name, const void* address, size_t alignment)
{
    Issue(Pipe::V, name);
    CheckAlignment(name, address, alignment);
}

// Fills the first bytes of dst from UB, and the rest with zeros. The instruction has been issued. `owner` is the
// register that the kernel named: accesses through one register keep their order.
template <size_t bytes>
AQ_INLINE void LoadBytes(Register& dst, const void* src, [[maybe_unused]] const Register& owner)
{
    Generate(dst, [](int) AQ_LAMBDA { return Bytes{}; });
    if constexpr (CHECKED) {
        dst.shadow.lineage = Sanitizer().LoadRegister(&owner, src, dst.part, &dst.shadow.undefined, bytes);
#if AQ_VECTOR_BYTES == 64 && defined(__AVX512F__)
    } else if constexpr (bytes == 32) {
        // g++ would go through the stack, and then wait for its own stores.
        asm("vmovups %1, %t0" : "=v"(dst.part[0]) : "m"(*static_cast<const uint8_t (*)[bytes]>(src)));
#endif
    } else if constexpr (bytes < VECTOR_BYTES) {
        Bytes first = {};
        std::memcpy(&first, src, bytes);
        dst.part[0] = first;
    } else {
        PrefetchNextCopy<bytes>(src);
        AQ_UNROLL
        for (size_t i = 0; i < bytes / VECTOR_BYTES; ++i) {
            dst.part[i] = LoadVector(src, i);
        }
    }
}

// Stores those of the first bytes of src whose byte in `selected` is FF.
template <size_t bytes>
AQ_INLINE void StoreBytes(void* dst, const Register& src, const Register& selected,
                          [[maybe_unused]] const Register& owner)
{
    if constexpr (CHECKED) {
        // An undefined mask bit may select its byte, so that byte cannot be trusted afterwards.
        Plane touched;
        Plane undefined;
        for (int i = 0; i < PARTS; ++i) {
            touched.part[i] = selected.part[i] | Undefined(selected, i);
            undefined.part[i] = Undefined(src, i) | Undefined(selected, i);
        }
        Consume(EventStream().registerFlow, src.shadow.maker);
        Consume(EventStream().registerFlow, selected.shadow.maker);
        Lineage lineage = src.shadow.lineage;
        lineage.Add(selected.shadow.lineage);
        Sanitizer().StoreRegister(&owner, lineage, dst, src.part, &undefined, &touched, bytes);
    } else {
        // UB belongs to one core, so writing back the bytes that are not selected is harmless.
        constexpr size_t PIECE = bytes < VECTOR_BYTES ? bytes : VECTOR_BYTES;
        if constexpr (bytes >= CACHE_LINE) {
            PrefetchNextCopy<bytes>(dst);
        }
        AQ_UNROLL
        for (size_t i = 0; i < bytes / PIECE; ++i) {
            Bytes merged = {};
            std::memcpy(&merged, static_cast<uint8_t*>(dst) + i * PIECE, PIECE);
            merged = Blend(selected.part[i], src.part[i], merged);
            std::memcpy(static_cast<uint8_t*>(dst) + i * PIECE, &merged, PIECE);
        }
    }
}

// An instruction's element type. Its first template argument may repeat the type, but not contradict it.
template <typename Stated, typename Tensor>
struct Element {
    using Type = typename Tensor::ActualT;
    static_assert(IS_ONE_OF<Stated, AscendC::Reg::DefaultType, Type>,
                  "the template argument is not the register's type");
};

template <typename Stated, typename Tensor>
using ElementOf = typename Element<Stated, Tensor>::Type;

template <typename T>
constexpr bool IS_REGISTER_SIZE = sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8;

}  // namespace aqemu

#if __NPU_ARCH__ == 3510
namespace AscendC {
namespace Reg {

template <typename T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor : std::conditional_t<regTrait.REG_NUM == 2, aqemu::RegisterPair, aqemu::Register>,
                   aqemu::VectorFunction {
    static_assert(std::is_integral_v<T> || std::is_same_v<T, float> ||
                      (aqemu::IS_DEVICE_SCALAR<T> && !std::is_same_v<T, int4b_t>),
                  "RegTensor does not take this type");
    static_assert(regTrait.REG_NUM == 1 || (regTrait.REG_NUM == 2 && (sizeof(T) == 8 || std::is_same_v<T, complex32>)),
                  "RegTraitNumTwo takes complex32 and 64-bit elements");
    using ActualT = T;
    static constexpr RegTrait trait = regTrait;
    static constexpr int REG_NUM = regTrait.REG_NUM;
};

using MaskReg = aqemu::Mask;

}  // namespace Reg

namespace MicroAPI = Reg;

}  // namespace AscendC
#endif
