#include "../op_kernel/min_max_tiling.h"
#include "common/dtype_rows.h"
#include "common/real_types.h"
#include "common/shapes.h"
#include "common/split.h"

namespace aq {
namespace {

enum Input : size_t { X };
enum Output : size_t { MIN, MAX };

// An instruction of the tensor API makes at most 255 repeats of 64 elements.
constexpr uint32_t LONGEST_TILE = 255 * 64 / SPLIT_UNIT * SPLIT_UNIT;

ge::graphStatus Tiling(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<AqMinMaxTiling>();
    AQ_REQUIRE(tiling != nullptr, "the context has no room for the tiling data");
    const gert::Shape& x = InputShape(*context, X);
    AQ_REQUIRE(x.GetDimNum() <= MAX_RANK, "x has rank %zu; it must be at most 8", x.GetDimNum());
    for (const Output output : {MIN, MAX}) {
        AQ_REQUIRE(OutputShape(*context, output) == gert::Shape({1}), "min and max must have the shape [1]");
    }
    // The ascend910b widens x through two tiles of words.
    const int64_t scratch = HasRegisterApi(*context) || IsAscend310p(*context) ? 0 : 8;
    const int64_t perElement = DOUBLE_BUFFER * BytesOfReal(context->GetInputDesc(X)->GetDataType()) + scratch;
    constexpr int64_t LANE_BYTES = 512;
    constexpr int64_t CORE_BYTES = FLAG_BYTES + EXTREMES_BYTES;
    const UbDemand demand = {perElement, LANE_BYTES + VectorCores(*context) * CORE_BYTES};
    AQ_TRY(SplitElements(*context, x.GetShapeSize(), demand, tiling->split));
    tiling->split.tile = std::min(tiling->split.tile, LONGEST_TILE);
    return AllowSyncAll(*context, BlocksOf(tiling->split) * CORE_BYTES);
}

ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(MIN) = gert::Shape({1});
    *context->GetOutputShape(MAX) = gert::Shape({1});
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferDataType(gert::InferDataTypeContext* context)
{
    const ge::DataType type = WideType(context->GetInputDataType(X));
    AQ_TRY(context->SetOutputDataType(MIN, type));
    return context->SetOutputDataType(MAX, type);
}

template <typename Owner>
void DeclarePorts(Owner& owner, bool withBfloat16)
{
    DtypeRows rows;
    for (const ge::DataType x : RealTypes(withBfloat16)) {
        rows.Add({x, WideType(x), WideType(x)});
    }
    rows.Declare(owner.Input("x"));
    rows.Declare(owner.Output("min"));
    rows.Declare(owner.Output("max"));
}

}  // namespace
}  // namespace aq

namespace ops {

class AqMinMax : public OpDef {
public:
    explicit AqMinMax(const char* name) : OpDef(name)
    {
        aq::DeclarePorts(*this, true);
        SetInferShape(aq::InferShape).SetInferDataType(aq::InferDataType);
        OpAICoreConfig plain = aq::AnyShapeConfig();
        OpAICoreConfig for310p = aq::AnyShapeConfig();
        aq::DeclarePorts(for310p, false);
        AICore().SetTiling(aq::Tiling);
        for (const char* soc : {"ascend950", "ascend910b", "ascend910_93"}) {
            AICore().AddConfig(soc, plain);
        }
        AICore().AddConfig("ascend310p", for310p);
    }
};

OP_ADD(AqMinMax);

}  // namespace ops
