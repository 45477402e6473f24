#include "common/block_tiles.h"

namespace aq {
namespace {

enum Input : size_t { X, GROUP_INDEX };
enum Output : size_t { Y, SCALE };
enum Attribute : size_t { DST_TYPE, QUANT_MODE, CLAMP_LIMIT, GLU_ALPHA, GLU_BIAS, GROUP_LIST_TYPE };

ge::graphStatus FindBlock(const Outputs& outputs, Block& block)
{
    const std::string mode = outputs.StringAttribute(QUANT_MODE);
    AQ_REQUIRE(mode == "token" || mode == "block" || mode == "mx", "quant_mode is %s; it must be token, block or mx",
               mode.c_str());
    block = mode == "token" ? Block::TOKEN : mode == "block" ? Block::ROW : Block::MX_ROW;
    return ge::GRAPH_SUCCESS;
}

ge::DataType DescaleType(Block block) { return block == Block::MX_ROW ? ge::DT_FLOAT8_E8M0 : ge::DT_FLOAT; }

ge::graphStatus Describe(Outputs outputs)
{
    gert::Shape shape = outputs.ShapeOfInput(X);
    if (!HasUnknownRank(shape)) {
        AQ_REQUIRE(shape.GetDimNum() == 2, "x has rank %zu; it must have rank 2", shape.GetDimNum());
        const int64_t columns = shape.GetDim(1);
        AQ_REQUIRE(columns == UNKNOWN_DIM || columns % 2 == 0, "x has %ld columns; it needs two equal halves", columns);
        shape = {shape.GetDim(0), columns == UNKNOWN_DIM ? columns : columns / 2};
    }
    Block block;
    AQ_TRY(FindBlock(outputs, block));
    AQ_TRY(DescribeQuantized(outputs, shape, block, DST_TYPE, "scale"));
    return outputs.SetType(SCALE, DescaleType(block));
}

ge::graphStatus Tile(gert::TilingContext& context, AqSwigluQuantTiling& tiling)
{
    tiling = {};
    BlockTiling& blocks = tiling.blocks;
    AQ_TRY(Describe(Outputs(context)));
    AQ_TRY(FindBlock(Outputs(context), blocks.block));
    AQ_REQUIRE(context.GetOutputDesc(SCALE)->GetDataType() == DescaleType(blocks.block),
               "scale must be float8_e8m0 for quant_mode mx, and else float32");
    AQ_TRY(ReadOptionalList(context, GROUP_INDEX, GROUP_LIST_TYPE, blocks));
    const gert::RuntimeAttrs& attrs = *context.GetAttrs();
    const Activation activation = {*attrs.GetFloat(CLAMP_LIMIT), *attrs.GetFloat(GLU_ALPHA), *attrs.GetFloat(GLU_BIAS)};
    AQ_REQUIRE(!std::isnan(activation.limit), "clamp_limit is NaN");
    AQ_REQUIRE(std::isfinite(activation.alpha) && std::isfinite(activation.bias),
               "glu_alpha and glu_bias are %g and %g; they must be finite", activation.alpha, activation.bias);
    // The tensor API skips a bias of zero. Adding -0.0 changes nothing either, so all SoCs agree on a zero's sign.
    tiling.activation = {activation.limit, activation.alpha, activation.bias == 0.0f ? -0.0f : activation.bias};
    const bool isFloat4 = context.GetOutputDesc(Y)->GetDataType() == ge::DT_FLOAT4_E2M1;
    blocks.rule = blocks.block != Block::MX_ROW ? ScaleRule::QUOTIENT : isFloat4 ? ScaleRule::FLOOR : ScaleRule::CEIL;
    return SplitQuantizer(context, blocks, true);
}

}  // namespace
}  // namespace aq

namespace ops {

class AqSwigluQuant : public OpDef {
public:
    explicit AqSwigluQuant(const char* name) : OpDef(name)
    {
        aq::DtypeRows rows;
        for (const aq::Block block : {aq::Block::TOKEN, aq::Block::MX_ROW}) {
            rows.AddEvery({aq::Floats(), {ge::DT_INT64}, aq::FormatsFor(block), {aq::DescaleType(block)}});
        }
        rows.Declare(*this, {"x", "group_index"}, {"y", "scale"});
        Input("group_index").ParamType(OPTIONAL);
        Attr("dst_type").AttrType(OPTIONAL).Int(ge::DT_INT8);
        Attr("quant_mode").AttrType(OPTIONAL).String("token");
        Attr("clamp_limit").AttrType(OPTIONAL).Float(-1.0f);
        Attr("glu_alpha").AttrType(OPTIONAL).Float(1.0f);
        Attr("glu_bias").AttrType(OPTIONAL).Float(0.0f);
        Attr("group_list_type").AttrType(OPTIONAL).Int(0);
        aq::Implement<aq::Describe, aq::Tile>(*this);
        aq::AddSocs(*this);
    }
};

OP_ADD(AqSwigluQuant);

}  // namespace ops
