// GroupedQuantMax's data flow. Cores and tiles divide x by elements and ignore the groups, so skewed routing stays
// balanced and small groups still move in large copies. Each tile is then cut where its groups end.
#ifndef AQ_OP_KERNEL_GROUPED_QUANT_MAX_H
#define AQ_OP_KERNEL_GROUPED_QUANT_MAX_H

#include "common/group_amax.h"
#include "common/group_walker.h"
#include "grouped_quant_max_950.h"
#include "grouped_quant_max_tiling.h"

namespace aq {

template <typename X, typename Y, typename Index>
class GroupedQuantMax {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR x, GM_ADDR scale, GM_ADDR groupList, GM_ADDR y,
                                GM_ADDR amax, const AqGroupedQuantMaxTiling& tiling)
    {
        tiling_ = tiling;
        x_.Init(pipe, x, DOUBLE_BUFFER, tiling.split.tile);
        x_.BypassCache();
        y_.Init(pipe, y, DOUBLE_BUFFER, tiling.split.tile);
        scale_.Init(pipe, scale, 1, GROUP_WINDOW);
        groups_.Init(pipe, groupList, tiling.layout);
        amax_.Init(pipe, amax, tiling.layout.groups);
    }

    __aicore__ inline void Process()
    {
        const TraitsDecideSaturation saturation;
        const Span share = ThisCoresShare(tiling_.split);
        for (int64_t at = share.begin; at < share.end; at += tiling_.split.tile) {
            const uint32_t count = PieceLength(at, share.end, tiling_.split.tile);
            const AscendC::LocalTensor<uint8_t> y = y_.Acquire();
            // A tile of nothing but padding rows is not even read.
            const uint32_t grouped = groups_.Seek(at) ? QuantizeTile(y, at, count) : 0;
            if (grouped < count) {
                Zero(y, grouped, count);
            }
            y_.Write(y, at, count);
        }
        CloseWindow();
    }

private:
    using Bits = MagnitudeBits<X>;

    // Returns how many of the tile's elements belong to groups.
    __aicore__ inline uint32_t QuantizeTile(const AscendC::LocalTensor<uint8_t>& y, int64_t at, uint32_t count)
    {
        AscendC::LocalTensor<X> x = x_.Read(at, count);
        uint32_t from = 0;
        do {
            const uint32_t to = PieceLength(at, groups_.End(), count);
            const uint32_t slot = SlotOf(groups_.Group());
            Quantize(Address(y), Address(x), Address(scales_) + slot, Address(maxima_) + slot, from, to);
            from = to;
        } while (from < count && groups_.Seek(at + from));
        x_.Release(x);
        return from;
    }

    __aicore__ inline void Quantize(__ubuf__ uint8_t* y, __ubuf__ X* x, __ubuf__ float* scale, __ubuf__ Bits* amax,
                                    uint32_t from, uint32_t to)
    {
        if constexpr (!AscendC::Std::is_same<Y, hifloat8_t>::value) {
            QuantMax<X, Y, AscendC::RoundMode::CAST_RINT>::Run(y, x, scale, amax, from, to);
        } else if (tiling_.hybrid) {
            QuantMax<X, Y, AscendC::RoundMode::CAST_HYBRID>::Run(y, x, scale, amax, from, to);
        } else {
            QuantMax<X, Y, AscendC::RoundMode::CAST_ROUND>::Run(y, x, scale, amax, from, to);
        }
    }

    // Where the group's scale and running maximum are in UB. The window moves forward when a group lies beyond it.
    __aicore__ inline uint32_t SlotOf(uint32_t group)
    {
        if (slotsUsed_ == 0 || group - firstGroup_ >= GROUP_WINDOW) {
            CloseWindow();
            const uint32_t count = PieceLength(group, tiling_.layout.groups, GROUP_WINDOW);
            scales_ = scale_.Read(group, count);
            maxima_ = amax_.Open(count);
            firstGroup_ = group;
        }
        slotsUsed_ = group - firstGroup_ + 1;
        return group - firstGroup_;
    }

    __aicore__ inline void CloseWindow()
    {
        if (slotsUsed_ > 0) {
            scale_.Release(scales_);
            amax_.Merge(maxima_, firstGroup_, slotsUsed_);
        }
    }

    AqGroupedQuantMaxTiling tiling_;
    TileReader<X> x_;
    TileWriter<uint8_t> y_;
    TileReader<float> scale_;
    GroupWalker<Index> groups_;
    GroupAmax<Bits> amax_;
    AscendC::LocalTensor<float> scales_;
    AscendC::LocalTensor<Bits> maxima_;
    uint32_t firstGroup_ = 0;
    uint32_t slotsUsed_ = 0;
};

}  // namespace aq

#endif
