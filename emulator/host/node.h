// One call of an operator, as the host code's contexts see it.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "../include/graph/types.h"
#include "shape.h"

namespace aqemu {

using AttrValue = std::variant<int64_t, std::string, float, bool>;

}  // namespace aqemu

namespace gert {

class CompileTimeTensorDesc {
public:
    ge::DataType GetDataType() const { return type_; }
    void SetDataType(const ge::DataType type) { type_ = type; }

private:
    ge::DataType type_ = ge::DT_UNDEFINED;
};

enum TensorPlacement : int32_t { kOnDeviceHbm, kOnHost };

struct TensorPlacementUtils {
    static bool IsOnHost(TensorPlacement placement) { return placement == kOnHost; }
};

// Members in lower case are the emulator's.
struct Tensor {
    ge::DataType GetDataType() const { return desc.GetDataType(); }
    TensorPlacement GetPlacement() const { return placement; }
    const void* GetAddr() const { return data; }

    template <class T>
    const T* GetData() const
    {
        return static_cast<const T*>(GetAddr());
    }

    StorageShape shape;
    CompileTimeTensorDesc desc;
    bool absent = false;  // an optional input that the caller left out
    uint8_t* data = nullptr;
    TensorPlacement placement = kOnDeviceHbm;
};

class RuntimeAttrs {
public:
    explicit RuntimeAttrs(std::vector<aqemu::AttrValue> values) : values_(std::move(values)) {}

    const int64_t* GetInt(const size_t index) const { return Get<int64_t>(index); }
    const float* GetFloat(const size_t index) const { return Get<float>(index); }
    const bool* GetBool(const size_t index) const { return Get<bool>(index); }

    const char* GetStr(const size_t index) const
    {
        const std::string* text = Get<std::string>(index);
        return text == nullptr ? nullptr : text->c_str();
    }

private:
    template <typename T>
    const T* Get(size_t index) const
    {
        return index < values_.size() ? std::get_if<T>(&values_[index]) : nullptr;
    }

    std::vector<aqemu::AttrValue> values_;
};

}  // namespace gert

namespace aqemu {

using Port = gert::Tensor;

struct Node {
    std::vector<Port> inputs;
    gert::RuntimeAttrs attrs;
    std::vector<Port> outputs;
};

// What a tiling function decides.
struct Tiling {
    std::vector<uint8_t> data;
    std::vector<size_t> workspaces;
    uint64_t key = 0;
    uint32_t blocks = 0;
    uint32_t scheduleMode = 0;
    bool needAtomic = false;
};

}  // namespace aqemu
