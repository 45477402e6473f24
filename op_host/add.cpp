#include "../op_kernel/add_tiling.h"
#include "common/broadcast.h"
#include "common/dtype_rows.h"

namespace aq {
namespace {

enum Input : size_t { X1, X2 };
enum Output : size_t { Y };

struct Element {
    ge::DataType type;
    int64_t scratch;  // bytes for each element, on the SoCs whose vector unit has no such addition
};

constexpr Element ELEMENTS[] = {{ge::DT_FLOAT, 0}, {ge::DT_FLOAT16, 0},   {ge::DT_BF16, 8},     {ge::DT_INT8, 4},
                                {ge::DT_UINT8, 4}, {ge::DT_INT16, 0},     {ge::DT_INT32, 0},    {ge::DT_INT64, 24},
                                {ge::DT_BOOL, 2},  {ge::DT_COMPLEX32, 0}, {ge::DT_COMPLEX64, 0}};

// The dtype rows let no other type reach tiling.
const Element& ElementOf(ge::DataType type)
{
    return *std::find_if(std::begin(ELEMENTS), std::end(ELEMENTS) - 1,
                         [type](const Element& each) { return each.type == type; });
}

bool WidensToFloat(ge::DataType type) { return type == ge::DT_FLOAT16 || type == ge::DT_BF16; }

ge::graphStatus Tiling(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<AqAddTiling>();
    AQ_REQUIRE(tiling != nullptr, "the context has no room for the tiling data");
    const auto bytesOf = [&](Input input) {
        return ge::GetSizeByDataType(context->GetInputDesc(input)->GetDataType());
    };
    const Element& y = ElementOf(context->GetOutputDesc(Y)->GetDataType());
    const UbDemand scratch = {HasRegisterApi(*context) ? 0 : y.scratch, 0};
    AQ_TRY(NeedNoWorkspace(*context));
    return TileBroadcast(*context, {{bytesOf(X1), bytesOf(X2)}, ge::GetSizeByDataType(y.type), scratch},
                         tiling->layout);
}

ge::graphStatus InferDataType(gert::InferDataTypeContext* context)
{
    const ge::DataType x1 = context->GetInputDataType(X1);
    const ge::DataType x2 = context->GetInputDataType(X2);
    const bool mixed = (x1 == ge::DT_FLOAT && WidensToFloat(x2)) || (x2 == ge::DT_FLOAT && WidensToFloat(x1));
    AQ_REQUIRE(x1 == x2 || mixed, "x1 has type %d and x2 has type %d; only float16 or bfloat16 may meet float32", x1,
               x2);
    return context->SetOutputDataType(Y, mixed ? ge::DT_FLOAT : x1);
}

template <typename Owner>
void DeclarePorts(Owner& owner, bool withBfloat16)
{
    DtypeRows rows;
    for (const Element& element : ELEMENTS) {
        const ge::DataType type = element.type;
        if (type == ge::DT_BF16 && !withBfloat16) {
            continue;
        }
        rows.Add({type, type, type});
        if (WidensToFloat(type)) {
            rows.Add({type, ge::DT_FLOAT, ge::DT_FLOAT});
            rows.Add({ge::DT_FLOAT, type, ge::DT_FLOAT});
        }
    }
    rows.Declare(owner.Input("x1"));
    rows.Declare(owner.Input("x2"));
    rows.Declare(owner.Output("y"));
}

}  // namespace
}  // namespace aq

namespace ops {

class AqAdd : public OpDef {
public:
    explicit AqAdd(const char* name) : OpDef(name)
    {
        aq::DeclarePorts(*this, true);
        SetInferShape(aq::InferBroadcastShape).SetInferDataType(aq::InferDataType);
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

OP_ADD(AqAdd);

}  // namespace ops
