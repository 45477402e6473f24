#ifndef AQ_OP_HOST_COMMON_DTYPE_ROWS_H
#define AQ_OP_HOST_COMMON_DTYPE_ROWS_H

#include <vector>

#include "register/op_def_registry.h"

namespace aq {

// An OpDef lists dtypes by port, and entry i of every port is one kernel. This takes them a kernel at a time.
class DtypeRows {
public:
    // All of a row's ports have one format.
    void Add(std::vector<ge::DataType> row, ge::Format format = ge::FORMAT_ND)
    {
        rows_.push_back(std::move(row));
        formats_.push_back(format);
    }

    // Gives a port the next column.
    ops::OpParamDef& Declare(ops::OpParamDef& port, ops::Option need = ops::REQUIRED)
    {
        std::vector<ge::DataType> column;
        for (const auto& row : rows_) {
            column.push_back(row.at(next_));
        }
        ++next_;
        return port.ParamType(need).DataType(column).Format(formats_).UnknownShapeFormat(formats_);
    }

private:
    std::vector<std::vector<ge::DataType>> rows_;
    std::vector<ge::Format> formats_;
    size_t next_ = 0;
};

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

// The SoCs that have the operators on groups. The ascend310p lacks their copies and their atomics.
inline void AddGroupedSocs(ops::OpAICoreDef& core)
{
    ops::OpAICoreConfig config = AnyShapeConfig();
    for (const char* soc : {"ascend950", "ascend910b", "ascend910_93"}) {
        core.AddConfig(soc, config);
    }
}

}  // namespace aq

#endif
