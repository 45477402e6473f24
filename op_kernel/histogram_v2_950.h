// HistogramV2's arithmetic on the register API. Whole registers are computed; lanes past a tile's end are never
// counted.
#ifndef AQ_OP_KERNEL_HISTOGRAM_V2_950_H
#define AQ_OP_KERNEL_HISTOGRAM_V2_950_H

#include "histogram_v2_bins.h"

namespace aq {

template <AscendC::RoundMode rounding>
__simd_callee__ inline void ToIntegers(Reg::RegTensor<int32_t>& dst, Reg::RegTensor<float>& src, Reg::MaskReg& all)
{
    static constexpr Reg::CastTrait TRAIT = {Reg::RegLayout::UNKNOWN, Reg::SatMode::SAT, Reg::MaskMergeMode::ZEROING,
                                             rounding};
    Reg::Cast<int32_t, float, TRAIT>(dst, src, all);
}

__simd_callee__ inline void StoreBins(__ubuf__ int32_t* dst, Reg::RegTensor<int32_t>& bin, int32_t count,
                                      Reg::MaskReg& inside, Reg::MaskReg& all)
{
    Reg::RegTensor<int32_t> outside;
    Reg::Duplicate(outside, count);
    Reg::Mins(bin, bin, count - 1, all);
    Reg::Select(bin, bin, outside, inside);
    Reg::StoreAlign(dst, bin, all);
}

template <typename X>
__simd_vf__ inline void FindFloatBins(__ubuf__ int32_t* dst, __ubuf__ X* x, uint16_t registers, int32_t count,
                                      float low, float high, float scale, float minusOrigin, float factor, float width)
{
    // The plain Div may be a step off, which would move values on an edge, and the exact one takes 30 instructions.
    // With the correctly rounded reciprocal, one correction by the remainder gives the correctly rounded quotient.
    static constexpr Reg::DivSpecificMode EXACT = {Reg::MaskMergeMode::ZEROING, true,
                                                   AscendC::DivAlgo::PRECISION_0ULP_FTZ_TRUE};
    Reg::RegTensor<float> value;
    Reg::RegTensor<float> minusWidth;
    Reg::RegTensor<float> reciprocal;
    Reg::RegTensor<float> quotient;
    Reg::RegTensor<int32_t> bin;
    Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::MaskReg notBelow;
    Reg::MaskReg inside;
    Reg::Duplicate(minusWidth, width);
    Reg::Neg(minusWidth, minusWidth, all);
    Reg::Duplicate(value, -1.0f);
    Reg::Div<float, &EXACT>(reciprocal, value, minusWidth, all);
    for (uint16_t i = 0; i < registers; ++i) {
        LoadWide(value, x + i * WIDE_LANES, all);
        Reg::Compares<float, AscendC::CMPMODE::GE>(notBelow, value, low, all);
        Reg::Compares<float, AscendC::CMPMODE::LE>(inside, value, high, notBelow);
        Reg::Muls(value, value, scale, all);
        Reg::Adds(value, value, minusOrigin, all);
        Reg::Muls(value, value, factor, all);
        Reg::Mul(quotient, value, reciprocal, all);
        Reg::MulAddDst(value, quotient, minusWidth, all);
        Reg::MulAddDst(quotient, value, reciprocal, all);
        ToIntegers<AscendC::RoundMode::CAST_TRUNC>(bin, quotient, all);
        StoreBins(dst + i * WIDE_LANES, bin, count, inside, all);
    }
}

// A float estimate names the nearest edge, and the sign of the remainder says on which side of it the value lies.
template <typename X>
__simd_vf__ inline void FindIntegerBins(__ubuf__ int32_t* dst, __ubuf__ X* x, uint16_t registers, int32_t count,
                                        int32_t low, int32_t high, int32_t minusOrigin, int32_t width, float ratio)
{
    Reg::RegTensor<int32_t> value;
    Reg::RegTensor<float> estimate;
    Reg::RegTensor<int32_t> bin;
    Reg::RegTensor<int32_t> edge;
    Reg::MaskReg all = Reg::CreateMask<int32_t>();
    Reg::MaskReg notBelow;
    Reg::MaskReg inside;
    for (uint16_t i = 0; i < registers; ++i) {
        LoadWide(value, x + i * WIDE_LANES, all);
        Reg::Compares<int32_t, AscendC::CMPMODE::GE>(notBelow, value, low, all);
        Reg::Compares<int32_t, AscendC::CMPMODE::LE>(inside, value, high, notBelow);
        Reg::Adds(value, value, minusOrigin, all);
        Reg::Cast<float, int32_t, INTEGER_TO_FLOAT>(estimate, value, all);
        Reg::Muls(estimate, estimate, ratio, all);
        ToIntegers<AscendC::RoundMode::CAST_RINT>(bin, estimate, all);
        Reg::Muls(value, value, count, all);
        Reg::Muls(edge, bin, width, all);
        Reg::Sub(value, value, edge, all);
        Reg::ShiftRights(value, value, static_cast<int16_t>(31), all);
        Reg::Add(bin, bin, value, all);
        StoreBins(dst + i * WIDE_LANES, bin, count, inside, all);
    }
}

class VectorBinner {
public:
    __aicore__ inline void Init(AscendC::TPipe&, uint32_t) {}

