// TPipe hands out UB and event ids. Its queues pass buffers between pipes with the same flags that CANN's do.
#pragma once

#include "sync.h"
#include "system.h"

AQ_INLINE AscendC::TPipe* GetTPipePtr() { return aqemu::thisCore->pipe; }

namespace aqemu {

constexpr int MAX_BUFFERS = 64;

struct QueueBuffer {
    enum State : uint8_t { FREE, HELD, QUEUED };

    LocalView view;
    State state = FREE;
    // The flag that its next user must wait for.
    AscendC::HardEvent event{};
    AscendC::TEventID eventId = -1;
    bool dormant = false;  // it is a TBufPool's, and the sanitizer does not know of it at present
};

// The buffers that InitBuffer gave to one queue or TBuf. They belong to the pipe, which may outlive it.
struct BufferSet {
    QueueBuffer* buffers = nullptr;
    uint32_t count = 0;

    AQ_INLINE void RequireBuffers(const char* name) const
    {
        AQ_CHECK(count > 0, QUEUE, "%s comes before InitBuffer", name);
        AQ_CHECK(GetTPipePtr() != nullptr && buffers->view.data != nullptr, QUEUE,
                 "%s comes after its TPipe was reset or destroyed", name);
        for (uint32_t index = 0; CHECKED && index < count && buffers[index].dormant; ++index) {
            const LocalView& view = buffers[index].view;
            Sanitizer().AddBuffer(view.data - thisCore->ub, view.length, true);
            buffers[index].dormant = false;
        }
    }

    // How a pool fills it.
    AQ_INLINE void InitStartBufHandle(QueueBuffer* startBufhandle, uint8_t num, uint32_t len)
    {
        AQ_CHECK(num > 0 && len > 0, ARGUMENT, "InitBuffer is asked for %u buffers of %u bytes", num, len);
        *this = {startBufhandle, num};
    }

    template <typename T>
    AQ_INLINE void InitBufHandle(T*, uint32_t index, QueueBuffer* bufhandle, uint32_t curPoolAddr, uint32_t len)
    {
        uint8_t* data = thisCore->ub + curPoolAddr;
        bufhandle[index] = {{data, data, data + len, len, T::poolPos}};
        bufhandle[index].dormant = true;
    }
};

// The UB that a TBufPool has.
class PoolSpace {
public:
    AQ_INLINE PoolSpace& Space() { return *this; }
    AQ_INLINE uint32_t GetCurAddr() const { return offset_ + used_; }

    AQ_INLINE void SetCurAddr(uint32_t curAddr)
    {
        Rewind();
        Take("SetCurAddr", curAddr - offset_);
    }

    AQ_INLINE bool Assign(uint32_t offset, uint32_t bytes)
    {
        AQ_CHECK(uint64_t{offset} + bytes <= thisCore->ubBytes, RESOURCE,
                 "a TBufPool of %u bytes at %u does not fit this SoC's %u bytes of UB", bytes, offset,
                 thisCore->ubBytes);
        offset_ = offset;
        bytes_ = RoundUpToBlock(bytes);
        used_ = 0;
        return true;
    }

    AQ_INLINE bool Share(const PoolSpace& other, uint32_t bytes)
    {
        AQ_CHECK(bytes <= other.bytes_, RESOURCE, "a TBufPool of %u bytes is to share one of %u", bytes, other.bytes_);
        return Assign(other.offset_, other.bytes_);
    }

protected:
    AQ_INLINE void Rewind() { used_ = 0; }

    AQ_INLINE uint32_t Take(const char* name, uint32_t bytes)
    {
        AQ_CHECK(bytes <= bytes_ - used_, RESOURCE, "%s is asked for %u bytes, and its TBufPool has %u left", name,
                 bytes, bytes_ - used_);
        return offset_ + std::exchange(used_, used_ + RoundUpToBlock(bytes));
    }

private:
    uint32_t offset_ = 0;
    uint32_t bytes_ = 0;
    uint32_t used_ = 0;
};

}  // namespace aqemu

