#include "../op_kernel/group_quant_tiling.h"
#include "common/dtype_rows.h"
#include "common/shapes.h"
#include "common/split.h"

namespace aq {
namespace {

enum Input : size_t { X, SCALE, GROUP_INDEX, OFFSET };
enum Output : size_t { Y };
enum Attribute : size_t { DST_TYPE, GROUP_LIST_TYPE };

// Below MIN_SHARE, since in a small batch nearly every row brings a row of scales of its own.
constexpr int64_t MIN_RECTANGLE = 2048;
// The scales of narrow rows come this many at a time.
constexpr int64_t NARROW_SCALES = 2048;

constexpr int64_t RoundUp(int64_t value, int64_t unit) { return CeilDiv(value, unit) * unit; }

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
    AQ_TRY(DescribeGroups(x, list, *context.GetAttrs()->GetInt(GROUP_LIST_TYPE), tiling.layout));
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

// Whole rows make the longest copies, so the columns are cut only where that clearly lightens the busiest core.
ge::graphStatus SplitOverCores(gert::TilingContext& context, AqGroupQuantTiling& tiling)
{
    const int64_t available = platform_ascendc::PlatformAscendC(context.GetPlatformInfo()).GetCoreNumAiv();
    AQ_REQUIRE(available > 0, "the platform reports no vector cores");
    const int64_t rows = std::max<int64_t>(tiling.layout.rows, 1);
    const int64_t columns = std::max<int64_t>(tiling.layout.rowElements, 1);
    const int64_t cores = std::clamp<int64_t>(rows * columns / MIN_RECTANGLE, 1, available);
    tiling.coreRows = CeilDiv(rows, cores);
    tiling.coreColumns = columns;
    for (int64_t across = 2; across <= cores; ++across) {
        const int64_t height = CeilDiv(rows, cores / across);
        const int64_t width = RoundUp(CeilDiv(columns, across), SPLIT_UNIT);
        const int64_t best = tiling.coreRows * tiling.coreColumns;
        if (height * width < best - best / 8) {
            tiling.coreRows = height;
            tiling.coreColumns = width;
        }
    }
    tiling.coresAcross = static_cast<uint32_t>(CeilDiv(columns, tiling.coreColumns));
    return context.SetBlockDim(static_cast<uint32_t>(CeilDiv(rows, tiling.coreRows)) * tiling.coresAcross);
}

ge::graphStatus ChooseTiles(const gert::TilingContext& context, AqGroupQuantTiling& tiling)
{
    constexpr int64_t WORD = sizeof(float);
    const auto bytes = [&](Input input) { return context.GetInputDesc(input)->GetDataType() == ge::DT_FLOAT ? 4 : 2; };
    const bool narrow = tiling.layout.rowElements < ROW_UNIT;
    // Beside x and y: a narrow tile's scales, spread out. The tensor API also needs its products as float and as int16,
    // and each element's column.
    const int64_t scratch = HasRegisterApi(context) ? (narrow ? WORD : 0) : WORD + 2 + (narrow ? 2 * WORD : 0);
    const int64_t perElement = DOUBLE_BUFFER * (bytes(X) + 1) + scratch;
    const int64_t perScale = DOUBLE_BUFFER * bytes(SCALE) + (bytes(SCALE) < WORD ? WORD : 0);
    const int64_t room = UsableUbBytes(context) - GROUP_WINDOW * static_cast<int64_t>(sizeof(int64_t));
    // A strip leaves room for two rows.
    const int64_t widest = std::min(MAX_TILE, room / (2 * perElement + perScale) / SPLIT_UNIT * SPLIT_UNIT);
    AQ_REQUIRE(widest >= NARROW_SCALES, "a UB of %ld bytes is too small for one tile", UsableUbBytes(context));

    const int64_t strips = CeilDiv(tiling.coreColumns, widest);
    const int64_t columns = std::min(tiling.coreColumns, RoundUp(CeilDiv(tiling.coreColumns, strips), SPLIT_UNIT));
    const int64_t pitch = narrow ? columns : RoundUp(columns, ROW_UNIT);
    const int64_t scales = narrow ? NARROW_SCALES : pitch;
    const int64_t length = std::min(MAX_TILE, (room - scales * perScale) / perElement / ROW_UNIT * ROW_UNIT);
    // A copy holds the gap between its rows in 32 bits.
    const bool farApart = tiling.layout.rowElements > UINT32_MAX / WORD;
    tiling.tileRows = static_cast<uint32_t>(farApart ? 1 : std::min(tiling.coreRows, length / pitch));
    tiling.tileColumns = static_cast<uint32_t>(columns);
    tiling.tileLength = static_cast<uint32_t>(RoundUp(tiling.tileRows * pitch, ROW_UNIT));
    tiling.scaleLength = static_cast<uint32_t>(scales);
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus Tiling(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<AqGroupQuantTiling>();
    AQ_REQUIRE(tiling != nullptr, "the context has no room for the tiling data");
    AQ_TRY(ReadArguments(*context, *tiling));
    AQ_TRY(SplitOverCores(*context, *tiling));
    AQ_TRY(ChooseTiles(*context, *tiling));
    return NeedNoWorkspace(*context);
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
