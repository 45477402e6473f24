// GroupedQuantMax's arithmetic on the register API. One step takes one register of x.
#ifndef AQ_OP_KERNEL_GROUPED_QUANT_MAX_950_H
#define AQ_OP_KERNEL_GROUPED_QUANT_MAX_950_H

#include "common/float8.h"
#include "common/magnitudes_950.h"
#include "common/registers.h"
#include "grouped_quant_max_tiling.h"

namespace aq {

template <typename X, typename Y, AscendC::RoundMode rounding>
class QuantMax {
public:
    using Bits = MagnitudeBits<X>;

    // Quantizes the elements [from, to) of a tile with *scale, and raises *amax to their largest magnitude.
    __aicore__ static inline void Run(__ubuf__ uint8_t* y, __ubuf__ X* x, __ubuf__ float* scale, __ubuf__ Bits* amax,
                                      uint32_t from, uint32_t to)
    {
        while (from < to) {
            const uint32_t start = from - from % STEP;
            const uint32_t steps = (to - start) / STEP;
            if (start == from && steps > 0) {
                asc_vf_call<WholeSteps>(y + start, x + start, scale, amax, static_cast<uint16_t>(steps));
                from += steps * STEP;
            } else {
                const uint32_t stop = PieceLength(start, to, STEP);
                asc_vf_call<PartOfStep>(y + start, x + start, scale, amax, from - start, stop);
                from = start + stop;
            }
            AscendC::PipeBarrier<PIPE_V>();
        }
    }

private:
    using Largest = RunningMaximum<X>;
    static constexpr bool NARROW = sizeof(X) == 2;
    static constexpr uint32_t STEP = LANES<X>;

    __simd_vf__ static inline void WholeSteps(__ubuf__ uint8_t* y, const __ubuf__ X* x, __ubuf__ float* scale,
                                              __ubuf__ Bits* amax, uint16_t steps)
    {
        constexpr Reg::StoreDist PACK = NARROW ? Reg::StoreDist::DIST_PACK_B16 : Reg::StoreDist::DIST_PACK4_B32;
        Reg::RegTensor<X> values;
        Reg::RegTensor<uint8_t> codes;
        Reg::RegTensor<float> factor;
        Reg::RegTensor<Bits> largest;
        Reg::RegTensor<Bits> magnitude;
        Reg::MaskReg all = Reg::CreateMask<uint8_t>();
        Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(factor, scale);
        Largest::Begin(largest, magnitude, amax);
        for (uint16_t i = 0; i < steps; ++i) {
            Reg::LoadAlign(values, (__ubuf__ X*)x + i * STEP);
            Largest::Observe(largest, values, magnitude, all, all);
            Encode(codes, values, factor, all);
            Reg::StoreAlign<uint8_t, PACK>(y + i * STEP, codes, all);
        }
        Largest::Finish(amax, largest, all);
    }

    // Where a group starts or ends inside a register. CANN does not say where a packing store puts its lanes when the
    // mask skips the first ones, so the codes are packed in the register and stored plainly.
    __simd_vf__ static inline void PartOfStep(__ubuf__ uint8_t* y, const __ubuf__ X* x, __ubuf__ float* scale,
                                              __ubuf__ Bits* amax, uint32_t from, uint32_t to)
    {
        Reg::RegTensor<X> values;
        Reg::RegTensor<uint8_t> codes;
        Reg::RegTensor<float> factor;
        Reg::RegTensor<Bits> largest;
        Reg::RegTensor<Bits> magnitude;
        Reg::MaskReg all = Reg::CreateMask<uint8_t>();
        Reg::MaskReg valueMask;
        Reg::MaskReg codeMask;
        uint32_t codeFrom = from;
        uint32_t codeTo = to;
        UpdateRangeMask<Bits>(valueMask, from, to);
        UpdateRangeMask<uint8_t>(codeMask, codeFrom, codeTo);
        Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(factor, scale);
        Largest::Begin(largest, magnitude, amax);
        Reg::LoadAlign(values, (__ubuf__ X*)x);
        Largest::Observe(largest, values, magnitude, valueMask, all);
        Encode(codes, values, factor, all);
        if constexpr (!NARROW) {
            Reg::Pack((Reg::RegTensor<uint16_t>&)codes, (Reg::RegTensor<uint32_t>&)codes);
        }
        Reg::Pack(codes, (Reg::RegTensor<uint16_t>&)codes);
        Reg::StoreAlign(y, codes, codeMask);
        Largest::Finish(amax, largest, all);
    }

