// A part of a TPipe's UB, which other pools may share. Its buffers occupy it only from their first use until its Reset.
#pragma once

#include "pipe.h"

namespace AscendC {

template <TPosition pos, uint32_t bufIDSize = 4>
class TBufPool : public aqemu::PoolSpace {
public:
    template <class T>
    AQ_INLINE bool InitBuffer(T& que, uint8_t num, uint32_t len)
    {
        return Give(que, T::POSITION, num, len);
    }

    template <TPosition bufPos>
    AQ_INLINE bool InitBuffer(TBuf<bufPos>& buf, uint32_t len)
    {
        return Give(buf, bufPos, 1, len);
    }

    template <class T>
    AQ_INLINE bool InitBufPool(T& bufPool, uint32_t len)
    {
        return bufPool.Assign(Take("InitBufPool", len), len);
    }

    template <class T, class U>
    AQ_INLINE bool InitBufPool(T& bufPool, uint32_t len, U& shareBuf)
    {
        return bufPool.Share(shareBuf, len);
    }

    // Its queues can be used again afterwards, but it has no room for more.
    AQ_INLINE void Reset()
    {
        for (uint32_t index = 0; index < bufIDSize; ++index) {
            aqemu::QueueBuffer& buffer = buffers_[index];
            GetTPipePtr()->Finish("a TBufPool is reset", buffer, index);
            if (aqemu::CHECKED && buffer.view.data != nullptr && !buffer.dormant) {
                aqemu::Sanitizer().RemoveBuffer(buffer.view.data);
                buffer.dormant = true;
            }
        }
        count_ = 0;
        Assign(0, 0);
    }

private:
    static_assert(bufIDSize <= 16, "a TBufPool has at most 16 buffers");

    AQ_INLINE bool Give(aqemu::BufferSet& owner, TPosition position, uint32_t num, uint32_t len)
    {
        AQ_CHECK(num > 0 && len > 0, ARGUMENT, "InitBuffer is asked for %u buffers of %u bytes", num, len);
        AQ_CHECK(count_ + num <= bufIDSize, RESOURCE, "this TBufPool may have %u buffers, and this makes %u", bufIDSize,
                 count_ + num);
        owner = {buffers_ + count_, num};
        for (uint32_t index = 0; index < num; ++index) {
            uint8_t* data = aqemu::thisCore->ub + Take("InitBuffer", len);
            const uint32_t bytes = aqemu::RoundUpToBlock(len);
            aqemu::QueueBuffer& buffer = buffers_[count_++];
            buffer = {{data, data, data + bytes, bytes, position}};
            buffer.dormant = true;
        }
        return true;
    }

    aqemu::QueueBuffer buffers_[bufIDSize];
    uint32_t count_ = 0;
};

}  // namespace AscendC
