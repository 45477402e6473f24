// GroupedQuantMax's data flow. Cores and tiles divide x by elements and ignore the groups, so skewed routing stays
// balanced and small groups still move in large copies. Each tile is then cut where its groups end.
#ifndef AQ_OP_KERNEL_GROUPED_QUANT_MAX_H
#define AQ_OP_KERNEL_GROUPED_QUANT_MAX_H

#include "common/group_amax.h"
#include "common/group_walker.h"
#include "grouped_quant_max_tiling.h"

#if __NPU_ARCH__ == 3510
#include "grouped_quant_max_950.h"
#else
#include "grouped_quant_max_910b.h"
#endif

namespace aq {

template <typename X, Float8 format, typename Index>
class GroupedQuantMax {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR x, GM_ADDR scale, GM_ADDR groupList, GM_ADDR y,
                                GM_ADDR amax, const AqGroupedQuantMaxTiling& tiling)
    {
        tiling_ = tiling;
        body_.Init(pipe, tiling);  // first, so that it can choose its banks
        x_.Init(pipe, x, DOUBLE_BUFFER, tiling.split.tile);
        x_.BypassCache();
        y_.Init(pipe, y, DOUBLE_BUFFER, tiling.split.tile);
        scale_.Init(pipe, scale, 1, GROUP_WINDOW);
        groups_.Init(pipe, groupList, tiling.layout);
        amax_.Init(pipe, amax, tiling.layout.groups);
    }

    __aicore__ inline void Process()
    {
        share_ = {ShareStart(AscendC::GetBlockIdx()), ShareStart(AscendC::GetBlockIdx() + 1)};
        requested_ = share_.begin;
        ReadScales(0);
        groups_.Prefetch(share_.begin);
        if (Body::IN_SOFTWARE && tiling_.split.perCore <= SHORT_SHARE) {
            RequestTile();
            RequestTile();
        }
        int64_t at = share_.begin;
        while (at < share_.end && groups_.Seek(at)) {
            if (at == requested_) {
                RequestTile();
            }
            at += QuantizeTile(at, TileLength(at));
        }
        CloseWindow();
        ReleaseScales();
        groups_.Finish();
        // The rest is padding, which is otherwise not even read.
        x_.Discard();
        WriteZeros(y_, at, share_.end, tiling_.split.tile);
        amax_.Finish();
    }

private:
    using Body = QuantMaxTile<X, format>;
    using Bits = MagnitudeBits<X>;

    __aicore__ inline int64_t ShareStart(int64_t core) const
    {
        const int64_t early = core < tiling_.earlyCores ? core : tiling_.earlyCores;
        const int64_t spared = early * (2 * tiling_.earlyCores + 1 - early) / 2 * SPLIT_UNIT;
        const int64_t start = core * tiling_.split.perCore - spared;
        return start < tiling_.split.total ? start : tiling_.split.total;
    }

    // After a short first tile, the last is as long as can be, and those between are alike: each hides a load.
    __aicore__ inline uint32_t TileLength(int64_t at) const
    {
        const int64_t tile = tiling_.split.tile;
        const int64_t beforeLast = share_.end - at - tile;
        int64_t length = at == share_.begin ? tiling_.firstTile : tile;
        if (Body::IN_SOFTWARE && at > share_.begin && beforeLast > 0) {
            const int64_t tiles = (beforeLast - 1) / tile + 1;
            length = ((beforeLast - 1) / (tiles * SPLIT_UNIT) + 1) * SPLIT_UNIT;
        }
        return PieceLength(at, share_.end, static_cast<uint32_t>(length));
    }

    __aicore__ inline void RequestTile()
    {
        if (requested_ < share_.end) {
            const uint32_t count = TileLength(requested_);
            x_.Request(requested_, count);
            requested_ += count;
        }
    }

    // Returns how many of the tile's elements belong to groups.
    __aicore__ inline uint32_t QuantizeTile(int64_t at, uint32_t count)
    {
        AscendC::LocalTensor<X> x = x_.Take();
        const AscendC::LocalTensor<uint8_t> y = y_.Acquire();
        body_.Begin(y, x, count);
        uint32_t done = 0;
        do {
            const uint32_t to = PieceLength(at, groups_.End(), count);
            const uint32_t group = groups_.Group();
            if (group - firstScale_ >= GROUP_WINDOW) {
                ReleaseScales();
                ReadScales(group);
            }
            if (!amax_.Holds(group)) {
                CloseWindow();
                amax_.Open(group);
            }
            body_.Group(scales_, group - firstScale_, amax_.Window(), amax_.Use(group), done, to);
            done = to;
        } while (done < count && groups_.Seek(at + done));
        // The cores' merges take turns, and may as well do so during the rest of the last tile.
        const bool last = at + done == share_.end;
        if (last) {
            SealWindow();
        }
        body_.End(done);
        x_.Release(x);
        y_.Seal(y);
        if (last) {
            amax_.Merge();
        }
        y_.Send(at, done);
        return done;
    }

    __aicore__ inline void ReadScales(uint32_t first)
    {
        firstScale_ = first;
        scales_ = scale_.Read(first, PieceLength(first, tiling_.layout.groups, GROUP_WINDOW));
        body_.OpenScales();
    }

    __aicore__ inline void ReleaseScales()
    {
        body_.CloseScales();
        scale_.Release(scales_);
    }

    __aicore__ inline void SealWindow()
    {
        body_.CloseWindow(amax_.Window(), amax_.Used());
        amax_.Seal();
    }

    __aicore__ inline void CloseWindow()
    {
        if (amax_.IsOpen()) {
            SealWindow();
            amax_.Merge();
        }
    }

    AqGroupedQuantMaxTiling tiling_;
    Body body_;
    TileReader<X, Body::IN_SOFTWARE ? DOUBLE_BUFFER : 1> x_;
    TileWriter<uint8_t> y_;
    TileReader<float> scale_;
    GroupWalker<Index> groups_;
    GroupAmax<Bits> amax_;
    AscendC::LocalTensor<float> scales_;
    uint32_t firstScale_;
    Span share_;
    int64_t requested_;
};

}  // namespace aq

#endif
