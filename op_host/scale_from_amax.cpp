#include <cfloat>

#include "../op_kernel/scale_from_amax_tiling.h"
#include "common/dtype_rows.h"
#include "common/shapes.h"
#include "common/split.h"

namespace aq {
namespace {

enum Input : size_t { AMAX, PREVIOUS };
enum Output : size_t { SCALE };
enum Attribute : size_t { DST_TYPE, TARGET, MARGIN, POWER_OF_TWO, INVERSE };

constexpr int64_t MAX_MARGIN = 127;
// The scalar unit does the work, so a core is worth starting for one 512-byte line of scales.
constexpr int64_t SHARE_UNIT = 128;
constexpr int64_t TILE = 4096;

float DefaultTarget(int64_t type)
{
    switch (type) {
        case ge::DT_FLOAT8_E5M2:
            return 57344;
        case ge::DT_FLOAT8_E4M3FN:
            return 448;
        case ge::DT_HIFLOAT8:
            return 15;  // above this, its mantissa has fewer than 3 bits
        case ge::DT_INT8:
            return 127;
        case ge::DT_INT4:
            return 7;
        default:
            return 0;
    }
}

ge::graphStatus ReadAttributes(const gert::RuntimeAttrs& attrs, AqScaleFromAmaxTiling& tiling)
{
    const int64_t type = *attrs.GetInt(DST_TYPE);
    AQ_REQUIRE(DefaultTarget(type) > 0,
               "dst_type is %ld; it must be 34 (hifloat8), 35 (float8_e5m2), 36 (float8_e4m3fn), 2 (int8) or 29 (int4)",
               type);
    const float target = *attrs.GetFloat(TARGET);
    AQ_REQUIRE(target >= 0 && target <= FLT_MAX, "target is %g; it must be positive and finite, or 0 for the default",
               static_cast<double>(target));
    const int64_t margin = *attrs.GetInt(MARGIN);
    AQ_REQUIRE(margin >= 0 && margin <= MAX_MARGIN, "margin is %ld; it must be 0 to %ld", margin, MAX_MARGIN);
    tiling.target = target > 0 ? target : DefaultTarget(type);
    tiling.margin = static_cast<uint32_t>(margin);
    tiling.powerOfTwo = *attrs.GetBool(POWER_OF_TWO);
    tiling.inverse = *attrs.GetBool(INVERSE);
    return ge::GRAPH_SUCCESS;
}

// aclnn runs no inference, and does not look at an optional input's type.
ge::graphStatus Tiling(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<AqScaleFromAmaxTiling>();
    AQ_REQUIRE(tiling != nullptr, "the context has no room for the tiling data");
    AQ_TRY(ReadAttributes(*context->GetAttrs(), *tiling));
    const gert::Shape& amax = InputShape(*context, AMAX);
    AQ_REQUIRE(amax.GetDimNum() <= MAX_RANK, "amax has rank %zu; it must be at most 8", amax.GetDimNum());
    AQ_REQUIRE(OutputShape(*context, SCALE) == amax, "scale must have the shape of amax");
    const gert::StorageShape* previous = context->GetOptionalInputShape(PREVIOUS);
    tiling->hasPrevious = previous != nullptr;
    if (previous != nullptr) {
        AQ_REQUIRE(previous->GetStorageShape() == amax, "previous must have the shape of amax");
        AQ_REQUIRE(context->GetOptionalInputDesc(PREVIOUS)->GetDataType() == ge::DT_FLOAT, "previous must be float32");
    }

    const int64_t cores = VectorCores(*context);
    AQ_REQUIRE(cores > 0, "the platform reports no vector cores");
    ElementSplit& split = tiling->split;
    split.total = amax.GetShapeSize();
    split.perCore = CeilDiv(std::max<int64_t>(split.total, 1), cores * SHARE_UNIT) * SHARE_UNIT;
    split.tile = static_cast<uint32_t>(std::min(split.perCore, TILE));
    AQ_TRY(context->SetBlockDim(static_cast<uint32_t>(BlocksOf(split))));
    return NeedNoWorkspace(*context);
}

ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(SCALE) = *context->GetInputShape(AMAX);
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferDataType(gert::InferDataTypeContext* context)
{
    return context->SetOutputDataType(SCALE, ge::DT_FLOAT);
}

}  // namespace
}  // namespace aq

namespace ops {

class AqScaleFromAmax : public OpDef {
public:
    explicit AqScaleFromAmax(const char* name) : OpDef(name)
    {
        aq::DtypeRows rows;
        for (const ge::DataType amax : {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16}) {
            rows.Add({amax, ge::DT_FLOAT, ge::DT_FLOAT});
        }
        rows.Declare(Input("amax"));
        rows.Declare(Input("previous"), OPTIONAL);
        rows.Declare(Output("scale"));
        Attr("dst_type").AttrType(OPTIONAL).Int(ge::DT_FLOAT8_E5M2);
        Attr("target").AttrType(OPTIONAL).Float(0.0f);
        Attr("margin").AttrType(OPTIONAL).Int(0);
        Attr("power_of_two").AttrType(OPTIONAL).Bool(false);
        Attr("inverse").AttrType(OPTIONAL).Bool(false);

        SetInferShape(aq::InferShape).SetInferDataType(aq::InferDataType);
        aq::AddGroupedSocs(AICore().SetTiling(aq::Tiling));
    }
};

OP_ADD(AqScaleFromAmax);

}  // namespace ops
