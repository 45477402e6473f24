// GroupedDequant's arithmetic on the tensor API. Div may be a step off, and exact integer products say which way. The
// scalar unit takes the rare scales that could make an operand or a quotient subnormal.
#ifndef AQ_OP_KERNEL_GROUPED_DEQUANT_910B_H
#define AQ_OP_KERNEL_GROUPED_DEQUANT_910B_H

#include "common/codecs_910b.h"
#include "common/magnitudes_910b.h"
#include "common/scale_rows_910b.h"
#include "common/soft_divide.h"
#include "grouped_dequant_tiling.h"

namespace aq {

struct Divide {
    template <typename... Operands>
    __aicore__ static inline void Run(const Operands&... operands)
    {
        AscendC::Div(operands...);
    }
};

// Correctly rounded quotients of codes' values and a row of scales.
class CodeDivider {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, const RowTiling& tiling, const Scratch& scratch)
    {
        above_ = scratch.a;
        below_ = scratch.b;
        pipe.InitBuffer(significandBuffer_, tiling.rowLength * sizeof(int32_t));
        significands_ = significandBuffer_.Get<int32_t>();
        pipe.InitBuffer(maskBuffer_, tiling.tileLength / 8);
        ordinary_ = maskBuffer_.Get<uint8_t>();
        pipe.InitBuffer(lanesBuffer_, REPEAT_WORDS * sizeof(int32_t));
    }

    __aicore__ inline void NewScales(const FloatTile& scales, uint32_t count)
    {
        const Ordered v(count);
        v.Adds(significands_, As<int32_t>(scales), -LEAST_MODERATE);
        v.KeepLowBits(significands_, significands_, 31);
        moderate_ = LargestWord(significands_, lanesBuffer_.Get<int32_t>(), count) < MODERATE_SPAN;
        Await<AscendC::HardEvent::S_V>();
        v.KeepLowBits(significands_, significands_, 23);
        v.Adds(significands_, significands_, LEADING);
    }

    __aicore__ inline void Run(const FloatTile& dst, const FloatTile& values, const FloatTile& scales, uint32_t rows,
                               uint32_t columns, uint32_t pitch) const
    {
        ByRow<Divide>(dst, values, scales, rows, pitch);
        Correct(dst, rows, pitch);
        if (!moderate_) {
            RedoColumns(As<uint32_t>(dst), As<uint32_t>(values), As<uint32_t>(scales), rows, columns, pitch);
        }
    }

private:
    static constexpr int32_t LEADING = soft::LEADING;

    // With Q and S for the significands of a quotient and its scale, the points halfway to the quotient's neighbours
    // belong to the dividends (2Q + 1) S and (2Q - 1) S. A code has at most 7 significant bits, so in these units it is
    // a multiple of 2^32, and the products' low words are their distances from it. Those are never 0.
    __aicore__ inline void Correct(const FloatTile& quotients, uint32_t rows, uint32_t pitch) const
    {
        const Ordered v(rows * pitch);
        const Ints bits = As<int32_t>(quotients);
        // Zero, inf and NaN are right as they are.
        v.Abs(AsFloats(above_), quotients);
        v.Muls(AsFloats(below_), AsFloats(above_), 0.5f);
        v.Compare(ordinary_, AsFloats(below_), AsFloats(above_), AscendC::CMPMODE::LT);

        v.ShiftLeftLogical(below_, bits, 9);
        v.ShiftRightLogical(below_, below_, 8);
        v.Adds(above_, below_, 2 * LEADING + 1);
        v.Adds(below_, below_, 2 * LEADING - 1);
        ByRow<Multiply>(above_, above_, significands_, rows, pitch);
        ByRow<Multiply>(below_, below_, significands_, rows, pitch);
        // From the step below, go up once for each of the two points that is under the code.
        v.ShiftRightLogical(above_, above_, 31);
        v.ShiftRightLogical(below_, below_, 31);
        v.Add(above_, above_, below_);
        v.Adds(below_, bits, -1);
        v.Add(above_, above_, below_);
        v.Select(quotients, ordinary_, AsFloats(above_), quotients, AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE);
    }

