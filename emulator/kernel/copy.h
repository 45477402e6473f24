// Copies between GM and UB, and within UB.
#pragma once

#include "atomics.h"
#include "copy_params.h"
#include "fast/prefetch.h"
#include "fast/streaming.h"
#include "system.h"
#include "tensor.h"

namespace aqemu {

// For tile-sized pieces that are in the cache, this beats the string instruction that memcpy turns to.
inline void CopyBytes(uint8_t* dst, const uint8_t* src, size_t bytes)
{
    size_t at = 0;
    for (; at + REGISTER_BYTES <= bytes; at += REGISTER_BYTES) {
        AQ_UNROLL
        for (size_t part = 0; part < REGISTER_BYTES; part += VECTOR_BYTES) {
            Bytes value;
            std::memcpy(&value, src + at + part, VECTOR_BYTES);
            std::memcpy(dst + at + part, &value, VECTOR_BYTES);
        }
    }
    std::memcpy(dst + at, src + at, bytes - at);
}

// One block of a copy that has been issued.
AQ_INLINE void CopyToUb(uint8_t* ub, const uint8_t* gm, size_t bytes, size_t advance)
{
    if constexpr (CHECKED) {
        Sanitizer().Copy(ub, gm, bytes);
    } else {
        CopyBytes(ub, gm, bytes);
        Fast().repeatedTile = nullptr;
        ExpectNextCopy(ub, gm, bytes, advance);
    }
}

AQ_INLINE void CopyToGm(uint8_t* gm, const uint8_t* ub, size_t bytes, size_t advance)
{
    if constexpr (CHECKED) {
        CheckAtomicCopy(gm, bytes);
        Sanitizer().Copy(gm, ub, bytes);
    } else if (ctrl::AtomicTypeIn(thisCore->ctrl) != AtomicType::NONE) {
        Fast().team->MergeAtomically(gm, ub, bytes);
    } else if (!StreamRepeatedTile(gm, ub, bytes)) {
        CopyBytes(gm, ub, bytes);
        ExpectNextCopy(ub, gm, bytes, advance);
    }
}

// The ascend950 copies any type. The ascend910b's pages omit int4b_t and bool, which its header copies as bytes.
template <typename T>
constexpr bool IS_COPYABLE =
    ARCH == 3510 || (ARCH == 2201 && IS_ONE_OF<T, bfloat16_t, int4b_t, bool>) ||
    IS_ONE_OF<T, int8_t, uint8_t, int16_t, uint16_t, half, int32_t, uint32_t, float, int64_t, uint64_t, double>;

// The pieces of one copy. All is in bytes, and a pitch runs from one piece's start to the next one's.
struct Pieces {
    const char* name;
    uint32_t count;
    uint64_t bytes;
    uint64_t srcPitch;
    uint64_t dstPitch;

