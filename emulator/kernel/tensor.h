// Views of GM and UB, and the scalar unit's access to them.
#pragma once

#include "checks.h"
#include "fast/in_place.h"
#include "types.h"

namespace AscendC {

enum class TPosition : uint8_t { GM, VECIN = 9, VECOUT, VECCALC, LCM = VECCALC, MAX = 16 };
using QuePosition = TPosition;
enum class Hardware : uint8_t { GM, UB };
enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };
enum class CacheRwMode { READ = 1, WRITE, RW };
struct ShapeInfo;

}  // namespace AscendC

namespace aqemu {

template <typename T>
constexpr uint64_t BytesIn(uint64_t elements)
{
    return ELEMENT_BITS<T> < 8 ? elements * ELEMENT_BITS<T> / 8 : elements * sizeof(T);  // a negative offset wraps
}

template <typename T>
AQ_INLINE T& AnnounceScalar(T* address, Effect effect)
{
    if constexpr (CHECKED) {
        CheckAlignment("the scalar unit", address, alignof(T));
        Sanitizer().ScalarAccess(address, sizeof(T), effect);
    }
    return *address;
}

template <typename T>
AQ_INLINE void AnnounceUncached(T* address, Effect effect)
{
    if constexpr (CHECKED) {
        CheckAlignment("the scalar unit", address, sizeof(T));
        Sanitizer().UncachedAccess(address, sizeof(T), effect);
    }
}

// See compat/operators.h and compat/shape_info.h.
template <typename Function>
struct TensorExpression;

struct Shaped {
#if AQ_CHECKED
    AQ_INLINE void SetShapeInfo(const AscendC::ShapeInfo& shapeInfo);
    AQ_INLINE AscendC::ShapeInfo GetShapeInfo() const;

    const AscendC::ShapeInfo* shape = nullptr;
#endif
};

// A LocalTensor, without its type.
struct LocalView {
    uint8_t* data = nullptr;
    uint8_t* bufferBegin = nullptr;
    uint8_t* bufferEnd = nullptr;
    uint32_t length = 0;  // only what GetLength answers: the device does not enforce it
    AscendC::TPosition position = AscendC::TPosition::VECCALC;
};

// The start of a tensor, once an instruction is known to stay inside its buffer for this many bytes from there.
AQ_INLINE uint8_t* Reach(const char* name, const LocalView& tensor, uint64_t bytes, size_t alignment = BLOCK_BYTES)
{
    AQ_CHECK(tensor.data != nullptr, UNINITIALISED, "%s is given a LocalTensor that has no buffer", name);
    CheckAlignment(name, tensor.data, alignment);
    AQ_CHECK(bytes == 0 || (tensor.data <= tensor.bufferEnd && bytes <= uint64_t(tensor.bufferEnd - tensor.data)),
             OUT_OF_BOUNDS, "%s touches %lu bytes of UB from byte %ld of a buffer of %ld", name, bytes,
             tensor.data - tensor.bufferBegin, tensor.bufferEnd - tensor.bufferBegin);
    MakeSkippedCopies(tensor.bufferBegin, tensor.bufferEnd);
    return tensor.data;
}

AQ_INLINE LocalView AddBuffer(AscendC::TPosition position, uint32_t offset, uint64_t bytes, bool exclusive)
{
    const uint64_t blocks = (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
    uint8_t* begin = thisCore->ub + offset;
    if constexpr (CHECKED) {
        CheckAlignment("a buffer", begin, BLOCK_BYTES);
        Sanitizer().AddBuffer(offset, blocks, exclusive);
    }
    return {begin, begin, begin + blocks, static_cast<uint32_t>(bytes), position};
}

}  // namespace aqemu

namespace AscendC {

template <typename T>
class GlobalTensor : public aqemu::Shaped {
public:
    using PrimType = T;

    // The device does not enforce the size, so the sanitizer goes by the argument's real extent.
    AQ_INLINE void SetGlobalBuffer(T* buffer, uint64_t bufferSize = 0)
    {
        data_ = buffer;
        size_ = bufferSize;
    }

    AQ_INLINE const T* GetPhyAddr() const { return data_; }
    AQ_INLINE T* GetPhyAddr(const uint64_t offset) const { return data_ + aqemu::BytesIn<T>(offset) / sizeof(T); }
    AQ_INLINE uint64_t GetSize() const { return size_; }
    AQ_INLINE T GetValue(const uint64_t offset) const
    {
        return aqemu::AnnounceScalar(data_ + offset, aqemu::Effect::READ);
    }
    AQ_INLINE void SetValue(const uint64_t offset, T value)
    {
        aqemu::AnnounceScalar(data_ + offset, aqemu::Effect::WRITE) = value;
    }
    AQ_INLINE T& operator()(const uint64_t offset) const { return data_[offset]; }

    AQ_INLINE GlobalTensor operator[](const uint64_t offset) const
    {
        GlobalTensor rest = *this;
        rest.SetGlobalBuffer(GetPhyAddr(offset), size_ > offset ? size_ - offset : 0);
        return rest;
    }

