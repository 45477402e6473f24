// REG_OP, reduced to a record of what it declares. The build compares that record with the OpDef.
#pragma once

#include <map>

#include "../../host/signature.h"

namespace ge {

struct TensorType {
    TensorType(const std::initializer_list<DataType>& list) : types(list) {}
    TensorType(const char* name) : symbol(name) {}  // of a DATATYPE
    static TensorType IndexNumberType() { return {DT_INT32, DT_INT64}; }

    std::vector<DataType> types;
    std::string symbol;
};

}  // namespace ge

namespace aqemu {

inline std::map<std::string, Signature>& Prototypes()
{
    static std::map<std::string, Signature> prototypes;
    return prototypes;
}

class PrototypeBuilder {
public:
    using Int = int64_t;
    using Float = float;
    using Bool = bool;
    using String = std::string;

    explicit PrototypeBuilder(const char* type) : signature_(Prototypes()[type]) {}

    PrototypeBuilder& Input(const char* name, const ge::TensorType& type, bool optional = false)
    {
        signature_.inputs.push_back({name, type.types, optional});
        symbols_[name] = type.symbol;
        return *this;
    }

    PrototypeBuilder& Output(const char* name, const ge::TensorType& type)
    {
        signature_.outputs.push_back({name, type.types});
        symbols_[name] = type.symbol;
        return *this;
    }

    PrototypeBuilder& DataType(const char* symbol, const ge::TensorType& type)
    {
        for (std::vector<PortInfo>* ports : {&signature_.inputs, &signature_.outputs}) {
            for (PortInfo& port : *ports) {
                if (symbols_[port.name] == symbol) {
                    port.types = type.types;
                }
            }
        }
        return *this;
    }

    PrototypeBuilder& Attr(const char* name, const AttrValue& value, bool required = false)
    {
        signature_.attrs.push_back({name, value, required});
        return *this;
    }

    bool End() const { return true; }

private:
    Signature& signature_;
    std::map<std::string, std::string> symbols_;  // by port
};

}  // namespace aqemu

#define REG_OP(type) inline const bool registered##type = aqemu::PrototypeBuilder(#type)
#define INPUT(name, types) Input(#name, types)
#define OPTIONAL_INPUT(name, types) Input(#name, types, true)
#define OUTPUT(name, types) Output(#name, types)
#define DATATYPE(symbol, types) DataType(#symbol, types)
#define ATTR(name, Kind, value) Attr(#name, aqemu::PrototypeBuilder::Kind(value))
#define REQUIRED_ATTR(name, Kind) Attr(#name, aqemu::PrototypeBuilder::Kind(), true)
#define OP_END_FACTORY_REG(type) End();
