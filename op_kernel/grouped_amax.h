// GroupedAmax is GroupedQuantMax without y: tiles ignore the groups, and each is cut where its groups end.
#ifndef AQ_OP_KERNEL_GROUPED_AMAX_H
#define AQ_OP_KERNEL_GROUPED_AMAX_H

#include "common/group_walker.h"
#include "grouped_amax_tiling.h"

#if __NPU_ARCH__ == 3510
#include "common/magnitudes_950.h"
#else
#include "common/magnitudes_910b.h"
#endif

namespace aq {

#if __NPU_ARCH__ == 3510
template <typename X>
class AmaxTile {
public:
    using Bits = MagnitudeBits<X>;

    __aicore__ inline void Init(AscendC::TPipe&, const AqGroupedAmaxTiling&) {}

    __aicore__ inline void Begin(const AscendC::LocalTensor<X>& x, uint32_t) { x_ = Address(x); }

    // Raises the slot's maximum to the largest magnitude in the elements [from, to).
    __aicore__ inline void Group(const AscendC::LocalTensor<Bits>& maxima, uint32_t slot, uint32_t from, uint32_t to)
    {
        const uint32_t start = from - from % STEP;
        const uint32_t last = (to - 1 - start) / STEP;
        asc_vf_call<Steps>(x_ + start, Address(maxima) + slot, from - start, to - start,
                           static_cast<uint16_t>(last > 0 ? last - 1 : 0), last * STEP, last > 0 ? 0 : from - start);
        AscendC::PipeBarrier<PIPE_V>();
    }

    __aicore__ inline void CloseWindow(const AscendC::LocalTensor<Bits>&, uint32_t) {}

private:
    using Largest = RunningMaximum<X>;
    static constexpr uint32_t STEP = LANES<X>;

    // Only the first and the last register need masks. They may be the same one, which does a maximum no harm.
    __simd_vf__ static inline void Steps(__ubuf__ X* x, __ubuf__ Bits* amax, uint32_t from, uint32_t to,
                                         uint16_t between, uint32_t lastStart, uint32_t lastFrom)
    {
        Reg::RegTensor<X> values;
        Reg::RegTensor<Bits> largest;
        Reg::RegTensor<Bits> magnitude;
        Reg::MaskReg all = Reg::CreateMask<uint8_t>();
        Reg::MaskReg valid;
        uint32_t lastTo = to - lastStart;
        Largest::Begin(largest, magnitude, amax);
        UpdateRangeMask<Bits>(valid, from, to);
        Reg::LoadAlign(values, x);
        Largest::Observe(largest, values, magnitude, valid, all);
        for (uint16_t i = 0; i < between; ++i) {
            Reg::LoadAlign(values, x + (i + 1) * STEP);
            Largest::Observe(largest, values, magnitude, all, all);
        }
        UpdateRangeMask<Bits>(valid, lastFrom, lastTo);
        Reg::LoadAlign(values, x + lastStart);
        Largest::Observe(largest, values, magnitude, valid, all);
        Largest::Finish(amax, largest, all);
    }

    __ubuf__ X* x_;
};
#else
template <typename X>
class AmaxTile {
public:
    using Bits = MagnitudeBits<X>;

    __aicore__ inline void Init(AscendC::TPipe& pipe, const AqGroupedAmaxTiling& tiling)
    {
        largest_.Init(pipe, tiling.split.tile, tiling.layout.rowElements);
        pipe.InitBuffer(buffer_, tiling.split.tile * (sizeof(Bits) + 1));
        spare_ = buffer_.Get<uint8_t>()[tiling.split.tile * sizeof(Bits)];
    }

    __aicore__ inline void Begin(const AscendC::LocalTensor<X>& x, uint32_t count)
    {
        largest_.Begin(x, buffer_.Get<int16_t>(), spare_, count);
    }

    __aicore__ inline void Group(const AscendC::LocalTensor<Bits>& maxima, uint32_t slot, uint32_t from, uint32_t to)
    {
        largest_.Raise(maxima, slot, from, to);
    }

    __aicore__ inline void CloseWindow(const AscendC::LocalTensor<Bits>& maxima, uint32_t slots)
    {
        largest_.Settle(maxima, slots);
    }

private:
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
    AscendC::LocalTensor<uint8_t> spare_;
    RunningMaxima<X> largest_;
};
#endif

template <typename X, typename Index>
class GroupedAmax {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR x, GM_ADDR groupList, GM_ADDR amax,
                                const AqGroupedAmaxTiling& tiling)
    {
        split_ = tiling.split;
        // No bypass of L2: under current scaling, the quantizer reads x next.
        x_.Init(pipe, x, DOUBLE_BUFFER, split_.tile);
        body_.Init(pipe, tiling);
        groups_.Init(pipe, groupList, tiling.layout);
        amax_.Init(pipe, amax, tiling.layout.groups);
    }

    __aicore__ inline void Process()
    {
        const Span share = ThisCoresShare(split_);
        for (int64_t at = share.begin; at < share.end && groups_.Seek(at); at += split_.tile) {
            const uint32_t count = PieceLength(at, share.end, split_.tile);
            AscendC::LocalTensor<X> x = x_.Read(at, count);
            body_.Begin(x, count);
            for (uint32_t from = 0; from < count && groups_.Seek(at + from);) {
                const uint32_t to = PieceLength(at, groups_.End(), count);
                const uint32_t group = groups_.Group();
                if (!amax_.Holds(group)) {
                    CloseWindow();
                    amax_.Open(group);
                }
                body_.Group(amax_.Window(), amax_.Use(group), from, to);
                from = to;
            }
            x_.Release(x);
        }
        CloseWindow();
        amax_.Finish();
    }

private:
    __aicore__ inline void CloseWindow()
    {
        if (amax_.IsOpen()) {
            body_.CloseWindow(amax_.Window(), amax_.Used());
            amax_.Seal();
            amax_.Merge();
        }
    }

    ElementSplit split_;
    TileReader<X> x_;
    AmaxTile<X> body_;
    GroupWalker<Index> groups_;
    GroupAmax<MagnitudeBits<X>> amax_;
};

}  // namespace aq

#endif
