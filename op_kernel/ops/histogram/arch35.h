// Finding and counting bins on the register API. Whole registers are computed; lanes past a tile's end are never
// counted.
#pragma once

#include "../../arch35/vector.h"
#include "atomic_counts.h"
#include "bins.h"

namespace aq {

__simd_callee__ inline void StoreBins(__ubuf__ int32_t* dst, SignedWords& bin, int32_t count, Reg::MaskReg& inside,
                                      Reg::MaskReg& all)
{
    SignedWords outside;
    Reg::Duplicate(outside, count);
    Reg::Mins(bin, bin, count - 1, all);
    Reg::Select(bin, bin, outside, inside);
    Reg::StoreAlign(dst, bin, all);
}

template <typename X>
__simd_vf__ inline void FindFloatBins(__ubuf__ int32_t* dst, const __ubuf__ X* x, uint16_t registers, int32_t count,
                                      float low, float high, float scale, float minusOrigin, float factor, float width)
{
    // The plain Div may be a ULP off, which would move values on an edge, and the exact one takes 30 instructions.
    // With the correctly rounded reciprocal, one correction by the remainder gives the correctly rounded quotient.
    FloatWords value, minusWidth, reciprocal, quotient;
    SignedWords bin;
    Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::MaskReg notBelow;
    Reg::MaskReg inside;
    Reg::Duplicate(minusWidth, width);
    Reg::Neg(minusWidth, minusWidth, all);
    Reg::Duplicate(value, -1.0f);
    NearestQuotient(reciprocal, value, minusWidth, all);
    for (uint16_t i = 0; i < registers; ++i) {
        LoadWide(value, (__ubuf__ X*)x + i * WIDE_LANES, all);
        Reg::Compares<float, CMPMODE::GE>(notBelow, value, low, all);
        Reg::Compares<float, CMPMODE::LE>(inside, value, high, notBelow);
        Reg::Muls(value, value, scale, all);
        Reg::Adds(value, value, minusOrigin, all);
        Reg::Muls(value, value, factor, all);
        Reg::Mul(quotient, value, reciprocal, all);
        Reg::MulAddDst(value, quotient, minusWidth, all);
        Reg::MulAddDst(quotient, value, reciprocal, all);
        Reg::Cast<int32_t, float, CAST_TRAIT<true, RoundMode::CAST_TRUNC, Reg::SatMode::SAT>>(bin, quotient, all);
        StoreBins(dst + i * WIDE_LANES, bin, count, inside, all);
    }
}

// A float estimate names the nearest edge, and the sign of the remainder says on which side of it the value lies.
template <typename X>
__simd_vf__ inline void FindIntegerBins(__ubuf__ int32_t* dst, const __ubuf__ X* x, uint16_t registers, int32_t count,
                                        int32_t low, int32_t high, int32_t minusOrigin, int32_t width, float ratio)
{
    SignedWords value;
    FloatWords estimate;
    SignedWords bin;
    SignedWords edge;
    Reg::MaskReg all = Reg::CreateMask<int32_t>();
    Reg::MaskReg notBelow;
    Reg::MaskReg inside;
    for (uint16_t i = 0; i < registers; ++i) {
        LoadWide(value, (__ubuf__ X*)x + i * WIDE_LANES, all);
        Reg::Compares<int32_t, CMPMODE::GE>(notBelow, value, low, all);
        Reg::Compares<int32_t, CMPMODE::LE>(inside, value, high, notBelow);
        Reg::Adds(value, value, minusOrigin, all);
        Reg::Cast<float, int32_t, CAST_TRAIT<true, RoundMode::CAST_RINT>>(estimate, value, all);
        Reg::Muls(estimate, estimate, ratio, all);
        Reg::Cast<int32_t, float, CAST_TRAIT<true, RoundMode::CAST_RINT, Reg::SatMode::SAT>>(bin, estimate, all);
        Reg::Muls(value, value, count, all);
        Reg::Muls(edge, bin, width, all);
        Reg::Sub(value, value, edge, all);
        Reg::ShiftRights(value, value, static_cast<int16_t>(31), all);
        Reg::Add(bin, bin, value, all);
        StoreBins(dst + i * WIDE_LANES, bin, count, inside, all);
    }
}

template <typename X>
__aicore__ inline void FindBinsOnVectorUnit(const Tile<int32_t>& dst, const Tile<X>& x, uint32_t count, uint32_t,
                                            const Bins<Wide<X>>& bins)
{
    const uint16_t registers = RegistersFor(count, WIDE_LANES);
    if constexpr (IS_INTEGER<X>) {
        const int32_t width = static_cast<int32_t>(bins.width);
        asc_vf_call<FindIntegerBins<X>>(Address(dst), Address(x), registers, bins.count, bins.LowLane(),
                                        bins.HighLane(), bins.MinusOriginLane(), width,
                                        static_cast<float>(bins.count) / static_cast<float>(width));
    } else {
        asc_vf_call<FindFloatBins<X>>(Address(dst), Address(x), registers, bins.count, bins.low, bins.high, bins.scale,
                                      -bins.origin, bins.factor, bins.width);
    }
    AscendC::PipeBarrier<PIPE_V>();
}

// Without a sign, a negative id is a large one.
template <typename Id>
__simd_vf__ inline void ClampRegisters(__ubuf__ uint32_t* found, __ubuf__ Id* ids, uint32_t experts, uint16_t steps)
{
    Words id;
    Reg::MaskReg all = Reg::CreateMask<uint32_t>();
    for (uint16_t i = 0; i < steps; ++i) {
        if constexpr (sizeof(Id) == sizeof(int64_t)) {
            Words high;
            Reg::LoadAlign<uint32_t, Reg::LoadDist::DIST_DINTLV_B32>(id, high,
                                                                     (__ubuf__ uint32_t*)(ids + i * WIDE_LANES));
            Reg::Mins(high, high, 1U, all);
            Reg::Muls(high, high, experts, all);
            Reg::Max(id, id, high, all);
        } else {
            LoadWide((SignedWords&)id, ids + i * WIDE_LANES, all);
        }
        Reg::Mins(id, id, experts, all);
        Reg::StoreAlign(found + i * WIDE_LANES, id, all);
    }
}

template <typename Id>
__aicore__ inline void ClampIds(const Tile<int32_t>& found, const Tile<Id>& ids, uint32_t count, uint32_t,
                                uint32_t experts)
{
    asc_vf_call<ClampRegisters<Id>>(Address(As<uint32_t>(found)), Address(ids), experts,
                                    RegistersFor(count, WIDE_LANES));
    AscendC::PipeBarrier<PIPE_V>();
}

// Histograms counts bytes into a page of 128 bins, at 1/32 cycle for each element however they collide. So each bin
// number is split into a page and a slot, and each page takes a pass over those bytes.
class VectorCounter {
public:
    // A tile has fewer elements than would overflow the instruction's 16-bit counters.
    __aicore__ inline VectorCounter(TPipe& pipe, const AqHistogramV2Tiling& tiling)
        : pages_(Allocate<uint8_t>(pipe, VectorCounterUb(ARCH, tiling.bins).For(tiling.split.tile))),
          slots_(pages_[tiling.split.tile])
    {
    }

