// Copies in several dimensions: slices, and the ascend950's NDDMA. Dimension 0 is the innermost.
#pragma once

#include "copy.h"

namespace AscendC {

constexpr int32_t K_MAX_DIM = 8;

struct SliceInfo {
    SliceInfo() = default;
    AQ_INLINE SliceInfo(uint32_t start, uint32_t end, uint32_t gap, uint32_t burst, uint32_t shape = 0)
        : startIndex(start), endIndex(end), stride(gap), burstLen(burst), shapeValue(shape)
    {
    }

    uint32_t startIndex = 0;
    uint32_t endIndex = aqemu::BLOCK_BYTES - 1;
    uint32_t stride = 0;
    uint32_t burstLen = aqemu::BLOCK_BYTES;
    uint32_t shapeValue = 0;
};

}  // namespace AscendC

namespace aqemu {

// One operand's bursts, in the order that they are copied.
template <typename T>
struct Slices {
    const AscendC::SliceInfo* info;
    uint32_t dims;

    AQ_INLINE uint32_t Step(uint32_t dim) const
    {
        return info[dim].stride + (dim == 0 ? info[0].burstLen * BLOCK_BYTES / sizeof(T) : 1);
    }

    AQ_INLINE uint32_t Count(uint32_t dim) const
    {
        const AscendC::SliceInfo& each = info[dim];
        const uint32_t span = each.endIndex - each.startIndex + 1 + each.stride;
        AQ_CHECK(dim == 0 ? each.burstLen > 0 : each.burstLen == 1, ARGUMENT,
                 "DataCopy has a burstLen of %u in dimension %u", each.burstLen, dim);
        AQ_CHECK(each.startIndex <= each.endIndex && each.endIndex <= each.shapeValue && span % Step(dim) == 0,
                 ARGUMENT, "DataCopy's slice from %u to %u of %u is not a whole number of bursts inside its dimension",
                 each.startIndex, each.endIndex, each.shapeValue);
        return span / Step(dim);
    }

    AQ_INLINE uint64_t Total() const
    {
        uint64_t total = 1;
        for (uint32_t dim = 0; dim < dims; ++dim) {
            total *= Count(dim);
        }
        return total;
    }

    AQ_INLINE uint64_t Offset(uint64_t burst) const
    {
        uint64_t offset = 0;
        for (uint64_t dim = 0, pitch = 1; dim < dims; burst /= Count(dim), pitch *= info[dim++].shapeValue) {
            offset += (info[dim].startIndex + burst % Count(dim) * Step(dim)) * pitch;
        }
        return offset;
    }
};

template <typename T, typename Dst, typename Src>
AQ_INLINE void CopySlices(const Dst& dst, const Src& src, const Slices<T>& to, const Slices<T>& from)
{
    static_assert(ARCH == 3510 || sizeof(T) < 8, "only the ascend950's DataCopy takes slices of 64-bit types");
    AQ_CHECK(1 <= to.dims && to.dims <= AscendC::K_MAX_DIM, ARGUMENT, "DataCopy takes 1 to 8 dimensions, not %u",
             to.dims);
    AQ_CHECK(to.info->burstLen == from.info->burstLen && to.Total() == from.Total(), ARGUMENT,
             "DataCopy's two slices differ in the length or number of their bursts");
    for (uint64_t burst = 0, total = to.Total(); burst < total; ++burst) {
        CopyPieces(dst[to.Offset(burst)], src[from.Offset(burst)], WholeBlocks<T>(1, to.info->burstLen));
    }
}

}  // namespace aqemu

namespace AscendC {

template <typename T>
AQ_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const SliceInfo dstSliceInfo[],
                        const SliceInfo srcSliceInfo[], const uint32_t dimValue = 1)
{
    aqemu::CopySlices<T>(dst, src, {dstSliceInfo, dimValue}, {srcSliceInfo, dimValue});
}

template <typename T>
AQ_INLINE void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const SliceInfo dstSliceInfo[],
                        const SliceInfo srcSliceInfo[], const uint32_t dimValue = 1)
{
    aqemu::CopySlices<T>(dst, src, {dstSliceInfo, dimValue}, {srcSliceInfo, dimValue});
}

#if __NPU_ARCH__ == 3510
struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xFFFF;
    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad;
    uint16_t loopRpSize = unsetPad;
    bool ascOptimize = false;
};
inline constexpr NdDmaConfig kDefaultNdDmaConfig;

