#include "common/block_tiles.h"

namespace aq {
namespace {

enum Input : size_t { X };
enum Output : size_t { Y, SCALE };
enum Attribute : size_t { DST_TYPE, SCALE_TYPE };

ge::graphStatus Describe(Outputs outputs)
{
    AQ_TRY(DescribeQuantized(outputs, outputs.ShapeOfInput(X), Block::TOKEN, DST_TYPE, "scale"));
    return outputs.ChooseType(SCALE, "scale", SCALE_TYPE, "scale_type", FloatDescales());
}

ge::graphStatus Tile(gert::TilingContext& context, AqDynamicQuantTiling& tiling)
{
    AQ_TRY(Describe(Outputs(context)));
    tiling = {};
    tiling.blocks.block = Block::TOKEN;
    tiling.blocks.rule = ScaleRule::QUOTIENT;
    return SplitQuantizer(context, tiling.blocks);
}

}  // namespace
}  // namespace aq

namespace ops {

class AqDynamicQuant : public OpDef {
public:
    explicit AqDynamicQuant(const char* name) : OpDef(name)
    {
        aq::DtypeRows rows;
        rows.AddEvery({aq::Floats(), aq::FormatsFor(aq::Block::TOKEN), aq::FloatDescales()});
        rows.Declare(*this, {"x"}, {"y", "scale"});
        Attr("dst_type").AttrType(OPTIONAL).Int(ge::DT_INT8);
        Attr("scale_type").AttrType(OPTIONAL).Int(ge::DT_FLOAT);
        aq::Implement<aq::Describe, aq::Tile>(*this);
        aq::AddSocs(*this);
    }
};

OP_ADD(AqDynamicQuant);

}  // namespace ops
