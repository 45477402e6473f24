#include "../op_kernel/div_tiling.h"
#include "common/broadcast.h"
#include "common/precise.h"

namespace aq {
namespace {

ge::graphStatus Tiling(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<AqDivTiling>();
    AQ_REQUIRE(tiling != nullptr, "the context has no room for the tiling data");
    AQ_TRY(ChooseSequence(*context, AlgorithmsOf<Function::DIV>(), tiling->sequence));
    const int64_t bytes = BytesOfOperand(*context);
    return TileBroadcast(*context, {{bytes, bytes}, bytes, ScratchOf<Function::DIV>(*context)}, tiling->layout);
}

}  // namespace
}  // namespace aq

namespace ops {

class AqDiv : public OpDef {
public:
    explicit AqDiv(const char* name) : OpDef(name)
    {
        SetInferShape(aq::InferBroadcastShape);
        AICore().SetTiling(aq::Tiling);
        aq::DeclarePrecise(*this, {"x1", "x2"});
    }
};

OP_ADD(AqDiv);

}  // namespace ops