namespace AscendC {

using TBufHandle = aqemu::QueueBuffer*;

// A queue's last template argument may point to one. It lets CANN's compiler optimise, and changes no result.
struct TQueConfig {
    bool nd2nz = false;
    bool nz2nd = false;
    bool scmBlockGroup = false;
    uint32_t bufferLen = 0;
    uint32_t bufferNumber = 0;
    uint32_t consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false;
    bool enableLoopQueue = false;
};

template <TPosition pos = TPosition::LCM>
class TBuf : public aqemu::BufferSet {
public:
    template <typename T>
    AQ_INLINE LocalTensor<T> Get()
    {
        RequireBuffers("Get");
        return LocalTensor<T>(buffers->view);
    }

    template <typename T>
    AQ_INLINE LocalTensor<T> Get(uint32_t len)
    {
        return GetWithOffset<T>(len, 0);
    }

    template <typename T>
    AQ_INLINE LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset)
    {
        LocalTensor<T> tensor = Get<uint8_t>()[bufOffset].template ReinterpretCast<T>();
        aqemu::Reach("Get", tensor, aqemu::BytesIn<T>(size));
        tensor.SetSize(size);
        return tensor;
    }

    // It has a queue's functions, so that one template serves both. They do not synchronise.
    template <typename T>
    AQ_INLINE LocalTensor<T> AllocTensor()
    {
        return Get<T>();
    }

    template <typename T>
    AQ_INLINE LocalTensor<T> DeQue()
    {
        return Get<T>();
    }

    template <typename T>
    AQ_INLINE void EnQue(const LocalTensor<T>&)
    {
    }

    template <typename T>
    AQ_INLINE void FreeTensor(LocalTensor<T>&)
    {
    }
};

class TPipe {
public:
    AQ_INLINE TPipe() { Init(); }
    TPipe(const TPipe&) = delete;

    AQ_INLINE ~TPipe()
    {
        if (GetTPipePtr() == this) {
            Destroy();
        }
    }

    AQ_INLINE void Init()
    {
        AQ_CHECK(GetTPipePtr() == nullptr, QUEUE, "a kernel may have only one TPipe at a time");
        aqemu::thisCore->pipe = this;
        InitSocState();
    }

    template <class T>
    AQ_INLINE bool InitBuffer(T& que, uint8_t num, uint32_t len)
    {
        // Each buffer of a queue may hold an event id.
        uint32_t& inPosition = QueueBuffersIn(T::POSITION);
        inPosition += num;
        AQ_CHECK(inPosition <= aqemu::EVENT_IDS, RESOURCE, "the queues of one TPosition have %u buffers; 8 is the most",
                 inPosition);
        Give(que, T::POSITION, num, len);
        for (uint32_t index = 0; aqemu::CHECKED && index < num; ++index) {
            aqemu::Sanitizer().SetBufferFree(que.buffers[index].view.data, true);
        }
        return true;
    }

    template <TPosition bufPos>
    AQ_INLINE bool InitBuffer(TBuf<bufPos>& buf, uint32_t len)
    {
        Give(buf, bufPos, 1, len);
        return true;
    }

    template <class T>
    AQ_INLINE bool InitBufPool(T& bufPool, uint32_t len)
    {
        ReclaimFreeSpace();
        return bufPool.Space().Assign(std::exchange(used_, used_ + aqemu::RoundUpToBlock(len)), len);
    }

    template <class T, class U>
    AQ_INLINE bool InitBufPool(T& bufPool, uint32_t len, U& shareBuf)
    {
        return bufPool.Space().Share(shareBuf.Space(), len);
    }

    template <TPosition pos>
    AQ_INLINE uint64_t GetQueueEndAddress() const
    {
        return used_;
    }

    // For PopStackBuffer: the UB that is left counts as a buffer, until more of it is handed out.
    AQ_INLINE void LendFreeSpace(const aqemu::LocalView& rest)
    {
        aqemu::Sanitizer().AddBuffer(used_, rest.length, false);
        lent_ = true;
    }

