#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <limits>

namespace gert {

struct Shape {
    static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();
    static constexpr size_t kMaxDimNum = 25;

    Shape() = default;

    Shape(const std::initializer_list<int64_t>& args)
    {
        for (const int64_t dim : args) {
            AppendDim(dim);
        }
    }

    bool operator==(const Shape& other) const
    {
        return std::equal(dims_, dims_ + rank_, other.dims_, other.dims_ + other.rank_);
    }
    bool operator!=(const Shape& other) const { return !(*this == other); }
    size_t GetDimNum() const { return rank_; }
    int64_t GetDim(const size_t idx) const { return idx < rank_ ? dims_[idx] : kInvalidDimValue; }

    // As in CANN, a dimension beyond the last is dropped.
    Shape& AppendDim(const int64_t value)
    {
        if (rank_ < kMaxDimNum) {
            dims_[rank_++] = value;
        }
        return *this;
    }

    int64_t GetShapeSize() const
    {
        int64_t size = 1;
        for (size_t axis = 0; axis < rank_; ++axis) {
            if (__builtin_mul_overflow(size, dims_[axis], &size)) {
                return kInvalidDimValue;
            }
        }
        return size;
    }

private:
    size_t rank_ = 0;
    int64_t dims_[kMaxDimNum] = {};
};

// The emulator knows only the ND format, in which the two shapes are one.
struct StorageShape {
    const Shape& GetOriginShape() const { return shape_; }
    const Shape& GetStorageShape() const { return shape_; }
    Shape& MutableStorageShape() { return shape_; }

private:
    Shape shape_;
};

}  // namespace gert
