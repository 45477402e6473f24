#include <cstring>

#include "../op_kernel/common/float8.h"
#include "../op_kernel/grouped_quant_max_tiling.h"
#include "common/dtype_rows.h"
#include "common/real_types.h"
#include "common/shapes.h"
#include "common/split.h"

namespace aq {
namespace {

enum Input : size_t { X, SCALE, GROUP_LIST };
enum Output : size_t { Y, AMAX };
enum Attribute : size_t { ROUND_MODE, DST_TYPE, GROUP_LIST_TYPE };

ge::graphStatus ReadDstType(const gert::RuntimeAttrs& attrs, ge::DataType& type)
{
    const int64_t code = *attrs.GetInt(DST_TYPE);
    AQ_REQUIRE(code == ge::DT_HIFLOAT8 || code == ge::DT_FLOAT8_E5M2 || code == ge::DT_FLOAT8_E4M3FN,
               "dst_type is %ld; it must be 34 (hifloat8), 35 (float8_e5m2) or 36 (float8_e4m3fn)", code);
    type = static_cast<ge::DataType>(code);
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus ReadRounding(const gert::TilingContext& context, uint32_t& hybrid)
{
    ge::DataType type = ge::DT_UNDEFINED;
    AQ_TRY(ReadDstType(*context.GetAttrs(), type));
    const ge::DataType yType = context.GetOutputDesc(Y)->GetDataType();
    AQ_REQUIRE(yType == type, "y has type %d, but dst_type is %d", yType, type);
    const char* mode = context.GetAttrs()->GetStr(ROUND_MODE);
    hybrid = std::strcmp(mode, "hybrid") == 0;
    if (type == ge::DT_HIFLOAT8) {
        AQ_REQUIRE(hybrid || std::strcmp(mode, "round") == 0, "round_mode is %s; hifloat8 takes round or hybrid", mode);
    } else {
        AQ_REQUIRE(std::strcmp(mode, "rint") == 0, "round_mode is %s; the FP8 types take rint", mode);
    }
    return ge::GRAPH_SUCCESS;
}

UbDemand DemandOf(const gert::TilingContext& context, bool tapered, const AqGroupedQuantMaxTiling& tiling)
{
    const int64_t xBytes = BytesOfReal(context.GetInputDesc(X)->GetDataType());
    // Tiles of x and y, and windows of the list, the scales and amax.
    UbDemand demand = {DOUBLE_BUFFER * (xBytes + 1), GROUP_WALKER_BYTES + 2 * GROUP_WINDOW * sizeof(float)};
    if (HasRegisterApi(context)) {
        return demand;
    }
    demand.bytesPerElement += sizeof(float);  // the scaled values
    demand.fixedBytes += FP8_SKEW_BYTES;
    AddRunningMaxima(demand, xBytes, tiling.layout);
    if (tapered) {
        static_assert(MAX_TILE <= SOFT_FLOAT8_LENGTH);
        demand.bytesPerElement += tiling.hybrid ? SOFT_HYBRID_BYTES : SOFT_FLOAT8_BYTES;
        demand.fixedBytes += SOFT_FLOAT8_FIXED_BYTES;
    }
    return demand;
}

ge::graphStatus Split(gert::TilingContext& context, int64_t total, AqGroupedQuantMaxTiling& tiling)
{
    // About this many cores can merge amax, one after another, while the last tiles are finished and stored.
    constexpr int64_t HIDDEN_MERGES = 22;
    // A short first tile arrives soon, but must last until the second has.
    constexpr int64_t SHORTEST_FIRST_TILE = 4096;
    const bool inSoftware = !HasRegisterApi(context);
    const bool tapered = context.GetOutputDesc(Y)->GetDataType() == ge::DT_HIFLOAT8;
    const UbDemand demand = DemandOf(context, tapered, tiling);
    const int64_t cores = std::min(CoresThatMerge(context, total, tapered ? 500 : 1500), VectorCores(context));
    // hifloat8 in software takes long enough to hide every merge.
    const int64_t early = inSoftware && tapered ? 0 : std::max<int64_t>(cores - HIDDEN_MERGES, 0);
    ElementSplit& split = tiling.split;
    AQ_TRY(SplitElements(context, total + early * (early + 1) / 2 * SPLIT_UNIT, demand, split, cores));
    split.total = total;
    tiling.earlyCores = static_cast<uint32_t>(early);
    tiling.firstTile = split.tile;
    if (inSoftware) {
        // However little they hold, the buffers keep their places in UB's banks.
        const int64_t tile = LongestTile(context, demand);
        const int64_t oddPart = (split.perCore - 1) % tile + 1;
        split.tile = static_cast<uint32_t>(tile);
        tiling.firstTile = static_cast<uint32_t>(std::min(std::max(oddPart, SHORTEST_FIRST_TILE), tile));
    }
    return ge::GRAPH_SUCCESS;
}

// aclnn runs no inference, so the caller's output shapes are checked here too.
ge::graphStatus Tiling(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<AqGroupedQuantMaxTiling>();
    AQ_REQUIRE(tiling != nullptr, "the context has no room for the tiling data");
    const gert::Shape& x = InputShape(*context, X);
    const gert::Shape& list = InputShape(*context, GROUP_LIST);
    AQ_REQUIRE(x.GetDimNum() >= 2 && x.GetDimNum() <= MAX_RANK, "x has rank %zu; it must be 2 to 8", x.GetDimNum());
    AQ_TRY(DescribeGroups(x, list, *context->GetAttrs()->GetInt(GROUP_LIST_TYPE), tiling->layout));
    AQ_REQUIRE(InputShape(*context, SCALE) == list, "scale must have the shape [%ld] of group_list", list.GetDim(0));
    AQ_REQUIRE(OutputShape(*context, AMAX) == list, "amax must have the shape [%ld] of group_list", list.GetDim(0));
    AQ_REQUIRE(OutputShape(*context, Y) == x, "y must have the shape of x");
    AQ_TRY(ReadRounding(*context, tiling->hybrid));

    AQ_TRY(Split(*context, x.GetShapeSize(), *tiling));
    return AllowSyncAll(*context);
}

ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    int64_t groups = UNKNOWN_DIM;
    for (const Input input : {SCALE, GROUP_LIST}) {
        const gert::Shape& shape = *context->GetInputShape(input);
        AQ_REQUIRE(shape.GetDimNum() == 1, "scale and group_list must have rank 1, not %zu", shape.GetDimNum());
        const int64_t length = HasUnknownRank(shape) ? UNKNOWN_DIM : shape.GetDim(0);
        AQ_REQUIRE(groups == UNKNOWN_DIM || length == UNKNOWN_DIM || length == groups,
                   "scale has %ld entries and group_list has %ld", groups, length);
        groups = std::max(groups, length);
    }
    *context->GetOutputShape(Y) = *context->GetInputShape(X);
    *context->GetOutputShape(AMAX) = gert::Shape({groups});
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferDataType(gert::InferDataTypeContext* context)
{
    ge::DataType type = ge::DT_UNDEFINED;
    AQ_TRY(ReadDstType(*context->GetAttrs(), type));
    AQ_TRY(context->SetOutputDataType(Y, type));
    return context->SetOutputDataType(AMAX, context->GetInputDataType(X));
}

}  // namespace
}  // namespace aq

namespace ops {

class AqGroupedQuantMax : public OpDef {
public:
    explicit AqGroupedQuantMax(const char* name) : OpDef(name)
    {
        aq::DtypeRows rows;
        for (const ge::DataType list : {ge::DT_INT64, ge::DT_INT32}) {
            for (const ge::DataType x : {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16}) {
                for (const ge::DataType y : {ge::DT_HIFLOAT8, ge::DT_FLOAT8_E5M2, ge::DT_FLOAT8_E4M3FN}) {
                    rows.Add({x, ge::DT_FLOAT, list, y, x});
                }
            }
        }
        rows.Declare(Input("x"));
        rows.Declare(Input("scale"));
        rows.Declare(Input("group_list"));
        rows.Declare(Output("y"));
        rows.Declare(Output("amax"));
        Attr("round_mode").AttrType(OPTIONAL).String("rint");
        Attr("dst_type").AttrType(OPTIONAL).Int(ge::DT_FLOAT8_E5M2);
        Attr("group_list_type").AttrType(OPTIONAL).Int(0);

        SetInferShape(aq::InferShape).SetInferDataType(aq::InferDataType);
        aq::AddGroupedSocs(AICore().SetTiling(aq::Tiling));
    }
};

OP_ADD(AqGroupedQuantMax);

}  // namespace ops