    // False if it leaves the tile to the scalar unit.
    __aicore__ inline bool Count(const Tile<int32_t>& counts, const Tile<int32_t>& found, uint32_t count, uint32_t bins)
    {
        if (bins > MAX_BINS) {
            return false;
        }
        __ubuf__ uint8_t* pages = Address(pages_);
        __ubuf__ uint8_t* slots = Address(slots_);
        const uint16_t registers = RegistersFor(count, LANES<uint8_t>);
        asc_vf_call<Split>(pages, slots, Address(found), count, static_cast<uint16_t>(registers * sizeof(int32_t)));
        AscendC::PipeBarrier<PIPE_V>();
        asc_vf_call<CountPages>(Address(counts), pages, slots, registers, RegistersFor(bins, PAGE));
        AscendC::PipeBarrier<PIPE_V>();
        return true;
    }

private:
    // Here the passes take a cycle for each element, and their cost grows with the bins. The scalar unit's does not.
    static constexpr uint32_t MAX_BINS = 4096;
    static constexpr int16_t PAGE_BITS = 7;
    static constexpr uint32_t PAGE = 1 << PAGE_BITS;

    __simd_vf__ static inline void Split(__ubuf__ uint8_t* pages, __ubuf__ uint8_t* slots, __ubuf__ int32_t* found,
                                         uint32_t count, uint16_t registers)
    {
        constexpr Reg::StoreDist LOW_BYTES = Reg::StoreDist::DIST_PACK4_B32;
        SignedWords bin;
        SignedWords part;
        SignedWords nowhere;
        SignedWords slotBits;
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
        HalfWords tally;
        Reg::MaskReg all = Reg::CreateMask<uint8_t>();
        Reg::MaskReg onPage;
        for (uint16_t page = 0; page < pageCount; ++page) {
            Reg::Duplicate(tally, static_cast<uint16_t>(0));
            for (uint16_t i = 0; i < registers; ++i) {
                Reg::LoadAlign(bytes, pages + i * LANES<uint8_t>);
                Reg::Compares<uint8_t, CMPMODE::EQ>(onPage, bytes, static_cast<uint8_t>(page), all);
                Reg::LoadAlign(bytes, slots + i * LANES<uint8_t>);
                Reg::Histograms<uint8_t, uint16_t, Reg::HistogramsBinType::BIN0, Reg::HistogramsType::FREQUENCY>(
                    tally, bytes, onPage);
            }
            AddHalf<Reg::HighLowPart::LOWEST>(counts + page * PAGE, tally, all);
            AddHalf<Reg::HighLowPart::HIGHEST>(counts + page * PAGE + WIDE_LANES, tally, all);
        }
    }

