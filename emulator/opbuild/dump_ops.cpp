// Prints every REG_OP and OpDef that it is linked with as JSON, for generate.py.
#include <iomanip>
#include <iostream>

#include "graph/operator_reg.h"
#include "register/op_def_registry.h"

namespace {

using std::cout;

void Print(ge::DataType type) { cout << static_cast<int>(type); }
void Print(int64_t value) { cout << value; }
void Print(float value) { cout << std::scientific << std::setprecision(8) << value; }
void Print(bool value) { cout << std::boolalpha << value; }
void Print(const std::string& text) { cout << std::quoted(text); }

template <typename Items>
void PrintList(const char* key, const Items& items);

void Print(const aqemu::PortInfo& port)
{
    cout << "{\"name\":" << std::quoted(port.name) << ",\"optional\":" << std::boolalpha << port.optional << ',';
    cout << "\"value_depend\":" << port.valueDepend << ',';
    PrintList("types", port.types);
    cout << '}';
}

void Print(const aqemu::AttrInfo& attr)
{
    cout << "{\"name\":" << std::quoted(attr.name) << ",\"default\":";
    std::visit([](const auto& value) { Print(value); }, attr.defaultValue);
    cout << (attr.required ? ",\"required\":true" : "");
    cout << '}';
}

void Print(const ops::OpParamDef& def) { Print(def.info); }
void Print(const ops::OpAttrDef& def) { Print(def.info); }

template <typename Declaration>
void PrintPorts(const std::string& name, const Declaration& declaration)
{
    cout << "{\"name\":" << std::quoted(name) << ',';
    PrintList("inputs", declaration.inputs);
    cout << ',';
    PrintList("outputs", declaration.outputs);
}

void Print(const std::pair<const std::string, ops::OpAICoreConfig>& soc)
{
    PrintPorts(soc.first, soc.second);
    cout << '}';
}

template <typename Declaration>
void Print(const std::pair<const std::string, Declaration>& op)
{
    PrintPorts(op.first, op.second);
    cout << ',';
    PrintList("attrs", op.second.attrs);
    if constexpr (std::is_same_v<Declaration, ops::OpDef>) {
        cout << ',';
        PrintList("socs", op.second.aicore.configs);
    }
    cout << '}';
}

template <typename Items>
void PrintList(const char* key, const Items& items)
{
    cout << std::quoted(key) << ":[";
    const char* separator = "";
    for (const auto& item : items) {
        cout << separator;
        Print(item);
        separator = ",";
    }
    cout << ']';
}

}  // namespace

int main()
{
    cout << '{';
    PrintList("prototypes", aqemu::Prototypes());
    cout << ',';
    PrintList("definitions", aqemu::OpDefs());
    cout << "}\n";
}
