#include "common/block_tiles.h"

namespace aq {
namespace {

enum Input : size_t { Y, SCALE };
enum Output : size_t { X };
enum Attribute : size_t { DST_TYPE, ROW_BLOCK_SIZE, COL_BLOCK_SIZE };

ge::graphStatus Describe(Outputs outputs)
{
    AQ_TRY(outputs.SetShape(X, "x", outputs.ShapeOfInput(Y), "of y"));
    return outputs.ChooseType(X, "x", DST_TYPE, "dst_type", Floats());
}

ge::graphStatus Tile(gert::TilingContext& context, AqBlockDequantTiling& tiling)
{
    const int64_t rows = *context.GetAttrs()->GetInt(ROW_BLOCK_SIZE);
    const int64_t columns = *context.GetAttrs()->GetInt(COL_BLOCK_SIZE);
    tiling = {};
    tiling.blocks.block = Block::TOKEN;
    if (rows != 1 || columns != 0) {
        AQ_TRY(ReadBlock(rows, columns, tiling.blocks.block));
    }
    AQ_TRY(RequireDescales(context, tiling.blocks.block, "scale"));
    AQ_TRY(Describe(Outputs(context)));
    return SplitDequantizer(context, tiling.blocks);
}

}  // namespace
}  // namespace aq

namespace ops {

class AqBlockDequant : public OpDef {
public:
    explicit AqBlockDequant(const char* name) : OpDef(name)
    {
        aq::DtypeRows rows;
        rows.AddEvery({aq::FormatsFor(aq::Block::TOKEN), aq::FloatDescales(), aq::Floats()});
        rows.Declare(*this, {"y", "scale"}, {"x"});
        Attr("dst_type").AttrType(OPTIONAL).Int(ge::DT_FLOAT);
        Attr("row_block_size").AttrType(OPTIONAL).Int(1);
        Attr("col_block_size").AttrType(OPTIONAL).Int(0);
        aq::Implement<aq::Describe, aq::Tile>(*this);
        aq::AddSocs(*this);
    }
};

OP_ADD(AqBlockDequant);

}  // namespace ops