    AQ_INLINE uint64_t Span(uint64_t pitch) const { return (count - 1) * pitch + bytes; }
};

// What surrounds the pieces in UB, where they fill whole blocks.
struct Padding {
    uint32_t left = 0;
    uint32_t right = 0;
    bool lastOnly = false;
    bool defined = false;
    uint64_t pattern = 0;
};

// False if there is nothing to copy.
AQ_INLINE bool IssueCopy(Pipe pipe, const Pieces& pieces)
{
    constexpr uint32_t MAX_PIECES = 4095;
    const bool empty = pieces.count == 0 || pieces.bytes == 0;
    Issue(pipe, pieces.name);
    AQ_CHECK(pieces.count <= MAX_PIECES, ARGUMENT, "%s has a blockCount of %u, and the most is %u", pieces.name,
             pieces.count, MAX_PIECES);
    AQ_CHECK(ARCH != 2002 || !empty, ARGUMENT, "%s copies nothing, which the ascend310p does not define", pieces.name);
    return !empty;
}

inline void Pad(uint8_t* ub, size_t bytes, const Padding& padding)
{
    uint64_t data[2 * BLOCK_BYTES / sizeof(uint64_t)];
    std::fill_n(data, sizeof(data) / sizeof(uint64_t), padding.pattern);
    if constexpr (CHECKED) {
        uint8_t undefined[sizeof(data)];
        std::memset(undefined, padding.defined ? 0 : 0xFF, sizeof(undefined));
        Sanitizer().Write(ub, data, undefined, nullptr, bytes);
    } else if (padding.defined) {
        std::memcpy(ub, data, bytes);
    }
}

// copy(UB, GM) for each iteration of the ascend950's loop mode. Each is an instruction of its own to the sanitizer,
// because the device does not order iterations that overlap.
template <Pipe pipe, typename Gm, typename Copy>
AQ_INLINE void Iterate(LocalView ub, Gm* gm, const Pieces& pieces, uint64_t ubBytes, Copy copy)
{
    const CopyLoops& loops = thisCore->copyLoops[pipe == Pipe::MTE2];
    if (CHECKED && loops.on) {
        CheckAlignment("a copy in loop mode", gm, BLOCK_BYTES);
    }
    const uint64_t ubStart = reinterpret_cast<uint64_t>(ub.data);
    for (uint32_t outer = 0; outer < loops.outer.count; ++outer) {
        for (uint32_t inner = 0; inner < loops.inner.count && IssueCopy(pipe, pieces); ++inner) {
            ub.data = reinterpret_cast<uint8_t*>(ubStart + outer * loops.outer.ubPitch + inner * loops.inner.ubPitch);
            copy(Reach(pieces.name, ub, ubBytes), gm + outer * loops.outer.gmPitch + inner * loops.inner.gmPitch);
        }
    }
}

AQ_INLINE void CopyPiecesIn(const LocalView& dst, const void* src, const Pieces& pieces, const Padding& padding = {})
{
    const bool plain = !CHECKED && pieces.count == 1 && padding.left == 0 && !padding.defined;
    if (plain && !thisCore->copyLoops[true].on && SkipCopy(dst.data, static_cast<const uint8_t*>(src), pieces.bytes)) {
        return;
    }
    const uint64_t span = padding.left + pieces.Span(pieces.dstPitch) + padding.right;
    Iterate<Pipe::MTE2>(dst, static_cast<const uint8_t*>(src), pieces, span,
                        [&](uint8_t* ub, const uint8_t* gm) AQ_LAMBDA {
                            for (uint32_t piece = 0; piece < pieces.count; ++piece) {
                                const uint64_t begin = piece * pieces.dstPitch;
                                const uint64_t end = begin + padding.left + pieces.bytes;
                                CopyToUb(ub + begin + padding.left, gm + piece * pieces.srcPitch, pieces.bytes,
                                         pieces.count * pieces.srcPitch);
                                if ((CHECKED || padding.defined) && (!padding.lastOnly || piece + 1 == pieces.count)) {
                                    Pad(ub + begin, padding.left, padding);
                                    Pad(ub + end, RoundUpToBlock(end + padding.right) - end, padding);
                                }
                            }
                        });
}

AQ_INLINE void CopyPiecesOut(void* dst, const LocalView& src, const Pieces& pieces)
{
    const uint64_t span = pieces.Span(pieces.srcPitch);
    Iterate<Pipe::MTE3>(src, static_cast<uint8_t*>(dst), pieces, span, [&](const uint8_t* ub, uint8_t* gm) AQ_LAMBDA {
        for (uint32_t piece = 0; piece < pieces.count; ++piece) {
            CopyToGm(gm + piece * pieces.dstPitch, ub + piece * pieces.srcPitch, pieces.bytes,
                     pieces.count * pieces.dstPitch);
        }
    });
}

template <typename T>
AQ_INLINE void CopyPieces(const AscendC::LocalTensor<T>& dst, const AscendC::GlobalTensor<T>& src, const Pieces& pieces)
{
    CheckAlignment(pieces.name, src.GetPhyAddr(), sizeof(T));
    CopyPiecesIn(dst, AddressToCopy(src), pieces);
}

template <typename T>
AQ_INLINE void CopyPieces(const AscendC::GlobalTensor<T>& dst, const AscendC::LocalTensor<T>& src, const Pieces& pieces)
{
    CheckAlignment(pieces.name, dst.GetPhyAddr(), sizeof(T));
    CopyPiecesOut(AddressToCopy(dst), src, pieces);
}

AQ_INLINE void CopyPieces(const LocalView& dst, const LocalView& src, const Pieces& pieces)
{
    if (!IssueCopy(Pipe::V, pieces)) {
        return;
    }
    uint8_t* to = Reach(pieces.name, dst, pieces.Span(pieces.dstPitch));
    const uint8_t* from = Reach(pieces.name, src, pieces.Span(pieces.srcPitch));
    for (uint32_t piece = 0; piece < pieces.count; ++piece, to += pieces.dstPitch, from += pieces.srcPitch) {
        if constexpr (CHECKED) {
            Sanitizer().Copy(to, from, pieces.bytes);
        } else {
            std::memmove(to, from, pieces.bytes);
        }
    }
}

template <typename T>
AQ_INLINE Pieces WholeBlocks(uint16_t count, uint64_t blocks, uint16_t srcGap = 0, uint16_t dstGap = 0)
{
    static_assert(IS_COPYABLE<T>, "this SoC has no DataCopy for this type");
    return {"DataCopy", count, blocks * BLOCK_BYTES, (blocks + srcGap) * BLOCK_BYTES, (blocks + dstGap) * BLOCK_BYTES};
}

// The device would drop the rest of a count without a word. CANN's CPU debugging stops there too.
template <typename T>
AQ_INLINE Pieces CountedBlocks(uint32_t count)
{
    constexpr uint32_t PER_BLOCK = 8 * BLOCK_BYTES / ELEMENT_BITS<T>;
    AQ_CHECK(count % PER_BLOCK == 0, MISALIGNED,
             "DataCopy is given a count of %u, which is no multiple of 32 bytes, and would drop the last %u", count,
             count % PER_BLOCK);
    return WholeBlocks<T>(1, count / PER_BLOCK);
}

// Gaps are in bytes on the GM side and in 32-byte blocks on the UB side.
template <typename T, AscendC::PaddingMode mode, Pipe pipe>
AQ_INLINE Pieces UnalignedPieces(const AscendC::DataCopyExtParams& params, uint32_t paddingBytes = 0)
{
    constexpr bool COMPACT = mode == AscendC::PaddingMode::Compact;
    constexpr bool INWARDS = pipe == Pipe::MTE2;
    static_assert(IF_USED<ARCH != 2002, T>, "the ascend310p has no DataCopyPad");
    static_assert(ARCH == 2002 || IS_COPYABLE<T>, "this SoC has no DataCopyPad for this type");
    static_assert(ARCH == 3510 || !COMPACT, "only the ascend950 has DataCopyPad's Compact mode");
    const uint32_t bytes = params.blockLen;
    const int64_t gmGap = INWARDS ? params.srcStride : params.dstStride;
    const int64_t ubGap = COMPACT ? 0 : INWARDS ? params.dstStride : params.srcStride;
    AQ_CHECK(bytes < 1U << 21 && bytes % sizeof(T) == 0, ARGUMENT,
             "DataCopyPad has a blockLen of %u bytes; it must be a multiple of %zu below 2^21", bytes, sizeof(T));
    const int64_t leastGmGap = INWARDS ? -int64_t{bytes} : 0;
    AQ_CHECK(leastGmGap <= gmGap && gmGap < 1LL << 40, ARGUMENT,
             "DataCopyPad has a stride of %ld bytes in GM; it must be from %ld to 2^40 - 1", gmGap, leastGmGap);
    AQ_CHECK(ARCH != 3510 || (0 <= ubGap && ubGap <= UINT16_MAX), ARGUMENT,
             "DataCopyPad has a stride of %ld blocks in UB; it must be from 0 to 65535", ubGap);
    const uint64_t gmPitch = bytes + gmGap;
    const uint64_t ubPitch = COMPACT ? bytes : RoundUpToBlock(bytes + paddingBytes) + ubGap * BLOCK_BYTES;
    return {"DataCopyPad", params.blockCount, bytes, INWARDS ? gmPitch : ubPitch, INWARDS ? ubPitch : gmPitch};
}

template <typename T>
AQ_INLINE uint64_t PadBits(T value)
{
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof(T));
    return bits;
}

