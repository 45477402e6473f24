// Small pieces for vector functions on the ascend950.
#ifndef AQ_OP_KERNEL_COMMON_REGISTERS_H
#define AQ_OP_KERNEL_COMMON_REGISTERS_H

#include "tiles.h"

namespace aq {

namespace Reg = AscendC::Reg;

template <typename T>
constexpr uint32_t LANES = AscendC::GetVecLen() / sizeof(T);

// Selects the lanes [from, to), and moves both bounds on by one register.
template <typename T>
__simd_callee__ inline void UpdateRangeMask(Reg::MaskReg& mask, uint32_t& from, uint32_t& to)
{
    Reg::MaskReg before = Reg::UpdateMask<T>(from);
    Reg::MaskReg upTo = Reg::UpdateMask<T>(to);
    Reg::Not(mask, before, upTo);
}

template <typename T>
__simd_vf__ inline void ZeroLanes(__ubuf__ T* dst, uint32_t from, uint32_t to, uint16_t registers)
{
    Reg::RegTensor<T> zero;
    Reg::MaskReg mask;
    Reg::Duplicate(zero, static_cast<T>(0));
    for (uint16_t i = 0; i < registers; ++i) {
        UpdateRangeMask<T>(mask, from, to);
        Reg::StoreAlign(dst + i * LANES<T>, zero, mask);
    }
}

// Clears the elements [from, to) of a tile, at any alignment.
template <typename T>
__aicore__ inline void Zero(const AscendC::LocalTensor<T>& tile, uint32_t from, uint32_t to)
{
    const uint32_t start = from - from % LANES<T>;
    const uint16_t registers = static_cast<uint16_t>((to - start + LANES<T> - 1) / LANES<T>);
    asc_vf_call<ZeroLanes<T>>(Address(tile) + start, from - start, to - start, registers);
    AscendC::PipeBarrier<PIPE_V>();
}

// A CastTrait's SatMode counts only while CTRL[60] is 0. Otherwise the process's overflow mode decides.
class TraitsDecideSaturation {
public:
    __aicore__ inline TraitsDecideSaturation() : saved_(AscendC::GetCtrlSpr<BIT, BIT>())
    {
        AscendC::SetCtrlSpr<BIT, BIT>(0);
    }

    __aicore__ inline ~TraitsDecideSaturation() { AscendC::SetCtrlSpr<BIT, BIT>(saved_); }

private:
    static constexpr int8_t BIT = 60;
    int64_t saved_;
};

}  // namespace aq

#endif