    // Those whose scales are not moderate.
    __aicore__ inline void RedoColumns(const AscendC::LocalTensor<uint32_t>& dst,
                                       const AscendC::LocalTensor<uint32_t>& values,
                                       const AscendC::LocalTensor<uint32_t>& scales, uint32_t rows, uint32_t columns,
                                       uint32_t pitch) const
    {
        Await<AscendC::HardEvent::V_S>();
        for (uint32_t column = 0; column < columns; ++column) {
            const uint32_t scale = scales.GetValue(column);
            if (((scale - LEAST_MODERATE) & ~soft::SIGN) >= MODERATE_SPAN) {
                for (uint32_t at = column; at < rows * pitch; at += pitch) {
                    dst.SetValue(at, soft::Divide(values.GetValue(at), scale));
                }
            }
        }
        Await<AscendC::HardEvent::S_V>();
    }

    AscendC::TBuf<AscendC::TPosition::VECCALC> significandBuffer_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> maskBuffer_;
    Ints significands_;
    Ints above_;
    Ints below_;
    ByteTile ordinary_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> lanesBuffer_;
    bool moderate_;
};

template <Format from, Format to>
class DequantTile {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, const RowTiling& tiling)
    {
        const uint32_t length = tiling.tileLength;
        pipe.InitBuffer(buffer_, (NARROWS ? 4 : 3) * length * sizeof(float));
        values_ = buffer_.Get<float>();
        // These formats need no third buffer.
        const Scratch scratch = {As<int32_t>(values_[length]), As<int32_t>(values_[2 * length]), Ints()};
        if constexpr (NARROWS) {
            quotients_ = values_[3 * length];
        }
        decoder_.Init(pipe, scratch);
        divider_.Init(pipe, tiling, scratch);
        encoder_.Init(pipe, scratch, length);
    }

    template <typename X>
    __aicore__ inline void Begin(const AscendC::LocalTensor<X>& x, const ByteTile& y, uint32_t count)
    {
        x_ = As<uint8_t>(x);
        if constexpr (!NARROWS) {
            quotients_ = AsFloats(x);
        }
        y_ = y;
        count_ = count;
    }

    __aicore__ inline void NewScales(const FloatTile& scales, uint32_t count)
    {
        divider_.NewScales(scales, count);
        columns_ = count;
    }

    // Takes these rows, from the element `at` on, with one row of scales.
    __aicore__ inline void Rows(const FloatTile& scales, uint32_t at, uint32_t rows, uint32_t pitch)
    {
        // A narrow tile may be shorter than the one that brought its scales.
        const uint32_t columns = PieceLength(at, count_, columns_);
        if (from == Format::HIF8 && columns < pitch) {
            // These codes index a table, so the gaps between rows stay out.
            for (uint32_t row = 0; row < rows; ++row) {
                decoder_.ToFloats(values_[row * pitch], y_[at + row * pitch], columns);
            }
        } else {
            decoder_.ToFloats(values_, y_[at * BITS<from> / 8], rows * pitch);
        }
        divider_.Run(quotients_[at], values_, scales, rows, columns, pitch);
    }

    __aicore__ inline void End([[maybe_unused]] uint32_t count)
    {
        if constexpr (NARROWS) {
            encoder_.FromFloats(x_, quotients_, count);
        }
    }

private:
    static constexpr bool NARROWS = to != Format::F32;

    FloatsOverflow overflow_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
    ByteTile x_;
    ByteTile y_;
    uint32_t count_;
    uint32_t columns_;
    FloatTile values_;
    FloatTile quotients_;
    TileDecoder<from> decoder_;
    CodeDivider divider_;
    TileEncoder<to> encoder_;
};

}  // namespace aq

#endif
