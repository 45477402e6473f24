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
        const Span share = ThisCoresShare(tiling_.split);
        int64_t at = share.begin;
        while (at < share.end && groups_.Seek(at)) {
            at += QuantizeTile(at, PieceLength(at, share.end, tiling_.split.tile));
        }
        CloseWindow();
        // The rest is padding, which is not even read.
        WriteZeros(y_, at, share.end, tiling_.split.tile);
        amax_.Finish();
    }

private:
    using Bits = MagnitudeBits<X>;

    // Returns how many of the tile's elements belong to groups.
    __aicore__ inline uint32_t QuantizeTile(int64_t at, uint32_t count)
    {
        AscendC::LocalTensor<X> x = x_.Read(at, count);
        const AscendC::LocalTensor<uint8_t> y = y_.Acquire();
        body_.Begin(y, x, count);
        uint32_t done = 0;
        do {
            const uint32_t to = PieceLength(at, groups_.End(), count);
            const uint32_t slot = SlotOf(groups_.Group());
            body_.Group(scales_, amax_.Window(), slot, done, to);
            done = to;
        } while (done < count && groups_.Seek(at + done));
        x_.Release(x);
        body_.End(done);
        y_.Write(y, at, done);
        return done;
    }

    // Where the group's scale and running maximum are in UB. The window moves forward when a group lies beyond it.
    __aicore__ inline uint32_t SlotOf(uint32_t group)
    {
        if (!amax_.Holds(group)) {
            CloseWindow();
            scales_ = scale_.Read(group, amax_.Open(group));
            body_.OpenWindow();
        }
        return amax_.Use(group);
    }

    __aicore__ inline void CloseWindow()
    {
        if (amax_.IsOpen()) {
            body_.CloseWindow(amax_.Window());
            scale_.Release(scales_);
            amax_.Close();
        }
    }

    AqGroupedQuantMaxTiling tiling_;
    QuantMaxTile<X, format> body_;
    TileReader<X> x_;
    TileWriter<uint8_t> y_;
    TileReader<float> scale_;
    GroupWalker<Index> groups_;
    GroupAmax<Bits> amax_;
    AscendC::LocalTensor<float> scales_;
};

}  // namespace aq

#endif
