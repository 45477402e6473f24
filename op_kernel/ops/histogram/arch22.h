// Finding and counting bins on the ascend910b and ascend910_93.
#pragma once

#include "../../arch22/integers.h"
#include "atomic_counts.h"
#include "bins.h"
#include "sorting_counter.h"

namespace aq {

// Div may be a ULP off, so it only names the edge nearest to each value. The sign of an exact remainder then says on
// which side of that edge the value lies.
class VectorBinner {
public:
    __aicore__ inline VectorBinner(const Tile<int32_t>& scratch, uint32_t tile)
        : rest_(scratch),
          edge_(As<float>(scratch[tile])),
          term_(scratch[2 * tile]),
          inside_(As<uint8_t>(scratch[3 * tile]))
    {
    }

    template <typename X>
    __aicore__ inline void Find(const Tile<int32_t>& dst, const Tile<X>& x, uint32_t count, const Bins<Wide<X>>& bins)
    {
        // Compare takes only whole repeats. Lanes past the tile's end are never counted.
        const Ordered vector(AscendC::AlignUp(count, WIDE_LANES));
        const Tile<WideLane<X>> values = WidenTile(dst, x, term_, vector.Count());
        const float outside = static_cast<float>(bins.count);
        FindEdgeAndRest(vector, values, bins);
        vector.ShiftRight(rest_, rest_, 31);
        vector.Cast(As<float>(term_), rest_, RoundMode::CAST_NONE);
        vector.Add(edge_, edge_, As<float>(term_));
        vector.Mins(edge_, edge_, outside - 1.0f);
        if constexpr (!IS_INTEGER<X>) {
            vector.CompareScalar(inside_, values, bins.low, CMPMODE::GE);
            vector.Select(edge_, inside_, edge_, outside, AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE);
            vector.CompareScalar(inside_, values, bins.high, CMPMODE::LE);
        }
        vector.Select(edge_, inside_, edge_, outside, AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE);
        vector.Cast(dst, edge_, RoundMode::CAST_RINT);
    }

private:
    __aicore__ inline void RoundQuotient(const Ordered& vector, const Tile<float>& dividend, float divisor)
    {
        vector.Duplicate(As<float>(term_), divisor);
        vector.Div(edge_, dividend, As<float>(term_));
        vector.Cast(edge_, edge_, RoundMode::CAST_RINT);
    }

    __aicore__ inline void FindEdgeAndRest(const Ordered& vector, const Tile<float>& values, const Bins<float>& bins)
    {
        const Tile<float> rest = As<float>(rest_);
        const Tile<float> term = As<float>(term_);
        vector.Muls(rest, values, bins.scale);
        vector.Adds(rest, rest, -bins.origin);
        vector.Muls(rest, rest, bins.factor);
        RoundQuotient(vector, rest, bins.width);
        vector.Maxs(edge_, edge_, 1.0f);
        // The width goes 8 bits at a time, so that each product is exact, and near an edge each difference too.
        float remaining = bins.width;
        for (int32_t piece = 0; piece < 3; ++piece) {
            const float leading = Reinterpret<float>(Reinterpret<int32_t>(remaining) & ~0xFFFF);
            remaining -= leading;
            vector.Muls(term, edge_, leading);
            vector.Sub(rest, rest, term);
        }
        // A quotient rounds up to the edge from halfway between it and the float below it.
        vector.Adds(term_, As<int32_t>(edge_), -1);
        vector.Sub(term, edge_, term);
        vector.Muls(term, term, bins.width * 0.5f);
        vector.Add(rest, rest, term);
    }

    // Also finds the values inside, since integers can only be compared for equality.
    __aicore__ inline void FindEdgeAndRest(const Ordered& vector, const Tile<int32_t>& values,
                                           const Bins<int64_t>& bins)
    {
        const int32_t width = static_cast<int32_t>(bins.width);
        vector.Maxs(rest_, values, bins.LowLane());
        vector.Mins(rest_, rest_, bins.HighLane());
        vector.Compare(inside_, rest_, values, CMPMODE::EQ);
        vector.Adds(rest_, rest_, bins.MinusOriginLane());
        vector.Cast(edge_, rest_, RoundMode::CAST_RINT);
        vector.Muls(edge_, edge_, static_cast<float>(bins.count));
        RoundQuotient(vector, edge_, static_cast<float>(width));
        vector.Cast(term_, edge_, RoundMode::CAST_RINT);
        vector.Muls(term_, term_, width);
        vector.Muls(rest_, rest_, bins.count);
        vector.Sub(rest_, rest_, term_);
    }

