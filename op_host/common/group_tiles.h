// Tiling for the kernels that run on GroupTiles.
#pragma once

#include "outputs.h"
#include "split.h"

namespace aq {

// Takes `tiling` with its layout. x is the first input, and `need` is for all that GroupTiles does not allocate itself.
// On the older SoCs, a core takes `elementsPerStart` in the time that it takes to start another.
inline ge::graphStatus SplitGroupTiles(gert::TilingContext& context, UbNeed need, int64_t elementsPerStart,
                                       GroupTiling& tiling)
{
    // The cores' atomic copies to amax run one after another, 43 ns each. The ascend950 also takes 11 ns to start a
    // core.
    constexpr int64_t ELEMENTS_PER_MERGE = 1200;
    // A short first tile arrives soon, but must last until the second has.
    constexpr int64_t SHORTEST_FIRST_TILE = 4096;
    const int64_t total = InputShape(context, 0).GetShapeSize();
    const int64_t xBytes = InputBytes(context, 0);
    need = need + QueuesUb(xBytes) + UbNeed{0, GROUP_WALKER_BYTES + GROUP_WINDOW * xBytes};
    ElementSplit& split = tiling.split;
    if (HasRegisterApi(context)) {
        const int64_t cores = std::min(total / MIN_SHARE, WorthwhileCores(total, ELEMENTS_PER_MERGE));
        AQ_TRY(SplitElements(context, total, need, split, cores));
        tiling.firstTile = split.tile;
    } else {
        need = need + MaximaUb(xBytes, tiling.layout.rowElements);
        AQ_TRY(SplitElements(context, total, need, split, WorthwhileCores(total, elementsPerStart)));
        // However little they hold, the buffers keep their places in UB's banks.
        const int64_t tile = LongestTile(context, need);
        split.tile = static_cast<uint32_t>(tile);
        tiling.firstTile =
            static_cast<uint32_t>(std::min(std::max((split.perCore - 1) % tile + 1, SHORTEST_FIRST_TILE), tile));
    }
    return AllowSyncAll(context);
}

}  // namespace aq
