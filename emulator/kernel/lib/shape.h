// The library's functions that spread, pad, choose or count out elements.
#pragma once

#include "call.h"
#include "tilings.h"

namespace aqemu::lib {

constexpr uint32_t MOST_AXES = 9;

AQ_INLINE void Spread(Temporary tmp, const Tensor& dst, const Tensor& src, const uint32_t* to, const uint32_t* from,
                      uint32_t rank)
{
    const uint32_t count = ElementsIn(to, rank);
    const uint32_t given = ElementsIn(from, rank);
    // The older SoCs first spread each element of a column over a block.
    const bool staged = ARCH != 3510 && given > 1 && from[rank - 1] == 1 && to[rank - 1] > src.PerBlock();
    Call call("Broadcast", count, tmp, {staged ? uint64_t{given} * BLOCK_BYTES : 0});
    for (uint32_t axis = 0; axis < rank; ++axis) {
        AQ_CHECK(from[axis] == 1 || from[axis] == to[axis], ARGUMENT, "Broadcast cannot take axis %u from %u to %u",
                 axis, from[axis], to[axis]);
    }
    if (ARCH != 3510 && rank == 2 && given > 1 && given < count && (from[0] == 1 || ARCH == 2002)) {
        call.RequireBlocks("a source", src, given);
    }
    call.Span(dst, count);
    const Matrix values = call.Read(src, given);
    const auto element = [&](uint32_t, uint32_t index) AQ_LAMBDA {
        uint32_t at = 0;
        for (uint32_t axis = rank, stride = 1; axis-- > 0; index /= to[axis], stride *= from[axis]) {
            at += index % to[axis] % from[axis] * stride;
        }
        return values[at];
    };
    call.Write(dst, Build(1, count, element));
}

struct MaskedShape {
    uint32_t firstAxis = 0;
    uint32_t srcLastAxis = 0;
    uint32_t maskLastAxis = 0;
};

template <typename T, typename U>
AQ_INLINE void SelectByBytes(const LocalTensor<T>& dst, const Source& ifZero, const Source& otherwise,
                             const LocalTensor<U>& mask, Temporary tmp, const MaskedShape& shape, bool reusesMask)
{
    AQ_TAKES(Select by bytes, T, FLOATS, FLOATS, FLOATS);
    static_assert(TYPES<U> & (TYPES<bool> | INTS8 | INTS16 | INTS32), "Select takes no such mask");
    const Extent extent = {shape.firstAxis, shape.srcLastAxis};
    const Extent maskExtent = {shape.firstAxis, shape.srcLastAxis, shape.maskLastAxis};
    Call call("Select", extent.rows * extent.columns, tmp, {sizeof(half) * extent.rows * extent.columns});
    call.RequireBlocks("rows", dst, shape.srcLastAxis);
    call.RequireBlocks("rows of the mask", mask, shape.maskLastAxis);
    const Matrix truth = call.Read(mask, maskExtent);
    call.Write(Raw(dst), Chosen(truth, otherwise.In(call, extent, IN_PLACE), ifZero.In(call, extent, IN_PLACE)));
    if (reusesMask && shape.maskLastAxis != shape.srcLastAxis) {
        call.Reuse(mask, maskExtent);
    }
}

}  // namespace aqemu::lib