    AQ_INLINE TEventID FetchEventID(HardEvent evt)
    {
        const int id = __builtin_ctz(~uint32_t{Taken(evt)});
        AQ_CHECK(id < aqemu::EVENT_IDS, RESOURCE, "all 8 event ids of this pair of pipes are taken");
        return id;
    }

    template <HardEvent evt>
    AQ_INLINE TEventID FetchEventID()
    {
        return FetchEventID(evt);
    }

    template <HardEvent evt>
    AQ_INLINE TEventID AllocEventID()
    {
        const TEventID id = FetchEventID(evt);
        Taken(evt) |= 1 << id;
        return id;
    }

    template <HardEvent evt>
    AQ_INLINE void ReleaseEventID(TEventID id)
    {
        AQ_CHECK(id >= 0 && id < aqemu::EVENT_IDS && (Taken(evt) >> id & 1), FLAG,
                 "event id %d is released, but was not allocated", id);
        Taken(evt) &= ~(1 << id);
    }

    AQ_INLINE void Reset()
    {
        ReleaseBuffers();
        InitSocState();
    }

    AQ_INLINE void DestroyWithoutPipeAll()
    {
        ReleaseBuffers();
        aqemu::thisCore->pipe = nullptr;
    }

    AQ_INLINE void Destroy()
    {
        DestroyWithoutPipeAll();
        PipeBarrier<PIPE_ALL>();
        if constexpr (aqemu::CHECKED && aqemu::ARCH == 2002) {
            aqemu::Sanitizer().FlushCache();
        }
    }

private:
    template <TPosition, TPosition, int32_t, auto>
    friend class TQueBind;
    template <TPosition, uint32_t>
    friend class TBufPool;

    AQ_INLINE uint8_t& Taken(HardEvent evt) { return takenIds_[static_cast<int>(evt)]; }
    AQ_INLINE uint32_t& QueueBuffersIn(TPosition pos) { return queueBuffers_[int(pos) - int(TPosition::VECIN)]; }

    AQ_INLINE void ReclaimFreeSpace()
    {
        if (aqemu::CHECKED && std::exchange(lent_, false)) {
            aqemu::Sanitizer().RemoveBuffer(aqemu::thisCore->ub + used_);
        }
    }

    AQ_INLINE void Give(aqemu::BufferSet& owner, TPosition position, uint32_t num, uint32_t len)
    {
        AQ_CHECK(count_ + num <= aqemu::MAX_BUFFERS, RESOURCE, "a kernel may have 64 buffers, and this makes %u",
                 count_ + num);
        ReclaimFreeSpace();
        owner.InitStartBufHandle(buffers_ + count_, num, len);
        for (uint32_t index = 0; index < num; ++index) {
            aqemu::LocalView view = aqemu::AddBuffer(position, used_, len, true);
            view.length = view.bufferEnd - view.bufferBegin;
            buffers_[count_++] = {view};
            used_ += view.length;
        }
    }

    template <HardEvent event>
    AQ_INLINE void Signal(aqemu::QueueBuffer& buffer)
    {
        buffer.event = event;
        buffer.eventId = AllocEventID<event>();
        aqemu::SetFlag(event, buffer.eventId);
    }

    AQ_INLINE void Await(aqemu::QueueBuffer& buffer)
    {
        if (buffer.eventId >= 0) {
            aqemu::WaitFlag(buffer.event, buffer.eventId);
            Taken(buffer.event) &= ~(1 << buffer.eventId);
            buffer.eventId = -1;
        }
    }

    AQ_INLINE void Finish(const char* occasion, aqemu::QueueBuffer& buffer, uint32_t index)
    {
        AQ_CHECK(
            buffer.state == aqemu::QueueBuffer::FREE, QUEUE, "%s while its buffer %u is still %s", occasion, index,
            buffer.state == aqemu::QueueBuffer::HELD ? "allocated: FreeTensor is missing" : "queued: DeQue is missing");
        Await(buffer);
    }

