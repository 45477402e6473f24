// The ways in which a load or a store moves its address: by an address register, or by updating the pointer.
#pragma once

#include "register.h"

namespace aqemu {

// In bytes. The device takes the indices from its loops' counters, so a kernel must pass those.
struct AddressRegister {
    uint32_t offset = 0;
    uint32_t innermostStride = 0;
    bool created = false;
};

template <typename T>
AQ_INLINE AddressRegister NextAxis(AddressRegister outer, uint16_t index, uint32_t stride)
{
    static_assert(IS_REGISTER_SIZE<T>, "CreateAddrReg takes a type of 1, 2, 4 or 8 bytes");
    const uint32_t bytes = stride * sizeof(T);
    return {outer.offset + index * bytes, bytes, true};
}

template <typename T>
AQ_INLINE T* AddBytes(T* address, int64_t bytes)
{
    return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(address) + bytes);
}

template <typename T>
AQ_INLINE T* Step(const char* name, T* address, int64_t bytes, int alignment)
{
    AQ_CHECK(bytes % alignment == 0, MISALIGNED,
             "%s needs an offset that is a multiple of %d bytes, and this one is %ld", name, alignment, bytes);
    return AddBytes(address, bytes);
}

template <typename T>
AQ_INLINE T* Step(const char* name, T* address, AddressRegister offset, int alignment)
{
    AQ_CHECK(offset.created, UNINITIALISED, "%s is given an AddrReg that does not come from CreateAddrReg", name);
    return Step(name, address, offset.offset, alignment);
}

template <typename T>
constexpr int64_t BytesOf(int64_t elements)
{
    return elements * static_cast<int64_t>(sizeof(T));
}

template <AscendC::Reg::PostLiteral mode>
constexpr bool UPDATES = mode == AscendC::Reg::PostLiteral::POST_MODE_UPDATE;

// A pair moves as two registers, and the first takes up to a register's length of the stride.
template <typename T>
constexpr uint32_t FirstStride(uint32_t stride)
{
    return stride < REGISTER_BYTES / sizeof(T) ? stride : REGISTER_BYTES / sizeof(T);
}

}  // namespace aqemu

namespace AscendC::Reg {

using AddrReg = aqemu::AddressRegister;

template <typename T>
AQ_INLINE AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0)
{
    return aqemu::NextAxis<T>({}, index0, stride0);
}

template <typename T>
AQ_INLINE AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1, uint32_t stride1)
{
    return aqemu::NextAxis<T>(CreateAddrReg<T>(index0, stride0), index1, stride1);
}

template <typename T>
AQ_INLINE AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1, uint32_t stride1, uint16_t index2,
                                uint32_t stride2)
{
    return aqemu::NextAxis<T>(CreateAddrReg<T>(index0, stride0, index1, stride1), index2, stride2);
}

template <typename T>
AQ_INLINE AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1, uint32_t stride1, uint16_t index2,
                                uint32_t stride2, uint16_t index3, uint32_t stride3)
{
    return aqemu::NextAxis<T>(CreateAddrReg<T>(index0, stride0, index1, stride1, index2, stride2), index3, stride3);
}

}  // namespace AscendC::Reg
