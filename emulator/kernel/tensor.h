#pragma once

#include "types.h"

namespace aqemu {
class Buffers;
}

namespace AscendC {

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };
enum class CacheRwMode { READ = 1, WRITE, RW };

template <typename T>
class GlobalTensor {
public:
    void SetGlobalBuffer(T* buffer) { data_ = buffer; }
    const T* GetPhyAddr() const { return data_; }
    T* GetPhyAddr(const uint64_t offset) const { return data_ + offset; }

    GlobalTensor operator[](const uint64_t offset) const
    {
        GlobalTensor rest = *this;
        rest.data_ += offset;
        return rest;
    }

    template <CacheRwMode rwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode)
    {
    }

private:
    T* data_ = nullptr;
};

template <typename T>
class LocalTensor {
public:
    T* GetPhyAddr() const { return data_; }
    T GetValue(const uint32_t index) const { return data_[index]; }

private:
    friend class aqemu::Buffers;
    T* data_ = nullptr;
};

}  // namespace AscendC
