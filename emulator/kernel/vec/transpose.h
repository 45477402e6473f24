// Instructions that turn 16 blocks on their side.
#pragma once

#include "../lib/call.h"
#include "../lib/tilings.h"

namespace AscendC {

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;

// clang-format off
enum class TransposeType : uint8_t {
    TRANSPOSE_TYPE_NONE, TRANSPOSE_NZ2ND_0213, TRANSPOSE_NZ2NZ_0213, TRANSPOSE_NZ2NZ_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITH_N, TRANSPOSE_NZ2ND_012_WITHOUT_N, TRANSPOSE_NZ2NZ_012_WITHOUT_N, TRANSPOSE_ND2ND_ONLY,
    TRANSPOSE_ND_UB_GM, TRANSPOSE_GRAD_ND_UB_GM, TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW,
    TRANSPOSE_ND2ND_021, TRANSPOSE_ND2ND_102, TRANSPOSE_ND2ND_210, TRANSPOSE_ND2NZ_WITH_INTLV,
};
// clang-format on

struct TransDataTo5HDParams {
    TransDataTo5HDParams() = default;
    AQ_INLINE constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, uint8_t times, uint16_t dstRep,
                                             uint16_t srcRep)
        : dstHighHalf(dstHigh), srcHighHalf(srcHigh), repeatTimes(times), dstRepStride(dstRep), srcRepStride(srcRep)
    {
    }

    bool dstHighHalf = false;
    bool srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0;
    uint16_t srcRepStride = 0;
};

struct TransposeParamsExt {
    TransposeParamsExt() = default;
    AQ_INLINE constexpr TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
        : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type)
    {
    }

    uint16_t nSize = 0;
    uint16_t cSize = 0;
    uint16_t hSize = 0;
    uint16_t wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

}  // namespace AscendC

