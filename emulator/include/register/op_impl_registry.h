// IMPL_OP, reduced to what an OpDef's own registration leaves out.
#pragma once

#include <map>
#include <set>

#include "../../host/contexts.h"

namespace aqemu {

// By op type, the inputs whose values a graph hands to inference.
inline std::map<std::string, std::set<int32_t>>& DataDependencies()
{
    static std::map<std::string, std::set<int32_t>> inputs;
    return inputs;
}

}  // namespace aqemu

namespace gert {

class OpImplRegisterV2 {
public:
    explicit OpImplRegisterV2(const char* op_type) : type_(op_type) {}

    OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs)
    {
        aqemu::DataDependencies()[type_].insert(inputs);
        return *this;
    }

private:
    const char* type_;
};

}  // namespace gert

#define IMPL_OP(type) [[maybe_unused]] static gert::OpImplRegisterV2 implOf##type = gert::OpImplRegisterV2(#type)
