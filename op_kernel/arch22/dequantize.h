// x = decode(y) / scale, correctly rounded, on the tensor API. The scalar unit takes the rare scales that could make an
// operand or a quotient subnormal.
#pragma once

#include "../formats/soft_divide.h"
#include "codecs.h"
#include "maxima.h"
#include "quotients.h"

namespace aq {

// Correctly rounded quotients of codes' values and a row of scales.
class CodeDivider {
public:
    // `rest` has a repeat of lanes, and then a bit for each element.
    __aicore__ inline CodeDivider(TPipe& pipe, const RowTiling& tiling, const Scratch& scratch,
                                  const Tile<int32_t>& rest)
        : significands_(Allocate<int32_t>(pipe, tiling.rowLength * SIGNIFICAND_BYTES)),
          above_(scratch.a),
          below_(scratch.b),
          lanes_(rest),
          ordinary_(As<uint8_t>(rest[REPEAT_WORDS]))
    {
    }

    __aicore__ inline void Run(const Tile<float>& dst, const Tile<float>& values, const RowRun& run)
    {
        if (run.newScales) {
            Inspect(run.scales, run.columns);
        }
        ByRow<Divide>(dst, values, run.scales, run.rows, run.pitch);
        Correct(dst, run.rows, run.pitch);
        if (!moderate_) {
            RedoColumns(As<uint32_t>(dst), As<uint32_t>(values), run);
        }
    }

private:
    __aicore__ inline void Inspect(const Tile<float>& scales, uint32_t count)
    {
        const Ordered v(count);
        v.Adds(significands_, As<int32_t>(scales), -soft::LEAST_MODERATE);
        v.KeepLowBits(significands_, significands_, 31);
        moderate_ = LargestWord(significands_, lanes_, count) < soft::MODERATE_SPAN;
        Await<HardEvent::S_V>();
        FindSignificands(v, significands_, significands_);
    }

    __aicore__ inline void Correct(const Tile<float>& quotients, uint32_t rows, uint32_t pitch) const
    {
        const Ordered v(rows * pitch);
        // Zero, inf and NaN are right as they are.
        v.Abs(As<float>(above_), quotients);
        v.Muls(As<float>(below_), As<float>(above_), 0.5f);
        v.Compare(ordinary_, As<float>(below_), As<float>(above_), CMPMODE::LT);

        NearestQuotients(above_, below_, As<int32_t>(quotients), significands_, rows, pitch);
        v.Select(quotients, ordinary_, As<float>(above_), quotients, AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE);
    }

    // Those whose scales are not moderate.
    __aicore__ static inline void RedoColumns(const Tile<uint32_t>& dst, const Tile<uint32_t>& values,
                                              const RowRun& run)
    {
        Await<HardEvent::V_S>();
        for (uint32_t column = 0; column < run.columns; ++column) {
            const uint32_t scale = As<uint32_t>(run.scales).GetValue(column);
            if (((scale - soft::LEAST_MODERATE) & ~SIGN_BIT) >= soft::MODERATE_SPAN) {
                for (uint32_t at = column; at < run.rows * run.pitch; at += run.pitch) {
                    dst.SetValue(at, soft::Divide(values.GetValue(at), scale));
                }
            }
        }
        Await<HardEvent::S_V>();
    }

    Tile<int32_t> significands_;
    Tile<int32_t> above_;
    Tile<int32_t> below_;
    Tile<int32_t> lanes_;
    Tile<uint8_t> ordinary_;
    bool moderate_ = false;
};

// For GroupRows.
template <Format from, Format to>
class RowDequantizer {
public:
    // These formats need no third buffer of scratch.
    __aicore__ inline RowDequantizer(TPipe& pipe, const RowTiling& tiling)
        : length_(tiling.tileLength),
          values_(Allocate<float>(pipe, RowDequantizerUb(ARCH, BITS<to> / 8).For(length_))),
          scratch_{As<int32_t>(values_[length_]), As<int32_t>(values_[2 * length_]), Tile<int32_t>()},
          decoder_(pipe),
          divider_(pipe, tiling, scratch_, As<int32_t>(values_[(NARROWS ? 4 : 3) * length_])),
          encoder_(pipe, length_)
    {
    }

    template <typename Runs>
    __aicore__ inline void Compute(const Tile<uint8_t>& x, const Tile<uint8_t>& y, Runs& runs)
    {
        const Tile<float> quotients = NARROWS ? values_[3 * length_] : As<float>(x);
        for (RowRun run; runs.Next(run);) {
            if (from == Format::HIF8 && run.columns < run.pitch) {
                // These codes index a table, so the gaps between rows stay out.
                for (uint32_t start = 0; start < run.rows * run.pitch; start += run.pitch) {
                    decoder_.Decode(values_[start], y[run.at + start], scratch_, run.columns);
                }
            } else {
                decoder_.Decode(values_, y[BytesOf<from>(run.at)], scratch_, run.rows * run.pitch);
            }
            divider_.Run(quotients[run.at], values_, run);
        }
        if constexpr (NARROWS) {
            encoder_.Encode(x, quotients, scratch_, runs.Done());
        }
    }

private:
    static constexpr bool NARROWS = to != Format::F32;

    const FloatsOverflow overflow_;
    uint32_t length_;
    Tile<float> values_;
    Scratch scratch_;
    FloatDecoder<from> decoder_;
    CodeDivider divider_;
    FloatEncoder<to> encoder_;
};

}  // namespace aq
