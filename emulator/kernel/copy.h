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
inline void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                        const DataCopyPadExtParams<T>&)
{
    auto* ub = reinterpret_cast<uint8_t*>(dst.GetPhyAddr());
    auto* gm = reinterpret_cast<const uint8_t*>(src.GetPhyAddr());
    for (uint32_t block = 0; block < params.blockCount; ++block) {
        aqemu::CopyBytes(ub, gm, params.blockLen);
        aqemu::ExpectNextCopy(ub, gm, params.blockLen);
        gm += params.blockLen + params.srcStride;
        ub += aqemu::RoundUpToBlock(params.blockLen) + params.dstStride * aqemu::BLOCK_BYTES;
    }
}

template <typename T>
inline void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params)
{
    auto* gm = reinterpret_cast<uint8_t*>(dst.GetPhyAddr(0));
    auto* ub = reinterpret_cast<const uint8_t*>(src.GetPhyAddr());
    for (uint32_t block = 0; block < params.blockCount; ++block) {
        if (aqemu::CopiesAreAtomic()) {
            aqemu::thisCore->cluster->MergeAtomically(gm, ub, params.blockLen);
        } else {
            aqemu::CopyBytes(gm, ub, params.blockLen);
            aqemu::ExpectNextCopy(ub, gm, params.blockLen);
        }
        gm += params.blockLen + params.dstStride;
        ub += aqemu::RoundUpToBlock(params.blockLen) + params.srcStride * aqemu::BLOCK_BYTES;
    }
}

}  // namespace AscendC
