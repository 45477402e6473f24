// The host side of the eight unary functions, and what Div shares with them.
#ifndef AQ_OP_HOST_COMMON_PRECISE_H
#define AQ_OP_HOST_COMMON_PRECISE_H

#include <cstring>
#include <string>

#include "../../op_kernel/precise_tiling.h"
#include "dtype_rows.h"
#include "shapes.h"
#include "split.h"

namespace aq {

struct Algorithm {
    const char* name;  // CANN's, in lower case
    Sequence sequence;
    bool correctlyRounded;
};

template <Function function>
std::vector<Algorithm> AlgorithmsOf()
{
    // Div's instruction is within a step. The sequences that CANN builds from two are not.
    constexpr bool COMPOSITE = HAS_FLUSHING_SEQUENCE<function> && function != Function::DIV;
    std::vector<Algorithm> algorithms = {
        {"intrinsic", SEQUENCE_HARDWARE, false},
        {"precision_1ulp_ftz_true", COMPOSITE ? SEQUENCE_FLUSHING : SEQUENCE_HARDWARE, false},
        {"precision_1ulp_ftz_false", SEQUENCE_KEEPING, false},
    };
    if (function == Function::DIV) {
        algorithms.push_back({"diff_compensation", SEQUENCE_FLUSHING, true});
        algorithms.push_back({"precision_0ulp_ftz_true", SEQUENCE_FLUSHING, true});
        algorithms.push_back({"precision_0ulp_ftz_false", SEQUENCE_KEEPING, true});
    } else if (function == Function::SQRT || function == Function::RSQRT) {
        algorithms.push_back({"fast_inverse", SEQUENCE_KEEPING, true});
        algorithms.push_back({"precision_0ulp_ftz_false", SEQUENCE_KEEPING, true});
    }
    return algorithms;
}

inline int64_t BytesOfOperand(const gert::TilingContext& context)
{
    return context.GetInputDesc(0)->GetDataType() == ge::DT_FLOAT16 ? 2 : 4;
}

inline ge::graphStatus ChooseSequence(const gert::TilingContext& context, const std::vector<Algorithm>& algorithms,
                                      uint32_t& sequence)
{
    const char* algo = context.GetAttrs()->GetStr(0);
    AQ_REQUIRE(algo != nullptr, "algo is missing");
    std::string offered;
    for (const Algorithm& each : algorithms) {
        const bool keepsItsBound = HasRegisterApi(context) || &each == &algorithms.front() ||
                                   (BytesOfOperand(context) == 2 && !each.correctlyRounded);
        if (keepsItsBound && std::strcmp(algo, each.name) == 0) {
            sequence = each.sequence;
            return ge::GRAPH_SUCCESS;
        }
        offered += keepsItsBound ? (offered.empty() ? "" : ", ") + std::string(each.name) : "";
    }
    ASC_CPU_LOG_ERROR("algo is %s; for this type on this SoC it must be one of %s", algo, offered.c_str());
    return ge::GRAPH_FAILED;
}

template <Function function>
UbDemand ScratchOf(const gert::TilingContext& context)
{
    return {HasRegisterApi(context) ? 0 : TENSOR_SCRATCH_BYTES<function>, 0};
}

template <Function function>
ge::graphStatus TileUnary(gert::TilingContext* context)
{
    constexpr int64_t MAX_TILE_BYTES = 32768;
    auto* tiling = context->GetTilingData<AqUnaryTiling>();
    AQ_REQUIRE(tiling != nullptr, "the context has no room for the tiling data");
    const gert::Shape& x = InputShape(*context, 0);
    AQ_REQUIRE(x.GetDimNum() <= MAX_RANK, "x has rank %zu; it must be at most 8", x.GetDimNum());
    AQ_REQUIRE(OutputShape(*context, 0) == x, "y must have the shape of x");
    AQ_TRY(ChooseSequence(*context, AlgorithmsOf<function>(), tiling->sequence));
    const int64_t bytes = BytesOfOperand(*context);
    const int64_t perElement = 2 * DOUBLE_BUFFER * bytes + ScratchOf<function>(*context).bytesPerElement;
    tiling->bypassesCache = x.GetShapeSize() >= LARGE_INPUT / bytes;
    AQ_TRY(SplitElements(*context, x.GetShapeSize(), {perElement, 0}, tiling->split));
    tiling->split.tile = std::min(tiling->split.tile, static_cast<uint32_t>(MAX_TILE_BYTES / bytes));
    return ge::GRAPH_SUCCESS;
}

inline ge::graphStatus InferSameShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

inline ge::graphStatus InferSameType(gert::InferDataTypeContext* context)
{
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}

// All but the shape inference and the tiling.
inline void DeclarePrecise(ops::OpDef& def, std::initializer_list<const char*> inputs)
{
    DtypeRows rows;
    for (const ge::DataType type : {ge::DT_FLOAT, ge::DT_FLOAT16}) {
        rows.Add(std::vector<ge::DataType>(inputs.size() + 1, type));
    }
    for (const char* input : inputs) {
        rows.Declare(def.Input(input));
    }
    rows.Declare(def.Output("y"));
    def.Attr("algo").AttrType(ops::OPTIONAL).String("intrinsic");
    def.SetInferDataType(InferSameType);
    ops::OpAICoreConfig config = AnyShapeConfig();
    for (const char* soc : {"ascend950", "ascend910b", "ascend910_93"}) {
        def.AICore().AddConfig(soc, config);
    }
}

template <Function function>
class UnaryDef : public ops::OpDef {
public:
    explicit UnaryDef(const char* name) : OpDef(name)
    {
        SetInferShape(InferSameShape);
        AICore().SetTiling(TileUnary<function>);
        DeclarePrecise(*this, {"x"});
    }
};

}  // namespace aq

#endif
