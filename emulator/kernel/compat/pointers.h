// The functions under CANN's API that take bare pointers in place of tensors. Kernels call a few of them directly.
#pragma once

#include "../copy.h"
#include "../vec/fill.h"
#include "../vec/transpose.h"

namespace aqemu {

// The rest of the buffer that a pointer is in.
template <typename T>
AQ_INLINE AscendC::LocalTensor<T> InUb(const char* name, T* pointer)
{
    auto* data = reinterpret_cast<uint8_t*>(pointer);
    return AscendC::LocalTensor<T>(LocalView{data, data, data + Sanitizer().RoomFrom(name, data)});
}

template <typename T>
AQ_INLINE AscendC::GlobalTensor<T> InGm(T* pointer)
{
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(pointer);
    return tensor;
}

}  // namespace aqemu

namespace AscendC {

template <typename T>
AQ_INLINE void DataCopyGM2UBImpl(T* dst, T* src, const DataCopyParams& params)
{
    DataCopy(aqemu::InUb(__func__, dst), aqemu::InGm(src), params);
}

template <typename T>
AQ_INLINE void DataCopyUB2GMImpl(T* dst, T* src, const DataCopyParams& params)
{
    DataCopy(aqemu::InGm(dst), aqemu::InUb(__func__, src), params);
}

template <typename T, typename Params, typename Padding>
AQ_INLINE void DataCopyPadGm2UBImpl(T* dst, T* src, const Params& params, const Padding& padding)
{
    DataCopyPad(aqemu::InUb(__func__, dst), aqemu::InGm(src), params, padding);
}

template <typename T, typename Params>
AQ_INLINE void DataCopyPadUB2GMImpl(T* dst, T* src, const Params& params)
{
    DataCopyPad(aqemu::InGm(dst), aqemu::InUb(__func__, src), params);
}

template <typename T>
AQ_INLINE void DuplicateImpl(T* dst, const T& value, const int32_t& count)
{
    Duplicate(aqemu::InUb(__func__, dst), value, count);
}

template <typename T>
AQ_INLINE void TransDataTo5HDImpl(T** dstList, T** srcList, const TransDataTo5HDParams& params)
{
    TransDataTo5HD<T>(reinterpret_cast<uint64_t*>(dstList), reinterpret_cast<uint64_t*>(srcList), params);
}

template <typename T>
AQ_INLINE void TransDataTo5HDImpl(uint64_t* dstList, uint64_t* srcList, const TransDataTo5HDParams& params)
{
    TransDataTo5HD<T>(dstList, srcList, params);
}

}  // namespace AscendC
