#pragma once

#include "register.h"

namespace aqemu {

template <typename T>
AQ_INLINE Mask FirstElements(uint32_t count)
{
    using Lane = BitsOf<T>;
    constexpr uint32_t LANES = REGISTER_BYTES / sizeof(T);
    const Lane last = static_cast<Lane>((count < LANES ? count : LANES) - 1);
    const Lane bit = count == 0 ? 0 : 0xFF;
    Mask mask;
    Generate(mask, [&](int i) AQ_LAMBDA {
        const Vec<Lane> index = LaneNumbers<Lane>() + static_cast<Lane>(i * LANES / PARTS);
        return (Vec<Lane>)(index <= last) & bit;
    });
    return mask;
}

}  // namespace aqemu

namespace AscendC::Reg {

template <typename T, MaskPattern mode = MaskPattern::ALL>
AQ_INLINE MaskReg CreateMask()
{
    return aqemu::FirstElements<T>(aqemu::REGISTER_BYTES);
}

template <typename T>
AQ_INLINE MaskReg UpdateMask(uint32_t& scalarValue)
{
    constexpr uint32_t LANES = aqemu::REGISTER_BYTES / sizeof(T);
    const uint32_t count = scalarValue;
    scalarValue = count < LANES ? 0 : count - LANES;
    return aqemu::FirstElements<T>(count);
}

AQ_INLINE void Not(MaskReg& dst, MaskReg& src, MaskReg& mask)
{
    aqemu::MapLanes<uint8_t, MaskMergeMode::ZEROING>(dst, mask, [](aqemu::Bytes bits) AQ_LAMBDA { return ~bits; }, src);
}

}  // namespace AscendC::Reg
