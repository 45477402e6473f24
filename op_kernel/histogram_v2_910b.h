// HistogramV2's arithmetic on the tensor API. Div may be a step off, so it only names the edge nearest to each value.
// The sign of an exact remainder then says on which side of that edge the value lies.
#ifndef AQ_OP_KERNEL_HISTOGRAM_V2_910B_H
#define AQ_OP_KERNEL_HISTOGRAM_V2_910B_H

#include "histogram_v2_bins.h"

namespace aq {

class VectorBinner {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, uint32_t tile)
    {
        rest_ = Take(pipe, restBuffer_, tile);
        edge_ = AsFloats(Take(pipe, edgeBuffer_, tile));
        term_ = Take(pipe, termBuffer_, tile);
        inside_ = Take(pipe, insideBuffer_, tile / 32).ReinterpretCast<uint8_t>();
    }

    template <typename X>
    __aicore__ inline void Find(const Ints& dst, const AscendC::LocalTensor<X>& x, uint32_t count,
                                const Bins<Wide<X>>& bins)
    {
        // Compare takes only whole repeats. Lanes past the tile's end are never counted.
        const Ordered vector(AscendC::AlignUp(count, WIDE_LANES));
        const AscendC::LocalTensor<WideLane<X>> values = WidenTile(vector, dst, x, term_);
        const float outside = static_cast<float>(bins.count);
        FindEdgeAndRest(vector, values, bins);
        vector.ShiftRight(rest_, rest_, 31);
        vector.Cast(AsFloats(term_), rest_, AscendC::RoundMode::CAST_NONE);
        vector.Add(edge_, edge_, AsFloats(term_));
        vector.Mins(edge_, edge_, outside - 1.0f);
        if constexpr (!IS_INTEGER<X>) {
            vector.CompareScalar(inside_, values, bins.low, AscendC::CMPMODE::GE);
            vector.Select(edge_, inside_, edge_, outside, AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE);
            vector.CompareScalar(inside_, values, bins.high, AscendC::CMPMODE::LE);
        }
        vector.Select(edge_, inside_, edge_, outside, AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE);
        vector.Cast(dst, edge_, AscendC::RoundMode::CAST_RINT);
    }

private:
    using Buffer = AscendC::TBuf<AscendC::TPosition::VECCALC>;
    using Floats = AscendC::LocalTensor<float>;

    __aicore__ static inline Ints Take(AscendC::TPipe& pipe, Buffer& buffer, uint32_t words)
    {
        pipe.InitBuffer(buffer, words * sizeof(int32_t));
        return buffer.Get<int32_t>();
    }

    __aicore__ inline void RoundQuotient(const Ordered& vector, const Floats& dividend, float divisor)
    {
        vector.Duplicate(AsFloats(term_), divisor);
        vector.Div(edge_, dividend, AsFloats(term_));
        vector.Cast(edge_, edge_, AscendC::RoundMode::CAST_RINT);
    }

    __aicore__ inline void FindEdgeAndRest(const Ordered& vector, const Floats& values, const Bins<float>& bins)
    {
        const Floats rest = AsFloats(rest_);
        const Floats term = AsFloats(term_);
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
        vector.Adds(term_, edge_.ReinterpretCast<int32_t>(), -1);
        vector.Sub(term, edge_, term);
        vector.Muls(term, term, bins.width * 0.5f);
        vector.Add(rest, rest, term);
    }

    // Also finds the values inside, since integers can only be compared for equality.
    __aicore__ inline void FindEdgeAndRest(const Ordered& vector, const Ints& values, const Bins<int64_t>& bins)
    {
        const int32_t width = static_cast<int32_t>(bins.width);
        vector.Maxs(rest_, values, bins.LowLane());
        vector.Mins(rest_, rest_, bins.HighLane());
        vector.Compare(inside_, rest_, values, AscendC::CMPMODE::EQ);
        vector.Adds(rest_, rest_, bins.MinusOriginLane());
        vector.Cast(edge_, rest_, AscendC::RoundMode::CAST_RINT);
        vector.Muls(edge_, edge_, static_cast<float>(bins.count));
        RoundQuotient(vector, edge_, static_cast<float>(width));
        vector.Cast(term_, edge_, AscendC::RoundMode::CAST_RINT);
        vector.Muls(term_, term_, width);
        vector.Muls(rest_, rest_, bins.count);
        vector.Sub(rest_, rest_, term_);
    }

    Buffer restBuffer_;
    Buffer edgeBuffer_;
    Buffer termBuffer_;
    Buffer insideBuffer_;
    Ints rest_;  // negative below the edge
    Floats edge_;
    Ints term_;
    AscendC::LocalTensor<uint8_t> inside_;
};

}  // namespace aq

#endif
