#include "common/block_tiles.h"

namespace aq {
namespace {

enum Input : size_t { Y, MXSCALE, GROUP_INDEX };
enum Output : size_t { X };
enum Attribute : size_t { AXIS, DST_TYPE, GROUP_LIST_TYPE };

ge::graphStatus Describe(Outputs outputs)
{
    AQ_TRY(outputs.SetShape(X, "x", outputs.ShapeOfInput(Y), "of y"));
    return outputs.ChooseType(X, "x", DST_TYPE, "dst_type", Floats());
}

ge::graphStatus Tile(gert::TilingContext& context, AqMxDequantTiling& tiling)
{
    const gert::Shape* list = Outputs(context).ShapeOfOptionalInput(GROUP_INDEX);
    tiling = {};
    BlockTiling& blocks = tiling.blocks;
    AQ_TRY(ReadMxAxis(*context.GetAttrs()->GetInt(AXIS), InputShape(context, Y), list != nullptr, blocks.block));
    AQ_TRY(ReadOptionalList(context, GROUP_INDEX, GROUP_LIST_TYPE, blocks));
    AQ_TRY(RequireDescales(context, blocks.block, "mxscale", list));
    AQ_TRY(Describe(Outputs(context)));
    return SplitDequantizer(context, blocks);
}

}  // namespace
}  // namespace aq

namespace ops {

class AqMxDequant : public OpDef {
public:
    explicit AqMxDequant(const char* name) : OpDef(name)
    {
        aq::DtypeRows rows;
        rows.AddEvery({aq::FormatsFor(aq::Block::MX_ROW), {ge::DT_FLOAT8_E8M0}, {ge::DT_INT64}, aq::Floats()});
        rows.Declare(*this, {"y", "mxscale", "group_index"}, {"x"});
        Input("group_index").ParamType(OPTIONAL);
        Attr("axis").AttrType(OPTIONAL).Int(-1);
        Attr("dst_type").AttrType(OPTIONAL).Int(ge::DT_FLOAT);
        Attr("group_list_type").AttrType(OPTIONAL).Int(0);
        aq::Implement<aq::Describe, aq::Tile>(*this);
        aq::AddSocs(*this);
    }
};

OP_ADD(AqMxDequant);

}  // namespace ops
