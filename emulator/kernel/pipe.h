// TPipe hands out UB, and its queues rotate through their buffers.
#pragma once

#include "sync.h"
#include "tensor.h"

namespace aqemu {

// Equal buffers, end to end in UB.
class Buffers {
protected:
    template <typename T>
    AscendC::LocalTensor<T> Tensor(uint32_t index) const
    {
        AscendC::LocalTensor<T> tensor;
        tensor.data_ = reinterpret_cast<T*>(first_ + index * length_);
        return tensor;
    }

    template <typename T>
    uint32_t IndexOf(const AscendC::LocalTensor<T>& tensor) const
    {
        return static_cast<uint32_t>(reinterpret_cast<uint8_t*>(tensor.data_) - first_) / length_;
    }

    friend class AscendC::TPipe;
    uint8_t* first_ = nullptr;
    uint32_t length_ = 0;
    uint32_t count_ = 0;
};

}  // namespace aqemu

namespace AscendC {

enum class TPosition : uint8_t { VECIN = 9, VECOUT, VECCALC, LCM = VECCALC };

template <TPosition pos, int32_t depth, auto mask = 0>
class TQue : public aqemu::Buffers {
public:
    template <typename T>
    LocalTensor<T> AllocTensor()
    {
        const uint32_t index = __builtin_ctzll(~inUse_);
        inUse_ |= 1ULL << index;
        return Tensor<T>(index);
    }

    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor)
    {
        queued_[tail_++ % depth] = IndexOf(tensor);
        return true;
    }

    template <typename T>
    LocalTensor<T> DeQue()
    {
        return Tensor<T>(queued_[head_++ % depth]);
    }

    template <typename T>
    void FreeTensor(LocalTensor<T>& tensor)
    {
        inUse_ &= ~(1ULL << IndexOf(tensor));
    }

private:
    uint64_t inUse_ = 0;
    uint32_t queued_[depth] = {};
    uint32_t head_ = 0;
    uint32_t tail_ = 0;
};

template <TPosition pos = TPosition::LCM>
class TBuf : public aqemu::Buffers {
public:
    template <typename T>
    LocalTensor<T> Get()
    {
        return Tensor<T>(0);
    }
};

class TPipe {
public:
    TPipe() { aqemu::thisCore->pipe = this; }
    ~TPipe() { aqemu::thisCore->pipe = nullptr; }

    template <class T>
    bool InitBuffer(T& que, uint8_t num, uint32_t len)
    {
        que.first_ = aqemu::thisCore->ub + used_;
        que.length_ = aqemu::RoundUpToBlock(len);
        que.count_ = num;
        used_ += que.length_ * num;
        return true;
    }

    template <TPosition bufPos>
    bool InitBuffer(TBuf<bufPos>& buf, uint32_t len)
    {
        return InitBuffer(buf, 1, len);
    }

    TEventID FetchEventID(HardEvent) { return 0; }

private:
    uint32_t used_ = 0;
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() { return aqemu::thisCore->pipe; }
