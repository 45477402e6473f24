// A part of a TPipe's UB, which other pools may share. Its buffers occupy it only from their first use until its Reset.
#pragma once

#include "pipe.h"

namespace AscendC {

template <TPosition pos, uint32_t bufIDSize = 4>
class TBufPool : public aqemu::PoolSpace {
public:
    static constexpr TPosition poolPos = pos;

    AQ_INLINE ~TBufPool()
    {
        for (aqemu::QueueBuffer& buffer : buffers_) {
            if (GetTPipePtr() != nullptr) {
                GetTPipePtr()->Await(buffer);
            } else if (buffer.eventId >= 0) {
                aqemu::WaitFlag(buffer.event, buffer.eventId);
            }
        }
    }

    template <class T>
    AQ_INLINE bool InitBuffer(T& que, uint8_t num, uint32_t len)
    {
        return Give(que, num, len);
    }

    template <TPosition bufPos>
    AQ_INLINE bool InitBuffer(TBuf<bufPos>& buf, uint32_t len)
    {
        return Give(buf, 1, len);
    }

    template <class T>
    AQ_INLINE bool InitBufPool(T& bufPool, uint32_t len)
    {
        return bufPool.Space().Assign(Take("InitBufPool", len), len);
    }

    template <class T, class U>
    AQ_INLINE bool InitBufPool(T& bufPool, uint32_t len, U& shareBuf)
    {
        return bufPool.Space().Share(shareBuf.Space(), len);
    }

    // Its queues can be used again afterwards. Only the ascend950's can also be given new ones in their place.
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
        aqemu::ARCH == 3510 ? Rewind() : void(Assign(0, 0));
    }

    AQ_INLINE TBufHandle GetBufHandle(uint8_t offset) { return buffers_ + offset; }
    AQ_INLINE uint8_t GetCurBufSize() const { return count_; }

    AQ_INLINE void SetCurBufSize(uint32_t count)
    {
        AQ_CHECK(count <= bufIDSize, RESOURCE, "this TBufPool may have %u buffers, and this makes %u", bufIDSize,
                 count);
        count_ = count;
    }

private:
    static_assert(bufIDSize <= 16, "a TBufPool has at most 16 buffers");

    AQ_INLINE bool Give(aqemu::BufferSet& owner, uint32_t num, uint32_t len)
    {
        owner.InitStartBufHandle(GetBufHandle(count_), num, len);
        SetCurBufSize(count_ + num);
        for (uint32_t index = 0; index < num; ++index) {
            owner.InitBufHandle(this, index, owner.buffers, Take("InitBuffer", len), aqemu::RoundUpToBlock(len));
        }
        return true;
    }

    aqemu::QueueBuffer buffers_[bufIDSize];
    uint32_t count_ = 0;
};

}  // namespace AscendC

// The members of a pool that lays out its own buffers.
#define EXTERN_IMPL_BUFPOOL(Pool, position, size)                                                            \
public:                                                                                                      \
    static constexpr AscendC::TPosition poolPos = position;                                                  \
    AQ_INLINE aqemu::PoolSpace& Space() { return tBufPoolImpl; }                                             \
    AQ_INLINE void Init() { tBufPoolImpl.Assign(0, 0); }                                                     \
    AQ_INLINE void Reset() { tBufPoolImpl.Reset(); }                                                         \
    AQ_INLINE AscendC::TBufHandle GetBufHandle(uint8_t offset) { return tBufPoolImpl.GetBufHandle(offset); } \
    AQ_INLINE uint32_t GetCurAddr() { return tBufPoolImpl.GetCurAddr(); }                                    \
    AQ_INLINE void SetCurAddr(uint32_t curAddr) { tBufPoolImpl.SetCurAddr(curAddr); }                        \
    AQ_INLINE uint8_t GetCurBufSize() { return tBufPoolImpl.GetCurBufSize(); }                               \
    AQ_INLINE void SetCurBufSize(uint8_t curBufSize) { tBufPoolImpl.SetCurBufSize(curBufSize); }             \
                                                                                                             \
private:                                                                                                     \
    AscendC::TBufPool<position, size> tBufPoolImpl
