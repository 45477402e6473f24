// The largest magnitude of each block, on the register API.
#pragma once

#include "walk.h"

namespace aq {

// Each result is the larger of two neighbours.
__simd_vf__ inline void JoinHalves(__ubuf__ int32_t* dst, __ubuf__ int32_t* halves, uint16_t registers)
{
    SignedWords first, second;
    Reg::MaskReg all = Reg::CreateMask<uint8_t>();
    for (uint16_t i = 0; i < registers; ++i) {
        Reg::LoadAlign<int32_t, Reg::LoadDist::DIST_DINTLV_B32>(first, second, halves + i * STEP);
        Reg::Max(first, first, second, all);
        Reg::StoreAlign(dst + i * LANES<int32_t>, first, all);
    }
}

// Finds them in the workbench's maxima. A tile that continues a row raises its maximum.
template <typename X, bool mx>
class BlockMaxima {
public:
    __aicore__ static inline void Prepare(const Workbench&) {}

    __aicore__ static inline void Find(const Tile<X>& x, const BlockTile& tile, const Workbench& bench)
    {
        __ubuf__ int32_t* maxima = Address(As<int32_t>(bench.maxima));
        if (!tile.ContinuesRow() && tile.block != Block::MX_ROW) {
            ZeroWords(As<int32_t>(bench.maxima), tile.Blocks());
        }
        if constexpr (!mx) {
            Run<Spread::ONE>(maxima, Address(x), WalkOf(tile));
        } else if (tile.block == Block::MX_ROW) {
            __ubuf__ int32_t* halves = Address(As<int32_t>(bench.spare));
            Run<Spread::EIGHTHS>(halves, Address(x), WalkOf(tile));
            asc_vf_call<JoinHalves>(maxima, halves, RegistersFor(tile.Blocks(), LANES<float>));
            AscendC::PipeBarrier<PIPE_V>();
        } else {
            for (uint32_t half = 0; half * MX_BLOCK < tile.rows; ++half) {
                Run<Spread::COLUMNS>(maxima + half * tile.pitch, Address(x) + half * MX_BLOCK * tile.pitch,
                                     WalkOf(tile, half));
            }
        }
    }

private:
    using Bits = MagnitudeBits<X>;
    static constexpr bool NARROW = sizeof(X) == 2;

    template <Spread spread>
    __aicore__ static inline void Run(__ubuf__ int32_t* maxima, __ubuf__ X* x, const Walk& walk)
    {
        asc_vf_call<Steps<spread>>(maxima, (__ubuf__ Bits*)x, walk.runs, walk.steps, walk.runStride, walk.stepStride);
        AscendC::PipeBarrier<PIPE_V>();
    }

    template <Spread spread>
    __simd_vf__ static inline void Steps(__ubuf__ int32_t* maxima, const __ubuf__ Bits* x, uint16_t runs,
                                         uint16_t steps, uint32_t runStride, uint32_t stepStride)
    {
        Reg::RegTensor<Bits> magnitude, first, second, moreFirst, moreSecond;
        SignedWords even, odd;
        Reg::MaskReg all = Reg::CreateMask<uint8_t>();
        Reg::Duplicate(magnitude, static_cast<Bits>(NARROW ? 0x7FFF : MAGNITUDE));
        for (uint16_t run = 0; run < runs; ++run) {
            __ubuf__ Bits* start = (__ubuf__ Bits*)x + run * runStride;
            Load<spread>(first, second, start, magnitude, all);
            if constexpr (spread != Spread::EIGHTHS) {
                for (uint16_t step = 0; step < static_cast<uint16_t>(steps - 1); ++step) {
                    Load<spread>(moreFirst, moreSecond, start + (step + 1) * stepStride, magnitude, all);
                    Reg::Max(first, first, moreFirst, all);
                    if constexpr (!NARROW) {
                        Reg::Max(second, second, moreSecond, all);
                    }
                }
            }
            if constexpr (NARROW) {
                // A widened NaN might be negative, so it becomes inf first.
                Reg::Mins(first, first, INFINITE_MAGNITUDE<X>, all);
                WidenPairs((FloatWords&)even, (FloatWords&)odd, (Reg::RegTensor<X>&)first, all);
                Store<spread>(maxima + run * WORDS_IN_STEP<spread>, even, odd, all);
            } else {
                Store<spread>(maxima + run * WORDS_IN_STEP<spread>, first, second, all);
            }
        }
    }

    // A step's magnitudes. 16-bit ones need only the first register.
    template <Spread spread>
    __simd_callee__ static inline void Load(Reg::RegTensor<Bits>& first, Reg::RegTensor<Bits>& second, __ubuf__ Bits* x,
                                            Reg::RegTensor<Bits>& magnitude, Reg::MaskReg& all)
    {
        if constexpr (NARROW) {
            Reg::LoadAlign(first, x);
        } else if constexpr (spread == Spread::ONE) {
            Reg::LoadAlign(first, x);
            Reg::LoadAlign(second, x + LANES<Bits>);
        } else {
            Reg::LoadAlign<Bits, Reg::LoadDist::DIST_DINTLV_B32>(first, second, x);
        }
        Reg::And(first, first, magnitude, all);
        if constexpr (!NARROW) {
            Reg::And(second, second, magnitude, all);
        }
    }

    template <Spread spread>
    __simd_callee__ static inline void Store(__ubuf__ int32_t* maxima, SignedWords& even, SignedWords& odd,
                                             Reg::MaskReg& all)
    {
        if constexpr (spread == Spread::COLUMNS) {
            Reg::StoreAlign<int32_t, Reg::StoreDist::DIST_INTLV_B32>(maxima, even, odd, all);
        } else if constexpr (spread == Spread::EIGHTHS) {
            Reg::MaskReg eight = Reg::CreateMask<int32_t, Reg::MaskPattern::VL8>();
            Reg::Max(even, even, odd, all);
            Reg::ReduceDataBlock<Reg::ReduceType::MAX>(even, even, all);
            Reg::StoreAlign(maxima, even, eight);
        } else {
            // The store needs no barrier after the load of the same address: both go through one register.
            Reg::Max(even, even, odd, all);
            Reg::LoadAlign<int32_t, Reg::LoadDist::DIST_BRC_B32>(odd, maxima);
            Reg::Max(odd, odd, even, all);
            Reg::Reduce<Reg::ReduceType::MAX>(odd, odd, all);
            Reg::StoreAlign<int32_t, Reg::StoreDist::DIST_FIRST_ELEMENT_B32>(maxima, odd, all);
        }
    }
};

}  // namespace aq