    template <Reg::HighLowPart part>
    __simd_callee__ static inline void AddHalf(__ubuf__ int32_t* counts, HalfWords& tally, Reg::MaskReg& all)
    {
        Words more;
        SignedWords total;
        Reg::UnPack<uint32_t, uint16_t, part>(more, tally);
        Reg::LoadAlign(total, counts);
        Reg::Add(total, total, (SignedWords&)more, all);
        Reg::StoreAlign(counts, total, all);
    }

    Tile<uint8_t> pages_;
    Tile<uint8_t> slots_;
};

template <typename Y>
__simd_vf__ inline void ConvertCounts(__ubuf__ Y* dst, __ubuf__ int32_t* counts, uint16_t registers)
{
    SignedWords exact;
    Reg::RegTensor<Y> rounded;
    Reg::MaskReg all = Reg::CreateMask<Y>();
    for (uint16_t i = 0; i < registers; ++i) {
        Reg::LoadAlign(exact, counts + i * WIDE_LANES);
        Reg::Cast<Y, int32_t, CAST_TRAIT<true, RoundMode::CAST_RINT>>(rounded, exact, all);
        Reg::StoreAlign(dst + i * WIDE_LANES, rounded, all);
    }
}

template <typename Y>
class CountsInGm : public AtomicCounts {
public:
    __aicore__ inline CountsInGm(TPipe& pipe, GM_ADDR y, GM_ADDR workspace, const AqHistogramV2Tiling& tiling)
        : AtomicCounts(pipe, y, workspace, tiling)
    {
    }

    __aicore__ inline void Increment(uint32_t bin) { AscendC::AtomicAdd(y_.GetPhyAddr(bin), 1); }

    __aicore__ inline void Merge(const Tile<int32_t>& counts)
    {
        AtomicCounts::Merge(counts);
        // Only at the end, since a float count would stall at 2^24.
        if constexpr (IS_AMONG<Y, float>) {
            cores_.Meet();
            for (uint32_t at = FirstWindow(); at < bins_; at += Cores() * BIN_WINDOW) {
                const uint32_t count = PieceLength(at, bins_, BIN_WINDOW);
                CopyIn(window_, y_[at], count);
                Await<HardEvent::MTE2_V>();
                asc_vf_call<ConvertCounts<Y>>((__ubuf__ Y*)Address(window_), Address(window_),
                                              RegistersFor(count, WIDE_LANES));
                Await<HardEvent::V_MTE3>();
                CopyOut(y_[at], window_, count);
                Await<HardEvent::MTE3_MTE2>();
            }
        }
    }
};

}  // namespace aq
