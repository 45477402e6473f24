// Multiplies each block by its factor on the way from one format to another, in one pass of the register API.
#pragma once

#include "../../../arch35/saturating.h"
#include "descales.h"

namespace aq {

__simd_vf__ inline void RepeatEachWord(__ubuf__ float* dst, __ubuf__ float* src, uint16_t registers)
{
    FloatWords words;
    Reg::MaskReg all = Reg::CreateMask<uint8_t>();
    for (uint16_t i = 0; i < registers; ++i) {
        Reg::LoadAlign(words, src + i * LANES<float>);
        Reg::StoreAlign<float, Reg::StoreDist::DIST_INTLV_B32>(dst + i * STEP, words, words, all);
    }
}

// One side is a quantizer's codes, and the other is float32, float16 or bfloat16.
template <Format from, Format to>
class BlockProducts {
public:
    __aicore__ inline BlockProducts(TPipe&, const BlockTiling&) {}

    // FindDescales, and then Compute.
    template <bool mx, typename From>
    __aicore__ inline void FindAndCompute(const Tile<uint8_t>& dst, const Tile<From>& src, const BlockTile& tile,
                                          const Rule& rule, const Workbench& bench) const
    {
        FindDescales<mx>(tile, rule, bench);
        Compute<mx>(dst, src, tile, bench);
    }

    template <bool mx, typename From>
    __aicore__ inline void Compute(const Tile<uint8_t>& dst, const Tile<From>& src, const BlockTile& tile,
                                   const Workbench& bench) const
    {
        __ubuf__ uint8_t* bytes = Address(As<uint8_t>(src));
        __ubuf__ float* factors = Address(bench.factors);
        if constexpr (!mx) {
            Run<Spread::ONE>(Address(dst), bytes, factors, WalkOf(tile));
        } else if (tile.block == Block::MX_ROW) {
            asc_vf_call<RepeatEachWord>(Address(bench.spare), factors, RegistersFor(tile.Blocks(), LANES<float>));
            AscendC::PipeBarrier<PIPE_V>();
            Run<Spread::EIGHTHS>(Address(dst), bytes, Address(bench.spare), WalkOf(tile));
        } else {
            for (uint32_t half = 0; half * MX_BLOCK < tile.rows; ++half) {
                const uint32_t at = half * MX_BLOCK * tile.pitch;
                Run<Spread::COLUMNS>(Address(dst) + BytesOf<to>(at), bytes + BytesOf<from>(at),
                                     factors + half * tile.pitch, WalkOf(tile, half));
            }
        }
    }

private:
    template <Spread spread>
    __aicore__ static inline void Run(__ubuf__ uint8_t* dst, __ubuf__ uint8_t* src, __ubuf__ float* factors,
                                      const Walk& walk)
    {
        asc_vf_call<Steps<spread>>(dst, src, factors, walk.runs, walk.steps, walk.runStride / 8, walk.stepStride / 8);
        AscendC::PipeBarrier<PIPE_V>();
    }

    // The strides count eight elements as one, so that a format's bits turn them into bytes.
    template <Spread spread>
    __simd_vf__ static inline void Steps(__ubuf__ uint8_t* dst, const __ubuf__ uint8_t* src, __ubuf__ float* factors,
                                         uint16_t runs, uint16_t steps, uint32_t runStride, uint32_t stepStride)
    {
        constexpr Reg::LoadDist SPREAD =
            spread == Spread::ONE ? Reg::LoadDist::DIST_BRC_B32 : Reg::LoadDist::DIST_E2B_B32;
        FloatWords evenFactors, oddFactors, even, odd;
        Reg::MaskReg all = Reg::CreateMask<uint8_t>();
        for (uint16_t run = 0; run < runs; ++run) {
            if constexpr (spread == Spread::COLUMNS) {
                LoadPairs(evenFactors, oddFactors, factors + run * STEP, all);
            } else {
                Reg::LoadAlign<float, SPREAD>(evenFactors, factors + run * WORDS_IN_STEP<spread>);
            }
            for (uint16_t step = 0; step < (spread == Spread::EIGHTHS ? 1 : steps); ++step) {
                const uint32_t at = run * runStride + step * stepStride;
                Decode(even, odd, (__ubuf__ uint8_t*)src + at * BITS<from>, all);
                Reg::Mul(even, even, evenFactors, all);
                Reg::Mul(odd, odd, spread == Spread::COLUMNS ? oddFactors : evenFactors, all);
                Encode(dst + at * BITS<to>, even, odd, all);
            }
        }
    }

    __simd_callee__ static inline void Decode(FloatWords& even, FloatWords& odd, __ubuf__ uint8_t* src,
                                              Reg::MaskReg& all)
    {
        if constexpr (from == Format::F32) {
            LoadPairs(even, odd, (__ubuf__ float*)src, all);
        } else {
            // Integers reach float32 through float16, and e2m1 through bfloat16.
            using Code = typename CastType<from>::Type;
            using Float = Either<IS_WHOLE<from>, half, Either<from == Format::E2M1, bfloat16_t, Code>>;
            // A byte of 4-bit codes becomes two 16-bit lanes.
            Reg::RegTensor<Either<BITS<from> == 4, uint32_t, uint16_t>> lanes;
            Words unused;
            LoadCodes<BITS<from>>(lanes, unused, src);
            if constexpr (!IS_AMONG<Float, Code>) {
                CastLanes<Float, Code>(lanes, all);
            }
            WidenPairs(even, odd, (Reg::RegTensor<Float>&)lanes, all);
        }
    }

    __simd_callee__ static inline void Encode(__ubuf__ uint8_t* dst, FloatWords& even, FloatWords& odd,
                                              Reg::MaskReg& all)
    {
        HalfWords codes, oddCodes;
        if constexpr (to == Format::F32) {
            Reg::StoreAlign<float, Reg::StoreDist::DIST_INTLV_B32>((__ubuf__ float*)dst, even, odd, all);
        } else if constexpr (BITS<to> == 16) {
            Narrow<Reg::RegLayout::ZERO>(codes, even, all);
            Narrow<Reg::RegLayout::ONE>(oddCodes, odd, all);
            Reg::Or(codes, codes, oddCodes, all);
            Reg::StoreAlign((__ubuf__ uint16_t*)dst, codes, all);
        } else {
            SaturatingEncoder<to>::EncodePairs(codes, even, odd, all);
            SaturatingEncoder<to>::StorePairs(dst, codes, all);
        }
    }

    template <Reg::RegLayout place>
    __simd_callee__ static inline void Narrow(HalfWords& dst, FloatWords& values, Reg::MaskReg& all)
    {
        using Float = typename CastType<to>::Type;
        Reg::Cast<Float, float, PLACED_TRAIT<place, RoundMode::CAST_RINT, Reg::SatMode::NO_SAT>>(
            (Reg::RegTensor<Float>&)dst, values, all);
    }

    const TraitsDecideSaturation saturation_;
};

template <typename X, Format format>
using BlockQuantizer = BlockProducts<FORMAT_OF<X>, format>;

template <Format from, Format to>
using BlockDequantizer = BlockProducts<from, to>;

}  // namespace aq
