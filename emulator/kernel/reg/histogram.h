#pragma once

#include "elements.h"

namespace AscendC::Reg {

// Adds to 128 counters: how many selected bytes equal each value of one half of the range, or do not exceed it.
template <typename T = DefaultType, typename U = DefaultType, HistogramsBinType mode, HistogramsType type, typename S,
          typename V>
AQ_INLINE void Histograms(V& dstReg, S& srcReg, MaskReg& mask)
{
    AQ_TIMED({"Histograms"});
    using namespace aqemu;
    static_assert(std::is_same_v<ElementOf<T, S>, uint8_t> && std::is_same_v<ElementOf<U, V>, uint16_t>,
                  "Histograms counts uint8_t into uint16_t");
    static_assert(mode <= HistogramsBinType::BIN1, "Histograms: only BIN0 and BIN1 are documented for the ascend950");
    constexpr int BINS = 128;
    constexpr int WORD = 64;
    constexpr int FIRST = mode == HistogramsBinType::BIN0 ? 0 : BINS;

    // A bit for each element that is selected and in this half. Only those are visited, since a kernel may go over its
    // data once for each 128 bins.
    uint64_t counted[REGISTER_BYTES / WORD] = {};
    uint64_t any = 0;
    AQ_UNROLL
    for (int i = 0; i < PARTS; ++i) {
        const uint64_t bits = TopBits(mask.part[i] & (FIRST == 0 ? ~srcReg.part[i] : srcReg.part[i]));
        counted[i * VECTOR_BYTES / WORD] |= bits << i * VECTOR_BYTES % WORD;
        any |= bits;
    }
    const auto tally = [&](uint16_t* counts) AQ_LAMBDA {
        ForMarkedBytes(srcReg.part, counted, [&](uint8_t byte) AQ_LAMBDA { ++counts[byte - FIRST]; });
    };
    // In place, since a load of the whole register would wait for every increment.
    if constexpr (!CHECKED && type == HistogramsType::FREQUENCY) {
        return any == 0 ? void() : tally(reinterpret_cast<uint16_t*>(dstReg.part));
    }

    Register chosen = Zeros();
    CopyLanes<uint8_t, MaskMergeMode::MERGING>(chosen, srcReg, mask);
    const Elements<uint8_t> bytes(chosen);
    const Elements<uint16_t> before(dstReg);
    Elements<uint16_t> counters(dstReg);
    if constexpr (type == HistogramsType::ACCUMULATE) {
        uint16_t counts[BINS] = {};
        tally(counts);
        for (int bin = 1; bin < BINS; ++bin) {
            counts[bin] += counts[bin - 1];
        }
        uint16_t below = 0;
        if constexpr (FIRST > 0) {
            for (const uint8_t selected : Elements<uint8_t>(mask).value) {
                below += selected & 1;
            }
            below -= counts[BINS - 1];
        }
        for (int bin = 0; bin < BINS; ++bin) {
            counters.value[bin] += below + counts[bin];
        }
    } else {
        tally(counters.value);
    }

    if constexpr (CHECKED) {
        bool spoilt = false;
        for (int i = 0; i < bytes.COUNT; ++i) {
            spoilt |= bytes.IsUndefined(i);
        }
        for (int bin = 0; bin < BINS; ++bin) {
            // CANN warns of overflow, and does not say whether a counter wraps.
            counters.SpoilIf(spoilt || before.IsUndefined(bin) || counters.value[bin] < before.value[bin], bin);
        }
    }
    counters.DependOn(bytes);
    counters.Give(dstReg);
}

}  // namespace AscendC::Reg
