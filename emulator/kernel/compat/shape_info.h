// A shape that a kernel attaches to a tensor. Only the high-level library gives it a meaning.
#pragma once

#include "../tensor.h"

namespace AscendC {

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };

struct ShapeInfo {
    static constexpr uint8_t MOST_AXES = 8;

    ShapeInfo() = default;
    AQ_INLINE ShapeInfo(uint8_t rank, const uint32_t axes[], DataFormat format = DataFormat::ND)
        : ShapeInfo(rank, axes, rank, axes, format)
    {
    }

    AQ_INLINE ShapeInfo(uint8_t rank, const uint32_t axes[], uint8_t originalRank, const uint32_t originalAxes[],
                        DataFormat format)
        : shapeDim(rank), originalShapeDim(originalRank), dataFormat(format)
    {
        AQ_CHECK(rank <= MOST_AXES && originalRank <= MOST_AXES, ARGUMENT, "a ShapeInfo has at most 8 axes");
        std::copy_n(axes, rank, shape);
        std::copy_n(originalAxes, originalRank, originalShape);
    }

    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    uint32_t shape[MOST_AXES] = {};
    uint32_t originalShape[MOST_AXES] = {};
    DataFormat dataFormat = DataFormat::ND;
};

AQ_INLINE uint64_t GetShapeSize(const ShapeInfo& shapeInfo)
{
    uint64_t size = 1;
    for (uint8_t axis = 0; axis < shapeInfo.shapeDim; ++axis) {
        size *= shapeInfo.shape[axis];
    }
    return size;
}

}  // namespace AscendC

namespace aqemu {

// The copy lasts until the launch's process ends, so that a tensor needs only a pointer.
AQ_INLINE void Shaped::SetShapeInfo(const AscendC::ShapeInfo& shapeInfo) { shape = new AscendC::ShapeInfo(shapeInfo); }

AQ_INLINE AscendC::ShapeInfo Shaped::GetShapeInfo() const { return shape == nullptr ? AscendC::ShapeInfo() : *shape; }

}  // namespace aqemu

#define ASCENDC_SHAPE(rank, ...) rank, std::initializer_list<uint32_t>{__VA_ARGS__}.begin()
