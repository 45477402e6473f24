#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <vector>

namespace gert {

struct Shape {
    static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

    Shape() = default;
    Shape(const std::initializer_list<int64_t>& args) : dims_(args) {}

    bool operator==(const Shape& other) const { return dims_ == other.dims_; }
    bool operator!=(const Shape& other) const { return dims_ != other.dims_; }
    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(const size_t idx) const { return idx < dims_.size() ? dims_[idx] : kInvalidDimValue; }

    Shape& AppendDim(const int64_t value)
    {
        dims_.push_back(value);
        return *this;
    }

    int64_t GetShapeSize() const
    {
        int64_t size = 1;
        for (const int64_t dim : dims_) {
            if (__builtin_mul_overflow(size, dim, &size)) {
                return kInvalidDimValue;
            }
        }
        return size;
    }

private:
    std::vector<int64_t> dims_;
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