    Tile<int32_t> rest_;  // negative below the edge
    Tile<float> edge_;
    Tile<int32_t> term_;
    Tile<uint8_t> inside_;
};

// Here and in ClampIds, the scratch follows a whole tile of `found`.
template <typename X>
__aicore__ inline void FindBinsOnVectorUnit(const Tile<int32_t>& found, const Tile<X>& x, uint32_t count, uint32_t tile,
                                            const Bins<Wide<X>>& bins)
{
    VectorBinner(found[tile], tile).Find(found, x, count, bins);
}

template <typename Id>
__aicore__ inline void ClampIds(const Tile<int32_t>& found, const Tile<Id>& ids, uint32_t count, uint32_t tile,
                                uint32_t bins)
{
    const Ordered v(count);
    const Tile<int32_t> scratch = found[tile];
    const int32_t experts = static_cast<int32_t>(bins);
    if constexpr (sizeof(Id) == sizeof(int64_t)) {
        // A float holds every id in range, and keeps the others out of it in any saturation mode.
        const Tile<float> floats = As<float>(scratch);
        v.Cast(floats, ids, RoundMode::CAST_RINT);
        v.Maxs(floats, floats, -1.0f);
        v.Mins(floats, floats, static_cast<float>(experts));
        v.Cast(found, floats, RoundMode::CAST_RINT);
    } else {
        v.Mins(found, WidenTile(found, ids, scratch, count), experts);
    }
    v.ShiftRight(scratch, found, 31);
    v.Muls(scratch, scratch, -experts);
    v.Max(found, found, scratch);
}

// These chips have neither a scatter nor a histogram instruction. For each of a few bins, a comparison makes a mask,
// and GatherMask reports how many elements that mask keeps. More bins are counted by sorting.
class VectorCounter {
public:
    __aicore__ inline VectorCounter(TPipe& pipe, const AqHistogramV2Tiling& tiling) : sorting_(pipe, tiling.bins)
    {
        if (tiling.bins <= MAX_MASKED_BINS) {
            kept_ = Allocate<uint16_t>(pipe, VectorCounterUb(ARCH, tiling.bins).For(tiling.split.tile));
            mask_ = As<uint8_t>(kept_[tiling.split.tile]);
        }
    }

    // False if it leaves the tile to the scalar unit.
    __aicore__ inline bool Count(const Tile<int32_t>& counts, const Tile<int32_t>& found, uint32_t count, uint32_t bins)
    {
        // In cycles. The scalar unit takes three accesses to UB for each element. A bin's mask takes two starts and a
        // wait, and one for each 24 elements.
        const uint32_t onScalarUnit = 28 * count;
        if (CountsBySorting(ARCH, bins) && SortingCounter::CyclesForPiece(bins) < onScalarUnit) {
            sorting_.Count(counts, found, count, bins);
            return true;
        }
        if (bins > MAX_MASKED_BINS || bins * (100 + count / 24) >= onScalarUnit) {
            return false;
        }
        // Only the number kept matters, so the narrowest elements will do.
        const Tile<uint16_t> anything = As<uint16_t>(found);
        const AscendC::GatherMaskParams oneRepeat(1, 1, 0, 0);
        // Compare takes only whole repeats.
        const Ordered vector(AscendC::AlignUp(count, WIDE_LANES));
        for (uint32_t bin = 0; bin < bins; ++bin) {
            uint64_t matches = 0;
            vector.CompareScalar(mask_, found, static_cast<int32_t>(bin), CMPMODE::EQ);
            AscendC::GatherMask(kept_, anything, As<uint16_t>(mask_), true, count, oneRepeat, matches);
            // GatherMask leaves its count in the mask register.
            AscendC::ResetMask();
            AscendC::PipeBarrier<PIPE_V>();
            Await<HardEvent::V_S>();
            counts.SetValue(bin, counts.GetValue(bin) + static_cast<int32_t>(matches));
        }
        Await<HardEvent::S_V>();
        return true;
    }

private:
    SortingCounter sorting_;
    Tile<uint16_t> kept_;
    Tile<uint8_t> mask_;
};

template <typename Y>
class CountsInGm : public AtomicCounts {
public:
    __aicore__ inline CountsInGm(TPipe& pipe, GM_ADDR y, GM_ADDR workspace, const AqHistogramV2Tiling& tiling)
        : AtomicCounts(pipe, y, workspace, tiling)
    {
        if (!inUb_) {
            window_.SetValue(0, 1);
            Await<HardEvent::S_MTE3>();
        }
    }

    // Only a copy can add atomically.
    __aicore__ inline void Increment(uint32_t bin) { Add(bin, window_, 1); }
};

}  // namespace aq
