#pragma once

#include "elements.h"

namespace AscendC::Reg {

// Adds to 128 counters: how many selected bytes equal each value of one half of the range, or do not exceed it.
template <typename T = DefaultType, typename U = DefaultType, HistogramsBinType mode, HistogramsType type, typename S,
          typename V>
AQ_INLINE void Histograms(V& dstReg, S& srcReg, MaskReg& mask)
{
    using namespace aqemu;
    static_assert(std::is_same_v<ElementOf<T, S>, uint8_t> && std::is_same_v<ElementOf<U, V>, uint16_t>,
                  "Histograms counts uint8_t into uint16_t");
    static_assert(mode <= HistogramsBinType::BIN1, "Histograms: only BIN0 and BIN1 are documented for the ascend950");
    constexpr int BINS = 128;
    constexpr int FIRST = mode == HistogramsBinType::BIN0 ? 0 : BINS;

    // An element that is not selected counts as a value in the other half.
    Register chosen;
    Generate(chosen, [](int) AQ_LAMBDA { return Splat<uint8_t>(BINS - FIRST); });
    CopyLanes<uint8_t, MaskMergeMode::MERGING>(chosen, srcReg, mask);
    const Elements<uint8_t> bytes(chosen);

    // With one table, each of a run of equal bytes would wait for the store of the one before.
    constexpr int TABLES = 4;
    uint8_t tables[TABLES][2 * BINS] = {};
    bool spoilt = false;
    for (int i = 0; i < bytes.COUNT; i += TABLES) {
        AQ_UNROLL
        for (int table = 0; table < TABLES; ++table) {
            ++tables[table][bytes.value[i + table]];
            spoilt |= bytes.IsUndefined(i + table);
        }
    }
    uint16_t counts[BINS];
    for (int bin = 0; bin < BINS; ++bin) {
        counts[bin] = tables[0][FIRST + bin] + tables[1][FIRST + bin] + tables[2][FIRST + bin] + tables[3][FIRST + bin];
    }

    uint16_t below = 0;
    if constexpr (type == HistogramsType::ACCUMULATE) {
        for (int bin = 1; bin < BINS; ++bin) {
            counts[bin] += counts[bin - 1];
        }
        if constexpr (FIRST > 0) {
            for (const uint8_t selected : Elements<uint8_t>(mask).value) {
                below += selected & 1;
            }
            below -= counts[BINS - 1];
        }
    }

    Elements<uint16_t> counters(dstReg);
    for (int bin = 0; bin < BINS; ++bin) {
        const int total = counters.value[bin] + below + counts[bin];
        counters.value[bin] = total;
        // CANN warns of overflow, and does not say whether a counter wraps.
        counters.SpoilIf(spoilt || counters.IsUndefined(bin) || total > UINT16_MAX, bin);
    }
    counters.DependOn(bytes);
    counters.Give(dstReg);
}

}  // namespace AscendC::Reg
