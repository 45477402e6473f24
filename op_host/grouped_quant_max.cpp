#include "../op_kernel/ops/grouped/tiling.h"
#include "common/declare.h"
#include "common/group_tiles.h"

namespace aq {
namespace {

enum Input : size_t { X, SCALE, GROUP_LIST };
enum Output : size_t { Y, AMAX };
enum Attribute : size_t { ROUND_MODE, DST_TYPE, GROUP_LIST_TYPE };

ge::graphStatus Describe(Outputs outputs)
{
    int64_t scales = 0;
    int64_t groups = 0;
    AQ_TRY(CountGroups("scale", outputs.ShapeOfInput(SCALE), scales));
    AQ_TRY(CountGroups("group_list", outputs.ShapeOfInput(GROUP_LIST), groups));
    AQ_REQUIRE(scales == groups || scales == UNKNOWN_DIM || groups == UNKNOWN_DIM,
               "scale has %ld entries and group_list has %ld", scales, groups);
    AQ_TRY(outputs.SetShape(Y, "y", outputs.ShapeOfInput(X), "of x"));
    AQ_TRY(outputs.SetShape(AMAX, "amax", {std::max(scales, groups)}));
    AQ_TRY(outputs.ChooseType(Y, "y", DST_TYPE, "dst_type", Floats8()));
    return outputs.SetType(AMAX, outputs.TypeOfInput(X));
}

ge::graphStatus Tile(gert::TilingContext& context, AqGroupedQuantMaxTiling& tiling)
{
    const gert::Shape& x = InputShape(context, X);
    const gert::Shape& list = InputShape(context, GROUP_LIST);
    AQ_TRY(RequireRank("x", x, 2));
    AQ_TRY(ReadGroups(x, list, *context.GetAttrs()->GetInt(GROUP_LIST_TYPE), tiling.groups.layout));
    AQ_REQUIRE(InputShape(context, SCALE) == list, "scale must have the shape [%ld] of group_list", list.GetDim(0));
    AQ_TRY(Describe(Outputs(context)));

    const bool isHifloat8 = context.GetOutputDesc(Y)->GetDataType() == ge::DT_HIFLOAT8;
    const std::string mode = context.GetAttrs()->GetStr(ROUND_MODE);
    tiling.hybrid = mode == "hybrid";
    AQ_REQUIRE(isHifloat8 ? tiling.hybrid || mode == "round" : mode == "rint", "round_mode is %s; %s", mode.c_str(),
               isHifloat8 ? "hifloat8 takes round or hybrid" : "the FP8 types take rint");

    const UbNeed encoder = isHifloat8 && !HasRegisterApi(context) ? Hifloat8EncoderUb(tiling.hybrid) : UbNeed{};
    const int64_t elementsPerStart = isHifloat8 ? 500 : 1500;
    return SplitGroupTiles(context, QueuesUb(1) + encoder + UbNeed{0, GROUP_SCALES_BYTES}, elementsPerStart,
                           tiling.groups);
}

}  // namespace
}  // namespace aq

namespace ops {

class AqGroupedQuantMax : public OpDef {
public:
    explicit AqGroupedQuantMax(const char* name) : OpDef(name)
    {
        aq::DtypeRows rows;
        for (const ge::DataType list : {ge::DT_INT64, ge::DT_INT32}) {
            for (const ge::DataType x : aq::Floats()) {
                for (const ge::DataType y : aq::Floats8()) {
                    rows.Add({x, ge::DT_FLOAT, list, y, x});
                }
            }
        }
        rows.Declare(*this, {"x", "scale", "group_list"}, {"y", "amax"});
        Attr("round_mode").AttrType(OPTIONAL).String("rint");
        Attr("dst_type").AttrType(OPTIONAL).Int(ge::DT_FLOAT8_E5M2);
        Attr("group_list_type").AttrType(OPTIONAL).Int(0);
        aq::Implement<aq::Describe, aq::Tile>(*this);
        aq::AddSocs(*this);
    }
};

OP_ADD(AqGroupedQuantMax);

}  // namespace ops
