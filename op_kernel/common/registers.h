// Small pieces for vector functions on the ascend950.
#ifndef AQ_OP_KERNEL_COMMON_REGISTERS_H
#define AQ_OP_KERNEL_COMMON_REGISTERS_H

#include "tiles.h"

namespace aq {

namespace Reg = AscendC::Reg;

template <typename T>
constexpr uint32_t LANES = AscendC::GetVecLen() / sizeof(T);

__aicore__ inline uint16_t RegistersFor(uint32_t count, uint32_t lanes)
{
    return static_cast<uint16_t>(AscendC::DivCeil(count, lanes));
}

// Selects the lanes [from, to), and moves both bounds on by one register.
template <typename T>
__simd_callee__ inline void UpdateRangeMask(Reg::MaskReg& mask, uint32_t& from, uint32_t& to)
{
    Reg::MaskReg before = Reg::UpdateMask<T>(from);
    Reg::MaskReg upTo = Reg::UpdateMask<T>(to);
    Reg::Not(mask, before, upTo);
}

// The even elements of a 16-bit register from slot ZERO, or the odd ones from slot ONE.
template <Reg::RegLayout slot, typename Float>
__simd_callee__ inline void WidenSlot(Reg::RegTensor<float>& wide, Reg::RegTensor<Float>& values, Reg::MaskReg& mask)
{
    static constexpr Reg::CastTrait EXACT = {slot, Reg::SatMode::UNKNOWN, Reg::MaskMergeMode::ZEROING,
                                             AscendC::RoundMode::UNKNOWN};
    Reg::Cast<float, Float, EXACT>(wide, values, mask);
}

// A CastTrait's SatMode counts only while CTRL[60] is 0. Otherwise the process's overflow mode decides.
class TraitsDecideSaturation {
public:
    __aicore__ inline TraitsDecideSaturation() : saved_(AscendC::GetCtrlSpr<BIT, BIT>())
    {
        AscendC::SetCtrlSpr<BIT, BIT>(0);
    }

    // CANN does not promise that queued vector functions have already read CTRL on this chip.
    __aicore__ inline ~TraitsDecideSaturation()
    {
        AscendC::PipeBarrier<PIPE_ALL>();
        AscendC::SetCtrlSpr<BIT, BIT>(saved_);
    }

private:
    static constexpr int8_t BIT = 60;
    int64_t saved_;
};

}  // namespace aq

#endif