    template <typename X>
    __aicore__ inline void Find(const AscendC::LocalTensor<int32_t>& dst, const AscendC::LocalTensor<X>& x,
                                uint32_t count, const Bins<Wide<X>>& bins)
    {
        const uint16_t registers = RegistersFor(count, WIDE_LANES);
        if constexpr (IS_INTEGER<X>) {
            const int32_t width = static_cast<int32_t>(bins.width);
            asc_vf_call<FindIntegerBins<X>>(Address(dst), Address(x), registers, bins.count, bins.LowLane(),
                                            bins.HighLane(), bins.MinusOriginLane(), width,
                                            static_cast<float>(bins.count) / static_cast<float>(width));
        } else {
            asc_vf_call<FindFloatBins<X>>(Address(dst), Address(x), registers, bins.count, bins.low, bins.high,
                                          bins.scale, -bins.origin, bins.factor, bins.width);
        }
        AscendC::PipeBarrier<PIPE_V>();
    }
};

// Histograms counts bytes into a page of 128 bins, at 1/32 cycle for each element however they collide. So each bin
// number is split into a page and a slot, and each page takes a pass over those bytes.
class PageCounter {
public:
    // Here the passes take a cycle for each element, and their cost grows with the bins. The scalar unit's does not.
    static constexpr uint32_t MAX_BINS = 4096;

    // A tile has fewer elements than would overflow the instruction's 16-bit counters.
    __aicore__ inline void Init(AscendC::TPipe& pipe, uint32_t tile)
    {
        pipe.InitBuffer(pages_, tile);
        pipe.InitBuffer(slots_, tile);
    }

    __aicore__ inline void Count(const AscendC::LocalTensor<int32_t>& counts,
                                 const AscendC::LocalTensor<int32_t>& found, uint32_t count, uint32_t bins)
    {
        __ubuf__ uint8_t* pages = Address(pages_.Get<uint8_t>());
        __ubuf__ uint8_t* slots = Address(slots_.Get<uint8_t>());
        const uint16_t registers = RegistersFor(count, LANES<uint8_t>);
        asc_vf_call<Split>(pages, slots, Address(found), count, static_cast<uint16_t>(registers * sizeof(int32_t)));
        AscendC::PipeBarrier<PIPE_V>();
        asc_vf_call<CountPages>(Address(counts), pages, slots, registers, RegistersFor(bins, PAGE));
        AscendC::PipeBarrier<PIPE_V>();
    }

private:
    static constexpr int16_t PAGE_BITS = 7;
    static constexpr uint32_t PAGE = 1 << PAGE_BITS;

