// Loads and stores at any element. The device still moves whole blocks, and keeps the one that a register shares with
// the next in an unaligned register. The checked mode follows that. The fast mode needs none of it.
#pragma once

#include "address.h"
#include "mask.h"
#include "squeeze.h"

namespace aqemu {

AQ_INLINE uintptr_t BlockOf(const void* address) { return reinterpret_cast<uintptr_t>(address) / BLOCK_BYTES; }

class UnalignedRegister : VectorFunction {
public:
    AQ_INLINE ~UnalignedRegister()
    {
        AQ_CHECK(held_ == 0, STATE, "StoreUnAlign still holds %u bytes, and no StoreUnAlignPost stores them", held_);
    }

    template <typename T>
    AQ_INLINE void Prime(const T* src)
    {
        AQ_TIMED({"LoadUnAlignPre"});
        static_assert(IS_REGISTER_SIZE<T>, "LoadUnAlignPre takes a type of 1, 2, 4 or 8 bytes");
        IssueAt("LoadUnAlignPre", src, ALIGNMENT<T>);
        if constexpr (CHECKED) {
            Elements<uint8_t> block;
            block.Load(0, src, BLOCK_BYTES - reinterpret_cast<uintptr_t>(src) % BLOCK_BYTES, this);
            primedBy_ = block.lineage;
            block_ = BlockOf(src);
        }
    }

    // Loads a register, and is then ready for the one that starts `stride` bytes on, if this load reached that.
    template <typename T>
    AQ_INLINE void Load(Register& dst, const T* src, int64_t stride, const Register& owner)
    {
        AQ_TIMED({"LoadUnAlign"});
        IssueAt("LoadUnAlign", src, ALIGNMENT<T>);
        AQ_CHECK(block_ == BlockOf(src), STATE,
                 "LoadUnAlign does not continue where its unaligned register stands, so it needs a LoadUnAlignPre");
        LoadBytes<REGISTER_BYTES>(dst, src, owner);
        if constexpr (CHECKED) {
            dst.shadow.lineage.Add(std::exchange(primedBy_, {}));
            block_ = stride <= REGISTER_BYTES ? BlockOf(AddBytes(src, stride)) : 0;
        }
    }

    // Stores up to the last block boundary, and holds the rest.
    template <typename T>
    AQ_INLINE void Store(T* dst, const Register& src, int64_t bytes, const void* owner)
    {
        AQ_TIMED({"StoreUnAlign"});
        IssueAt("StoreUnAlign", dst, ALIGNMENT<T>);
        AQ_CHECK(bytes <= REGISTER_BYTES, ARGUMENT, "StoreUnAlign is given %ld bytes, and a register has 256", bytes);
        const Elements<uint8_t> values(src);
        if constexpr (CHECKED) {
            CheckContinues("StoreUnAlign", dst);
            for (int i = 0; i < bytes; ++i) {
                waiting_.Copy(held_++, values, i);
            }
            waiting_.DependOn(values);
            end_ = AddBytes(reinterpret_cast<uint8_t*>(dst), bytes);
            owner_ = owner;
            const uint32_t pastBoundary = reinterpret_cast<uintptr_t>(end_) % BLOCK_BYTES;
            if (held_ > pastBoundary) {
                Release(held_ - pastBoundary);
                waiting_.lineage = values.lineage;
            }
        } else {
            values.Store(dst, 0, bytes, owner);
        }
    }

    AQ_INLINE void CheckContinues(const char* name, const void* address) const
    {
        AQ_CHECK(held_ == 0 || address == end_, STATE,
                 "%s is given an address %td bytes from the end of what its unaligned register holds", name,
                 static_cast<const uint8_t*>(address) - end_);
    }

    AQ_INLINE void Flush()
    {
        AQ_TIMED({"StoreUnAlignPost"});
        if constexpr (CHECKED) {
            Issue(Pipe::V, "StoreUnAlignPost");
            Release(held_);
            waiting_.lineage = {};
        }
    }

    // 64-bit and complex elements move as their halves.
    template <typename T>
    static constexpr size_t ALIGNMENT = sizeof(T) < 4 ? sizeof(T) : 4;

private:
    AQ_INLINE void Release(uint32_t bytes)
    {
        waiting_.Store(end_ - held_, 0, bytes, owner_);
        held_ -= bytes;
        for (uint32_t i = 0; i < held_; ++i) {
            waiting_.Copy(i, waiting_, bytes + i);
        }
    }

