#include "../op_kernel/common/float8.h"
#include "../op_kernel/grouped_dequant_tiling.h"
#include "common/dtype_rows.h"
#include "common/group_rows.h"
#include "common/shapes.h"

namespace aq {
namespace {

enum Input : size_t { Y, SCALE, GROUP_LIST };
enum Output : size_t { X };
enum Attribute : size_t { DST_TYPE, GROUP_LIST_TYPE };

ge::graphStatus ReadDstType(const gert::RuntimeAttrs& attrs, ge::DataType& type)
{
    const int64_t code = *attrs.GetInt(DST_TYPE);
    AQ_REQUIRE(code == ge::DT_FLOAT || code == ge::DT_FLOAT16 || code == ge::DT_BF16,
               "dst_type is %ld; it must be 0 (float32), 1 (float16) or 27 (bfloat16)", code);
    type = static_cast<ge::DataType>(code);
    return ge::GRAPH_SUCCESS;
}

// aclnn runs no inference, so the caller's output is checked here too.
ge::graphStatus ReadArguments(const gert::TilingContext& context, RowTiling& tiling)
{
    const gert::Shape& y = InputShape(context, Y);
    const gert::Shape& scale = InputShape(context, SCALE);
    const gert::Shape& list = InputShape(context, GROUP_LIST);
    const size_t rank = y.GetDimNum();
    AQ_REQUIRE(rank >= 2 && rank <= MAX_RANK, "y has rank %zu; it must be 2 to 8", rank);
    AQ_TRY(DescribeGroups(y, list, *context.GetAttrs()->GetInt(GROUP_LIST_TYPE), tiling.layout));
    const int64_t columns = y.GetDim(rank - 1);
    tiling.perGroup = scale == list;
    AQ_REQUIRE(tiling.perGroup || (rank == 2 && scale == gert::Shape({list.GetDim(0), columns})),
               "scale must have the shape [%ld] of group_list, or for y of rank 2 a row for each group",
               list.GetDim(0));
    AQ_REQUIRE(context.GetInputDesc(Y)->GetDataType() != ge::DT_INT4 || columns % 2 == 0,
               "y has %ld columns; int4 needs an even number", columns);
    AQ_REQUIRE(OutputShape(context, X) == y, "x must have the shape of y");
    ge::DataType type = ge::DT_UNDEFINED;
    AQ_TRY(ReadDstType(*context.GetAttrs(), type));
    const ge::DataType xType = context.GetOutputDesc(X)->GetDataType();
    AQ_REQUIRE(xType == type, "x has type %d, but dst_type is %d", xType, type);
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus Tiling(gert::TilingContext* context)
{
    constexpr int64_t WORD = sizeof(float);
    auto* tiling = context->GetTilingData<AqGroupedDequantTiling>();
    AQ_REQUIRE(tiling != nullptr, "the context has no room for the tiling data");
    AQ_TRY(ReadArguments(*context, tiling->rows));

    const int64_t xBytes = BytesOfReal(context->GetOutputDesc(X)->GetDataType());
    // Tiles of y and x. The careful piece, or the table for hifloat8, and under 1 KiB of small buffers.
    UbDemand demand = {DOUBLE_BUFFER * (1 + xBytes), CAREFUL_PIECE * WORD + 1024};
    static_assert(HIFLOAT8_TABLE_BYTES <= CAREFUL_PIECE * WORD);
    int64_t perScale = 0;
    if (!HasRegisterApi(*context)) {
        // The values, two words of scratch and a mask. float32 quotients go straight to x.
        demand.bytesPerElement += 3 * WORD + 1 + (xBytes < WORD ? WORD : 0);
        perScale = WORD;  // its significand
    }
    constexpr int64_t ELEMENTS_PER_START = 400;
    return SplitRows(*context, demand, perScale, context->GetInputDesc(SCALE)->GetDataType(), ELEMENTS_PER_START,
                     tiling->rows);
}

ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(X) = *context->GetInputShape(Y);
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferDataType(gert::InferDataTypeContext* context)
{
    ge::DataType type = ge::DT_UNDEFINED;
    AQ_TRY(ReadDstType(*context->GetAttrs(), type));
    return context->SetOutputDataType(X, type);
}

}  // namespace
}  // namespace aq

namespace ops {

class AqGroupedDequant : public OpDef {
public:
    explicit AqGroupedDequant(const char* name) : OpDef(name)
    {
        aq::DtypeRows rows;
        const auto floats = {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16};
        for (const ge::DataType y :
             {ge::DT_HIFLOAT8, ge::DT_FLOAT8_E5M2, ge::DT_FLOAT8_E4M3FN, ge::DT_INT8, ge::DT_INT4}) {
            for (const ge::DataType scale : floats) {
                // The scales that its quantizer takes.
                if (scale != ge::DT_FLOAT && y != ge::DT_INT8 && y != ge::DT_INT4) {
                    continue;
                }
                for (const ge::DataType x : floats) {
                    rows.Add({y, scale, ge::DT_INT64, x});
                    rows.Add({y, scale, ge::DT_INT32, x});
                }
            }
        }
        rows.Declare(Input("y"));
        rows.Declare(Input("scale"));
        rows.Declare(Input("group_list"));
        rows.Declare(Output("x"));
        Attr("dst_type").AttrType(OPTIONAL).Int(ge::DT_FLOAT);
        Attr("group_list_type").AttrType(OPTIONAL).Int(0);

        SetInferShape(aq::InferShape).SetInferDataType(aq::InferDataType);
        aq::AddGroupedSocs(AICore().SetTiling(aq::Tiling));
    }
};

OP_ADD(AqGroupedDequant);

}  // namespace ops