namespace aqemu::vec {

constexpr uint32_t TURNED_BLOCKS = AscendC::NCHW_CONV_ADDR_LIST_SIZE;
using BlockList = LocalView[TURNED_BLOCKS];

// Element j of all sources makes result j. That is half a block of bytes, and two blocks of 32-bit elements.
AQ_INLINE void TurnBlocks(const char* name, const BlockList& dst, const BlockList& src, uint32_t size,
                          const AscendC::TransDataTo5HDParams& params)
{
    const uint32_t times = params.repeatTimes;
    if (times == 0) {
        return;
    }
    Irregular instruction(name, WholeRepeats(2 * times), 8 * size);
    const uint32_t bytes = size == 1 ? BLOCK_BYTES / 2 : BLOCK_BYTES;
    for (uint32_t repeat = 0; repeat < times; ++repeat) {
        // A single repeat starts one stride in.
        const uint64_t step = uint64_t{times == 1 ? 1 : repeat} * BLOCK_BYTES;
        Row blocks[TURNED_BLOCKS];
        for (uint32_t at = 0; at < TURNED_BLOCKS; ++at) {
            const uint32_t half = size == 1 && params.srcHighHalf ? bytes : 0;
            instruction.Read(src[at], step * params.srcRepStride + half, blocks[at], 0, bytes);
        }
        for (uint32_t at = 0; at < TURNED_BLOCKS; ++at) {
            Row row;
            for (uint32_t lane = 0; lane < bytes / size; ++lane) {
                const uint32_t index = at * bytes / size + lane;
                CopySpan(row, lane * size, blocks[index % TURNED_BLOCKS], index / TURNED_BLOCKS * size, size);
            }
            const uint32_t half = size == 1 && params.dstHighHalf ? bytes : 0;
            instruction.Write(dst[at], step * params.dstRepStride + half, row, 0, bytes);
        }
    }
}

// An address alone names no buffer, so it may reach all of UB.
AQ_INLINE LocalView BlockAt(uint64_t address)
{
    uint8_t* ub = thisCore->ub;
    AQ_CHECK(address - reinterpret_cast<uint64_t>(ub) < thisCore->ubBytes, OUT_OF_BOUNDS,
             "TransDataTo5HD is given an address that is not in UB");
    return {reinterpret_cast<uint8_t*>(address), ub, ub + thisCore->ubBytes};
}

AQ_INLINE LocalView BlockAt(const LocalView& tensor) { return tensor; }

template <typename T, typename Entry>
AQ_INLINE void TurnListed(const Entry* dstList, const Entry* srcList, const AscendC::TransDataTo5HDParams& params)
{
    AQ_REQUIRE_TYPE(TransDataTo5HD, T, false, WORDS | INTS8, 0, (WORDS & ~BF16) | INTS8, (WORDS & ~BF16) | INTS8);
    BlockList dst, src;
    for (uint32_t at = 0; at < TURNED_BLOCKS; ++at) {
        dst[at] = BlockAt(dstList[at]);
        src[at] = BlockAt(srcList[at]);
    }
    TurnBlocks("TransDataTo5HD", dst, src, sizeof(T), params);
}

template <typename T>
AQ_INLINE void TurnSquare(const LocalTensor<T>& dst, const LocalTensor<T>& src)
{
    AQ_CHECK(sizeof(T) == 2, UNSUPPORTED, "Transpose of a square takes only 16-bit elements");
    BlockList to, from;
    for (uint32_t at = 0; at < TURNED_BLOCKS; ++at) {
        to[at] = dst[at * TURNED_BLOCKS];
        from[at] = src[at * TURNED_BLOCKS];
    }
    TurnBlocks("Transpose", to, from, sizeof(T), {});
}

// Between NCHW and NHWC.
AQ_INLINE void TurnImages(const lib::Tensor& dst, const lib::Tensor& src, const LocalView& tmp,
                          const AscendC::TransposeParamsExt& params)
{
    using AscendC::TransposeType;
    const bool toLast = params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC;
    AQ_CHECK(toLast || params.transposeType == TransposeType::TRANSPOSE_NHWC2NCHW, UNSUPPORTED,
             "Transpose lacks this transposeType");
    const uint32_t channels = params.cSize;
    const uint32_t pixels = uint32_t{params.hSize} * params.wSize;
    CheckRange("Transpose", "cSize", channels, 0, 4095);
    CheckRange("Transpose", "hSize * wSize", pixels, 0, 4095);
    const uint64_t room = (toLast ? channels + 2 : 2 * channels + 1) * (src.type.bits == 8 ? 32 : 16) * BLOCK_BYTES;
    const lib::Extent images = {params.nSize, channels * pixels};
    lib::Call call("Transpose", images, &tmp, {ARCH == 2002 ? 0 : room, room});
    call.RequireBlocks("a plane", src, pixels);
    const lib::Matrix x = call.Read(src, images);
    const uint32_t width = toLast ? channels : pixels;  // of the result
    call.Write(dst, AQ_MATRIX(x.rows, x.columns, x(r, c % width * (x.columns / width) + c / width)));
}

// The library's Transpose, which swaps two of three axes.
AQ_INLINE void SwapAxes(lib::Temporary tmp, const lib::Tensor& dst, const lib::Tensor& src, AscendC::TransposeType type,
                        const ConfusionTransposeTiling& tiling)
{
    using AscendC::TransposeType;
    const bool plain = type == TransposeType::TRANSPOSE_ND2ND_ONLY;
    const bool swaps =
        ARCH == 3510 && type >= TransposeType::TRANSPOSE_ND2ND_021 && type <= TransposeType::TRANSPOSE_ND2ND_210;
    AQ_CHECK(plain || swaps, UNSUPPORTED,
             "this SoC's Transpose lacks this transposeType, or it is for NZ, which is not emulated");
    const uint32_t from[] = {plain ? 1 : tiling.param0, tiling.param1, tiling.param2};
    AQ_CHECK(!plain || (from[1] | from[2]) % 16 == 0, MISALIGNED, "Transpose of a matrix needs multiples of 16");
    const int first = type == TransposeType::TRANSPOSE_ND2ND_021 || plain;
    const int second = type == TransposeType::TRANSPOSE_ND2ND_102 ? 1 : 2;
    uint32_t to[] = {from[0], from[1], from[2]};
    uint32_t strides[] = {from[1] * from[2], from[2], 1};
    std::swap(to[first], to[second]);
    std::swap(strides[first], strides[second]);
    const uint32_t count = lib::ElementsIn(from, 3);
    lib::Call call("Transpose", count, tmp);
    const lib::Matrix x = call.Read(src, count);
    call.Write(dst,
               AQ_MATRIX(to[0] * to[1], to[2], x[r / to[1] * strides[0] + r % to[1] * strides[1] + c * strides[2]]));
}

}  // namespace aqemu::vec