    // Leaves each code in the lowest byte of its element's lane.
    __simd_callee__ static inline void Encode(Reg::RegTensor<uint8_t>& codes, Reg::RegTensor<X>& values,
                                              Reg::RegTensor<float>& factor, Reg::MaskReg& all)
    {
        if constexpr (NARROW) {
            // FP8 comes only from float, so the even and the odd elements each take a register.
            Reg::RegTensor<float> wide;
            Reg::RegTensor<uint8_t> oddCodes;
            WidenSlot<Reg::RegLayout::ZERO>(wide, values, all);
            ScaleAndCast<Reg::RegLayout::ZERO>(codes, wide, factor, all);
            WidenSlot<Reg::RegLayout::ONE>(wide, values, all);
            ScaleAndCast<Reg::RegLayout::TWO>(oddCodes, wide, factor, all);
            Reg::Or(codes, codes, oddCodes, all);
        } else {
            ScaleAndCast<Reg::RegLayout::ZERO>(codes, values, factor, all);
        }
    }

    template <Reg::RegLayout layout>
    __simd_callee__ static inline void ScaleAndCast(Reg::RegTensor<uint8_t>& codes, Reg::RegTensor<float>& values,
                                                    Reg::RegTensor<float>& factor, Reg::MaskReg& all)
    {
        static constexpr Reg::CastTrait SATURATING = {layout, Reg::SatMode::SAT, Reg::MaskMergeMode::ZEROING, rounding};
        Reg::RegTensor<float> scaled;
        Reg::Mul(scaled, values, factor, all);
        Reg::Cast<Y, float, SATURATING>((Reg::RegTensor<Y>&)codes, scaled, all);
    }
};

template <typename X, Float8 format>
class QuantMaxTile {
public:
    using Bits = MagnitudeBits<X>;
    static constexpr bool IN_SOFTWARE = false;

    __aicore__ inline void Init(AscendC::TPipe&, const AqGroupedQuantMaxTiling& tiling) { hybrid_ = tiling.hybrid; }

    __aicore__ inline void Begin(const AscendC::LocalTensor<uint8_t>& y, const AscendC::LocalTensor<X>& x, uint32_t)
    {
        y_ = Address(y);
        x_ = Address(x);
    }

    // Takes the elements [from, to) with one of the scales, and raises the slot's maximum.
    __aicore__ inline void Group(const AscendC::LocalTensor<float>& scales, uint32_t index,
                                 const AscendC::LocalTensor<Bits>& maxima, uint32_t slot, uint32_t from, uint32_t to)
    {
        using AscendC::RoundMode;
        __ubuf__ float* scale = Address(scales) + index;
        __ubuf__ Bits* amax = Address(maxima) + slot;
        if constexpr (format == Float8::E5M2) {
            QuantMax<X, fp8_e5m2_t, RoundMode::CAST_RINT>::Run(y_, x_, scale, amax, from, to);
        } else if constexpr (format == Float8::E4M3) {
            QuantMax<X, fp8_e4m3fn_t, RoundMode::CAST_RINT>::Run(y_, x_, scale, amax, from, to);
        } else if (hybrid_) {
            QuantMax<X, hifloat8_t, RoundMode::CAST_HYBRID>::Run(y_, x_, scale, amax, from, to);
        } else {
            QuantMax<X, hifloat8_t, RoundMode::CAST_ROUND>::Run(y_, x_, scale, amax, from, to);
        }
    }

    __aicore__ inline void End(uint32_t) {}

    __aicore__ inline void OpenScales() {}

    __aicore__ inline void CloseScales() {}

    __aicore__ inline void CloseWindow(const AscendC::LocalTensor<Bits>&, uint32_t) {}

private:
    TraitsDecideSaturation saturation_;
    __ubuf__ uint8_t* y_;
    __ubuf__ X* x_;
    bool hybrid_;
};

}  // namespace aq

#endif
