// Chooses the cores and the tile size for a kernel that streams through a flat tensor.
#pragma once

#include <algorithm>
#include <cmath>

#include "../../op_kernel/pipeline/ub.h"
#include "require.h"
#include "tiling/platform/platform_ascendc.h"

namespace aq {

// Copies reach full speed at 16 KiB. Larger tiles only lengthen the first load and last store, which overlap nothing.
constexpr int64_t MAX_TILE = 16384;
static_assert(MAX_TILE <= 255 * 128, "CANN's Gather of 16-bit elements holds its repeats in 8 bits");
// Starting another core costs more than it saves on fewer elements than this.
constexpr int64_t MIN_SHARE = 8192;
// The bytes from which an input bypasses L2. A smaller one may well be there already, and pushes little out of it.
constexpr int64_t LARGE_INPUT = 8 << 20;

constexpr UbNeed operator+(UbNeed some, UbNeed more)
{
    return {some.perElement + more.perElement, some.fixed + more.fixed};
}

// For the TileReaders and TileWriters of tensors whose elements have this many bytes in all.
constexpr UbNeed QueuesUb(int64_t bytes) { return {DOUBLE_BUFFER * bytes, 0}; }

constexpr int64_t CeilDiv(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }

constexpr int64_t RoundUp(int64_t value, int64_t unit) { return CeilDiv(value, unit) * unit; }

// The length of the fewest equal parts that are no longer than `longest`, which is a multiple of `unit`.
constexpr int64_t EvenPart(int64_t whole, int64_t longest, int64_t unit)
{
    return std::min(whole, RoundUp(CeilDiv(whole, CeilDiv(whole, longest)), unit));
}

inline Arch ArchOf(const gert::TilingContext& context)
{
    using platform_ascendc::SocVersion;
    const SocVersion soc = platform_ascendc::PlatformAscendC(context.GetPlatformInfo()).GetSocVersion();
    return soc == SocVersion::ASCEND950 ? Arch::arch35 : soc == SocVersion::ASCEND310P ? Arch::arch20 : Arch::arch22;
}

inline bool HasRegisterApi(const gert::TilingContext& context) { return ArchOf(context) == Arch::arch35; }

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

inline int64_t LongestTile(const gert::TilingContext& context, UbNeed need)
{
    const int64_t fitting = (UsableUbBytes(context) - need.fixed) / need.perElement;
    return std::min(MAX_TILE, fitting / SPLIT_UNIT * SPLIT_UNIT);
}

// The rectangle that each core of a grid takes.
struct Grid {
    int64_t coreRows;
    int64_t coreColumns;
};

// Whole rows make the longest copies, so the columns are cut, at multiples of `unit`, only where that lightens the
// busiest core by one part in `parts`. A core may get `spareRows` beyond its share.
inline Grid ChooseGrid(int64_t rows, int64_t columns, int64_t cores, int64_t unit, int64_t parts, int64_t spareRows = 0)
{
    Grid grid = {CeilDiv(rows, cores), columns};
    for (int64_t across = 2; across <= cores; ++across) {
        const Grid cut = {CeilDiv(rows, cores / across), RoundUp(CeilDiv(columns, across), unit)};
        const int64_t best = (grid.coreRows + spareRows) * grid.coreColumns;
        if ((cut.coreRows + spareRows) * cut.coreColumns < best - best / parts) {
            grid = cut;
        }
    }
    return grid;
}

// Also sets the block count. An empty tensor gets one core, since a kernel may have other outputs to write.
inline ge::graphStatus SplitElements(gert::TilingContext& context, int64_t total, UbNeed need, ElementSplit& split,
                                     int64_t wantedCores)
{
    const int64_t longest = LongestTile(context, need);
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

inline ge::graphStatus SplitElements(gert::TilingContext& context, int64_t total, UbNeed need, ElementSplit& split)
{
    return SplitElements(context, total, need, split, total / MIN_SHARE);
}

// What a kernel needs in order to call SyncAll, and to find `userBytes` at GetUserWorkspace.
inline ge::graphStatus AllowSyncAll(gert::TilingContext& context, size_t userBytes = 0)
{
    // Its kernel type is refused without a workspace, even if nothing is stored there.
    constexpr size_t TOKEN_WORKSPACE = 32;
    // All blocks start together. Otherwise two streams could each hold half the cores and wait for the rest.
    constexpr uint32_t BATCH_MODE = 1;
    const platform_ascendc::PlatformAscendC platform(context.GetPlatformInfo());
    context.GetWorkspaceSizes(1)[0] = userBytes == 0 ? TOKEN_WORKSPACE : platform.GetLibApiWorkSpaceSize() + userBytes;
    return context.SetScheduleMode(BATCH_MODE);
}

}  // namespace aq