    __simd_vf__ static inline void Split(__ubuf__ uint8_t* pages, __ubuf__ uint8_t* slots, __ubuf__ int32_t* found,
                                         uint32_t count, uint16_t registers)
    {
        constexpr Reg::StoreDist LOW_BYTES = Reg::StoreDist::DIST_PACK4_B32;
        Reg::RegTensor<int32_t> bin;
        Reg::RegTensor<int32_t> part;
        Reg::RegTensor<int32_t> nowhere;
        Reg::RegTensor<int32_t> slotBits;
        Reg::MaskReg all = Reg::CreateMask<uint8_t>();
        Reg::Duplicate(nowhere, -1);
        Reg::Duplicate(slotBits, static_cast<int32_t>(PAGE - 1));
        for (uint16_t i = 0; i < registers; ++i) {
            Reg::MaskReg present = Reg::UpdateMask<int32_t>(count);
            Reg::LoadAlign(bin, found + i * WIDE_LANES);
            Reg::Select(bin, bin, nowhere, present);
            Reg::And(part, bin, slotBits, all);
            Reg::StoreAlign<uint8_t, LOW_BYTES>(slots + i * WIDE_LANES, (Reg::RegTensor<uint8_t>&)part, all);
            Reg::ShiftRights(part, bin, PAGE_BITS, all);
            Reg::StoreAlign<uint8_t, LOW_BYTES>(pages + i * WIDE_LANES, (Reg::RegTensor<uint8_t>&)part, all);
        }
    }

    __simd_vf__ static inline void CountPages(__ubuf__ int32_t* counts, __ubuf__ uint8_t* pages,
                                              __ubuf__ uint8_t* slots, uint16_t registers, uint16_t pageCount)
    {
        Reg::RegTensor<uint8_t> bytes;
        Reg::RegTensor<uint16_t> tally;
        Reg::MaskReg all = Reg::CreateMask<uint8_t>();
        Reg::MaskReg onPage;
        for (uint16_t page = 0; page < pageCount; ++page) {
            Reg::Duplicate(tally, static_cast<uint16_t>(0));
            for (uint16_t i = 0; i < registers; ++i) {
                Reg::LoadAlign(bytes, pages + i * LANES<uint8_t>);
                Reg::Compares<uint8_t, AscendC::CMPMODE::EQ>(onPage, bytes, static_cast<uint8_t>(page), all);
                Reg::LoadAlign(bytes, slots + i * LANES<uint8_t>);
                Reg::Histograms<uint8_t, uint16_t, Reg::HistogramsBinType::BIN0, Reg::HistogramsType::FREQUENCY>(
                    tally, bytes, onPage);
            }
            AddHalf<Reg::HighLowPart::LOWEST>(counts + page * PAGE, tally, all);
            AddHalf<Reg::HighLowPart::HIGHEST>(counts + page * PAGE + WIDE_LANES, tally, all);
        }
    }

    template <Reg::HighLowPart part>
    __simd_callee__ static inline void AddHalf(__ubuf__ int32_t* counts, Reg::RegTensor<uint16_t>& tally,
                                               Reg::MaskReg& all)
    {
        Reg::RegTensor<uint32_t> more;
        Reg::RegTensor<int32_t> total;
        Reg::UnPack<uint32_t, uint16_t, part>(more, tally);
        Reg::LoadAlign(total, counts);
        Reg::Add(total, total, (Reg::RegTensor<int32_t>&)more, all);
        Reg::StoreAlign(counts, total, all);
    }

    AscendC::TBuf<AscendC::TPosition::VECCALC> pages_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> slots_;
};

template <typename Y>
__simd_vf__ inline void ConvertCounts(__ubuf__ Y* dst, __ubuf__ int32_t* counts, uint16_t registers)
{
    Reg::RegTensor<int32_t> exact;
    Reg::RegTensor<Y> rounded;
    Reg::MaskReg all = Reg::CreateMask<Y>();
    for (uint16_t i = 0; i < registers; ++i) {
        Reg::LoadAlign(exact, counts + i * WIDE_LANES);
        Reg::Cast<Y, int32_t, INTEGER_TO_FLOAT>(rounded, exact, all);
        Reg::StoreAlign(dst + i * WIDE_LANES, rounded, all);
    }
}

}  // namespace aq

#endif
