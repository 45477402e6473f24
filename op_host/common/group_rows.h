// Tiling for the kernels that run on GroupRows.
#pragma once

#include "shapes.h"
#include "split.h"

namespace aq {

// Below MIN_SHARE, since in a small batch nearly every row brings a row of scales of its own.
constexpr int64_t MIN_RECTANGLE = 2048;
// Short rows of scales mostly wait for memory, so this many load at once. Those of x take two more of the eight events.
constexpr int64_t SHORT_ROW = 2048;
constexpr uint8_t SHORT_ROW_BUFFERS = 4;
// The scales of narrow rows, and those of whole groups, come this many at a time.
constexpr int64_t NARROW_SCALES = 2048;

inline ge::graphStatus SplitOverCores(gert::TilingContext& context, int64_t elementsPerStart, RowTiling& tiling)
{
    const int64_t available = VectorCores(context);
    AQ_REQUIRE(available > 0, "the platform reports no vector cores");
    const int64_t rows = std::max<int64_t>(tiling.layout.rows, 1);
    const int64_t columns = std::max<int64_t>(tiling.layout.rowElements, 1);
    const int64_t scaleRows = tiling.perGroup ? 0 : std::min<int64_t>(rows, tiling.layout.groups);
    const double work = static_cast<double>(rows + scaleRows) * static_cast<double>(columns);
    const int64_t wanted =
        HasRegisterApi(context) ? rows * columns / MIN_RECTANGLE : WorthwhileCores(work, elementsPerStart);
    const int64_t cores = std::clamp<int64_t>(wanted, 1, available);
    const Grid grid = ChooseGrid(rows, columns, cores, SPLIT_UNIT, 8);
    tiling.coreRows = grid.coreRows;
    tiling.coreColumns = grid.coreColumns;
    tiling.coresAcross = static_cast<uint16_t>(CeilDiv(columns, tiling.coreColumns));
    return context.SetBlockDim(static_cast<uint32_t>(CeilDiv(rows, tiling.coreRows)) * tiling.coresAcross);
}

inline ge::graphStatus ChooseTiles(const gert::TilingContext& context, UbNeed need, int64_t bytesPerScale,
                                   RowTiling& tiling)
{
    constexpr int64_t WORD = sizeof(float);
    const bool narrow = tiling.layout.rowElements < ROW_UNIT;
    const bool spreads = narrow || tiling.perGroup;
    const int64_t scaleBytes = InputBytes(context, 1);
    tiling.scaleBuffers = !spreads && tiling.coreColumns <= SHORT_ROW ? SHORT_ROW_BUFFERS : DOUBLE_BUFFER;
    const int64_t perLoaded = tiling.scaleBuffers * scaleBytes + (scaleBytes < WORD ? WORD : 0);
    const int64_t perScale = bytesPerScale + (spreads ? SpreaderUb(ArchOf(context)).perElement : perLoaded);
    // A narrow tile is one row.
    const int64_t perElement = need.perElement + (narrow ? perScale : 0);
    const int64_t perColumn = narrow ? 0 : perScale;
    const int64_t room = UsableUbBytes(context) - GROUP_WALKER_BYTES - DOUBLE_BUFFER * LOAD_PADDING - need.fixed -
                         (spreads ? NARROW_SCALES * perLoaded : 0);
    // A strip leaves room for two rows.
    const int64_t widest = std::min(MAX_TILE, room / (2 * perElement + perColumn) / SPLIT_UNIT * SPLIT_UNIT);
    AQ_REQUIRE(widest >= SPLIT_UNIT, "a UB of %ld bytes is too small for one tile", UsableUbBytes(context));

    const int64_t columns = EvenPart(tiling.coreColumns, widest, SPLIT_UNIT);
    const int64_t pitch = narrow ? columns : RoundUp(columns, ROW_UNIT);
    const int64_t length = std::min(MAX_TILE, (room - pitch * perColumn) / perElement / ROW_UNIT * ROW_UNIT);
    tiling.tileRows = static_cast<uint16_t>(std::min(tiling.coreRows, length / pitch));
    tiling.tileColumns = static_cast<uint16_t>(columns);
    tiling.tileLength = static_cast<uint16_t>(RoundUp(tiling.tileRows * pitch, ROW_UNIT));
    tiling.scaleLength = static_cast<uint16_t>(spreads ? NARROW_SCALES : pitch);
    tiling.rowLength = narrow ? tiling.tileLength : static_cast<uint16_t>(pitch);
    return ge::GRAPH_SUCCESS;
}

// Takes `tiling` with its layout and perGroup. The scales are the second input. `need` is for the tiles of x and y and
// for the arithmetic, which may also take `bytesPerScale` for each element of a row of scales. On the older SoCs, a
// core takes `elementsPerStart` in the time that it takes to start another.
inline ge::graphStatus SplitRows(gert::TilingContext& context, UbNeed need, int64_t bytesPerScale,
                                 int64_t elementsPerStart, RowTiling& tiling)
{
    AQ_TRY(SplitOverCores(context, elementsPerStart, tiling));
    return ChooseTiles(context, need, bytesPerScale, tiling);
}

}  // namespace aq
