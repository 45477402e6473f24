// Turns tiles of bin numbers into y. Each core counts in its own UB and merges once. Bins beyond UB are counted in y
// itself, so x is still read only once.
#ifndef AQ_OP_KERNEL_HISTOGRAM_V2_COUNTS_H
#define AQ_OP_KERNEL_HISTOGRAM_V2_COUNTS_H

#include "common/rendezvous.h"
#include "histogram_v2_tiling.h"
#if __NPU_ARCH__ == 3510
#include "common/clearing.h"
#include "histogram_v2_950.h"
#elif __NPU_ARCH__ == 2201
#include "common/clearing.h"
#include "histogram_v2_tally_910b.h"
#else
#include "common/ordered.h"
#endif

namespace aq {

class BinCounts {
public:
    // Every core must call this, and Finish.
    __aicore__ inline void Init(AscendC::TPipe& pipe, GM_ADDR y, GM_ADDR workspace, const AqHistogramV2Tiling& tiling)
    {
        bins_ = tiling.bins;
        counters_ = tiling.counters;
        y_.SetGlobalBuffer((__gm__ int32_t*)y);
        cores_.Init(pipe, workspace);
        pipe.InitBuffer(windowBuffer_, BIN_WINDOW * sizeof(int32_t));
        window_ = windowBuffer_.Get<int32_t>();
        if (counters_ > 0) {
            pipe.InitBuffer(countBuffer_, counters_ * sizeof(int32_t));
            counts_ = countBuffer_.Get<int32_t>();
            Zero(counts_, counters_);
        }
#if __NPU_ARCH__ == 3510
        pages_.Init(pipe, tiling.split.tile);
#elif __NPU_ARCH__ == 2201
        if (bins_ <= MAX_MASKED_BINS) {
            masks_.Init(pipe, tiling.split.tile);
        }
#endif
        Clear();
    }

    // The vector or the scalar unit has just written `found`, and either may write it next.
    __aicore__ inline void Add(const AscendC::LocalTensor<int32_t>& found, uint32_t count)
    {
#if __NPU_ARCH__ == 3510
        if (bins_ <= PageCounter::MAX_BINS) {
            pages_.Count(counts_, found, count, bins_);
            return;
        }
#elif __NPU_ARCH__ == 2201
        if (bins_ <= MAX_MASKED_BINS && MaskCounter::BeatsScalarUnit(count, bins_)) {
            masks_.Count(counts_, found, count, bins_);
            return;
        }
#endif
        Await<AscendC::HardEvent::V_S>();
        __ubuf__ int32_t* bins = Address(found);
        if (counters_ > 0) {
            __ubuf__ int32_t* counts = Address(counts_);
            for (uint32_t i = 0; i < count; ++i) {
                ++counts[bins[i]];
            }
        } else {
            for (uint32_t i = 0; i < count; ++i) {
                if (const uint32_t bin = bins[i]; bin < bins_) {
                    IncrementInY(bin);
                }
            }
        }
        Await<AscendC::HardEvent::S_V>();
    }

    template <typename Y>
    __aicore__ inline void Finish()
    {
        AscendC::PipeBarrier<PIPE_ALL>();
        Merge();
#if __NPU_ARCH__ == 3510
        // Only now, since a float count would stall at 2^24.
        if constexpr (IS_AMONG<Y, float>) {
            cores_.Meet();
            for (uint32_t at = FirstWindow(); at < bins_; at += cores_.Cores() * BIN_WINDOW) {
                const uint32_t count = PieceLength(at, bins_, BIN_WINDOW);
                CopyIn(window_, y_[at], count);
                Await<AscendC::HardEvent::MTE2_V>();
                asc_vf_call<ConvertCounts<Y>>((__ubuf__ Y*)Address(window_), Address(window_),
                                              RegistersFor(count, WIDE_LANES));
                Await<AscendC::HardEvent::V_MTE3>();
                CopyOut(y_[at], window_, count);
                Await<AscendC::HardEvent::MTE3_MTE2>();
            }
        }
#endif
    }

private:
#if __NPU_ARCH__ == 2002
    // This SoC cannot add int32_t atomically. Cores hand their counts to the first, which writes all of y. For bins
    // beyond UB there is one core, and InitValue has cleared y.
    __aicore__ inline void Clear() {}

    __aicore__ inline void IncrementInY(uint32_t bin) { y_.SetValue(bin, y_.GetValue(bin) + 1); }

    __aicore__ inline void Merge()
    {
        if (counters_ == 0) {
            FlushScalarCache(y_);
            return;
        }
        const AscendC::GlobalTensor<int32_t> shares = cores_.Exchange<int32_t>();
        CopyOut(shares[AscendC::GetBlockIdx() * counters_], counts_, counters_);
        cores_.Meet();
        if (AscendC::GetBlockIdx() > 0) {
            return;
        }
        for (uint32_t core = 1; core < cores_.Cores(); ++core) {
            for (uint32_t at = 0; at < counters_; at += BIN_WINDOW) {
                const uint32_t count = PieceLength(at, counters_, BIN_WINDOW);
                CopyIn(window_, shares[core * counters_ + at], count);
                Await<AscendC::HardEvent::MTE2_V>();
                Ordered(count).Add(counts_[at], counts_[at], window_);
                Await<AscendC::HardEvent::V_MTE2>();
            }
        }
        Await<AscendC::HardEvent::V_MTE3>();
        CopyOut(y_, counts_, bins_);
    }
#else
    __aicore__ static inline uint32_t FirstWindow() { return AscendC::GetBlockIdx() * BIN_WINDOW; }

    // InitValue would cost a second launch, and on these SoCs it clears up to 28 bytes past the end of y.
    __aicore__ inline void Clear()
    {
        Zero(window_, BIN_WINDOW);
        Await<AscendC::HardEvent::V_MTE3>();
        for (uint32_t at = FirstWindow(); at < bins_; at += cores_.Cores() * BIN_WINDOW) {
            CopyOut(y_[at], window_, PieceLength(at, bins_, BIN_WINDOW));
        }
        if (counters_ > 0) {
            clearing_.Announce();
            return;
        }
        cores_.Meet();
#if __NPU_ARCH__ == 2201
        window_.SetValue(0, 1);
        Await<AscendC::HardEvent::S_MTE3>();
#endif
    }

    __aicore__ inline void IncrementInY(uint32_t bin)
    {
#if __NPU_ARCH__ == 3510
        AscendC::AtomicAdd(y_.GetPhyAddr(bin), 1);
#else
        AddToY(bin, window_, 1);
#endif
    }

    __aicore__ inline void Merge()
    {
        if (counters_ > 0) {
            clearing_.Wait();
            AddToY(0, counts_, bins_);
        }
    }

    __aicore__ inline void AddToY(uint32_t first, const AscendC::LocalTensor<int32_t>& counts, uint32_t count)
    {
        AscendC::SetAtomicAdd<int32_t>();
        CopyOut(y_[first], counts, count);
        AscendC::SetAtomicNone();
    }

    Clearing clearing_;
#endif

    uint32_t bins_;
    uint32_t counters_;
    AscendC::GlobalTensor<int32_t> y_;
    Rendezvous cores_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> windowBuffer_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> countBuffer_;
    AscendC::LocalTensor<int32_t> window_;
    AscendC::LocalTensor<int32_t> counts_;
#if __NPU_ARCH__ == 3510
    PageCounter pages_;
#elif __NPU_ARCH__ == 2201
    MaskCounter masks_;
#endif
};

}  // namespace aq

#endif
