// The data flow of a kernel that gives each element a scale, by its group and maybe its column. Tiles ignore the
// groups, so skewed routing stays balanced and small groups still move in large copies. Wide rows each start on a step
// of the arithmetic, and share their group's one row of scales. Narrow rows stay end to end: their scales are spread
// out to match, and the tile is then one long row.
#ifndef AQ_OP_KERNEL_COMMON_GROUP_ROWS_H
#define AQ_OP_KERNEL_COMMON_GROUP_ROWS_H

#include "group_rows_tiling.h"
#include "group_walker.h"
#include "zero.h"

#if __NPU_ARCH__ == 3510
#include "scale_rows_950.h"
#else
#include "scale_rows_910b.h"
#endif

namespace aq {

__aicore__ inline uint32_t WholeRowUnits(uint32_t count) { return (count + ROW_UNIT - 1) / ROW_UNIT * ROW_UNIT; }

// Keeps a stretch of the scale tensor in UB, as floats, for as long as it is asked for.
class ScaleWindow {
public:
    // Only this knows the type, so that dtype rows that differ in it share the rest of their code.
    template <typename Scale>
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR scale, uint8_t buffers, uint32_t length)
    {
        parts_ = sizeof(Scale) / sizeof(uint16_t);
        isHalf_ = AscendC::IsSameType<Scale, half>::value;
        reader_.Init(pipe, scale, buffers, length * parts_);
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
            loaded_ = reader_.Read(at * parts_, reach * parts_);
            held_ = {at, at + reach};
            if (parts_ > 1) {
                floats_ = loaded_.ReinterpretCast<float>();
            } else if (isHalf_) {
                Widen(floats_, loaded_.ReinterpretCast<half>(), reach);
            } else {
                Widen(floats_, loaded_.ReinterpretCast<bfloat16_t>(), reach);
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
    TileReader<uint16_t> reader_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
    AscendC::LocalTensor<uint16_t> loaded_;
    AscendC::LocalTensor<float> floats_;
    uint32_t parts_;  // of 16 bits in a scale
    bool isHalf_;
    Span held_ = {0, 0};
};

// A tensor's elements are stored as T, `packing` to each.
template <typename T, uint32_t packing = 1>
struct Stored {
    using Type = T;
    static constexpr uint32_t PACKING = packing;
};

// The body does the arithmetic. For each tile it gets Begin, then Rows for each run that has one row of scales, then
// End. NewScales comes first whenever that row has changed.
template <typename In, typename Out, typename Index, typename Body>
class GroupRows {
public:
    // The body needs an Init of its own.
    template <typename Scale>
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR x, GM_ADDR scale, GM_ADDR groupList, GM_ADDR y,
                                const RowTiling& tiling)
    {
        tiling_ = tiling;
        width_ = tiling.layout.rowElements;
        // A register's load of packed elements reads a block beyond them.
        x_.Init(pipe, x, DOUBLE_BUFFER,
                tiling.tileLength / In::PACKING + (In::PACKING > 1 ? AscendC::ONE_BLK_SIZE : 0));
        x_.BypassCache();
        y_.Init(pipe, y, DOUBLE_BUFFER, tiling.tileLength / Out::PACKING);
        scales_.template Init<Scale>(pipe, scale, tiling.scaleBuffers, tiling.scaleLength);
        // The walker counts in rows.
        groups_.Init(pipe, groupList, {tiling.layout.rows, 1, tiling.layout.groups, tiling.layout.holdsCounts});
        if (Narrow() || tiling.perGroup) {
            pipe.InitBuffer(spread_, tiling.rowLength * sizeof(float));
            spreader_.Init(pipe, spread_.Get<float>(), tiling.rowLength, tiling.perGroup ? 1 : tiling.tileColumns);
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
            TakeStrip(rows, left_ == columns.begin);
        }
    }

    Body body;

private:
    using X = typename In::Type;
    using Y = typename Out::Type;
    static constexpr uint32_t NO_GROUP = ~0U;

    __aicore__ inline bool Narrow() const { return width_ < ROW_UNIT; }

    __aicore__ inline void TakeStrip(const Span& rows, bool first)
    {
        readyGroup_ = NO_GROUP;
        int64_t row = rows.begin;
        const bool early = first && row < rows.end && (rows.end - row) * tiling_.coreColumns <= SHORT_SHARE;
        if (early) {
            groups_.Prefetch(row);
            x_.Request(Start<In>(row), Part<In>(PieceLength(row, rows.end, tiling_.tileRows)));
        }
        while (row < rows.end && groups_.Seek(row)) {
            const uint32_t count = PieceLength(row, rows.end, tiling_.tileRows);
            if (!early || row > rows.begin) {
                x_.Request(Start<In>(row), Part<In>(count));
            }
            row += TakeTile(row, count);
        }
        x_.Discard();
        scales_.Close();
        groups_.Rewind();
        // The rest is padding, which is otherwise not even read.
        for (; row < rows.end; row += tiling_.tileRows) {
            const uint32_t count = PieceLength(row, rows.end, tiling_.tileRows);
            const AscendC::LocalTensor<Y> y = y_.Acquire();
            Zero(y, count * pitch_ / Out::PACKING);
            y_.Write(y, Start<Out>(row), Part<Out>(count));
        }
    }

    // Returns how many of the tile's rows belong to groups.
    __aicore__ inline uint32_t TakeTile(int64_t row, uint32_t rows)
    {
        AscendC::LocalTensor<X> x = x_.Take();
        const AscendC::LocalTensor<Y> y = y_.Acquire();
        body.Begin(y, x, rows * pitch_);
        uint32_t done = 0;
        bool changed = false;
        do {
            const uint32_t to = PieceLength(row, groups_.End(), rows);
            if (!Narrow()) {
                body.Rows(RowOfScales(), done * pitch_, to - done, pitch_);
            } else if (groups_.Group() != readyGroup_) {
                // A long group needs this only once.
                Spread(done * columns_, to * columns_);
                readyGroup_ = to - done == tiling_.tileRows ? groups_.Group() : NO_GROUP;
                changed = true;
            }
            done = to;
        } while (done < rows && groups_.Seek(row + done));
        if (Narrow()) {
            if (changed) {
                body.NewScales(spread_.Get<float>(), done * pitch_);
            }
            body.Rows(spread_.Get<float>(), 0, 1, WholeRowUnits(done * pitch_));
        }
        x_.Release(x);
        body.End(done * pitch_);
        y_.Write(y, Start<Out>(row), Part<Out>(done));
        return done;
    }

    // The current group's, for a strip of wide rows.
    __aicore__ inline AscendC::LocalTensor<float> RowOfScales()
    {
        const bool changes = groups_.Group() != readyGroup_;
        if (changes && tiling_.perGroup) {
            Spread(0, columns_);
        } else if (changes) {
            scales_.Find(groups_.Group() * width_ + left_, columns_, columns_);
        }
        const AscendC::LocalTensor<float> scales = tiling_.perGroup ? spread_.Get<float>() : scales_.Floats();
        if (changes) {
            body.NewScales(scales, columns_);
            readyGroup_ = groups_.Group();
        }
        return scales;
    }

    // Repeats the current group's one scale, or its narrow row of them, through the elements [from, to) of spread_.
    __aicore__ inline void Spread(uint32_t from, uint32_t to)
    {
        const int64_t count = tiling_.perGroup ? 1 : columns_;
        const int64_t at = groups_.Group() * count;
        const uint32_t reach = PieceLength(at, tiling_.layout.groups * count, tiling_.scaleLength);
        const uint32_t first = scales_.Find(at, static_cast<uint32_t>(count), reach);
        spreader_.Spread(scales_.Floats(), first, from, to);
    }

    template <typename Port>
    __aicore__ inline int64_t Start(int64_t row) const
    {
        return (row * width_ + left_) / Port::PACKING;
    }

    template <typename Port>
    __aicore__ inline Rectangle Part(uint32_t rows) const
    {
        return {rows, columns_ / Port::PACKING, width_ / Port::PACKING, pitch_ / Port::PACKING};
    }

    RowTiling tiling_;
    TileReader<X> x_;
    TileWriter<Y> y_;
    ScaleWindow scales_;
    GroupWalker<Index> groups_;
    RowSpreader spreader_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> spread_;
    uint32_t readyGroup_;  // the group whose scales the body has, for every row that it may get
    int64_t width_;
    // The current strip.
    int64_t left_;
    uint32_t columns_;
    uint32_t pitch_;
};

}  // namespace aq

#endif
