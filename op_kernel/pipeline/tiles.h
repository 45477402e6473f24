// The queues that carry tiles between GM and UB.
#pragma once

#include "control.h"
#include AQ_PATH(../AQ_API/vector.h)

namespace aq {

// Brings pieces of a GM tensor to the vector unit. The scalar unit only issues the work and runs ahead, so with two
// buffers the next piece loads while this one is in use. A size is a count of elements or a Rectangle.
template <typename T>
class TileReader {
public:
    __aicore__ inline TileReader(TPipe& pipe, GM_ADDR tensor, uint32_t length, bool bypassesCache = false,
                                 uint8_t buffers = DOUBLE_BUFFER)
        : tensor_(InGm<T>(tensor))
    {
        pipe.InitBuffer(queue_, buffers, length * sizeof(T));
        if (bypassesCache) {
            BypassCache(tensor_);
        }
    }

    template <typename Size>
    __aicore__ inline void Request(int64_t at, Size size)
    {
        const Tile<T> tile = queue_.template AllocTensor<T>();
        CopyIn(tile, tensor_[at], size);
        queue_.EnQue(tile);
    }

    __aicore__ inline Tile<T> Take() { return queue_.template DeQue<T>(); }

    template <typename Size>
    __aicore__ inline Tile<T> Read(int64_t at, Size size)
    {
        Request(at, size);
        return Take();
    }

    __aicore__ inline void Release(Tile<T>& tile) { queue_.FreeTensor(tile); }

    // For a piece that was requested and turns out not to be needed.
    __aicore__ inline void Discard()
    {
        if (queue_.HasTensorInQue()) {
            Tile<T> tile = Take();
            Release(tile);
        }
    }

private:
    AscendC::GlobalTensor<T> tensor_;
    AscendC::TQue<AscendC::TPosition::VECIN, 1> queue_;
};

constexpr bool BYPASS_CACHE = true;

// Carries the vector unit's results to a GM tensor.
template <typename T>
class TileWriter {
public:
    __aicore__ inline TileWriter(TPipe& pipe, GM_ADDR tensor, uint32_t length, uint8_t buffers = DOUBLE_BUFFER)
        : tensor_(InGm<T>(tensor))
    {
        pipe.InitBuffer(queue_, buffers, length * sizeof(T));
    }

    __aicore__ inline Tile<T> Acquire() { return queue_.template AllocTensor<T>(); }

    // The tile's copy will not wait for the vector unit's later instructions.
    __aicore__ inline void Seal(const Tile<T>& tile) { queue_.EnQue(tile); }

    // Copies the sealed tile out, and gives it back.
    template <typename Size>
    __aicore__ inline void Send(int64_t at, Size size)
    {
        Tile<T> ready = queue_.template DeQue<T>();
        CopyOut(tensor_[at], ready, size);
        queue_.FreeTensor(ready);
    }

    template <typename Size>
    __aicore__ inline void Write(const Tile<T>& tile, int64_t at, Size size)
    {
        Seal(tile);
        Send(at, size);
    }

    // Writes the tile's first `count` elements at `at`, and again at each `pitch` after that until `end`.
    __aicore__ inline void WriteRepeatedly(const Tile<T>& tile, int64_t at, uint32_t count, int64_t pitch, int64_t end)
    {
        Seal(tile);
        Tile<T> ready = queue_.template DeQue<T>();
        for (; at < end; at += pitch) {
            CopyOut(tensor_[at], ready, count);
        }
        queue_.FreeTensor(ready);
    }

private:
    AscendC::GlobalTensor<T> tensor_;
    AscendC::TQue<AscendC::TPosition::VECOUT, 1> queue_;
};

// Clears the first elements of a tile, rounded up to a whole number of 32-bit words.
template <typename T>
__aicore__ inline void Zero(const Tile<T>& tile, uint32_t count)
{
    ZeroWords(As<int32_t>(tile), (count * sizeof(T) + 3) / 4);
}

// Clears the elements [begin, end) of a writer's tensor, in pieces that fit its tiles.
template <typename T>
__aicore__ inline void WriteZeros(TileWriter<T>& writer, int64_t begin, int64_t end, uint32_t tile)
{
    for (int64_t at = begin; at < end; at += tile) {
        const uint32_t count = PieceLength(at, end, tile);
        const Tile<T> zeros = writer.Acquire();
        Zero(zeros, count);
        writer.Write(zeros, at, count);
    }
}

}  // namespace aq
