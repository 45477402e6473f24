#include "../op_kernel/group_quant_tiling.h"
#include "common/dtype_rows.h"
#include "common/group_rows.h"
#include "common/shapes.h"

namespace aq {
namespace {

enum Input : size_t { X, SCALE, GROUP_INDEX, OFFSET };
enum Output : size_t { Y };
enum Attribute : size_t { DST_TYPE, GROUP_LIST_TYPE };

ge::graphStatus ReadDstType(const gert::RuntimeAttrs& attrs, ge::DataType& type)
{
    const int64_t code = *attrs.GetInt(DST_TYPE);
    AQ_REQUIRE(code == ge::DT_INT8 || code == ge::DT_INT4, "dst_type is %ld; it must be 2 (int8) or 29 (int4)", code);
    type = static_cast<ge::DataType>(code);
    return ge::GRAPH_SUCCESS;
}

// aclnn runs no inference, and does not look at an optional input's type.
ge::graphStatus ReadArguments(const gert::TilingContext& context, AqGroupQuantTiling& tiling)
{
    const gert::Shape& x = InputShape(context, X);
    const gert::Shape& list = InputShape(context, GROUP_INDEX);
    AQ_REQUIRE(x.GetDimNum() == 2, "x has rank %zu; it must have rank 2", x.GetDimNum());
    AQ_TRY(DescribeGroups(x, list, *context.GetAttrs()->GetInt(GROUP_LIST_TYPE), tiling.rows.layout));
    const int64_t columns = x.GetDim(1);
    AQ_REQUIRE(InputShape(context, SCALE) == gert::Shape({list.GetDim(0), columns}),
               "scale must have the shape [%ld, %ld], a row for each group", list.GetDim(0), columns);
    AQ_REQUIRE(OutputShape(context, Y) == x, "y must have the shape of x");

    ge::DataType type = ge::DT_UNDEFINED;
    AQ_TRY(ReadDstType(*context.GetAttrs(), type));
    const ge::DataType yType = context.GetOutputDesc(Y)->GetDataType();
    AQ_REQUIRE(yType == type, "dst_type is %d, but y has type %d", type, yType);
    AQ_REQUIRE(type != ge::DT_INT4 || columns % 2 == 0, "x has %ld columns; int4 needs an even number", columns);

    const gert::StorageShape* offset = context.GetOptionalInputShape(OFFSET);
    tiling.hasOffset = offset != nullptr;
    if (offset != nullptr) {
        const int64_t size = offset->GetStorageShape().GetShapeSize();
        AQ_REQUIRE(size == 1, "offset has %ld elements; it must have one", size);
        AQ_REQUIRE(context.GetOptionalInputDesc(OFFSET)->GetDataType() == context.GetInputDesc(SCALE)->GetDataType(),
                   "offset must have the type of scale");
    }
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus Tiling(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<AqGroupQuantTiling>();
    AQ_REQUIRE(tiling != nullptr, "the context has no room for the tiling data");
    AQ_TRY(ReadArguments(*context, *tiling));
    // Beside x and y, the tensor API needs its products as float and as int16.
    const int64_t xBytes = BytesOfReal(context->GetInputDesc(X)->GetDataType());
    const UbDemand demand = {DOUBLE_BUFFER * (xBytes + 1) + (HasRegisterApi(*context) ? 0 : 6), 0};
    tiling->rows.perGroup = false;
    constexpr int64_t ELEMENTS_PER_START = 1900;
    return SplitRows(*context, demand, 0, context->GetInputDesc(SCALE)->GetDataType(), ELEMENTS_PER_START,
                     tiling->rows);
}

ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(Y) = *context->GetInputShape(X);
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferDataType(gert::InferDataTypeContext* context)
{
    ge::DataType type = ge::DT_UNDEFINED;
    AQ_TRY(ReadDstType(*context->GetAttrs(), type));
    return context->SetOutputDataType(Y, type);
}

}  // namespace
}  // namespace aq

namespace ops {

class AqGroupQuant : public OpDef {
public:
    explicit AqGroupQuant(const char* name) : OpDef(name)
    {
        aq::DtypeRows rows;
        const auto floats = {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16};
        for (const ge::DataType y : {ge::DT_INT8, ge::DT_INT4}) {
            for (const ge::DataType index : {ge::DT_INT32, ge::DT_INT64}) {
                for (const ge::DataType scale : floats) {
                    for (const ge::DataType x : floats) {
                        rows.Add({x, scale, index, scale, y});
                    }
                }
            }
        }
        rows.Declare(Input("x"));
        rows.Declare(Input("scale"));
        rows.Declare(Input("group_index"));
        rows.Declare(Input("offset"), OPTIONAL);
        rows.Declare(Output("y"));
        Attr("dst_type").AttrType(OPTIONAL).Int(ge::DT_INT8);
        Attr("group_list_type").AttrType(OPTIONAL).Int(0);

        SetInferShape(aq::InferShape).SetInferDataType(aq::InferDataType);
        aq::AddGroupedSocs(AICore().SetTiling(aq::Tiling));
    }
};

OP_ADD(AqGroupQuant);

}  // namespace ops
