// The parameters of copies.
#pragma once

#include "checks.h"
#include "types.h"

namespace aqemu {

using CopyStride = std::conditional_t<ARCH == 3510, int64_t, uint32_t>;

}  // namespace aqemu

namespace AscendC {

enum class PaddingMode : uint8_t { Normal, Compact };

struct DataCopyParams {
    DataCopyParams() = default;
    AQ_INLINE DataCopyParams(uint16_t count, uint16_t len, uint16_t srcStrideIn, uint16_t dstStrideIn)
        : blockCount(count), blockLen(len), srcGap(srcStrideIn), dstGap(dstStrideIn)
    {
    }

    uint16_t blockCount = 1;
    uint16_t blockLen = 0;
    union {
        uint16_t srcGap = 0;
        uint16_t srcStride;
    };
    union {
        uint16_t dstGap = 0;
        uint16_t dstStride;
    };
};

struct DataCopyExtParams {
    DataCopyExtParams() = default;
    AQ_INLINE DataCopyExtParams(uint16_t count, uint32_t len, aqemu::CopyStride srcGap, aqemu::CopyStride dstGap,
                                uint32_t reserved)
        : blockCount(count), blockLen(len), srcStride(srcGap), dstStride(dstGap), rsv(reserved)
    {
    }

    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    aqemu::CopyStride srcStride = 0;
    aqemu::CopyStride dstStride = 0;
    uint32_t rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
    // The 8-bit floats cannot be assigned a number, so their padding is given as bits.
    using TYPE = std::conditional_t<sizeof(T) == 1 && std::is_class_v<T>, uint8_t, T>;

    DataCopyPadExtParams() = default;
    AQ_INLINE DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
        : isPad(pad), leftPadding(left), rightPadding(right)
    {
        std::memcpy(static_cast<void*>(&paddingValue), &value, sizeof(T));
    }

    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    TYPE paddingValue{};
};

// Its paddingValue is an element's bits.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};

enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

// Loop 1 is the inner one.
struct LoopModeParams {
    LoopModeParams() = default;
    AQ_INLINE LoopModeParams(uint32_t size1, uint32_t size2, uint64_t src1, uint64_t dst1, uint64_t src2, uint64_t dst2)
        : loop1Size(size1),
          loop2Size(size2),
          loop1SrcStride(src1),
          loop1DstStride(dst1),
          loop2SrcStride(src2),
          loop2DstStride(dst2)
    {
    }

    uint32_t loop1Size = 0;
    uint32_t loop2Size = 0;
    uint64_t loop1SrcStride = 0;
    uint64_t loop1DstStride = 0;
    uint64_t loop2SrcStride = 0;
    uint64_t loop2DstStride = 0;
};

}  // namespace AscendC