namespace AscendC {

template <typename T>
AQ_INLINE void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src)
{
    using namespace aqemu::vec;
    AQ_REQUIRE_TYPE(Transpose, T, false, INTS16 | TYPES<half>, 0, INTS16 | TYPES<half>, INTS16 | TYPES<half>);
    TurnSquare(dst, src);
}

template <typename T>
AQ_INLINE void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& tmp,
                         const TransposeParamsExt& params)
{
    using namespace aqemu::vec;
    AQ_REQUIRE_TYPE(Transpose, T, false, WORDS | INTS8 | FLOATS8 | TYPES<aqemu::complex32>, 0, (WORDS & ~BF16) | INTS8,
                    (WORDS & ~BF16) | INTS8);
    if (params.transposeType == TransposeType::TRANSPOSE_ND2ND_B16) {
        AQ_CHECK(params.hSize == 16 && params.wSize == 16, ARGUMENT,
                 "Transpose of a square needs hSize and wSize of 16");
        TurnSquare(dst, src);
    } else if (params.transposeType != TransposeType::TRANSPOSE_TYPE_NONE) {
        TurnImages(aqemu::lib::Raw(dst), aqemu::lib::Raw(src), tmp, params);
    }
}

// clang-format off
#define AQ_SWAP_AXES(Name)                                                            \
    AQ_WITH_TEMPORARY((typename T), Name, (AQ_TENSORS2(dst, src)),                    \
                      (TransposeType type, const ConfusionTransposeTiling& tiling),   \
        AQ_TAKES(Name with a tiling, T, WORDS | INTS8, WORDS & ~BF16, WORDS & ~BF16); \
        aqemu::vec::SwapAxes(tmp, Raw(dst), Raw(src), type, tiling))
AQ_SWAP_AXES(Transpose)
AQ_SWAP_AXES(ConfusionTranspose)
#undef AQ_SWAP_AXES
// clang-format on

template <typename T>
AQ_INLINE void TransDataTo5HD(const LocalTensor<T> (&dstList)[NCHW_CONV_ADDR_LIST_SIZE],
                              const LocalTensor<T> (&srcList)[NCHW_CONV_ADDR_LIST_SIZE],
                              const TransDataTo5HDParams& params)
{
    aqemu::vec::TurnListed<T>(dstList, srcList, params);
}

template <typename T>
AQ_INLINE void TransDataTo5HD(uint64_t dstList[NCHW_CONV_ADDR_LIST_SIZE], uint64_t srcList[NCHW_CONV_ADDR_LIST_SIZE],
                              const TransDataTo5HDParams& params)
{
    aqemu::vec::TurnListed<T>(dstList, srcList, params);
}

// The lists are in UB themselves.
template <typename T>
AQ_INLINE void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                              const TransDataTo5HDParams& params)
{
    uint64_t lists[2][NCHW_CONV_ADDR_LIST_SIZE];
    for (uint32_t at = 0; at < NCHW_CONV_ADDR_LIST_SIZE; ++at) {
        lists[0][at] = dst.GetValue(at);
        lists[1][at] = src.GetValue(at);
    }
    TransDataTo5HD<T>(lists[0], lists[1], params);
}

}  // namespace AscendC
