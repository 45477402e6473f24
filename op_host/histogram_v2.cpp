#include "common/counting.h"
#include "common/dtype_rows.h"
#include "common/real_types.h"
#include "common/shapes.h"
#include "common/split.h"

namespace aq {
namespace {

enum Input : size_t { X, MIN, MAX };
enum Output : size_t { Y };
enum Attribute : size_t { BINS, Y_DTYPE };

// float32 holds every bin number up to here.
constexpr int64_t MAX_BINS = 1 << 24;

ge::graphStatus ReadBins(const gert::RuntimeAttrs& attrs, int64_t& bins)
{
    bins = *attrs.GetInt(BINS);
    AQ_REQUIRE(bins >= 1 && bins <= MAX_BINS, "bins is %ld; it must be 1 to %ld", bins, MAX_BINS);
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus ReadYType(const gert::RuntimeAttrs& attrs, ge::DataType& type)
{
    const int64_t code = *attrs.GetInt(Y_DTYPE);
    AQ_REQUIRE(code == ge::DT_INT32 || code == ge::DT_FLOAT, "y_dtype is %ld; it must be 3 (int32) or 0 (float32)",
               code);
    type = static_cast<ge::DataType>(code);
    return ge::GRAPH_SUCCESS;
}

// aclnn runs no inference, so the caller's output is checked here too.
ge::graphStatus CheckArguments(const gert::TilingContext& context, int64_t bins)
{
    AQ_TRY(RequireCountable("x", InputShape(context, X)));
    for (const Input bound : {MIN, MAX}) {
        const int64_t size = InputShape(context, bound).GetShapeSize();
        AQ_REQUIRE(size == 1, "%s has %ld elements; it must have one", bound == MIN ? "min" : "max", size);
    }
    AQ_REQUIRE(OutputShape(context, Y) == gert::Shape({bins}), "y must have the shape [%ld]", bins);
    ge::DataType type = ge::DT_UNDEFINED;
    AQ_TRY(ReadYType(*context.GetAttrs(), type));
    const ge::DataType yType = context.GetOutputDesc(Y)->GetDataType();
    AQ_REQUIRE(yType == type, "y has type %d, but y_dtype is %d", yType, type);
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus Tiling(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<AqHistogramV2Tiling>();
    AQ_REQUIRE(tiling != nullptr, "the context has no room for the tiling data");
    int64_t bins = 0;
    AQ_TRY(ReadBins(*context->GetAttrs(), bins));
    AQ_TRY(CheckArguments(*context, bins));
    // Finding a bin takes three words and a bit on the ascend910b.
    const bool lacksAtomics = IsAscend310p(*context);
    AQ_TRY(SplitForCounting(*context, bins, HasRegisterApi(*context) || lacksAtomics ? 0 : 13, *tiling));
    const int64_t counters = tiling->counters;
    ElementSplit& split = tiling->split;
    if (!lacksAtomics) {
        return AllowSyncAll(*context);
    }
    if (counters == 0) {
        split.perCore = std::max(split.perCore, split.total);
        AQ_TRY(context->SetBlockDim(1));
        AQ_TRY(context->SetNeedAtomic(true));
    }
    return AllowSyncAll(*context, BlocksOf(split) * (FLAG_BYTES + counters * sizeof(int32_t)));
}

ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    int64_t bins = 0;
    AQ_TRY(ReadBins(*context->GetAttrs(), bins));
    *context->GetOutputShape(Y) = gert::Shape({bins});
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferDataType(gert::InferDataTypeContext* context)
{
    ge::DataType type = ge::DT_UNDEFINED;
    AQ_TRY(ReadYType(*context->GetAttrs(), type));
    return context->SetOutputDataType(Y, type);
}

// On an OpDef, or on one SoC's config, which replaces a port as a whole and so must repeat InitValue.
template <typename Owner>
void DeclarePorts(Owner& owner, bool withBfloat16, bool withFloatCounts)
{
    DtypeRows rows;
    for (const bool wide : {false, true}) {
        for (const ge::DataType y : {ge::DT_INT32, ge::DT_FLOAT}) {
            for (const ge::DataType x : RealTypes(withBfloat16)) {
                const ge::DataType bound = wide ? WideType(x) : x;
                if ((!wide || bound != x) && (y == ge::DT_INT32 || (withFloatCounts && WideType(x) == y))) {
                    rows.Add({x, bound, bound, y});
                }
            }
        }
    }
    rows.Declare(owner.Input("x"));
    rows.Declare(owner.Input("min"));
    rows.Declare(owner.Input("max"));
    rows.Declare(owner.Output("y")).InitValue(0);
}

}  // namespace
}  // namespace aq

namespace ops {

class AqHistogramV2 : public OpDef {
public:
    explicit AqHistogramV2(const char* name) : OpDef(name)
    {
        aq::DeclarePorts(*this, true, false);
        Attr("bins").AttrType(OPTIONAL).Int(100);
        Attr("y_dtype").AttrType(OPTIONAL).Int(ge::DT_INT32);

        SetInferShape(aq::InferShape).SetInferDataType(aq::InferDataType);
        OpAICoreConfig plain = aq::AnyShapeConfig();
        OpAICoreConfig for950 = aq::AnyShapeConfig();
        OpAICoreConfig for310p = aq::AnyShapeConfig();
        aq::DeclarePorts(for950, true, true);
        aq::DeclarePorts(for310p, false, false);
        AICore().SetTiling(aq::Tiling);
        AICore().AddConfig("ascend950", for950);
        AICore().AddConfig("ascend910b", plain);
        AICore().AddConfig("ascend910_93", plain);
        AICore().AddConfig("ascend310p", for310p);
    }
};

OP_ADD(AqHistogramV2);

}  // namespace ops