namespace AscendC {

// clang-format off
#define AQ_BROADCAST(Name)                                                                                            \
    AQ_LIBRARY((typename T, int32_t dim, int32_t axis, bool isReuseSource = false), Name,                             \
               (AQ_TENSORS2(dst, src), const uint32_t dstShape[dim], const uint32_t srcShape[dim],                    \
                const LocalTensor<uint8_t>& tmp = {}),                                                                \
        static_assert(sizeof(T) < 8 || aqemu::ARCH == 3510, "this SoC has no Broadcast for this type");               \
        static_assert(dim - 1U < 2 && axis + 0U < 2, "Broadcast takes dim 1 or 2, and axis 0 or 1");                  \
        AQ_CHECK(dim == 1 || srcShape[1 - axis] == dstShape[1 - axis] || ElementsIn(srcShape, dim) == 1, ARGUMENT,    \
                 "Broadcast is told to spread axis %d, and its shapes differ in the other", axis);                    \
        Spread(tmp.data != nullptr ? &tmp : nullptr, Raw(dst), Raw(src), dstShape, srcShape, dim))
AQ_BROADCAST(Broadcast)
AQ_BROADCAST(BroadCast)
#undef AQ_BROADCAST

#if __NPU_ARCH__ == 3510
// CANN also merges axes here, which changes no result.
struct BroadcastTiling {
    uint32_t oriRank, rank, dstSize, srcSize, loopNum = 0;
    uint32_t oriSrcShape[aqemu::lib::MOST_AXES], oriDstShape[aqemu::lib::MOST_AXES];
};

#define AQ_ANY_RANK typename T, int constRank = -1, uint32_t* constDstShape = nullptr, uint32_t* constSrcShape = nullptr
AQ_LIBRARY((AQ_ANY_RANK), GetBroadcastTilingInfo,
           (uint32_t rank, const uint32_t* dstShape, const uint32_t* srcShape, bool srcInnerPad,
            BroadcastTiling& tiling),
    CheckRange("GetBroadcastTilingInfo", "rank", rank, constRank < 0 ? 1 : constRank,
               constRank < 0 ? MOST_AXES : constRank);
    AQ_CHECK(!srcInnerPad, UNSUPPORTED, "GetBroadcastTilingInfo does not take srcInnerPad");
    tiling = {rank, rank, ElementsIn(dstShape, rank), ElementsIn(srcShape, rank)};
    std::memcpy(tiling.oriSrcShape, srcShape, rank * sizeof(uint32_t));
    std::memcpy(tiling.oriDstShape, dstShape, rank * sizeof(uint32_t)))

AQ_LIBRARY((AQ_ANY_RANK, bool constSrcInnerPad = false), Broadcast,
           (AQ_TENSORS2(dst, src), const uint32_t* dstShape, const uint32_t* srcShape, BroadcastTiling* tiling),
    AQ_CHECK(tiling != nullptr && tiling->oriRank - 1 < MOST_AXES &&
                 std::memcmp(tiling->oriSrcShape, srcShape, tiling->oriRank * sizeof(uint32_t)) == 0 &&
                 std::memcmp(tiling->oriDstShape, dstShape, tiling->oriRank * sizeof(uint32_t)) == 0,
             ARGUMENT, "Broadcast needs the tiling that GetBroadcastTilingInfo gives for these shapes");
    Spread(nullptr, Raw(dst), Raw(src), dstShape, srcShape, tiling->oriRank))
#undef AQ_ANY_RANK

AQ_LIBRARY((typename T, typename U, typename S, typename V), Where,
           (AQ_TENSOR(dst), const U& src0, const S& src1, const LocalTensor<V>& condition, uint32_t count),
    AQ_TAKES(Where, T, NUMBERS | TYPES<bool>, 0, 0);
    static_assert(std::is_same_v<V, bool>, "Where takes a condition of bool");
    Call call("Where", count);
    call.Write(Raw(dst), Chosen(call.Read(condition, count), RawSource<T>(src0).In(call, count),
                                RawSource<T>(src1).In(call, count))))
#endif

using SelectWithBytesMaskShapeInfo = aqemu::lib::MaskedShape;

#define AQ_SELECT(Name, First, Second)                                                                                \
    AQ_LIBRARY((typename T, typename U, bool isReuseMask = true), Name,                                               \
               (AQ_TENSOR(dst), First src0, Second src1, const LocalTensor<U>& mask, const LocalTensor<uint8_t>& tmp, \
                const SelectWithBytesMaskShapeInfo& shape),                                                           \
        SelectByBytes(dst, RawSource<T>(src0), RawSource<T>(src1), mask, &tmp, shape, isReuseMask))
AQ_SELECT(Select, AQ_TENSOR(), T) AQ_SELECT(SelectWithBytesMask, AQ_TENSOR(), T)
AQ_SELECT(Select, T, AQ_TENSOR()) AQ_SELECT(SelectWithBytesMask, T, AQ_TENSOR())
#undef AQ_SELECT

using DropOutShapeInfo = aqemu::lib::MaskedShape;

// Modes 1 and 2 have a byte for each element, 3 and 4 a bit, lowest first as in CANN's header, and 0 goes by the shape.
AQ_WITH_TEMPORARY((typename T, bool isInitBitMode = false, uint32_t dropOutMode = 0), DropOut,
                  (AQ_TENSORS2(dst, src), const LocalTensor<uint8_t>& mask),
                  (const float keepProb, const DropOutShapeInfo& shape),
    AQ_TAKES(DropOut, T, FLOATS | BF16, FLOATS, FLOATS);
    const Extent extent = {shape.firstAxis, shape.srcLastAxis};
    const uint32_t shared = (dropOutMode == 0 ? shape.maskLastAxis < shape.srcLastAxis : dropOutMode > 2) ? 8 : 1;
    const Extent maskExtent = {extent.rows, (extent.columns + shared - 1) / shared, shape.maskLastAxis};
    Call call("DropOut", extent.rows * extent.columns, tmp, {shared == 1 ? sizeof(half) * extent.columns : 0});
    AQ_CHECK(keepProb > 0 && keepProb < 1, ARGUMENT, "DropOut needs a keepProb between 0 and 1");
    const Matrix bytes = call.Read(mask, maskExtent);
    const Matrix kept = shared == 1 ? bytes : AQ_MATRIX(extent.rows, extent.columns,
        Evaluate(AQ_FORMULA(Bits(x) >> Bits(y) & 1), bytes(r, c / 8), {Real(c % 8)}));
    call.Write(dst, Chosen(kept, call.Read(src, extent, IN_PLACE) * Rounded(Matrix(1 / keepProb), CODEC<T>), 0));
    if (maskExtent.columns < maskExtent.pitch) {
        call.Reuse(mask, maskExtent);
    })

#define AQ_ARANGE(Name)                                                                                               \
    AQ_LIBRARY((typename T), Name, (AQ_TENSOR(dst), const T first, const T step, const int32_t count),                \
        AQ_TAKES(Name, T, aqemu::vec::BASIC | INT64, aqemu::vec::BASIC, aqemu::vec::BASIC);                           \
        CheckRange(#Name, "count", count, 1, INT32_MAX);                                                              \
        Call call("Arange", count);                                                                                   \
        call.Span(dst, count);                                                                                        \
        call.Write(dst, AQ_MATRIX(1, count, Number{Source(first).value + c * Source(step).value})))
AQ_ARANGE(Arange)
AQ_ARANGE(ArithProgression)
#undef AQ_ARANGE

struct PadParams { uint16_t leftPad = 0, rightPad = 0; int32_t padValue = 0; };
struct UnPadParams { uint16_t leftPad = 0, rightPad = 0; };

// Rows that are whole blocks already have their last columns replaced.
AQ_WITH_TEMPORARY((typename T), Pad, (AQ_TENSORS2(dst, src), const PadParams& params), (const PadTiling& tiling),
    AQ_TAKES(Pad, T, WORDS & ~BF16, WORDS & ~BF16, WORDS & ~BF16);
    const uint32_t width = Raw(src).Padded(tiling.srcWidth);
    const bool aligned = width == tiling.srcWidth;
    const Extent extent = {tiling.srcHeight, aligned ? tiling.srcOriWidth : tiling.srcWidth, tiling.srcWidth};
    Call call("Pad", extent.rows * width, tmp, {aligned ? 0 : sizeof(T) * extent.rows * width});
    CheckRange("Pad", "leftPad", params.leftPad, 0, aligned ? 0 : width - extent.columns);
    CheckRange("Pad", "rightPad", params.rightPad, 0, width - extent.columns - params.leftPad);
    const Matrix rows = call.Read(Raw(src), extent);
    const uint32_t end = params.leftPad + extent.columns;
    const Number padding = {RawSource<T>(params.padValue).value};
    call.Write(Raw(dst), AQ_MATRIX(extent.rows, width, c >= params.leftPad && c < end ? rows(r, c - params.leftPad)
                                                       : c < end + params.rightPad ? padding : Number{0, ALL_BITS})))

AQ_WITH_TEMPORARY((typename T), UnPad, (AQ_TENSORS2(dst, src), const UnPadParams& params), (const UnPadTiling& tiling),
    AQ_TAKES(UnPad, T, WORDS & ~BF16, WORDS & ~BF16, WORDS & ~BF16);
    Call call("UnPad", tiling.srcHeight * tiling.srcWidth, tmp, {aqemu::ARCH == 2002 ? 16 * aqemu::BLOCK_BYTES : 0});
    call.RequireBlocks("rows", src, tiling.srcWidth);
    CheckRange("UnPad", "rightPad", params.rightPad, 1, Raw(src).PerBlock() - 1);
    call.Write(Raw(dst), call.Read(Raw(src), {tiling.srcHeight, tiling.srcWidth - params.rightPad, tiling.srcWidth})))
// clang-format on

}  // namespace AscendC