template <typename T, AscendC::PaddingMode mode>
AQ_INLINE Padding PaddingOf(const AscendC::DataCopyPadParams& params)
{
    Padding padding;
    padding.lastOnly = mode == AscendC::PaddingMode::Compact;
    if (!padding.lastOnly) {
        padding.left = params.leftPadding * sizeof(T);
        padding.right = params.rightPadding * sizeof(T);
    }
    AQ_CHECK(padding.left <= BLOCK_BYTES && padding.right <= BLOCK_BYTES, ARGUMENT,
             "DataCopyPad pads with %u bytes on the left and %u on the right, and the most is 32", padding.left,
             padding.right);
    // With no padding on either side, only the ascend950 fills the last block with the value, and only for isPad.
    const bool padded = padding.left + padding.right > 0;
    if (params.isPad) {
        thisCore->padValue = params.paddingValue;
    }
    padding.defined = params.isPad ? padded || ARCH == 3510 : padded && thisCore->padValueSet;
    if (params.isPad || padding.defined) {
        AQ_CHECK(sizeof(T) < 8 || thisCore->padValue == 0, ARGUMENT, "DataCopyPad can pad 64-bit types only with 0");
        constexpr uint64_t ELEMENT = ~0ULL >> (64 - 8 * sizeof(T));
        padding.pattern = (thisCore->padValue & ELEMENT) * (~0ULL / ELEMENT);
    }
    return padding;
}

