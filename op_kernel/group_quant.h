// GroupQuant's data flow. Tiles ignore the groups, so skewed routing stays balanced and small groups still move in
// large copies. Wide rows each start on a step of the arithmetic, and share their group's one row of scales. Narrow
// rows stay end to end: their scales are spread out to match, and the tile is then one long row.
#ifndef AQ_OP_KERNEL_GROUP_QUANT_H
#define AQ_OP_KERNEL_GROUP_QUANT_H

#include "common/group_walker.h"
#include "common/zero.h"
#include "group_quant_tiling.h"

#if __NPU_ARCH__ == 3510
#include "group_quant_950.h"
#else
#include "group_quant_910b.h"
#endif

namespace aq {

__aicore__ inline uint32_t WholeRowUnits(uint32_t count) { return (count + ROW_UNIT - 1) / ROW_UNIT * ROW_UNIT; }

// Keeps a stretch of the scale tensor in UB, as floats, for as long as it is asked for.
template <typename Scale>
class ScaleWindow {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR scale, uint32_t length)
    {
        reader_.Init(pipe, scale, DOUBLE_BUFFER, length);
        if constexpr (sizeof(Scale) < sizeof(float)) {
            pipe.InitBuffer(buffer_, length * sizeof(float));
            floats_ = buffer_.Get<float>();
        }
    }

    // Where the scales [at, at + count) are in Floats(). If they must be loaded, `reach` of them are. `at` goes back
    // only after Close.
    __aicore__ inline uint32_t Find(int64_t at, uint32_t count, uint32_t reach)
    {
        if (at + count > held_.end) {
            Close();
            loaded_ = reader_.Read(at, reach);
            held_ = {at, at + reach};
            if constexpr (sizeof(Scale) < sizeof(float)) {
                Widen(floats_, loaded_, reach);
            } else {
                floats_ = loaded_;
            }
        }
        return static_cast<uint32_t>(at - held_.begin);
    }

    __aicore__ inline const AscendC::LocalTensor<float>& Floats() const { return floats_; }

    __aicore__ inline void Close()
    {
        if (held_.end > 0) {
            reader_.Release(loaded_);
            held_.end = 0;
        }
    }

private:
    TileReader<Scale> reader_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
    AscendC::LocalTensor<Scale> loaded_;
    AscendC::LocalTensor<float> floats_;
    Span held_ = {0, 0};
};

// `packing` is the number of results in a byte of y.
template <typename X, typename Scale, typename Index, uint32_t packing>
class GroupQuant {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR x, GM_ADDR scale, GM_ADDR groupIndex, GM_ADDR offset,
                                GM_ADDR y, const AqGroupQuantTiling& tiling)
    {
        tiling_ = tiling;
        width_ = tiling.layout.rowElements;
        x_.Init(pipe, x, DOUBLE_BUFFER, tiling.tileLength);
        x_.BypassCache();
        y_.Init(pipe, y, DOUBLE_BUFFER, tiling.tileLength / packing);
        scales_.Init(pipe, scale, tiling.scaleLength);
        // The walker counts in rows. Adding 0 changes no result.
        groups_.Init(pipe, groupIndex, {tiling.layout.rows, 1, tiling.layout.groups, tiling.layout.holdsCounts});
        body_.Init(pipe, tiling.tileLength, tiling.hasOffset ? ReadOffset(offset) : 0.0f);
        if (Narrow()) {
            pipe.InitBuffer(spread_, tiling.tileLength * sizeof(float));
            spreader_.Init(pipe, spread_.Get<float>(), tiling.tileLength, tiling.tileColumns);
        }
    }

    __aicore__ inline void Process()
    {
        const uint32_t core = static_cast<uint32_t>(AscendC::GetBlockIdx());
        const Span rows = Share(core / tiling_.coresAcross, tiling_.coreRows, tiling_.layout.rows);
        const Span columns = Share(core % tiling_.coresAcross, tiling_.coreColumns, width_);
        for (left_ = columns.begin; left_ < columns.end; left_ += tiling_.tileColumns) {
            columns_ = PieceLength(left_, columns.end, tiling_.tileColumns);
            pitch_ = Narrow() ? columns_ : WholeRowUnits(columns_);
            QuantizeStrip(rows);
        }
    }