    AQ_INLINE void ReleaseBuffers()
    {
        for (uint32_t index = 0; index < count_; ++index) {
            Finish("the TPipe ends", buffers_[index], index);
            buffers_[index] = {};
        }
        if constexpr (aqemu::CHECKED) {
            aqemu::Sanitizer().RemoveExclusiveBuffers();
        }
        ReclaimFreeSpace();
        count_ = used_ = queueBuffers_[0] = queueBuffers_[1] = queueBuffers_[2] = 0;
        std::memset(takenIds_, 0, sizeof(takenIds_));
    }

    aqemu::QueueBuffer buffers_[aqemu::MAX_BUFFERS];
    uint32_t count_ = 0;
    uint32_t used_ = 0;
    bool lent_ = false;
    uint32_t queueBuffers_[3] = {};
    uint8_t takenIds_[aqemu::PIPES * aqemu::PIPES] = {};
};

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind : public aqemu::BufferSet {
public:
    static constexpr TPosition POSITION = src == TPosition::GM ? dst : src;

    template <typename T>
    AQ_INLINE LocalTensor<T> AllocTensor()
    {
        RequireBuffers("AllocTensor");
        AQ_CHECK(HasIdleBuffer(), QUEUE, "AllocTensor finds all %u buffers of its queue in use", count);
        // The device takes them in turn. Nothing overlaps in the fast mode, so there the one in the host's cache is
        // best.
        uint32_t index = aqemu::CHECKED ? cursor_ % count : 0;
        while (buffers[index].state != Buffer::FREE) {
            index = (index + 1) % count;
        }
        cursor_ = index + 1;
        Buffer& buffer = buffers[index];
        GetTPipePtr()->Await(buffer);
        Mark(buffer, Buffer::HELD);
        aqemu::ResetConstBuffer(buffer.view.data, buffer.view.bufferEnd - buffer.view.data);
        return LocalTensor<T>(buffer.view);
    }

    // Other positions than the queue's own choose another pair of pipes.
    template <TPosition from, TPosition to, typename T>
    AQ_INLINE bool EnQue(const LocalTensor<T>& tensor)
    {
        Buffer& buffer = Held("EnQue", tensor);
        AQ_CHECK(VacantInQue(), QUEUE, "EnQue finds its queue full at a depth of %d", CAPACITY);
        buffer.state = Buffer::QUEUED;
        GetTPipePtr()->Signal<Filled(from, to)>(buffer);
        queued_[tail_++ % CAPACITY] = tensor;
        return true;
    }

    template <typename T>
    AQ_INLINE bool EnQue(const LocalTensor<T>& tensor)
    {
        return EnQue<src, dst>(tensor);
    }

    template <TPosition from, TPosition to, typename T>
    AQ_INLINE LocalTensor<T> DeQue()
    {
        RequireBuffers("DeQue");
        AQ_CHECK(HasTensorInQue(), QUEUE, "DeQue finds its queue empty");
        Buffer& buffer = *Find(queued_[head_++ % CAPACITY]);
        AQ_CHECK(buffer.event == Filled(from, to), DEADLOCK, "DeQue waits for other pipes than its EnQue named");
        GetTPipePtr()->Await(buffer);
        buffer.state = Buffer::HELD;
        return LocalTensor<T>(buffer.view);
    }

    template <typename T>
    AQ_INLINE LocalTensor<T> DeQue()
    {
        return DeQue<src, dst, T>();
    }

    template <typename T>
    AQ_INLINE void FreeTensor(LocalTensor<T>& tensor)
    {
        Buffer& buffer = Held("FreeTensor", tensor);
        Mark(buffer, Buffer::FREE);
        aqemu::ResetConstBuffer(buffer.view.data, 0);
        GetTPipePtr()->Signal<EMPTIED>(buffer);
    }

    // The forms without a type, which take a buffer's handle.
    AQ_INLINE TBufHandle DeQue() { return Find(DeQue<uint8_t>()); }
    AQ_INLINE bool EnQue(TBufHandle buf) { return EnQue(LocalTensor<uint8_t>(buf->view)); }

    AQ_INLINE void FreeBuffer(TBufHandle buf)
    {
        LocalTensor<uint8_t> tensor(buf->view);
        FreeTensor(tensor);
    }

    // The in-place forms, for a depth of 0.
    template <typename T>
    AQ_INLINE void AllocTensor(LocalTensor<T>& tensor)
    {
        tensor = AllocTensor<T>();
    }

    template <typename T>
    AQ_INLINE void DeQue(LocalTensor<T>& tensor)
    {
        tensor = DeQue<T>();
    }

    AQ_INLINE int32_t GetTensorCountInQue() const { return tail_ - head_; }
    AQ_INLINE bool HasTensorInQue() const { return tail_ != head_; }
    AQ_INLINE bool VacantInQue() const { return GetTensorCountInQue() < CAPACITY; }

    AQ_INLINE bool HasIdleBuffer() const
    {
        return std::any_of(buffers, buffers + count, [](const Buffer& buffer) { return buffer.state == Buffer::FREE; });
    }

    // Makes room for another queue in this position.
    AQ_INLINE void FreeAllEvent()
    {
        RequireBuffers("FreeAllEvent");
        for (uint32_t index = 0; index < count; ++index) {
            AQ_CHECK(buffers[index].state != Buffer::QUEUED, QUEUE, "FreeAllEvent finds a buffer still queued");
            GetTPipePtr()->Await(buffers[index]);
        }
        uint32_t& inPosition = GetTPipePtr()->QueueBuffersIn(POSITION);
        inPosition -= std::min(inPosition, count);
    }

private:
    using Buffer = aqemu::QueueBuffer;

    static_assert(TPosition::VECIN <= POSITION && POSITION <= TPosition::VECCALC, "a queue is in UB");
    static constexpr int32_t CAPACITY = depth == 0 ? aqemu::EVENT_IDS : depth;
    static constexpr HardEvent EMPTIED = src == TPosition::GM   ? HardEvent::V_MTE2
                                         : dst == TPosition::GM ? HardEvent::MTE3_V
                                                                : HardEvent::MTE3_MTE2;

    static constexpr HardEvent Filled(TPosition from, TPosition to)
    {
        return from == TPosition::GM ? HardEvent::MTE2_V
               : to == TPosition::GM ? HardEvent::V_MTE3
                                     : HardEvent::MTE2_MTE3;
    }

    AQ_INLINE Buffer* Find(const aqemu::LocalView& tensor) const
    {
        return std::find_if(buffers, buffers + count,
                            [&](const Buffer& each) { return each.view.data == tensor.bufferBegin; });
    }

    AQ_INLINE Buffer& Held(const char* name, const aqemu::LocalView& tensor)
    {
        RequireBuffers(name);
        Buffer* buffer = Find(tensor);
        AQ_CHECK(buffer != buffers + count, QUEUE, "%s is given a tensor that is not from its queue", name);
        AQ_CHECK(buffer->state == Buffer::HELD, QUEUE, "%s is given a tensor that is already %s", name,
                 buffer->state == Buffer::FREE ? "free" : "queued");
        return *buffer;
    }

    AQ_INLINE static void Mark(Buffer& buffer, Buffer::State state)
    {
        buffer.state = state;
        if constexpr (aqemu::CHECKED) {
            aqemu::Sanitizer().SetBufferFree(buffer.view.data, state == Buffer::FREE);
        }
    }

    aqemu::LocalView queued_[CAPACITY];
    uint32_t head_ = 0;
    uint32_t tail_ = 0;
    uint32_t cursor_ = 0;
};

template <TPosition pos, int32_t depth, auto mask = 0>
class TQue : public TQueBind<pos == TPosition::VECIN ? TPosition::GM : pos,
                             pos == TPosition::VECOUT ? TPosition::GM : pos, depth, mask> {};

}  // namespace AscendC
