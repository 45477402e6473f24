// The tile pipeline: this core's share of a tensor, and the queues that carry it between GM and UB.
#ifndef AQ_OP_KERNEL_COMMON_TILES_H
#define AQ_OP_KERNEL_COMMON_TILES_H

#include "kernel_operator.h"
#include "tiling.h"

namespace aq {

// How many of the elements [at, end) fit a piece of at most `limit`.
__aicore__ inline uint32_t PieceLength(int64_t at, int64_t end, uint32_t limit)
{
    return end - at < limit ? static_cast<uint32_t>(end - at) : limit;
}

struct Span {
    int64_t begin;
    int64_t end;
};

// Piece `index` of [0, total), cut into pieces of `length`.
__aicore__ inline Span Share(int64_t index, int64_t length, int64_t total)
{
    const int64_t begin = index * length;
    return {begin, total - begin < length ? total : begin + length};
}

__aicore__ inline Span ThisCoresShare(const ElementSplit& split)
{
    return Share(AscendC::GetBlockIdx(), split.perCore, split.total);
}

template <typename T>
__aicore__ inline __ubuf__ T* Address(const AscendC::LocalTensor<T>& tensor)
{
    return (__ubuf__ T*)tensor.GetPhyAddr();
}

// Through the scalar unit's cache, so only for inputs.
template <typename T>
__aicore__ inline T ReadScalar(GM_ADDR input, uint32_t index = 0)
{
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)input);
    return tensor.GetValue(index);
}

// The event's second pipe waits for all that its first pipe has been given so far.
template <AscendC::HardEvent event>
__aicore__ inline void Await()
{
    const AscendC::TEventID id = GetTPipePtr()->FetchEventID(event);
    AscendC::SetFlag<event>(id);
    AscendC::WaitFlag<event>(id);
}

// Await in two halves. What the first pipe is given after Set is not waited for. The last Set needs a Wait.
template <AscendC::HardEvent event>
class Milestone {
public:
    __aicore__ inline void Set()
    {
        Wait();
        id_ = GetTPipePtr()->AllocEventID<event>();
        AscendC::SetFlag<event>(id_);
        pending_ = true;
    }

    __aicore__ inline void Wait()
    {
        if (pending_) {
            AscendC::WaitFlag<event>(id_);
            GetTPipePtr()->ReleaseEventID<event>(id_);
            pending_ = false;
        }
    }

private:
    AscendC::TEventID id_;
    bool pending_ = false;
};

#if __NPU_ARCH__ == 2002
// The ascend310p copies only whole blocks of 32 bytes, so the scalar unit moves the rest.
template <typename Dst, typename Src>
__aicore__ inline bool CopyWithTail(Dst dst, const Src& src, uint32_t count)
{
    const uint32_t whole = count - count % (AscendC::ONE_BLK_SIZE / sizeof(typename Src::PrimType));
    if (whole > 0) {
        AscendC::DataCopy(dst, src, whole);
    }
    if (whole < count) {
        AscendC::PipeBarrier<PIPE_ALL>();
        for (uint32_t i = whole; i < count; ++i) {
            dst.SetValue(i, src.GetValue(i));
        }
        AscendC::PipeBarrier<PIPE_ALL>();
    }
    return whole < count;
}

template <typename T>
__aicore__ inline void FlushScalarCache(const AscendC::GlobalTensor<T>& tensor)
{
    AscendC::DataCacheCleanAndInvalid<T, AscendC::CacheLine::ENTIRE_DATA_CACHE>(tensor);
}

template <typename T>
__aicore__ inline void CopyIn(const AscendC::LocalTensor<T>& dst, const AscendC::GlobalTensor<T>& src, uint32_t count)
{
    CopyWithTail(dst, src, count);
}

// No other core may write to the 64-byte cache lines of a tail.
template <typename T>
__aicore__ inline void CopyOut(const AscendC::GlobalTensor<T>& dst, const AscendC::LocalTensor<T>& src, uint32_t count)
{
    if (CopyWithTail(dst, src, count)) {
        FlushScalarCache(dst);
    }
}
#else
// Part of a matrix, in elements. A pitch runs from one row's start to the next one's; in UB it is whole 32-byte blocks.
struct Rectangle {
    uint32_t rows;
    uint32_t columns;
    int64_t gmPitch;
    uint32_t ubPitch;
};

template <typename T, bool toUb>
__aicore__ inline AscendC::DataCopyExtParams Extent(uint32_t count)
{
    return AscendC::DataCopyExtParams(1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0);
}

