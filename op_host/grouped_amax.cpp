#include "../op_kernel/grouped_amax_tiling.h"
#include "common/dtype_rows.h"
#include "common/real_types.h"
#include "common/shapes.h"
#include "common/split.h"

namespace aq {
namespace {

enum Input : size_t { X, GROUP_LIST };
enum Output : size_t { AMAX };
enum Attribute : size_t { GROUP_LIST_TYPE };

ge::graphStatus Tiling(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<AqGroupedAmaxTiling>();
    AQ_REQUIRE(tiling != nullptr, "the context has no room for the tiling data");
    const gert::Shape& x = InputShape(*context, X);
    const gert::Shape& list = InputShape(*context, GROUP_LIST);
    AQ_REQUIRE(x.GetDimNum() >= 2 && x.GetDimNum() <= MAX_RANK, "x has rank %zu; it must be 2 to 8", x.GetDimNum());
    AQ_TRY(DescribeGroups(x, list, *context->GetAttrs()->GetInt(GROUP_LIST_TYPE), tiling->layout));
    AQ_REQUIRE(OutputShape(*context, AMAX) == list, "amax must have the shape [%ld] of group_list", list.GetDim(0));

    // Tiles of x, and windows of the list and amax.
    const int64_t xBytes = BytesOfReal(context->GetInputDesc(X)->GetDataType());
    UbDemand demand = {DOUBLE_BUFFER * xBytes, GROUP_WALKER_BYTES + GROUP_WINDOW * sizeof(float)};
    if (!HasRegisterApi(*context)) {
        demand.bytesPerElement += xBytes + 1;  // the magnitudes, and room to fold them
        AddRunningMaxima(demand, xBytes, tiling->layout);
    }
    const int64_t cores = CoresThatMerge(*context, x.GetShapeSize(), 4000);
    AQ_TRY(SplitElements(*context, x.GetShapeSize(), demand, tiling->split, cores));
    return AllowSyncAll(*context);
}

ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    const gert::Shape& list = *context->GetInputShape(GROUP_LIST);
    AQ_REQUIRE(list.GetDimNum() == 1, "group_list must have rank 1, not %zu", list.GetDimNum());
    *context->GetOutputShape(AMAX) = gert::Shape({HasUnknownRank(list) ? UNKNOWN_DIM : list.GetDim(0)});
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferDataType(gert::InferDataTypeContext* context)
{
    return context->SetOutputDataType(AMAX, context->GetInputDataType(X));
}

}  // namespace
}  // namespace aq

namespace ops {

class AqGroupedAmax : public OpDef {
public:
    explicit AqGroupedAmax(const char* name) : OpDef(name)
    {
        aq::DtypeRows rows;
        for (const ge::DataType list : {ge::DT_INT64, ge::DT_INT32}) {
            for (const ge::DataType x : {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16}) {
                rows.Add({x, list, x});
            }
        }
        rows.Declare(Input("x"));
        rows.Declare(Input("group_list"));
        rows.Declare(Output("amax"));
        Attr("group_list_type").AttrType(OPTIONAL).Int(0);

        SetInferShape(aq::InferShape).SetInferDataType(aq::InferDataType);
        aq::AddGroupedSocs(AICore().SetTiling(aq::Tiling));
    }
};

OP_ADD(AqGroupedAmax);

}  // namespace ops