template <typename T, AscendC::PaddingMode mode>
AQ_INLINE void CopyInPadded(const LocalView& dst, const T* src, const AscendC::DataCopyExtParams& params,
                            const AscendC::DataCopyPadParams& padParams)
{
    const Padding padding = PaddingOf<T, mode>(padParams);
    CopyPiecesIn(dst, src, UnalignedPieces<T, mode, Pipe::MTE2>(params, padding.left + padding.right), padding);
}

AQ_INLINE AscendC::DataCopyExtParams Widen(const AscendC::DataCopyParams& params)
{
    return {params.blockCount, params.blockLen, params.srcGap, params.dstGap, 0};
}

}  // namespace aqemu

namespace AscendC {

#define AQ_DATA_COPY(Dst, Src)                                                                                      \
    template <typename T>                                                                                           \
    AQ_INLINE void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& params)                     \
    {                                                                                                               \
        aqemu::CopyPieces(dst, src,                                                                                 \
                          aqemu::WholeBlocks<T>(params.blockCount, params.blockLen, params.srcGap, params.dstGap)); \
    }                                                                                                               \
    template <typename T>                                                                                           \
    AQ_INLINE void DataCopy(const Dst<T>& dst, const Src<T>& src, const uint32_t count)                             \
    {                                                                                                               \
        aqemu::CopyPieces(dst, src, aqemu::CountedBlocks<T>(count));                                                \
    }
AQ_DATA_COPY(LocalTensor, GlobalTensor)
AQ_DATA_COPY(GlobalTensor, LocalTensor)
AQ_DATA_COPY(LocalTensor, LocalTensor)
#undef AQ_DATA_COPY

template <typename T, PaddingMode mode = PaddingMode::Normal>
AQ_INLINE void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                           const DataCopyPadExtParams<T>& pad)
{
    aqemu::CopyInPadded<T, mode>(dst, AddressToCopy(src), params,
                                 {pad.isPad, pad.leftPadding, pad.rightPadding, aqemu::PadBits(pad.paddingValue)});
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
AQ_INLINE void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                           const DataCopyPadParams& pad)
{
    aqemu::CopyInPadded<T, mode>(dst, AddressToCopy(src), aqemu::Widen(params), pad);
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
AQ_INLINE void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params)
{
    aqemu::CopyPiecesOut(AddressToCopy(dst), src, aqemu::UnalignedPieces<T, mode, aqemu::Pipe::MTE3>(params));
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
AQ_INLINE void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params)
{
    DataCopyPad<T, mode>(dst, src, aqemu::Widen(params));
}

template <typename T, TPosition pos = TPosition::MAX>
AQ_INLINE void SetPadValue(T paddingValue)
{
    static_assert(aqemu::ARCH != 2002 && aqemu::IS_COPYABLE<T>, "this SoC has no SetPadValue for this type");
    static_assert(pos == TPosition::VECIN || pos == TPosition::VECOUT || pos == TPosition::MAX,
                  "SetPadValue's position is VECIN, VECOUT or MAX");
    aqemu::thisCore->padValue = aqemu::PadBits(paddingValue);
    aqemu::thisCore->padValueSet = true;
}

#if __NPU_ARCH__ == 3510
AQ_INLINE void SetLoopModePara(const LoopModeParams& params, DataCopyMVType type)
{
    const bool inwards = type == DataCopyMVType::OUT_TO_UB;
    const auto loop = [inwards](uint32_t count, uint64_t srcPitch, uint64_t dstPitch) AQ_LAMBDA {
        const aqemu::CopyLoop made = {count, inwards ? dstPitch : srcPitch, inwards ? srcPitch : dstPitch};
        AQ_CHECK(made.count < 1U << 21 && made.ubPitch < 1U << 21 && made.gmPitch < 1ULL << 40, ARGUMENT,
                 "SetLoopModePara takes sizes and strides in UB below 2^21, and strides in GM below 2^40");
        AQ_CHECK(made.ubPitch % aqemu::BLOCK_BYTES == 0, MISALIGNED,
                 "SetLoopModePara has a stride of %lu bytes in UB; it must be a multiple of 32", made.ubPitch);
        return made;
    };
    aqemu::thisCore->copyLoops[inwards] = {true, loop(params.loop1Size, params.loop1SrcStride, params.loop1DstStride),
                                           loop(params.loop2Size, params.loop2SrcStride, params.loop2DstStride)};
}

AQ_INLINE void ResetLoopModePara(DataCopyMVType type)
{
    aqemu::thisCore->copyLoops[type == DataCopyMVType::OUT_TO_UB] = {};
}
#endif

}  // namespace AscendC