    template <typename U>
    AQ_INLINE GlobalTensor<U> ReinterpretCast() const
    {
        GlobalTensor<U> other;
        other.SetGlobalBuffer(reinterpret_cast<U*>(data_), size_ * aqemu::ELEMENT_BITS<T> / aqemu::ELEMENT_BITS<U>);
        other.cacheMode_ = cacheMode_;
        return other;
    }

    template <CacheRwMode rwMode = CacheRwMode::RW>
    AQ_INLINE void SetL2CacheHint(CacheMode mode)
    {
        static_assert(aqemu::IF_USED<aqemu::ARCH != 2002, char[int(rwMode)]>, "the ascend310p has no SetL2CacheHint");
        cacheMode_ = mode;  // CANN's headers make no use of rwMode
    }

private:
    template <typename>
    friend class GlobalTensor;

    // The address for a copy, which also takes the hint along.
    AQ_INLINE friend T* AddressToCopy(const GlobalTensor& tensor)
    {
        if constexpr (aqemu::CHECKED) {
            aqemu::EventStream().SetCacheHint(tensor.cacheMode_ == CacheMode::CACHE_MODE_DISABLE);
        }
        return tensor.data_;
    }

    CacheMode cacheMode_ = CacheMode::CACHE_MODE_NORMAL;
    T* data_ = nullptr;
    uint64_t size_ = 0;
};

template <typename T>
class LocalTensor : public aqemu::LocalView, public aqemu::Shaped {
public:
    using PrimType = T;

    LocalTensor() = default;
    AQ_INLINE explicit LocalTensor(const aqemu::LocalView& view) : LocalView(view) {}
    AQ_INLINE LocalTensor(TPosition pos, uint32_t addr, uint32_t tileSize)
        : LocalView(aqemu::AddBuffer(pos, addr, aqemu::BytesIn<T>(tileSize), false))
    {
    }

    template <typename Function>
    AQ_INLINE void operator=(const aqemu::TensorExpression<Function>& expression)
    {
        expression.assignTo(*this);
    }

    // An integer, as on the device.
    AQ_INLINE uint64_t GetPhyAddr(const uint32_t offset = 0) const
    {
        return reinterpret_cast<uint64_t>(data) + aqemu::BytesIn<T>(offset);
    }

    AQ_INLINE uint32_t GetSize() const { return uint64_t{length} * 8 / aqemu::ELEMENT_BITS<T>; }
    AQ_INLINE uint32_t GetLength() const { return length; }
    AQ_INLINE int32_t GetPosition() const { return static_cast<int32_t>(position); }
    AQ_INLINE void SetSize(const uint32_t size) { length = aqemu::BytesIn<T>(size); }
    AQ_INLINE void SetBufferLen(uint32_t dataLen) { length = dataLen; }
    AQ_INLINE T GetValue(const uint32_t index) const
    {
        return aqemu::AnnounceScalar(&(*this)(index), aqemu::Effect::READ);
    }

    template <typename S>
    AQ_INLINE void SetValue(const uint32_t index, const S value) const
    {
        aqemu::AnnounceScalar(&(*this)(index), aqemu::Effect::WRITE) = static_cast<T>(value);
    }

    AQ_INLINE T& operator()(const uint32_t offset) const
    {
        return *reinterpret_cast<T*>(aqemu::Reach("the scalar unit", (*this)[offset], sizeof(T), 1));
    }

    AQ_INLINE LocalTensor operator[](const uint32_t offset) const
    {
        const uint64_t skipped = aqemu::BytesIn<T>(offset);
        LocalTensor rest = *this;
        rest.data = data == nullptr ? nullptr : data + skipped;
        rest.length = length > skipped ? length - skipped : 0;
        return rest;
    }

    template <typename U>
    AQ_INLINE LocalTensor<U> ReinterpretCast() const
    {
        return LocalTensor<U>(static_cast<const LocalView&>(*this));
    }
};

template <Hardware hard = Hardware::UB>
class LocalMemAllocator {
public:
    AQ_INLINE uint32_t GetCurAddr() const { return next_; }

    template <TPosition pos, class DataType>
    AQ_INLINE LocalTensor<DataType> Alloc(uint32_t tileSize)
    {
        const LocalTensor<DataType> tensor(pos, next_, tileSize);
        next_ += tensor.bufferEnd - tensor.bufferBegin;
        return tensor;
    }

    template <class DataType>
    AQ_INLINE LocalTensor<DataType> Alloc(uint32_t tileSize)
    {
        return Alloc<TPosition::VECCALC, DataType>(tileSize);
    }

    template <TPosition pos, class DataType, uint32_t tileSize>
    AQ_INLINE LocalTensor<DataType> Alloc()
    {
        return Alloc<pos, DataType>(tileSize);
    }

    template <class DataType, uint32_t tileSize>
    AQ_INLINE LocalTensor<DataType> Alloc()
    {
        return Alloc<DataType>(tileSize);
    }

private:
    static_assert(hard == Hardware::UB);
    uint32_t next_ = 0;
};

}  // namespace AscendC
