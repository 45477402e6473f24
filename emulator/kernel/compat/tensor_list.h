// An input or output that is a list of tensors. Its argument is a table of 64-bit words: the offset of the addresses in
// bytes; for each tensor, its rank and index in one word and then its shape; and the addresses.
#pragma once

#include "../tensor.h"

namespace AscendC {

// These read GM as the kernel itself does, so they are not AQ_INLINE.
template <class T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* shapePtr) { shape_ = shapePtr; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    T* GetDataPtr() const { return data_; }

    uint64_t GetShape(uint32_t offset) const
    {
        AQ_CHECK(offset < rank_, ARGUMENT, "GetShape is asked for axis %u of a tensor that has %u", offset, rank_);
        return shape_[offset];
    }

    // CANN gives it a size in bytes.
    GlobalTensor<T> GetDataObj() const
    {
        uint64_t bytes = sizeof(T);
        for (uint32_t axis = 0; axis < rank_; ++axis) {
            bytes *= shape_[axis];
        }
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, bytes);
        return tensor;
    }

private:
    friend class ListTensorDesc;

    uint32_t rank_ = 0;
    uint32_t index_ = 0;
    uint64_t* shape_ = nullptr;
    T* data_ = nullptr;
};

class ListTensorDesc {
public:
    ListTensorDesc() = default;
    ListTensorDesc(void* data, uint32_t length = ANY, uint32_t shapeSize = ANY) { Init(data, length, shapeSize); }

    void Init(void* data, uint32_t length = ANY, uint32_t shapeSize = ANY)
    {
        const auto* words = static_cast<const uint64_t*>(data);
        shapes_ = words + 1;
        addresses_ = words + words[0] / sizeof(uint64_t);
        rank_ = static_cast<uint32_t>(shapes_[0]);
        // A table without shapes has the count in place of the first index.
        const uint32_t first = shapes_[0] >> 32;
        count_ = first != 0 ? first : (*(addresses_ - (rank_ == 0 ? 2 : 1 + rank_)) >> 32) + 1;
        const uint64_t bytes = words[0] + count_ * sizeof(uint64_t);
        AQ_CHECK(length == ANY || shapeSize == ANY || (length == bytes && shapeSize == count_), ARGUMENT,
                 "ListTensorDesc expects %u tensors in %u bytes, and finds %u in %lu", shapeSize, length, count_,
                 bytes);
    }

    uint32_t GetSize() const { return count_; }

    template <class T>
    T* GetDataPtr(uint32_t index) const
    {
        AQ_CHECK(index < count_, OUT_OF_BOUNDS, "ListTensorDesc is asked for tensor %u of %u", index, count_);
        return reinterpret_cast<T*>(addresses_[index]);
    }

    template <class T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index) const
    {
        AQ_CHECK(rank_ != 0 && desc.shape_ != nullptr, ARGUMENT,
                 "GetDesc needs a list with shapes, and a TensorDesc that has had SetShapeAddr");
        desc.data_ = GetDataPtr<T>(index);
        desc.rank_ = rank_;
        desc.index_ = index;
        for (uint32_t axis = 0; axis < rank_; ++axis) {
            desc.shape_[axis] = shapes_[index * (1 + rank_) + 1 + axis];
        }
    }

private:
    static constexpr uint32_t ANY = 0xFFFFFFFF;

    const uint64_t* shapes_ = nullptr;
    const uint64_t* addresses_ = nullptr;
    uint32_t rank_ = 0;
    uint32_t count_ = 0;
};

}  // namespace AscendC