template <uint8_t dim>
struct NdDmaLoopInfo {
    static_assert(1 <= dim && dim <= 5, "NDDMA takes 1 to 5 dimensions");
    uint64_t loopSrcStride[dim] = {};
    uint32_t loopDstStride[dim] = {};
    uint32_t loopSize[dim] = {};
    uint8_t loopLpSize[dim] = {};
    uint8_t loopRpSize[dim] = {};
};

template <typename T, uint8_t dim>
struct NdDmaParams {
    NdDmaLoopInfo<dim> loopInfo;
    T constantValue;
};

using MultiCopyConfig = NdDmaConfig;
inline constexpr NdDmaConfig kDefaultMultiCopyConfig;
template <uint8_t dim>
using MultiCopyLoopInfo = NdDmaLoopInfo<dim>;
template <typename T, uint8_t dim>
using MultiCopyParams = NdDmaParams<T, dim>;

}  // namespace AscendC

namespace aqemu {

// A null `gm` lies in constant padding.
template <int level, typename T, uint8_t dims>
AQ_INLINE void CopyDimension(uint8_t* ub, const T* gm, const AscendC::NdDmaParams<T, dims>& params, bool nearest)
{
    if constexpr (level < 0) {
        if (gm == nullptr) {
            Pad(ub, sizeof(T), {0, 0, false, true, PadBits(params.constantValue)});
        } else {
            CopyToUb(ub, reinterpret_cast<const uint8_t*>(gm), sizeof(T), sizeof(T));
        }
    } else {
        const auto& loops = params.loopInfo;
        const int64_t size = loops.loopSize[level];
        for (int64_t at = -loops.loopLpSize[level]; at < size + loops.loopRpSize[level]; ++at) {
            const int64_t inside = std::clamp<int64_t>(at, 0, size - 1);
            const bool reads = gm != nullptr && (nearest || at == inside);
            CopyDimension<level - 1>(ub, reads ? gm + inside * loops.loopSrcStride[level] : nullptr, params, nearest);
            ub += loops.loopDstStride[level] * sizeof(T);
        }
    }
}

}  // namespace aqemu

namespace AscendC {

// NDDMA's cache is not modelled: these copies always see GM as it is.
AQ_INLINE void NdDmaDci() {}

template <typename T, uint8_t dim, AQ_CONFIG(NdDmaConfig) config = kDefaultNdDmaConfig>
AQ_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const NdDmaParams<T, dim>& params)
{
    constexpr uint16_t UNSET = NdDmaConfig::unsetPad;
    static_assert(sizeof(T) < 8 || !config.isNearestValueMode, "NDDMA cannot pad 64-bit types with the nearest value");
    static_assert((config.loopLpSize == UNSET || config.loopLpSize <= UINT8_MAX) &&
                      (config.loopRpSize == UNSET || config.loopRpSize <= UINT8_MAX),
                  "NDDMA pads with at most 255 elements");
    AQ_CHECK(sizeof(T) < 8 || aqemu::PadBits(params.constantValue) == 0, ARGUMENT,
             "NDDMA can pad 64-bit types only with 0");
    NdDmaParams<T, dim> chosen = params;
    NdDmaLoopInfo<dim>& loops = chosen.loopInfo;
    uint64_t last = 0;
    for (int level = 0; level < dim; ++level) {
        AQ_CHECK(loops.loopSize[level] < 1U << 20 && loops.loopDstStride[level] < 1U << 20 &&
                     loops.loopSrcStride[level] < 1ULL << 40,
                 ARGUMENT, "NDDMA takes sizes and strides in UB below 2^20, and strides in GM below 2^40");
        if (loops.loopSize[level] == 0) {
            return;
        }
        loops.loopLpSize[level] = config.loopLpSize == UNSET ? loops.loopLpSize[level] : config.loopLpSize;
        loops.loopRpSize[level] = config.loopRpSize == UNSET ? loops.loopRpSize[level] : config.loopRpSize;
        last += uint64_t{loops.loopLpSize[level] + loops.loopSize[level] + loops.loopRpSize[level] - 1} *
                loops.loopDstStride[level];
    }
    aqemu::Issue(aqemu::Pipe::MTE2, "DataCopy");
    uint8_t* ub = aqemu::Reach("DataCopy", dst, (last + 1) * sizeof(T), sizeof(T));
    aqemu::CopyDimension<dim - 1>(ub, AddressToCopy(src), chosen, config.isNearestValueMode);
}
#endif

}  // namespace AscendC