// Rows that lie end to end on both sides move as one piece. A copy counts gaps in bytes in GM, and in blocks in UB.
template <typename T, bool toUb>
__aicore__ inline AscendC::DataCopyExtParams Extent(const Rectangle& part)
{
    if (part.rows == 1 || (part.columns == part.gmPitch && part.columns == part.ubPitch)) {
        return Extent<T, toUb>(part.rows * part.columns);
    }
    const uint32_t gmGap = static_cast<uint32_t>((part.gmPitch - part.columns) * sizeof(T));
    const uint32_t ubGap = static_cast<uint32_t>((part.ubPitch - part.columns) * sizeof(T) / 32);
    return AscendC::DataCopyExtParams(static_cast<uint16_t>(part.rows), static_cast<uint32_t>(part.columns * sizeof(T)),
                                      toUb ? gmGap : ubGap, toUb ? ubGap : gmGap, 0);
}

// Here and below, a size is a count of elements or a Rectangle.
template <typename T, typename Size>
__aicore__ inline void CopyIn(const AscendC::LocalTensor<T>& dst, const AscendC::GlobalTensor<T>& src, Size size)
{
    AscendC::DataCopyPad(dst, src, Extent<T, true>(size), AscendC::DataCopyPadExtParams<T>());
}

template <typename T, typename Size>
__aicore__ inline void CopyOut(const AscendC::GlobalTensor<T>& dst, const AscendC::LocalTensor<T>& src, Size size)
{
    AscendC::DataCopyPad(dst, src, Extent<T, false>(size));
}
#endif

// Brings pieces of a GM tensor to the vector unit. The scalar unit only issues the work and runs ahead, so with two
// buffers the next piece loads while this one is in use. Up to `depth` pieces may be requested before one is taken.
template <typename T, int32_t depth = 1>
class TileReader {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR tensor, uint8_t buffers, uint32_t length)
    {
        tensor_.SetGlobalBuffer((__gm__ T*)tensor);
        pipe.InitBuffer(queue_, buffers, length * sizeof(T));
    }

    // For data that is read once: it would only push useful lines out of L2.
    __aicore__ inline void BypassCache()
    {
#if __NPU_ARCH__ != 2002
        tensor_.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
#endif
    }

    template <typename Size>
    __aicore__ inline void Request(int64_t at, Size size)
    {
        const AscendC::LocalTensor<T> tile = queue_.template AllocTensor<T>();
        CopyIn(tile, tensor_[at], size);
        queue_.EnQue(tile);
    }

    __aicore__ inline AscendC::LocalTensor<T> Take() { return queue_.template DeQue<T>(); }

    template <typename Size>
    __aicore__ inline AscendC::LocalTensor<T> Read(int64_t at, Size size)
    {
        Request(at, size);
        return Take();
    }

    __aicore__ inline void Release(AscendC::LocalTensor<T>& tile) { queue_.FreeTensor(tile); }

    // For pieces that were requested and turn out not to be needed.
    __aicore__ inline void Discard()
    {
        while (queue_.HasTensorInQue()) {
            AscendC::LocalTensor<T> tile = Take();
            Release(tile);
        }
    }

private:
    AscendC::GlobalTensor<T> tensor_;
    AscendC::TQue<AscendC::TPosition::VECIN, depth> queue_;
};

// Carries the vector unit's results to a GM tensor.
template <typename T>
class TileWriter {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR tensor, uint8_t buffers, uint32_t length)
    {
        tensor_.SetGlobalBuffer((__gm__ T*)tensor);
        pipe.InitBuffer(queue_, buffers, length * sizeof(T));
    }

    __aicore__ inline AscendC::LocalTensor<T> Acquire() { return queue_.template AllocTensor<T>(); }

    // The tile's copy will not wait for the vector unit's later instructions.
    __aicore__ inline void Seal(const AscendC::LocalTensor<T>& tile) { queue_.EnQue(tile); }

    // Copies the sealed tile, and gives it back.
    template <typename Size>
    __aicore__ inline void Send(int64_t at, Size size)
    {
        AscendC::LocalTensor<T> ready = queue_.template DeQue<T>();
        CopyOut(tensor_[at], ready, size);
        queue_.FreeTensor(ready);
    }

    template <typename Size>
    __aicore__ inline void Write(const AscendC::LocalTensor<T>& tile, int64_t at, Size size)
    {
        Seal(tile);
        Send(at, size);
    }

private:
    AscendC::GlobalTensor<T> tensor_;
    AscendC::TQue<AscendC::TPosition::VECOUT, 1> queue_;
};

}  // namespace aq

#endif
