// The rows that one core of a BlockTiling takes, in order. Each class here hands them out a tile's height at a time:
//
//     for (Band band; bands.Next(band);) {
//         ...
//     }
#pragma once

#include "block_tiling.h"
#include "group_walker.h"

namespace aq {

struct Band {
    int64_t row;
    int64_t descaleRow;
    uint32_t rows;
    bool isPadding;  // it lies after the last group
    Span unused;     // rows of descales that no band has, and that this core must clear
};

__aicore__ inline uint32_t CoreDown(const BlockTiling& tiling)
{
    return static_cast<uint32_t>(AscendC::GetBlockIdx()) / tiling.coresAcross;
}

// For blocks that ignore the groups. A list can still end the rows early.
class EvenBands {
public:
    __aicore__ inline explicit EvenBands(const BlockTiling& tiling)
        : tiling_(tiling),
          height_(BandRows(tiling.block)),
          rows_(Share(CoreDown(tiling), tiling.coreRows,
                      height_ == 1 ? tiling.rows : tiling.rows / tiling.matrixRows * tiling.PaddedMatrixRows())),
          paddingStart_(rows_.end)
    {
    }

    // Only where a band is one row.
    template <typename Index>
    __aicore__ inline void EndWithList(TPipe& pipe, GM_ADDR list)
    {
        GroupWalker<Index> groups(pipe, list, {tiling_.rows, 1, tiling_.groups, tiling_.holdsCounts});
        int64_t row = rows_.begin;
        while (row < paddingStart_ && groups.Seek(row)) {
            row = groups.End();
        }
        paddingStart_ = row < paddingStart_ ? row : paddingStart_;
    }

    __aicore__ inline bool Next(Band& band)
    {
        if (rows_.begin >= rows_.end) {
            return false;
        }
        if (height_ > 1) {
            return NextInMatrix(band);
        }
        const int64_t row = rows_.begin;
        const bool isPadding = row >= paddingStart_;
        // The short tile comes first, since nothing overlaps that load.
        const int64_t left = (isPadding ? rows_.end : paddingStart_) - row;
        band = {row, row, static_cast<uint32_t>((left - 1) % tiling_.tileRows + 1), isPadding, {0, 0}};
        rows_.begin += band.rows;
        return true;
    }

private:
    __aicore__ inline bool NextInMatrix(Band& band)
    {
        const int64_t padded = tiling_.PaddedMatrixRows();
        int64_t matrix = rows_.begin / padded;
        if (rows_.begin - matrix * padded >= tiling_.matrixRows) {
            rows_.begin = ++matrix * padded;
        }
        if (rows_.begin >= rows_.end) {
            return false;
        }
        const int64_t row = rows_.begin - matrix * padded;
        const int64_t descaleRow = rows_.begin / height_;
        const uint32_t inBand = PieceLength(rows_.begin, (descaleRow + 1) * height_, tiling_.tileRows);
        const uint32_t rows = PieceLength(row, tiling_.matrixRows, PieceLength(rows_.begin, rows_.end, inBand));
        band = {matrix * tiling_.matrixRows + row, descaleRow, rows, false, {0, 0}};
        rows_.begin += rows;
        return true;
    }

    const BlockTiling& tiling_;
    uint32_t height_;
    Span rows_;  // those that are left
    int64_t paddingStart_;
};

// For MX blocks that run down the rows and restart at each group. A core takes the bands that start in its rows, and
// the unused descales before each. Those after the last band go to the core in whose rows the groups end.
template <typename Index>
class GroupBands {
public:
    __aicore__ inline GroupBands(TPipe& pipe, GM_ADDR list, const BlockTiling& tiling)
        : groups_(pipe, list, {tiling.rows, 1, tiling.groups, tiling.holdsCounts}),
          rows_(Share(CoreDown(tiling), tiling.coreRows, tiling.rows)),
          descaleRows_(tiling.rows / MX_PAIR + tiling.groups),
          isLastCore_(rows_.end == tiling.rows)
    {
        if (rows_.begin > 0) {
            // As if it had taken the band of the row before.
            const int64_t before = rows_.begin - 1;
            if (groups_.Seek(before)) {
                rows_.begin = before - (before - groups_.Start()) % MX_PAIR;
                NextInGroup();
            } else {
                nextDescaleRow_ = descaleRows_;
            }
        }
    }

    __aicore__ inline bool Next(Band& band)
    {
        if (rows_.begin < rows_.end && groups_.Seek(rows_.begin)) {
            band = NextInGroup();
            return true;
        }
        const uint32_t rows = rows_.begin < rows_.end ? PieceLength(rows_.begin, rows_.end, MX_PAIR) : 0;
        band = {rows_.begin, 0, rows, true, {nextDescaleRow_, descaleRows_}};
        const bool clears = isLastCore_ && nextDescaleRow_ < descaleRows_;
        rows_.begin += rows;
        nextDescaleRow_ = descaleRows_;
        return rows > 0 || clears;
    }

private:
    __aicore__ inline Band NextInGroup()
    {
        const int64_t row = rows_.begin;
        const int64_t descaleRow = groups_.Start() / MX_PAIR + groups_.Group() + (row - groups_.Start()) / MX_PAIR;
        const Band band = {
            row, descaleRow, PieceLength(row, groups_.End(), MX_PAIR), false, {nextDescaleRow_, descaleRow}};
        rows_.begin += band.rows;
        nextDescaleRow_ = descaleRow + 1;
        return band;
    }

    GroupWalker<Index, true> groups_;  // it counts in rows
    Span rows_;                        // those that are left
    int64_t descaleRows_;
    int64_t nextDescaleRow_ = 0;
    bool isLastCore_;
};

// Calls kernel.Run(bands), for an operator on MX blocks with an optional group list.
template <typename Kernel>
__aicore__ inline void RunOnMxBands(TPipe& pipe, GM_ADDR list, const BlockTiling& tiling, Kernel& kernel)
{
    if (tiling.groups == 0) {
        kernel.Run(EvenBands(tiling));
    } else if (tiling.listBytes == sizeof(int32_t)) {
        kernel.Run(GroupBands<int32_t>(pipe, list, tiling));
    } else {
        kernel.Run(GroupBands<int64_t>(pipe, list, tiling));
    }
}

}  // namespace aq