private:
    static constexpr uint32_t NO_GROUP = ~0U;

    __aicore__ static inline float ReadOffset(GM_ADDR address)
    {
        AscendC::GlobalTensor<Scale> offset;
        offset.SetGlobalBuffer((__gm__ Scale*)address);
        if constexpr (AscendC::IsSameType<Scale, bfloat16_t>::value) {
            return AscendC::ToFloat(offset.GetValue(0));
        } else {
            return static_cast<float>(offset.GetValue(0));
        }
    }

    __aicore__ inline bool Narrow() const { return width_ < ROW_UNIT; }

    __aicore__ inline void QuantizeStrip(const Span& rows)
    {
        int64_t row = rows.begin;
        while (row < rows.end && groups_.Seek(row)) {
            row += QuantizeTile(row, PieceLength(row, rows.end, tiling_.tileRows));
        }
        scales_.Close();
        groups_.Rewind();
        // The rest is padding, which is not even read.
        for (; row < rows.end; row += tiling_.tileRows) {
            const uint32_t count = PieceLength(row, rows.end, tiling_.tileRows);
            const AscendC::LocalTensor<uint8_t> y = y_.Acquire();
            Zero(y, count * pitch_ / packing);
            Write(y, row, count);
        }
    }

    // Returns how many of the tile's rows belong to groups.
    __aicore__ inline uint32_t QuantizeTile(int64_t row, uint32_t rows)
    {
        AscendC::LocalTensor<X> x = x_.Read(row * width_ + left_, Rectangle{rows, columns_, width_, pitch_});
        const AscendC::LocalTensor<uint8_t> y = y_.Acquire();
        body_.Begin(y, x, rows * pitch_);
        uint32_t done = 0;
        do {
            const uint32_t to = PieceLength(row, groups_.End(), rows);
            if (Narrow()) {
                SpreadScales(done, to);
            } else {
                scales_.Find(groups_.Group() * width_ + left_, columns_, columns_);
                body_.Rows(scales_.Floats(), done * pitch_, to - done, pitch_);
            }
            done = to;
        } while (done < rows && groups_.Seek(row + done));
        if (Narrow()) {
            body_.Rows(spread_.Get<float>(), 0, 1, WholeRowUnits(done * pitch_));
        }
        x_.Release(x);
        body_.End(done * pitch_);
        Write(y, row, done);
        return done;
    }

    // Gives the rows [from, to) of a narrow tile the current group's scales. A long group needs that only once.
    __aicore__ inline void SpreadScales(uint32_t from, uint32_t to)
    {
        const uint32_t group = groups_.Group();
        if (group != spreadGroup_) {
            const int64_t at = group * width_;
            const uint32_t reach = PieceLength(at, tiling_.layout.groups * width_, tiling_.scaleLength);
            const uint32_t first = scales_.Find(at, columns_, reach);
            spreader_.Spread(scales_.Floats(), first, from * columns_, to * columns_);
            spreadGroup_ = to - from == tiling_.tileRows ? group : NO_GROUP;
        }
    }

    __aicore__ inline void Write(const AscendC::LocalTensor<uint8_t>& y, int64_t row, uint32_t rows)
    {
        const Rectangle bytes = {rows, columns_ / packing, width_ / packing, pitch_ / packing};
        y_.Write(y, (row * width_ + left_) / packing, bytes);
    }

    AqGroupQuantTiling tiling_;
    TileReader<X> x_;
    TileWriter<uint8_t> y_;
    ScaleWindow<Scale> scales_;
    GroupWalker<Index> groups_;
    IntegerTile<X, packing> body_;
    RowSpreader spreader_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> spread_;
    uint32_t spreadGroup_ = NO_GROUP;  // the group whose scales fill all of spread_
    int64_t width_;
    // The current strip.
    int64_t left_;
    uint32_t columns_;
    uint32_t pitch_;
};

}  // namespace aq

#endif
