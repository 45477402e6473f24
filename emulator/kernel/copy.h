// Copies between GM and UB.
#pragma once

#include "prefetch.h"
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
AQ_INLINE void CopyToUb(uint8_t* ub, const uint8_t* gm, size_t bytes)
{
    if constexpr (CHECKED) {
        Sanitizer().Copy(ub, gm, bytes);
    } else {
        CopyBytes(ub, gm, bytes);
        ExpectNextCopy(ub, gm, bytes);
    }
}

AQ_INLINE void CopyToGm(uint8_t* gm, const uint8_t* ub, size_t bytes)
{
    if constexpr (CHECKED) {
        Sanitizer().Copy(gm, ub, bytes);
    } else if (ctrl::AtomicTypeIn(thisCore->ctrl) != AtomicType::NONE) {
        thisCore->cluster->MergeAtomically(gm, ub, bytes);
    } else {
        CopyBytes(gm, ub, bytes);
        ExpectNextCopy(ub, gm, bytes);
    }
}

}  // namespace aqemu

namespace AscendC {

struct DataCopyExtParams {
    DataCopyExtParams() = default;
    DataCopyExtParams(uint16_t count, uint32_t len, int64_t srcGap, int64_t dstGap, uint32_t reserved)
        : blockCount(count), blockLen(len), srcStride(srcGap), dstStride(dstGap), rsv(reserved)
    {
    }

    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    int64_t srcStride = 0;
    int64_t dstStride = 0;
    uint32_t rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {};

// Gaps are in bytes on the GM side and in 32-byte blocks on the UB side.
template <typename T>
AQ_INLINE void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                           const DataCopyPadExtParams<T>&)
{
    using namespace aqemu;
    Issue(Pipe::MTE2, "DataCopyPad");
    const uint64_t pitch = RoundUpToBlock(params.blockLen) + params.dstStride * BLOCK_BYTES;
    auto* gm = reinterpret_cast<const uint8_t*>(src.GetPhyAddr());
    for (uint32_t block = 0; block < params.blockCount; ++block) {
        uint8_t* ub = Reach("DataCopyPad", dst, block * pitch + params.blockLen) + block * pitch;
        CopyToUb(ub, gm + block * (params.blockLen + params.srcStride), params.blockLen);
    }
}

template <typename T>
AQ_INLINE void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params)
{
    using namespace aqemu;
    Issue(Pipe::MTE3, "DataCopyPad");
    const uint64_t pitch = RoundUpToBlock(params.blockLen) + params.srcStride * BLOCK_BYTES;
    auto* gm = reinterpret_cast<uint8_t*>(dst.GetPhyAddr(0));
    for (uint32_t block = 0; block < params.blockCount; ++block) {
        const uint8_t* ub = Reach("DataCopyPad", src, block * pitch + params.blockLen) + block * pitch;
        CopyToGm(gm + block * (params.blockLen + params.dstStride), ub, params.blockLen);
    }
}

}  // namespace AscendC
