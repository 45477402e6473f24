#pragma once

#include "../../op_kernel/pipeline/tiling.h"
#include "require.h"

namespace aq {

constexpr size_t MAX_RANK = 8;
constexpr int64_t MAX_GROUPS = 65536;

// In graph mode, inference may meet a dimension of -1, or the shape {-2} for an unknown rank.
constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_RANK = -2;

inline bool HasUnknownRank(const gert::Shape& shape)
{
    return shape.GetDimNum() == 1 && shape.GetDim(0) == UNKNOWN_RANK;
}

inline const gert::Shape& InputShape(const gert::TilingContext& context, size_t index)
{
    return context.GetInputShape(index)->GetStorageShape();
}

inline const gert::Shape& OutputShape(const gert::TilingContext& context, size_t index)
{
    return context.GetOutputShape(index)->GetStorageShape();
}

inline int64_t InputBytes(const gert::TilingContext& context, size_t index)
{
    return ge::GetSizeByDataType(context.GetInputDesc(index)->GetDataType());
}

inline int64_t OutputBytes(const gert::TilingContext& context, size_t index)
{
    return ge::GetSizeByDataType(context.GetOutputDesc(index)->GetDataType());
}

inline ge::graphStatus RequireRank(const char* name, const gert::Shape& shape, size_t least = 0, size_t most = MAX_RANK)
{
    const size_t rank = shape.GetDimNum();
    AQ_REQUIRE(rank >= least && rank <= most, "%s has rank %zu; it must be %zu to %zu", name, rank, least, most);
    return ge::GRAPH_SUCCESS;
}

// How many groups a tensor with an entry for each says there are. In graph mode, that may be unknown.
inline ge::graphStatus CountGroups(const char* name, const gert::Shape& shape, int64_t& groups)
{
    AQ_REQUIRE(shape.GetDimNum() == 1, "%s must have rank 1, not %zu", name, shape.GetDimNum());
    groups = HasUnknownRank(shape) ? UNKNOWN_DIM : shape.GetDim(0);
    return ge::GRAPH_SUCCESS;
}

inline ge::graphStatus ReadListType(int64_t listType, uint32_t& holdsCounts)
{
    AQ_REQUIRE(listType == 0 || listType == 1, "group_list_type is %ld; it must be 0 (ends) or 1 (counts)", listType);
    holdsCounts = static_cast<uint32_t>(listType);
    return ge::GRAPH_SUCCESS;
}

inline ge::graphStatus ReadGroups(const gert::Shape& x, const gert::Shape& list, int64_t listType, GroupLayout& layout)
{
    AQ_TRY(ReadListType(listType, layout.holdsCounts));
    AQ_REQUIRE(list.GetDimNum() == 1, "the group list has rank %zu; it must have rank 1", list.GetDimNum());
    const int64_t groups = list.GetDim(0);
    AQ_REQUIRE(groups >= 1 && groups <= MAX_GROUPS, "there are %ld groups; 1 to %ld are allowed", groups, MAX_GROUPS);
    layout.rows = x.GetDim(0);
    layout.rowElements = layout.rows == 0 ? 0 : x.GetShapeSize() / layout.rows;
    layout.groups = static_cast<uint32_t>(groups);
    return ge::GRAPH_SUCCESS;
}

}  // namespace aq
