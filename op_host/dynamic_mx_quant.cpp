#include "common/block_tiles.h"

namespace aq {
namespace {

enum Input : size_t { X, GROUP_INDEX };
enum Output : size_t { Y, MXSCALE };
enum Attribute : size_t { AXIS, DST_TYPE, SCALE_ALG, GROUP_LIST_TYPE };

ge::graphStatus Describe(Outputs outputs)
{
    const gert::Shape x = outputs.ShapeOfInput(X);
    const gert::Shape* list = outputs.ShapeOfOptionalInput(GROUP_INDEX);
    Block block;
    AQ_TRY(ReadMxAxis(outputs.IntAttribute(AXIS), x, list != nullptr, block));
    AQ_TRY(DescribeQuantized(outputs, x, block, DST_TYPE, "mxscale", list));
    return outputs.SetType(MXSCALE, ge::DT_FLOAT8_E8M0);
}

ge::graphStatus Tile(gert::TilingContext& context, AqDynamicMxQuantTiling& tiling)
{
    tiling = {};
    BlockTiling& blocks = tiling.blocks;
    AQ_TRY(Describe(Outputs(context)));
    AQ_TRY(ReadOptionalList(context, GROUP_INDEX, GROUP_LIST_TYPE, blocks));
    AQ_TRY(ReadMxAxis(*context.GetAttrs()->GetInt(AXIS), InputShape(context, X), blocks.groups > 0, blocks.block));
    const int64_t algorithm = *context.GetAttrs()->GetInt(SCALE_ALG);
    AQ_REQUIRE(algorithm == 0 || algorithm == 1, "scale_alg is %ld; it must be 0 (floor) or 1 (ceil)", algorithm);
    blocks.rule = algorithm == 0 ? ScaleRule::FLOOR : ScaleRule::CEIL;
    return SplitQuantizer(context, blocks);
}

}  // namespace
}  // namespace aq

namespace ops {

class AqDynamicMxQuant : public OpDef {
public:
    explicit AqDynamicMxQuant(const char* name) : OpDef(name)
    {
        aq::DtypeRows rows;
        rows.AddEvery({aq::Floats(), {ge::DT_INT64}, aq::FormatsFor(aq::Block::MX_ROW), {ge::DT_FLOAT8_E8M0}});
        rows.Declare(*this, {"x", "group_index"}, {"y", "mxscale"});
        Input("group_index").ParamType(OPTIONAL);
        Attr("axis").AttrType(OPTIONAL).Int(-1);
        Attr("dst_type").AttrType(OPTIONAL).Int(ge::DT_FLOAT8_E4M3FN);
        Attr("scale_alg").AttrType(OPTIONAL).Int(1);
        Attr("group_list_type").AttrType(OPTIONAL).Int(0);
        aq::Implement<aq::Describe, aq::Tile>(*this);
        aq::AddSocs(*this);
    }
};

OP_ADD(AqDynamicMxQuant);

}  // namespace ops
