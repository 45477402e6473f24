// An operator's ports and attributes, as a REG_OP or an OpDef declares them.
#pragma once

#include "node.h"

namespace aqemu {

struct PortInfo {
    std::string name;
    std::vector<ge::DataType> types;
    bool optional = false;
    bool valueDepend = false;
};

struct AttrInfo {
    std::string name;
    AttrValue defaultValue;
    bool required = false;  // the default then gives only the type
};

struct Signature {
    std::vector<PortInfo> inputs;
    std::vector<AttrInfo> attrs;
    std::vector<PortInfo> outputs;
};

}  // namespace aqemu
