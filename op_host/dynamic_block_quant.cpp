#include "common/block_tiles.h"

namespace aq {
namespace {

enum Input : size_t { X };
enum Output : size_t { Y, SCALE };
enum Attribute : size_t { DST_TYPE, ROW_BLOCK_SIZE, COL_BLOCK_SIZE, POWER_OF_TWO };

ge::graphStatus FindBlock(const Outputs& outputs, Block& block)
{
    return ReadBlock(outputs.IntAttribute(ROW_BLOCK_SIZE), outputs.IntAttribute(COL_BLOCK_SIZE), block);
}

ge::graphStatus Describe(Outputs outputs)
{
    Block block;
    AQ_TRY(FindBlock(outputs, block));
    AQ_TRY(DescribeQuantized(outputs, outputs.ShapeOfInput(X), block, DST_TYPE, "scale"));
    return outputs.SetType(SCALE, ge::DT_FLOAT);
}

ge::graphStatus Tile(gert::TilingContext& context, AqDynamicBlockQuantTiling& tiling)
{
    AQ_TRY(Describe(Outputs(context)));
    tiling = {};
    AQ_TRY(FindBlock(Outputs(context), tiling.blocks.block));
    tiling.blocks.rule = *context.GetAttrs()->GetBool(POWER_OF_TWO) ? ScaleRule::CEIL : ScaleRule::QUOTIENT;
    return SplitQuantizer(context, tiling.blocks);
}

}  // namespace
}  // namespace aq

namespace ops {

class AqDynamicBlockQuant : public OpDef {
public:
    explicit AqDynamicBlockQuant(const char* name) : OpDef(name)
    {
        aq::DtypeRows rows;
        rows.AddEvery({aq::Floats(), aq::FormatsFor(aq::Block::ROW), {ge::DT_FLOAT}});
        rows.Declare(*this, {"x"}, {"y", "scale"});
        Attr("dst_type").AttrType(OPTIONAL).Int(ge::DT_FLOAT8_E4M3FN);
        Attr("row_block_size").AttrType(OPTIONAL).Int(1);
        Attr("col_block_size").AttrType(OPTIONAL).Int(128);
        Attr("power_of_two").AttrType(OPTIONAL).Bool(false);
        aq::Implement<aq::Describe, aq::Tile>(*this);
        aq::AddSocs(*this);
    }
};

OP_ADD(AqDynamicBlockQuant);

}  // namespace ops
