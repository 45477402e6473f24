// Tiling for the kernels that count with BinCounts.
#pragma once

#include "../../op_kernel/ops/histogram/tiling.h"
#include "shapes.h"
#include "split.h"

namespace aq {

// These leave the smallest UB room for tiles of 1024 elements.
constexpr int64_t MAX_BINS_IN_UB = 32768;
// The Histograms instruction fills this many counters at once.
constexpr int64_t COUNTER_UNIT = 128;
constexpr int64_t LEAST_OVERLAPPED_TILE = 4096;

inline ge::graphStatus RequireCountable(const char* name, const gert::Shape& x)
{
    AQ_TRY(RequireRank(name, x));
    AQ_REQUIRE(x.GetShapeSize() <= INT32_MAX, "%s has %ld elements; int32 counts hold 2^31 - 1", name,
               x.GetShapeSize());
    return ge::GRAPH_SUCCESS;
}

// The first input is counted. `found` is what its bin numbers take, and finding them.
inline ge::graphStatus SplitForCounting(gert::TilingContext& context, int64_t bins, UbNeed found,
                                        AqHistogramV2Tiling& tiling)
{
    const int64_t counters = bins <= MAX_BINS_IN_UB ? CeilDiv(bins + 1, COUNTER_UNIT) * COUNTER_UNIT : 0;
    tiling.bins = static_cast<uint32_t>(bins);
    tiling.counters = static_cast<uint32_t>(counters);
    const UbNeed need = QueuesUb(InputBytes(context, 0)) + found + VectorCounterUb(ArchOf(context), bins) +
                        UbNeed{0, (counters + BIN_WINDOW) * 4 + VectorCores(context) * FLAG_BYTES};
    ElementSplit& split = tiling.split;
    AQ_TRY(SplitElements(context, InputShape(context, 0).GetShapeSize(), need, split));
    if (HasRegisterApi(context)) {
        // Counting takes about as long as loading here, so even a short share is cut up for the two to overlap.
        const int64_t quarter = CeilDiv(split.perCore, 4 * SPLIT_UNIT) * SPLIT_UNIT;
        split.tile = static_cast<uint32_t>(std::min<int64_t>(split.tile, std::max(quarter, LEAST_OVERLAPPED_TILE)));
    } else if (CountsBySorting(ArchOf(context), bins) && split.tile > SORTED_PIECE && split.tile < split.perCore) {
        // A short piece takes as long as a whole one.
        split.tile -= split.tile % SORTED_PIECE;
    }
    return ge::GRAPH_SUCCESS;
}

}  // namespace aq
