#include "common/counting.h"
#include "common/dtype_rows.h"

namespace aq {
namespace {

ge::graphStatus ReadExperts(const gert::RuntimeAttrs& attrs, int64_t& experts)
{
    experts = *attrs.GetInt(0);
    AQ_REQUIRE(experts >= 1 && experts <= MAX_GROUPS, "num_experts is %ld; it must be 1 to %ld", experts, MAX_GROUPS);
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus Tiling(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<AqHistogramV2Tiling>();
    AQ_REQUIRE(tiling != nullptr, "the context has no room for the tiling data");
    int64_t experts = 0;
    AQ_TRY(ReadExperts(*context->GetAttrs(), experts));
    AQ_TRY(RequireCountable("expert_ids", InputShape(*context, 0)));
    AQ_REQUIRE(OutputShape(*context, 0) == gert::Shape({experts}), "counts must have the shape [%ld]", experts);
    AQ_TRY(SplitForCounting(*context, experts, HasRegisterApi(*context) ? 0 : sizeof(int32_t), *tiling));
    return AllowSyncAll(*context);
}

ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    int64_t experts = 0;
    AQ_TRY(ReadExperts(*context->GetAttrs(), experts));
    *context->GetOutputShape(0) = gert::Shape({experts});
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferDataType(gert::InferDataTypeContext* context)
{
    return context->SetOutputDataType(0, ge::DT_INT32);
}

}  // namespace
}  // namespace aq

namespace ops {

class AqCountTokens : public OpDef {
public:
    explicit AqCountTokens(const char* name) : OpDef(name)
    {
        aq::DtypeRows rows;
        for (const ge::DataType ids : {ge::DT_INT64, ge::DT_INT32, ge::DT_INT16, ge::DT_INT8, ge::DT_UINT8}) {
            rows.Add({ids, ge::DT_INT32});
        }
        rows.Declare(Input("expert_ids"));
        rows.Declare(Output("counts"));
        Attr("num_experts").AttrType(OPTIONAL).Int(1);

        SetInferShape(aq::InferShape).SetInferDataType(aq::InferDataType);
        aq::AddGroupedSocs(AICore().SetTiling(aq::Tiling));
    }
};

OP_ADD(AqCountTokens);

}  // namespace ops
