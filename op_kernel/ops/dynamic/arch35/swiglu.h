// gate * sigmoid(alpha * gate) * (up + bias) in float32, on the register API.
#pragma once

#include "walk.h"

namespace aq {

// Where the exponential overflows, the sigmoid is 0. Div would flush a subnormal gate, so it makes only the sigmoid.
template <typename X, bool clamps>
__simd_vf__ inline void SwigluInRegisters(__ubuf__ float* dst, const __ubuf__ X* gates, const __ubuf__ X* ups,
                                          float limit, float negativeLimit, float negativeAlpha, float bias,
                                          uint16_t registers)
{
    FloatWords gate, up, one, spare;
    Reg::MaskReg all = Reg::CreateMask<uint8_t>();
    Reg::Duplicate(one, 1.0f);
    for (uint16_t i = 0; i < registers; ++i) {
        LoadWide(gate, (__ubuf__ X*)gates + i * LANES<float>, all);
        LoadWide(up, (__ubuf__ X*)ups + i * LANES<float>, all);
        if constexpr (clamps) {
            // Zero times NaN or inf keeps what the clamps would hide.
            Reg::Muls(spare, up, 0.0f, all);
            Reg::Mul(spare, spare, gate, all);
            Reg::Mins(gate, gate, limit, all);
            Reg::Mins(up, up, limit, all);
            Reg::Maxs(up, up, negativeLimit, all);
            Reg::Axpy(spare, gate, negativeAlpha, all);
        } else {
            Reg::Muls(spare, gate, negativeAlpha, all);
        }
        Reg::Exp(spare, spare, all);
        Reg::Adds(spare, spare, 1.0f, all);
        Reg::Div(spare, one, spare, all);
        Reg::Mul(gate, gate, spare, all);
        Reg::Adds(up, up, bias, all);
        Reg::Mul(gate, gate, up, all);
        Reg::StoreAlign(dst + i * LANES<float>, gate, all);
    }
}

template <typename X>
__aicore__ inline void Swiglu(const Tile<float>& dst, const Tile<X>& gate, const Tile<X>& up, uint32_t count,
                              const Activation& activation, const Workbench&)
{
    const uint16_t registers = RegistersFor(count, LANES<float>);
    if (activation.limit < 0.0f) {
        asc_vf_call<SwigluInRegisters<X, false>>(Address(dst), Address(gate), Address(up), 0.0f, 0.0f,
                                                 -activation.alpha, activation.bias, registers);
    } else {
        asc_vf_call<SwigluInRegisters<X, true>>(Address(dst), Address(gate), Address(up), activation.limit,
                                                -activation.limit, -activation.alpha, activation.bias, registers);
    }
    AscendC::PipeBarrier<PIPE_V>();
}

}  // namespace aq
