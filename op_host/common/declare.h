// The parts of an OpDef that operators share.
#pragma once

#include "outputs.h"

namespace aq {

using Names = std::vector<const char*>;

// An OpDef lists dtypes by port, and entry i of every port is one kernel. This takes them a kernel at a time.
class DtypeRows {
public:
    // All of a row's ports have one format.
    void Add(Types row, ge::Format format = ge::FORMAT_ND)
    {
        rows_.push_back(std::move(row));
        formats_.push_back(format);
    }

    // A row for every choice of a type for each port.
    void AddEvery(const std::vector<Types>& ports, Types row = {})
    {
        if (row.size() == ports.size()) {
            return Add(row);
        }
        for (const ge::DataType type : ports[row.size()]) {
            row.push_back(type);
            AddEvery(ports, row);
            row.pop_back();
        }
    }

    // On an OpDef, or on one SoC's config. A row has the inputs' types and then the outputs'.
    template <typename Owner>
    void Declare(Owner& owner, const Names& inputs, const Names& outputs) const
    {
        for (size_t index = 0; index < inputs.size() + outputs.size(); ++index) {
            Types column;
            for (const Types& row : rows_) {
                column.push_back(row.at(index));
            }
            ops::OpParamDef& port =
                index < inputs.size() ? owner.Input(inputs[index]) : owner.Output(outputs[index - inputs.size()]);
            port.ParamType(ops::REQUIRED).DataType(column).Format(formats_).UnknownShapeFormat(formats_);
        }
    }

private:
    std::vector<Types> rows_;
    std::vector<ge::Format> formats_;
};

// Functions, since OP_ADD runs before main.
inline Types Floats() { return {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16}; }
inline Types Floats8() { return {ge::DT_HIFLOAT8, ge::DT_FLOAT8_E5M2, ge::DT_FLOAT8_E4M3FN}; }

inline Types operator+(Types first, const Types& second)
{
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

// One binary per dtype row serves every shape. The graph compiler may not swap a float32 row for a float16 one.
inline ops::OpAICoreConfig AnyShapeConfig()
{
    ops::OpAICoreConfig config;
    config.DynamicCompileStaticFlag(true)
        .DynamicFormatFlag(false)
        .DynamicRankSupportFlag(true)
        .DynamicShapeSupportFlag(true)
        .NeedCheckSupportFlag(false)
        .PrecisionReduceFlag(false);
    return config;
}

// Most operators leave out the ascend310p, which lacks the others' copies and atomics.
inline void AddSocs(ops::OpDef& def, const Names& socs = {"ascend950", "ascend910b", "ascend910_93"},
                    ops::OpAICoreConfig config = AnyShapeConfig())
{
    for (const char* soc : socs) {
        def.AICore().AddConfig(soc, config);
    }
}

// A kernel has no workspace unless `tile` asks for one.
template <typename Data>
ge::graphStatus RunTiling(gert::TilingContext& context, ge::graphStatus (*tile)(gert::TilingContext&, Data&))
{
    Data* data = context.GetTilingData<Data>();
    size_t* workspace = context.GetWorkspaceSizes(1);
    AQ_REQUIRE(data != nullptr && workspace != nullptr, "the context has no room for the tiling data");
    workspace[0] = 0;
    return tile(context, *data);
}

template <auto tile>
ge::graphStatus Tiling(gert::TilingContext* context)
{
    return RunTiling(*context, tile);
}

// `tile` takes the context and the kernel's tiling struct. Once it has checked the inputs, it must call `describe`.
template <Description describe, auto tile>
void Implement(ops::OpDef& def)
{
    def.SetInferShape(Infer<describe, gert::InferShapeContext>);
    def.SetInferDataType(Infer<describe, gert::InferDataTypeContext>);
    def.AICore().SetTiling(Tiling<tile>);
}

}  // namespace aq
