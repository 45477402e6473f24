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

__aicore__ inline Span ThisCoresShare(const ElementSplit& split)
{
    const int64_t begin = AscendC::GetBlockIdx() * split.perCore;
    return {begin, split.total - begin < split.perCore ? split.total : begin + split.perCore};
}

template <typename T>
__aicore__ inline __ubuf__ T* Address(const AscendC::LocalTensor<T>& tensor)
{
    return (__ubuf__ T*)tensor.GetPhyAddr();
}

// The event's second pipe waits for all that its first pipe has been given so far.
template <AscendC::HardEvent event>
__aicore__ inline void Await()
{
    const AscendC::TEventID id = GetTPipePtr()->FetchEventID(event);
    AscendC::SetFlag<event>(id);
    AscendC::WaitFlag<event>(id);
}

template <typename T>
__aicore__ inline void CopyIn(const AscendC::LocalTensor<T>& dst, const AscendC::GlobalTensor<T>& src, uint32_t count)
{
    const AscendC::DataCopyExtParams extent(1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0);
    AscendC::DataCopyPad(dst, src, extent, AscendC::DataCopyPadExtParams<T>());
}

// Brings pieces of a GM tensor to the vector unit. The scalar unit only issues the work and runs ahead, so with two
// buffers the next piece loads while this one is in use.
template <typename T>
class TileReader {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR tensor, uint8_t buffers, uint32_t length)
    {
        tensor_.SetGlobalBuffer((__gm__ T*)tensor);
        pipe.InitBuffer(queue_, buffers, length * sizeof(T));
    }

    // For data that is read once: it would only push useful lines out of L2.
    __aicore__ inline void BypassCache() { tensor_.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE); }

    __aicore__ inline AscendC::LocalTensor<T> Read(int64_t at, uint32_t count)
    {
        const AscendC::LocalTensor<T> tile = queue_.template AllocTensor<T>();
        CopyIn(tile, tensor_[at], count);
        queue_.EnQue(tile);
        return queue_.template DeQue<T>();
    }

    __aicore__ inline void Release(AscendC::LocalTensor<T>& tile) { queue_.FreeTensor(tile); }

private:
    AscendC::GlobalTensor<T> tensor_;
    AscendC::TQue<AscendC::TPosition::VECIN, 1> queue_;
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

    // Also gives the tile back.
    __aicore__ inline void Write(const AscendC::LocalTensor<T>& tile, int64_t at, uint32_t count)
    {
        queue_.EnQue(tile);
        AscendC::LocalTensor<T> ready = queue_.template DeQue<T>();
        const AscendC::DataCopyExtParams extent(1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0);
        AscendC::DataCopyPad(tensor_[at], ready, extent);
        queue_.FreeTensor(ready);
    }

private:
    AscendC::GlobalTensor<T> tensor_;
    AscendC::TQue<AscendC::TPosition::VECOUT, 1> queue_;
};

}  // namespace aq

#endif
