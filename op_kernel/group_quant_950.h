// GroupQuant's arithmetic on the register API.
#ifndef AQ_OP_KERNEL_GROUP_QUANT_950_H
#define AQ_OP_KERNEL_GROUP_QUANT_950_H

#include "common/scale_rows_950.h"

namespace aq {

inline constexpr Reg::CastTrait CLAMP_INTEGER = {Reg::RegLayout::ZERO, Reg::SatMode::SAT, Reg::MaskMergeMode::ZEROING,
                                                 AscendC::RoundMode::UNKNOWN};

// One pass from x to y. A step takes 128 elements, the even and the odd ones each in a register of floats.
template <typename X, uint32_t packing>
class IntegerTile {
public:
    __aicore__ inline void Init(AscendC::TPipe&, uint32_t, float offset) { offset_ = offset; }

    __aicore__ inline void Begin(const AscendC::LocalTensor<uint8_t>& y, const AscendC::LocalTensor<X>& x, uint32_t)
    {
        y_ = Address(y);
        x_ = Address(x);
    }

    __aicore__ inline void NewScales(const AscendC::LocalTensor<float>&, uint32_t) {}

    // Takes these rows, from the element `at` on, with one row of scales.
    __aicore__ inline void Rows(const AscendC::LocalTensor<float>& scales, uint32_t at, uint32_t rows, uint32_t pitch)
    {
        asc_vf_call<Steps>(y_ + at / packing, x_ + at, Address(scales), offset_, pitch,
                           static_cast<uint16_t>(pitch / STEP), static_cast<uint16_t>(rows));
        AscendC::PipeBarrier<PIPE_V>();
    }

    __aicore__ inline void End(uint32_t) {}

private:
    using Floats = Reg::RegTensor<float>;
    using Shorts = Reg::RegTensor<int16_t>;
    static constexpr uint32_t STEP = LANES<int16_t>;
    static_assert(ROW_UNIT % STEP == 0);

    // Down the rows first, so that the scales stay in registers.
    __simd_vf__ static inline void Steps(__ubuf__ uint8_t* y, const __ubuf__ X* x, __ubuf__ float* scales, float offset,
                                         uint32_t pitch, uint16_t steps, uint16_t rows)
    {
        Floats evenScales;
        Floats oddScales;
        Floats even;
        Floats odd;
        Shorts codes;
        Shorts oddCodes;
        Reg::MaskReg all = Reg::CreateMask<uint8_t>();
        for (uint16_t step = 0; step < steps; ++step) {
            Reg::LoadAlign<float, Reg::LoadDist::DIST_DINTLV_B32>(evenScales, oddScales, scales + step * STEP);
            for (uint16_t row = 0; row < rows; ++row) {
                const uint32_t at = row * pitch + step * STEP;
                Load(even, odd, (__ubuf__ X*)x + at, all);
                Round<Reg::RegLayout::ZERO>(codes, even, evenScales, offset, all);
                Round<Reg::RegLayout::ONE>(oddCodes, odd, oddScales, offset, all);
                Reg::Or(codes, codes, oddCodes, all);
                Store(y + at / packing, codes, all);
            }
        }
    }

    __simd_callee__ static inline void Load(Floats& even, Floats& odd, __ubuf__ X* x, Reg::MaskReg& all)
    {
        if constexpr (sizeof(X) == sizeof(float)) {
            Reg::LoadAlign<float, Reg::LoadDist::DIST_DINTLV_B32>(even, odd, x);
        } else {
            Reg::RegTensor<X> values;
            Reg::LoadAlign(values, x);
            WidenSlot<Reg::RegLayout::ZERO>(even, values, all);
            WidenSlot<Reg::RegLayout::ONE>(odd, values, all);
        }
    }

    // The multiply and the add each round: a fused instruction gives other codes. The cast turns NaN into 0.
    template <Reg::RegLayout layout>
    __simd_callee__ static inline void Round(Shorts& codes, Floats& values, Floats& scales, float offset,
                                             Reg::MaskReg& all)
    {
        static constexpr Reg::CastTrait NEAREST = {layout, Reg::SatMode::SAT, Reg::MaskMergeMode::ZEROING,
                                                   AscendC::RoundMode::CAST_RINT};
        Reg::Mul(values, values, scales, all);
        Reg::Adds(values, values, offset, all);
        Reg::Cast<int16_t, float, NEAREST>(codes, values, all);
    }

    __simd_callee__ static inline void Store(__ubuf__ uint8_t* y, Shorts& codes, Reg::MaskReg& all)
    {
        if constexpr (packing == 2) {
            Reg::RegTensor<int4x2_t> pairs;
            Reg::Cast<int4x2_t, int16_t, CLAMP_INTEGER>(pairs, codes, all);
            Reg::StoreAlign<uint8_t, Reg::StoreDist::DIST_PACK4_B32>(y, (Reg::RegTensor<uint8_t>&)pairs, all);
        } else {
            // No cast leads from int16 to int8.
            Reg::Maxs(codes, codes, static_cast<int16_t>(-128), all);
            Reg::Mins(codes, codes, static_cast<int16_t>(127), all);
            Reg::StoreAlign<uint8_t, Reg::StoreDist::DIST_PACK_B16>(y, (Reg::RegTensor<uint8_t>&)codes, all);
        }
    }

    const TraitsDecideSaturation saturation_;
    __ubuf__ uint8_t* y_;
    __ubuf__ X* x_;
    float offset_;
};

}  // namespace aq

#endif