    uintptr_t block_ = 0;
    Lineage primedBy_;

    Elements<uint8_t, 2> waiting_;
    uint32_t held_ = 0;
    uint8_t* end_ = nullptr;
    const void* owner_ = nullptr;
};

}  // namespace aqemu

namespace AscendC::Reg {

using UnalignReg = aqemu::UnalignedRegister;
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

template <typename T>
AQ_INLINE void LoadUnAlignPre(UnalignRegForLoad& ureg, T* srcAddr)
{
    ureg.Prime(srcAddr);
}

template <typename T>
AQ_INLINE void LoadUnAlignPre(UnalignRegForLoad& ureg, T* srcAddr, AddrReg& areg)
{
    ureg.Prime(aqemu::Step("LoadUnAlignPre", srcAddr, areg, 1));
}

template <typename T = DefaultType, typename U>
AQ_INLINE void LoadUnAlign(U& dstReg, UnalignRegForLoad& ureg, T* srcAddr)
{
    static_assert(aqemu::IS_SINGLE<T, U>, "LoadUnAlign takes RegTraitNumTwo only with a stride");
    ureg.Load(dstReg, srcAddr, aqemu::REGISTER_BYTES, dstReg);
}

template <typename T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE, typename U>
AQ_INLINE void LoadUnAlign(U& dstReg, UnalignRegForLoad& ureg, T*& srcAddr, uint32_t postUpdateStride)
{
    using namespace aqemu;
    using E = ElementOf<T, U>;
    static_assert(UPDATES<postMode>, "LoadUnAlign takes only POST_MODE_UPDATE");
    if constexpr (U::REG_NUM == 2) {
        const uint32_t first = FirstStride<E>(postUpdateStride);
        Register low;
        Register high;
        ureg.Load(low, srcAddr, BytesOf<E>(first), dstReg.reg[0]);
        ureg.Load(high, srcAddr + first, BytesOf<E>(postUpdateStride - first), dstReg.reg[0]);
        SetWholeElements<E>(dstReg, low, high);
    } else {
        ureg.Load(dstReg, srcAddr, BytesOf<E>(postUpdateStride), dstReg);
    }
    srcAddr += postUpdateStride;
}

template <typename T = DefaultType, typename U>
AQ_INLINE void LoadUnAlign(U& dstReg, UnalignRegForLoad& ureg, T*& srcAddr, AddrReg& areg, uint32_t inc)
{
    AQ_CHECK(inc == 0, UNSUPPORTED, "LoadUnAlign is given an inc of %u, and CANN documents only 0", inc);
    LoadUnAlign(dstReg, ureg, aqemu::Step("LoadUnAlign", srcAddr, areg, 1));
}

template <typename T = DefaultType, typename U>
AQ_INLINE void Load(U& dstReg, T* srcAddr)
{
    AQ_TIMED({"LoadUnAlign"});
    static_assert(aqemu::IS_SINGLE<T, U>, "Load does not take RegTraitNumTwo");
    aqemu::IssueAt("Load", srcAddr, UnalignReg::ALIGNMENT<T>);
    aqemu::LoadBytes<aqemu::REGISTER_BYTES>(dstReg, srcAddr, dstReg);
}

// The stride is also the number of elements stored.
template <typename T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE, typename U>
AQ_INLINE void StoreUnAlign(T*& dstAddr, U& srcReg, UnalignRegForStore& ureg, uint32_t postUpdateStride)
{
    using namespace aqemu;
    using E = ElementOf<T, U>;
    static_assert(UPDATES<postMode>, "StoreUnAlign with a stride takes only POST_MODE_UPDATE");
    if constexpr (U::REG_NUM == 2) {
        const uint32_t first = FirstStride<E>(postUpdateStride);
        ureg.Store(dstAddr, WholeElements<E, 0>(srcReg), BytesOf<E>(first), &srcReg);
        ureg.Store(dstAddr + first, WholeElements<E, 1>(srcReg), BytesOf<E>(postUpdateStride - first), &srcReg);
    } else {
        ureg.Store(dstAddr, srcReg, BytesOf<E>(postUpdateStride), &srcReg);
    }
    dstAddr += postUpdateStride;
}

template <typename T, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE>
AQ_INLINE void StoreUnAlignPost(T*& dstAddr, UnalignRegForStore& ureg, int32_t postUpdateStride)
{
    static_assert(aqemu::UPDATES<postMode>, "StoreUnAlignPost takes only POST_MODE_UPDATE");
    ureg.CheckContinues("StoreUnAlignPost", dstAddr);
    ureg.Flush();
    dstAddr += postUpdateStride;
}

template <typename T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE, typename U>
AQ_INLINE void StoreUnAlign(T*& dstAddr, U& srcReg, UnalignRegForStore& ureg, AddrReg& areg)
{
    static_assert(aqemu::UPDATES<postMode>, "StoreUnAlign with an AddrReg takes only POST_MODE_UPDATE");
    static_assert(aqemu::IS_SINGLE<T, U>, "StoreUnAlign takes RegTraitNumTwo only with a stride");
    ureg.Store(aqemu::Step("StoreUnAlign", dstAddr, areg, 1), srcReg, areg.innermostStride, &srcReg);
}

// CANN's pages disagree on the offset that this takes, so any will do.
template <typename T>
AQ_INLINE void StoreUnAlignPost(T*&, UnalignRegForStore& ureg, AddrReg&)
{
    ureg.Flush();
}

// Stores as many bytes as the last Squeeze kept, at the offset in AR.
template <typename T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE, typename U>
AQ_INLINE void StoreUnAlign(T* dstAddr, U& srcReg, UnalignRegForStore& ureg)
{
    using namespace aqemu;
    static_assert(IS_SINGLE<T, U>, "StoreUnAlign takes RegTraitNumTwo only with a stride");
    const int32_t bytes = std::exchange(thisCore->squeezedBytes, Core::UNSET);
    AQ_CHECK(bytes != Core::UNSET, STATE, "StoreUnAlign without a stride must follow a Squeeze with STORE_REG");
    ureg.Store(AddBytes(dstAddr, ReadAr("StoreUnAlign")), srcReg, bytes, &srcReg);
    thisCore->ar += UPDATES<postMode> ? bytes : 0;
}

template <typename T>
AQ_INLINE void StoreUnAlignPost(T* dstAddr, UnalignRegForStore& ureg)
{
    ureg.CheckContinues("StoreUnAlignPost", aqemu::AddBytes(dstAddr, aqemu::ReadAr("StoreUnAlignPost")));
    ureg.Flush();
}

// Stores one bit for each element.
template <typename T>
AQ_INLINE void StoreUnAlign(T*& dstAddr, MaskReg& mask, UnalignRegForStore& ureg)
{
    AQ_TIMED({"StoreUnAlign"});
    using namespace aqemu;
    static_assert(sizeof(T) == 2 || sizeof(T) == 4, "StoreUnAlign of a mask takes a type of 2 or 4 bytes");
    constexpr int BYTES = MASK_BYTES / sizeof(T);
    CheckAlignment("StoreUnAlign", dstAddr, BYTES);
    ureg.Store(dstAddr, BitsOfMask<sizeof(T)>(mask), BYTES, &mask);
    dstAddr = AddBytes(dstAddr, BYTES);
}

template <typename T = DefaultType, typename U>
AQ_INLINE void Store(T* dstAddr, U& srcReg, uint32_t count)
{
    AQ_TIMED({"StoreUnAlign"});
    constexpr uint32_t MOST = aqemu::REGISTER_BYTES / sizeof(T);
    AQ_CHECK(count <= MOST, ARGUMENT, "Store is given a count of %u, and the most is %u", count, MOST);
    aqemu::IssueAt("Store", dstAddr, UnalignReg::ALIGNMENT<T>);
    aqemu::Elements<aqemu::ElementOf<T, U>, U::REG_NUM>(srcReg).Store(dstAddr, 0, count * sizeof(T), &srcReg);
}

// 256 bytes, even of a pair.
template <typename T = DefaultType, typename U>
AQ_INLINE void Store(T* dstAddr, U& srcReg)
{
    Store(dstAddr, srcReg, aqemu::REGISTER_BYTES / sizeof(T));
}

}  // namespace AscendC::Reg
