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
    constexpr int FIRST = mode == HistogramsBinType::BIN0 ? 0 : BINS;

    // An element that is not selected counts as a value in the other half.
    Register chosen;
    Generate(chosen, [](int) AQ_LAMBDA { return Splat<uint8_t>(BINS - FIRST); });
    CopyLanes<uint8_t, MaskMergeMode::MERGING>(chosen, srcReg, mask);
    const Elements<uint8_t> bytes(chosen);

    // Only the elements that count are visited, since a kernel may go over its data once for each 128 bins.
    const auto tally = [&](uint16_t* counts) AQ_LAMBDA {
        AQ_UNROLL
        for (size_t first = 0; first < REGISTER_BYTES; first += 64) {
            uint64_t upper = 0;
            AQ_UNROLL
            for (size_t at = 0; at < 64; at += VECTOR_BYTES) {
                upper |= TopBits(chosen.part[(first + at) / VECTOR_BYTES]) << at;
            }
            uint64_t left = FIRST == 0 ? ~upper : upper;
            if (left == UINT64_MAX) {
                AQ_UNROLL
                for (size_t at = 0; at < 64; ++at) {
                    ++counts[bytes.value[first + at] - FIRST];
                }
                continue;
            }
            for (; left != 0; left &= left - 1) {
                ++counts[bytes.value[first + static_cast<unsigned>(__builtin_ctzll(left))] - FIRST];
            }
        }
    };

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
