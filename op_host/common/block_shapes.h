// The blocks that attributes name, and the shapes of their descales.
#pragma once

#include "../../op_kernel/pipeline/block_tiling.h"
#include "declare.h"

namespace aq {

inline Types FormatsFor(Block block)
{
    if (block == Block::MX_ROW || block == Block::MX_COLUMN) {
        return {ge::DT_FLOAT8_E5M2, ge::DT_FLOAT8_E4M3FN, ge::DT_FLOAT4_E2M1};
    }
    return (block == Block::TOKEN ? Types{ge::DT_INT8, ge::DT_INT4} : Types{ge::DT_INT8}) + Floats8();
}

inline Types FloatDescales() { return {ge::DT_FLOAT, ge::DT_BF16}; }

inline ge::graphStatus ReadBlock(int64_t rows, int64_t columns, Block& block)
{
    AQ_REQUIRE((rows == 1 || rows == BLOCK_SIDE) && columns == BLOCK_SIDE,
               "row_block_size and col_block_size are %ld and %ld; blocks are 1 x 128 or 128 x 128", rows, columns);
    block = rows == 1 ? Block::ROW : Block::SQUARE;
    return ge::GRAPH_SUCCESS;
}

// With an unknown rank, an axis that is counted from 0 is not checked.
inline ge::graphStatus ReadMxAxis(int64_t axis, const gert::Shape& shape, bool grouped, Block& block)
{
    const bool known = !HasUnknownRank(shape);
    const int64_t rank = static_cast<int64_t>(shape.GetDimNum());
    const int64_t fromEnd = axis < 0 ? axis : known ? axis - rank : -2;
    AQ_REQUIRE(fromEnd == -1 || fromEnd == -2, "axis is %ld; it must be the last dimension or the one before it", axis);
    AQ_REQUIRE(!grouped || (fromEnd == -2 && (rank == 2 || !known)), "a group list needs axis -2 and rank 2");
    block = fromEnd == -1 ? Block::MX_ROW : Block::MX_COLUMN;
    return ge::GRAPH_SUCCESS;
}

// `list` is the shape of the group list that cuts the blocks, if there is one. A dimension may be unknown.
inline ge::graphStatus FindDescaleShape(const char* name, const gert::Shape& shape, Block block, gert::Shape& descales,
                                        const gert::Shape* list = nullptr)
{
    descales = shape;
    if (HasUnknownRank(shape)) {
        return ge::GRAPH_SUCCESS;
    }
    const bool mx = block == Block::MX_ROW || block == Block::MX_COLUMN;
    AQ_TRY(RequireRank(name, shape, block == Block::TOKEN || block == Block::MX_ROW ? 1 : 2, MAX_RANK - mx));
    const size_t last = shape.GetDimNum() - 1;
    int64_t groups = 0;
    AQ_TRY(list ? CountGroups("the group list", *list, groups) : ge::GRAPH_SUCCESS);
    const int64_t width = block == Block::MX_COLUMN ? 1 : mx ? MX_PAIR : BLOCK_SIDE;
    descales = {};
    for (size_t axis = 0; axis < last + (block != Block::TOKEN); ++axis) {
        const int64_t size = shape.GetDim(axis);
        const int64_t side = axis == last ? width : axis + 1 == last ? BandRows(block) : 1;
        const bool grouped = list && axis == 0;
        const bool unknown = size == UNKNOWN_DIM || (grouped && groups == UNKNOWN_DIM);
        descales.AppendDim(unknown ? UNKNOWN_DIM : grouped ? size / side + groups : (size + side - 1) / side);
    }
    if (mx) {
        descales.AppendDim(2);
    }
    return ge::GRAPH_SUCCESS;
}

// A quantizer's outputs are y and its descales, in that order. This leaves the latter's type to the caller.
inline ge::graphStatus DescribeQuantized(Outputs& outputs, const gert::Shape& y, Block block, size_t dstType,
                                         const char* descaleName, const gert::Shape* list = nullptr)
{
    gert::Shape descales;
    AQ_TRY(FindDescaleShape("x", y, block, descales, list));
    AQ_TRY(outputs.SetShape(0, "y", y));
    AQ_TRY(outputs.SetShape(1, descaleName, descales));
    return outputs.ChooseType(0, "y", dstType, "dst_type", FormatsFor(block));
}

// A dequantizer's first inputs are y and its descales.
inline ge::graphStatus RequireDescales(const gert::TilingContext& context, Block block, const char* name,
                                       const gert::Shape* list = nullptr)
{
    gert::Shape descales;
    AQ_TRY(FindDescaleShape("y", InputShape(context, 0), block, descales, list));
    AQ_REQUIRE(InputShape(context, 1) == descales, "%s must have the shape %s", name, Listed(descales).c_str());
    return ge::GRAPH_SUCCESS;
}

}  // namespace aq
