// Loads and stores of a register's eight blocks, each at an address of its own.
#pragma once

#include "address.h"
#include "gather.h"

namespace aqemu {

template <typename T, typename U>
AQ_INLINE void IssueStrided(const char* name, const T* address, uint32_t blockStride)
{
    static_assert(IS_SINGLE<T, U> && sizeof(T) < 8,
                  "LoadAlign and StoreAlign with DATA_BLOCK_COPY take neither 64-bit elements nor RegTraitNumTwo");
    IssueAt(name, address, BLOCK_BYTES);
    AQ_CHECK(blockStride <= UINT16_MAX, ARGUMENT, "%s is given a dataBlockStride of %u, and the most is 65535", name,
             blockStride);
}

// The address for this access. POST_MODE_NORMAL adds the stride before it, and POST_MODE_UPDATE after it.
template <AscendC::Reg::PostLiteral mode, typename T>
AQ_INLINE T* ApplyRepeatStride(const char* name, T*& address, uint32_t repeatStride)
{
    T* const before = address;
    T* const after = AddBytes(address, int64_t{repeatStride} * BLOCK_BYTES);
    if constexpr (UPDATES<mode>) {
        AQ_CHECK(repeatStride <= UINT16_MAX, ARGUMENT, "%s is given a repeatStride of %u, and the most is 65535", name,
                 repeatStride);
        address = after;
    }
    return UPDATES<mode> ? before : after;
}

}  // namespace aqemu

namespace AscendC::Reg {

// One selected element brings its whole block. Other blocks are zeros, and their addresses may be invalid.
template <typename T = DefaultType, DataCopyMode dataMode, typename U>
AQ_INLINE void LoadAlign(U& dstReg, T* srcAddr, uint32_t dataBlockStride, MaskReg& mask)
{
    AQ_TIMED({"strided LoadAlign"});
    using namespace aqemu;
    constexpr int PER_BLOCK = BLOCK_BYTES / sizeof(T);
    IssueStrided<T, U>("LoadAlign", srcAddr, dataBlockStride);
    const Elements<T> selected(mask);
    Elements<T> loaded;
    for (int first = 0; first < loaded.COUNT; first += PER_BLOCK) {
        bool surely = false;
        bool perhaps = false;
        for (int i = first; i < first + PER_BLOCK; ++i) {
            surely |= selected.Selects(i);
            perhaps |= selected.IsUndefined(i);
        }
        if (surely) {
            loaded.Load(first, srcAddr + size_t{dataBlockStride} * first, BLOCK_BYTES, &dstReg);
        }
        for (int i = first; i < first + PER_BLOCK; ++i) {
            loaded.SpoilIf(perhaps && !surely, i);
        }
    }
    loaded.DependOn(selected);
    loaded.Give(dstReg);
}

template <typename T = DefaultType, DataCopyMode dataMode, PostLiteral postMode, typename U>
AQ_INLINE void LoadAlign(U& dstReg, T*& srcAddr, uint32_t dataBlockStride, uint32_t repeatStride, MaskReg& mask)
{
    LoadAlign<T, dataMode>(dstReg, aqemu::ApplyRepeatStride<postMode>("LoadAlign", srcAddr, repeatStride),
                           dataBlockStride, mask);
}

template <typename T = DefaultType, DataCopyMode dataMode, typename U>
AQ_INLINE void StoreAlign(T* dstAddr, U& srcReg, uint32_t dataBlockStride, MaskReg& mask)
{
    AQ_TIMED({"strided StoreAlign"});
    using namespace aqemu;
    constexpr int PER_BLOCK = BLOCK_BYTES / sizeof(T);
    IssueStrided<T, U>("StoreAlign", dstAddr, dataBlockStride);
    const auto place = [&](int i) AQ_LAMBDA { return size_t{dataBlockStride} * (i - i % PER_BLOCK) + i % PER_BLOCK; };
    StoreElements("StoreAlign", dstAddr, Elements<T>(srcReg), Elements<T>(mask), place, &srcReg);
}

template <typename T = DefaultType, DataCopyMode dataMode, PostLiteral postMode, typename U>
AQ_INLINE void StoreAlign(T*& dstAddr, U& srcReg, uint32_t dataBlockStride, uint32_t repeatStride, MaskReg& mask)
{
    StoreAlign<T, dataMode>(aqemu::ApplyRepeatStride<postMode>("StoreAlign", dstAddr, repeatStride), srcReg,
                            dataBlockStride, mask);
}

// CANN's page says that the mask selects elements, and its library that it selects indices. An element on which the
// two disagree is undefined.
template <typename T = DefaultType, typename U, typename S>
AQ_INLINE void GatherB(U& dstReg, T* baseAddr, S& index, MaskReg& mask)
{
    AQ_TIMED({"GatherB"});
    using namespace aqemu;
    static_assert(IS_SINGLE<T, U>, "GatherB does not take RegTraitNumTwo");
    static_assert(std::is_same_v<typename S::ActualT, uint32_t>, "GatherB takes uint32_t indices");
    constexpr int PER_BLOCK = BLOCK_BYTES / sizeof(T);
    IssueAt("GatherB", baseAddr, BLOCK_BYTES);
    const Elements<uint32_t> offsets(index);
    const Elements<uint32_t> blocks(mask);
    const Elements<T> selected(mask);
    Elements<T> loaded;
    for (int block = 0; block * PER_BLOCK < loaded.COUNT; ++block) {
        CheckIndex("GatherB", offsets, blocks, block);
        if (blocks.Selects(block)) {
            loaded.Load(block * PER_BLOCK, Step("GatherB", baseAddr, offsets.value[block], BLOCK_BYTES), BLOCK_BYTES,
                        &dstReg);
        }
        for (int i = block * PER_BLOCK; i < (block + 1) * PER_BLOCK; ++i) {
            loaded.SpoilIf(
                blocks.IsUndefined(block) || selected.IsUndefined(i) || blocks.Selects(block) != selected.Selects(i),
                i);
        }
    }
    loaded.DependOn(offsets, selected);
    loaded.Give(dstReg);
}

}  // namespace AscendC::Reg
