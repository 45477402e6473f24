// What the host tells the kernels of HistogramV2, CountTokens and MinMax, and what those need of UB.
#pragma once

#include "../../pipeline/ub.h"

struct AqHistogramV2Tiling {
    aq::ElementSplit split;
    uint32_t bins;
    uint32_t counters;  // in each core's UB, with one for the values outside. 0 if the bins are counted in y itself
};

struct AqCountTokensTiling {
    AqHistogramV2Tiling counting;
    uint32_t givesCounts;  // or else cumulative ends
};

struct AqMinMaxTiling {
    aq::ElementSplit split;
};

namespace aq {

// y is cleared, merged and converted this many bins at a time.
constexpr uint32_t BIN_WINDOW = 2048;
// The ascend910b counts up to so many bins by masks, and up to so many by sorting.
constexpr uint32_t MAX_MASKED_BINS = 48;
constexpr uint32_t MAX_SORTED_BINS = 8192;

AQ_HOST_AND_DEVICE constexpr bool CountsBySorting(Arch arch, int64_t bins)
{
    return arch == Arch::arch22 && bins > MAX_MASKED_BINS && bins <= MAX_SORTED_BINS;
}

// SortingCounter takes three runs of elements at a time. A record has 8 bytes.
constexpr uint32_t SORTED_RUN = 512;
constexpr uint32_t SORTED_PIECE = 3 * SORTED_RUN;
constexpr uint32_t RECORD_BYTES = 8;

// It has a marker for each edge of a window of bins, in a multiple of 64.
AQ_HOST_AND_DEVICE constexpr uint32_t Markers(int64_t bins)
{
    return (static_cast<uint32_t>(bins < BIN_WINDOW ? bins : BIN_WINDOW) / 64 + 1) * 64;
}

// VectorCounter: an element's page and slot on the ascend950. On the ascend910b, masks need a bit and what they keep.
// Sorting needs two copies of each record, and for each of its two words a 16-bit place and two bits.
AQ_HOST_AND_DEVICE constexpr UbNeed VectorCounterUb(Arch arch, int64_t bins)
{
    if (CountsBySorting(arch, bins)) {
        return {0, (SORTED_PIECE + Markers(bins)) * (2 * RECORD_BYTES + 5)};
    }
    return {arch == Arch::arch35 ? 2 : arch == Arch::arch22 && bins <= MAX_MASKED_BINS ? 3 : 0, 0};
}

// An element's bin number. On the ascend910b, finding it takes three more words and a bit.
AQ_HOST_AND_DEVICE constexpr UbNeed BinNumbersUb(Arch arch) { return {arch == Arch::arch22 ? 17 : 4, 0}; }

// Likewise for an id, with one more word.
AQ_HOST_AND_DEVICE constexpr UbNeed IdsUb(Arch arch) { return {arch == Arch::arch22 ? 8 : 4, 0}; }

// CountTokens turns this many counts at a time into entries of up to two words.
constexpr uint32_t LIST_WINDOW = 512;
constexpr uint32_t LIST_WINDOW_BYTES = 3 * LIST_WINDOW * sizeof(int32_t);

// MinMax: two words for each of 64 lanes. The ascend910b widens x through two tiles of words.
AQ_HOST_AND_DEVICE constexpr UbNeed ExtremesUb(Arch arch) { return {arch == Arch::arch22 ? 8 : 0, 512}; }

// What each core hands to the first: one block, which starts with its two extremes.
constexpr uint32_t EXTREMES_BYTES = 32;

}  // namespace aq
