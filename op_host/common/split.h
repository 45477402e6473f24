// Chooses the cores and the tile size for a kernel that streams through a flat tensor.
#ifndef AQ_OP_HOST_COMMON_SPLIT_H
#define AQ_OP_HOST_COMMON_SPLIT_H

#include <algorithm>
#include <cmath>

#include "../../op_kernel/common/tiling.h"
#include "require.h"
#include "tiling/platform/platform_ascendc.h"

namespace aq {

// Copies reach full speed at 16 KiB. Larger tiles only lengthen the first load and last store, which overlap nothing.
constexpr int64_t MAX_TILE = 16384;
// Starting another core costs more than it saves on fewer elements than this.
constexpr int64_t MIN_SHARE = 8192;
// The bytes from which an input bypasses L2. A smaller one may well be there already, and pushes little out of it.
constexpr int64_t LARGE_INPUT = 8 << 20;

struct UbDemand {
    int64_t bytesPerElement;  // over all tile buffers
    int64_t fixedBytes;
};

constexpr int64_t CeilDiv(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }

constexpr int64_t RoundUp(int64_t value, int64_t unit) { return CeilDiv(value, unit) * unit; }

inline bool HasRegisterApi(const gert::TilingContext& context)
{
    const platform_ascendc::PlatformAscendC platform(context.GetPlatformInfo());
    return platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND950;
}

inline bool IsAscend310p(const gert::TilingContext& context)
{
    const platform_ascendc::PlatformAscendC platform(context.GetPlatformInfo());
    return platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND310P;
}

// What a kernel's own buffers may take. Before the ascend950, the tensor API keeps scratch in the last 8 KiB.
inline int64_t UsableUbBytes(const gert::TilingContext& context)
{
    uint64_t bytes = 0;
    platform_ascendc::PlatformAscendC(context.GetPlatformInfo())
        .GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
    return static_cast<int64_t>(bytes) - (HasRegisterApi(context) ? 0 : 8 * 1024);
}

inline int64_t VectorCores(const gert::TilingContext& context)
{
    return platform_ascendc::PlatformAscendC(context.GetPlatformInfo()).GetCoreNumAiv();
}

inline int64_t BlocksOf(const ElementSplit& split) { return CeilDiv(std::max<int64_t>(split.total, 1), split.perCore); }

// Where each core adds a fixed time to a launch, in which it could take `elementsPerStart`, this many finish soonest.
inline int64_t WorthwhileCores(double elements, int64_t elementsPerStart)
{
    return std::llround(std::sqrt(elements / static_cast<double>(elementsPerStart)));
}

// The cores' atomic copies to amax take turns, 43 ns each. The older SoCs also take 110 ns to start a core, against 11.
inline int64_t CoresThatMerge(const gert::TilingContext& context, int64_t total, int64_t olderElementsPerStart)
{
    const double elements = static_cast<double>(total);
    return HasRegisterApi(context) ? std::min(total / MIN_SHARE, WorthwhileCores(elements, 1200))
                                   : WorthwhileCores(elements, olderElementsPerStart);
}

// On the tensor API. 16-bit magnitudes that cannot be folded need a float each.
inline void AddRunningMaxima(UbDemand& demand, int64_t xBytes, const GroupLayout& layout)
{
    demand.bytesPerElement += xBytes == 2 && layout.rowElements % FOLDED_ROW != 0 ? sizeof(float) : 0;
    demand.fixedBytes += RUNNING_MAXIMA_BYTES;
}

inline int64_t LongestTile(const gert::TilingContext& context, UbDemand demand)
{
    const int64_t fitting = (UsableUbBytes(context) - demand.fixedBytes) / demand.bytesPerElement;
    return std::min(MAX_TILE, fitting / SPLIT_UNIT * SPLIT_UNIT);
}

// Also sets the block count. An empty tensor gets one core, since a kernel may have other outputs to write.
inline ge::graphStatus SplitElements(gert::TilingContext& context, int64_t total, UbDemand demand, ElementSplit& split,
                                     int64_t wantedCores)
{
    const int64_t longest = LongestTile(context, demand);
    AQ_REQUIRE(longest >= SPLIT_UNIT, "a UB of %ld bytes is too small for one tile", UsableUbBytes(context));
    const int64_t available = VectorCores(context);
    AQ_REQUIRE(available > 0, "the platform reports no vector cores");

    const int64_t work = std::max<int64_t>(total, 1);
    const int64_t cores = std::clamp<int64_t>(wantedCores, 1, available);
    split.total = total;
    split.perCore = CeilDiv(work, cores * SPLIT_UNIT) * SPLIT_UNIT;
    split.tile = static_cast<uint32_t>(std::min(split.perCore, longest));
    return context.SetBlockDim(static_cast<uint32_t>(BlocksOf(split)));
}

inline ge::graphStatus SplitElements(gert::TilingContext& context, int64_t total, UbDemand demand, ElementSplit& split)
{
    return SplitElements(context, total, demand, split, total / MIN_SHARE);
}

inline ge::graphStatus NeedNoWorkspace(gert::TilingContext& context)
{
    size_t* workspace = context.GetWorkspaceSizes(1);
    AQ_REQUIRE(workspace != nullptr, "the context has no room for a workspace size");
    workspace[0] = 0;
    return ge::GRAPH_SUCCESS;
}

// What a kernel needs in order to call SyncAll, and to find `userBytes` at GetUserWorkspace.
inline ge::graphStatus AllowSyncAll(gert::TilingContext& context, size_t userBytes = 0)
{
    // Its kernel type is refused without a workspace, even if nothing is stored there.
    constexpr size_t TOKEN_WORKSPACE = 32;
    // All blocks start together. Otherwise two streams could each hold half the cores and wait for the rest.
    constexpr uint32_t BATCH_MODE = 1;
    size_t* workspace = context.GetWorkspaceSizes(1);
    AQ_REQUIRE(workspace != nullptr, "the context has no room for a workspace size");
    const platform_ascendc::PlatformAscendC platform(context.GetPlatformInfo());
    workspace[0] = userBytes == 0 ? TOKEN_WORKSPACE : platform.GetLibApiWorkSpaceSize() + userBytes;
    return context.SetScheduleMode(BATCH_MODE);
}

}  // namespace aq

#endif
