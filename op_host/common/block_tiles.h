// Tiling for the kernels that run on BlockTiles.
#pragma once

#include "../../op_kernel/ops/dynamic/tiling.h"
#include "block_shapes.h"
#include "split.h"

namespace aq {

// What a kernel takes of UB, in bytes for each element of a tile, and how long it works on one.
struct BlockWork {
    bool quantizes;  // so a tile should hold whole blocks
    ge::DataType codes;
    int64_t queued;  // in each buffer of its queues
    int64_t held;    // outside them
    // On the older SoCs, a core takes this many in the time that it takes to start another.
    int64_t elementsPerStart;
};

// aclnn does not look at an optional input's type.
inline ge::graphStatus ReadOptionalList(const gert::TilingContext& context, size_t input, size_t listType,
                                        BlockTiling& tiling)
{
    GroupLayout layout = {};
    const int64_t type = *context.GetAttrs()->GetInt(listType);
    AQ_TRY(ReadListType(type, layout.holdsCounts));
    if (const gert::StorageShape* list = context.GetOptionalInputShape(input)) {
        const ge::DataType entries = context.GetOptionalInputDesc(input)->GetDataType();
        AQ_TRY(RequireAmong("the type of group_index", entries, {ge::DT_INT32, ge::DT_INT64}));
        AQ_TRY(ReadGroups(InputShape(context, 0), list->GetStorageShape(), type, layout));
        tiling.listBytes = static_cast<uint8_t>(ge::GetSizeByDataType(entries));
    }
    tiling.groups = layout.groups;
    tiling.holdsCounts = static_cast<uint8_t>(layout.holdsCounts);
    return ge::GRAPH_SUCCESS;
}

// A dequantizer may cut a square, since all its rows have the same descales.
inline bool TilesHoldBands(Block block, const BlockWork& work)
{
    return block == Block::MX_COLUMN || (block == Block::SQUARE && work.quantizes);
}

inline ge::graphStatus ShareBlocks(gert::TilingContext& context, const BlockWork& work, BlockTiling& tiling)
{
    constexpr int64_t LEAST_SHARE = 2048;
    const int64_t available = VectorCores(context);
    AQ_REQUIRE(available > 0, "the platform reports no vector cores");
    const int64_t band = BandRows(tiling.block);
    const int64_t height = TilesHoldBands(tiling.block, work) || tiling.matrixRows < band ? band : 1;
    const int64_t units = std::max<int64_t>(tiling.rows / tiling.matrixRows * tiling.PaddedMatrixRows() / height, 1);
    const int64_t columns = std::max<int64_t>(tiling.columns, 1);
    // Short rows cost as much as they take in UB.
    const double elements = static_cast<double>(tiling.rows) * static_cast<double>(RoundUp(columns, MX_PAIR));
    const int64_t wanted = HasRegisterApi(context) ? std::llround(std::min(elements / LEAST_SHARE, 1e9))
                                                   : WorthwhileCores(elements, work.elementsPerStart);
    const int64_t cores = std::clamp<int64_t>(wanted, 1, available);
    Grid grid = {CeilDiv(units, cores), columns};
    if (height > 1) {
        // With groups, a core finishes a band that starts in its rows.
        grid = ChooseGrid(units, columns, cores, 2 * BLOCK_SIDE, 16, tiling.groups > 0);
    } else if (tiling.block != Block::TOKEN || !work.quantizes) {
        grid = ChooseGrid(units, columns, cores, SPLIT_UNIT, 8);
    }
    tiling.coreRows = grid.coreRows * height;
    tiling.coreColumns = grid.coreColumns;
    tiling.coresAcross = static_cast<uint16_t>(CeilDiv(columns, grid.coreColumns));
    return context.SetBlockDim(static_cast<uint32_t>(CeilDiv(units, grid.coreRows)) * tiling.coresAcross);
}

// On the tensor API a piece is at least this long, since the rule for descales works in its scratch too.
constexpr int64_t LEAST_PIECE = 4096;

// How many elements of a tile fit UB, with the tiling's buffers and piece. A piece of 0 is as long as the tile.
inline int64_t RoomForTile(const gert::TilingContext& context, const BlockWork& work, const BlockTiling& tiling)
{
    const UbNeed hifloat8 =
        work.quantizes ? Hifloat8EncoderUb(false) : UbNeed{HIFLOAT8_OFFSET_BYTES, HIFLOAT8_TABLE_BYTES};
    const bool takesMore = work.codes == ge::DT_HIFLOAT8 && !HasRegisterApi(context);
    const UbNeed pieces = WorkbenchUb(ArchOf(context)) + (takesMore ? hifloat8 : UbNeed{});
    const int64_t room = UsableUbBytes(context) - pieces.For(tiling.piece) - DOUBLE_BUFFER * DESCALE_BYTES -
                         (tiling.groups > 0 ? GROUP_WALKER_BYTES : 0);
    const int64_t perElement = tiling.buffers * work.queued + work.held + (tiling.piece == 0 ? pieces.perElement : 0);
    const int64_t unit = tiling.piece == 0 ? 2 * SPLIT_UNIT : SPLIT_UNIT;
    return room / perElement / unit * unit;
}

// Gives up long pieces, and then the overlap of copies, only to fit a tile of this many elements.
inline bool FitTile(const gert::TilingContext& context, const BlockWork& work, int64_t elements, BlockTiling& tiling)
{
    const std::pair<uint8_t, uint16_t> choices[] = {
        {2, 0}, {2, 2 * LEAST_PIECE}, {2, LEAST_PIECE}, {1, 2 * LEAST_PIECE}, {1, LEAST_PIECE}};
    for (const auto& [buffers, piece] : choices) {
        tiling.buffers = buffers;
        tiling.piece = piece;
        if (RoomForTile(context, work, tiling) >= std::max(elements, LEAST_PIECE)) {
            return true;
        }
    }
    return false;
}

inline ge::graphStatus ChooseBlockTiles(const gert::TilingContext& context, const BlockWork& work, BlockTiling& tiling)
{
    const Block block = tiling.block;
    const bool holdsBands = TilesHoldBands(block, work);
    // A row that does not fit is read twice, in parts.
    const bool holdsRows =
        block == Block::TOKEN && work.quantizes && FitTile(context, work, tiling.coreColumns, tiling);
    AQ_REQUIRE(holdsRows || FitTile(context, work, holdsBands ? BandRows(block) * ROW_UNIT : 0, tiling),
               "a UB of %ld bytes is too small for one tile", UsableUbBytes(context));
    const int64_t room = RoomForTile(context, work, tiling);
    if (tiling.piece == 0) {
        tiling.piece = static_cast<uint16_t>(std::min(room, MAX_TILE));
    }
    // A dequantizer reads half as many bytes.
    const int64_t length = std::min(room, work.quantizes || !HasRegisterApi(context) ? MAX_TILE : 2 * MAX_TILE);
    int64_t columns = tiling.coreColumns;
    int64_t rows = BandRows(block);
    if (holdsBands) {
        // The tensor API takes one square at a time, and 32 rows of MX blocks in a piece.
        const int64_t widest = HasRegisterApi(context) ? 2 * MAX_TILE / rows
                               : block == Block::SQUARE
                                   ? BLOCK_SIDE
                                   : std::min<int64_t>(tiling.piece, 2 * LEAST_PIECE) / MX_BLOCK / ROW_UNIT * ROW_UNIT;
        columns = EvenPart(columns, std::min(widest, room / rows / ROW_UNIT * ROW_UNIT), ROW_UNIT);
    } else {
        if (!holdsRows) {
            columns = EvenPart(columns, length, SPLIT_UNIT);
        }
        const int64_t most = rows > 1 || columns >= tiling.columns ? tiling.coreRows : 1;
        // On the tensor API, rows that share a tile each fit a piece.
        const int64_t fitting =
            block == Block::TOKEN && work.quantizes && columns > tiling.piece && !HasRegisterApi(context)
                ? 1
                : length / PitchOf(block, static_cast<uint32_t>(columns));
        const int64_t tallest = std::clamp<int64_t>(fitting, 1, std::min<int64_t>(most, TILE_ROWS));
        rows = rows > 1 ? EvenPart(rows, tallest, 1) : tallest;
    }
    tiling.tileRows = static_cast<uint8_t>(rows);
    tiling.tileColumns = static_cast<uint32_t>(columns);
    return ge::GRAPH_SUCCESS;
}

// Takes `tiling` with its block and its groups. `shape` is that of the codes, and has been checked.
inline ge::graphStatus SplitBlocks(gert::TilingContext& context, const gert::Shape& shape, ge::DataType descales,
                                   const BlockWork& work, BlockTiling& tiling)
{
    const size_t last = shape.GetDimNum() - 1;
    tiling.columns = shape.GetDim(last);
    AQ_REQUIRE(!IsAmong(work.codes, {ge::DT_INT4, ge::DT_FLOAT4_E2M1}) || tiling.columns % 2 == 0,
               "y has %ld columns; a 4-bit type needs an even number", tiling.columns);
    tiling.rows = 1;
    for (size_t axis = 0; axis < last; ++axis) {
        tiling.rows *= shape.GetDim(axis);
    }
    tiling.matrixRows = BandRows(tiling.block) > 1 ? std::max<int64_t>(shape.GetDim(last - 1), 1) : 1;
    tiling.descaleBytes = static_cast<uint8_t>(ge::GetSizeByDataType(descales));
    AQ_TRY(ShareBlocks(context, work, tiling));
    return ChooseBlockTiles(context, work, tiling);
}

// For a quantizer, whose first input is x. With `activates`, x has two elements for each code.
inline ge::graphStatus SplitQuantizer(gert::TilingContext& context, BlockTiling& tiling, bool activates = false)
{
    const ge::DataType codes = context.GetOutputDesc(0)->GetDataType();
    const int64_t elementsPerStart = (IsAmong(codes, {ge::DT_INT8, ge::DT_INT4}) ? 2000 : 1000) / (activates ? 2 : 1);
    const BlockWork work = {true, codes, (activates ? 2 : 1) * InputBytes(context, 0) + 1, activates ? 4 : 0,
                            elementsPerStart};
    return SplitBlocks(context, OutputShape(context, 0), context.GetOutputDesc(1)->GetDataType(), work, tiling);
}

inline ge::graphStatus SplitDequantizer(gert::TilingContext& context, BlockTiling& tiling)
{
    const BlockWork work = {false, context.GetInputDesc(0)->GetDataType(), 1 + OutputBytes(context, 0), 0, 1000};
    return SplitBlocks(context, InputShape(context, 0), context.GetInputDesc(1)->GetDataType(), work, tiling);
}

}  // namespace aq
