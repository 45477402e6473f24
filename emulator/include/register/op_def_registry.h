// OpDef. Members in lower case are the emulator's record of the calls; CANN keeps its own private.
#pragma once

#include <deque>
#include <map>

#include "../../host/contexts.h"
#include "../../host/signature.h"

namespace aqemu {

// A second call with the same name returns the first one's entry. A deque never moves its entries.
template <typename Def>
Def& FindOrAdd(std::deque<Def>& defs, const char* name)
{
    for (Def& def : defs) {
        if (def.info.name == name) {
            return def;
        }
    }
    return defs.emplace_back(name);
}

}  // namespace aqemu

namespace ops {

enum Option { OPTIONAL = 1, REQUIRED = 2 };

class OpParamDef {
public:
    explicit OpParamDef(const char* name) : info{name, {}} {}

    OpParamDef& Format(std::vector<ge::Format> list)
    {
        formats = std::move(list);
        return *this;
    }

    OpParamDef& UnknownShapeFormat(std::vector<ge::Format>) { return *this; }

    OpParamDef& ParamType(Option param_type)
    {
        info.optional = param_type == OPTIONAL;
        return *this;
    }

    OpParamDef& DataType(std::vector<ge::DataType> types)
    {
        info.types = std::move(types);
        return *this;
    }

    // OPTIONAL lets a graph compute the values at run time, and REQUIRED does not. aclnn treats both alike.
    OpParamDef& ValueDepend(Option)
    {
        info.valueDepend = true;
        return *this;
    }

    // This form takes only 0.
    OpParamDef& InitValue(uint64_t value)
    {
        startsAsZeros = value == 0;
        return *this;
    }

    aqemu::PortInfo info;
    std::vector<ge::Format> formats;
    bool startsAsZeros = false;
};

class OpAttrDef {
public:
    explicit OpAttrDef(const char* name) : info{name, {}} {}

    OpAttrDef& AttrType(Option attr_type)
    {
        info.required = attr_type == REQUIRED;
        return *this;
    }

    OpAttrDef& Int() { return Default(0); }
    OpAttrDef& Int(int64_t value) { return Default(value); }
    OpAttrDef& Float(float value) { return Default(value); }
    OpAttrDef& Bool(bool value) { return Default(value); }
    OpAttrDef& String(const char* value) { return Default(std::string(value)); }

    aqemu::AttrInfo info;

private:
    OpAttrDef& Default(aqemu::AttrValue value)
    {
        info.defaultValue = std::move(value);
        return *this;
    }
};

// The flags steer CANN's graph compiler, which has no counterpart here.
class OpAICoreConfig {
public:
    OpParamDef& Input(const char* name) { return aqemu::FindOrAdd(inputs, name); }
    OpParamDef& Output(const char* name) { return aqemu::FindOrAdd(outputs, name); }
    OpAICoreConfig& DynamicCompileStaticFlag(bool) { return *this; }
    OpAICoreConfig& DynamicFormatFlag(bool) { return *this; }
    OpAICoreConfig& DynamicRankSupportFlag(bool) { return *this; }
    OpAICoreConfig& DynamicShapeSupportFlag(bool) { return *this; }
    OpAICoreConfig& NeedCheckSupportFlag(bool) { return *this; }
    OpAICoreConfig& PrecisionReduceFlag(bool) { return *this; }

    std::deque<OpParamDef> inputs;
    std::deque<OpParamDef> outputs;
};

class OpAICoreDef {
public:
    OpAICoreDef& SetTiling(ge::graphStatus (*func)(gert::TilingContext*))
    {
        tiling = func;
        return *this;
    }

    OpAICoreDef& AddConfig(const char* soc, OpAICoreConfig& aicore_config)
    {
        configs[soc] = aicore_config;
        return *this;
    }

    ge::graphStatus (*tiling)(gert::TilingContext*) = nullptr;
    std::map<std::string, OpAICoreConfig> configs;
};

class OpDef {
public:
    explicit OpDef(const char*) {}

    OpParamDef& Input(const char* name) { return aqemu::FindOrAdd(inputs, name); }
    OpParamDef& Output(const char* name) { return aqemu::FindOrAdd(outputs, name); }
    OpAttrDef& Attr(const char* name) { return aqemu::FindOrAdd(attrs, name); }
    OpAICoreDef& AICore() { return aicore; }

    OpDef& SetInferShape(ge::graphStatus (*func)(gert::InferShapeContext*))
    {
        inferShape = func;
        return *this;
    }

    OpDef& SetInferDataType(ge::graphStatus (*func)(gert::InferDataTypeContext*))
    {
        inferDataType = func;
        return *this;
    }

    std::deque<OpParamDef> inputs;
    std::deque<OpParamDef> outputs;
    std::deque<OpAttrDef> attrs;
    OpAICoreDef aicore;
    ge::graphStatus (*inferShape)(gert::InferShapeContext*) = nullptr;
    ge::graphStatus (*inferDataType)(gert::InferDataTypeContext*) = nullptr;
};

}  // namespace ops

namespace aqemu {

// A SoC's own declaration of a port replaces the operator's, its InitValue included.
inline const ops::OpParamDef& OnSoc(const ops::OpParamDef& port, const std::deque<ops::OpParamDef>& ownPorts)
{
    for (const ops::OpParamDef& own : ownPorts) {
        if (own.info.name == port.info.name) {
            return own;
        }
    }
    return port;
}

// Whether a memset precedes the kernel. It needs both InitValue and SetNeedAtomic.
inline bool IsCleared(const ops::OpDef& def, const std::string& soc, size_t output, const Tiling& tiling)
{
    return tiling.needAtomic && OnSoc(def.outputs.at(output), def.aicore.configs.at(soc).outputs).startsAsZeros;
}

inline std::map<std::string, ops::OpDef>& OpDefs()
{
    static std::map<std::string, ops::OpDef> defs;
    return defs;
}

}  // namespace aqemu

#define OP_ADD(opType) const bool added##opType = aqemu::OpDefs().emplace(#opType, opType(#opType)).second
