// An operator describes its outputs once, in a function that takes an Outputs. Graph mode infers shapes and types
// from that. aclnn runs no inference, so tiling holds the caller's outputs to the same description.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "shapes.h"

namespace aq {

using Types = std::vector<ge::DataType>;

inline std::string NameOf(ge::DataType type)
{
    const std::pair<ge::DataType, const char*> names[] = {{ge::DT_FLOAT, "float32"},
                                                          {ge::DT_FLOAT16, "float16"},
                                                          {ge::DT_BF16, "bfloat16"},
                                                          {ge::DT_INT32, "int32"},
                                                          {ge::DT_INT64, "int64"},
                                                          {ge::DT_INT8, "int8"},
                                                          {ge::DT_INT4, "int4"},
                                                          {ge::DT_HIFLOAT8, "hifloat8"},
                                                          {ge::DT_FLOAT8_E5M2, "float8_e5m2"},
                                                          {ge::DT_FLOAT8_E4M3FN, "float8_e4m3fn"},
                                                          {ge::DT_FLOAT4_E2M1, "float4_e2m1"}};
    for (const auto& [known, name] : names) {
        if (known == type) {
            return std::to_string(type) + " (" + name + ")";
        }
    }
    return std::to_string(type);
}

inline std::string Listed(const gert::Shape& shape)
{
    std::string text;
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        text += (axis > 0 ? ", " : "") + std::to_string(shape.GetDim(axis));
    }
    return "[" + text + "]";
}

inline bool IsAmong(int64_t code, const Types& types)
{
    return std::find(types.begin(), types.end(), code) != types.end();
}

// For an attribute that holds a type's code.
inline ge::graphStatus RequireAmong(const char* attribute, int64_t code, const Types& choices)
{
    if (IsAmong(code, choices)) {
        return ge::GRAPH_SUCCESS;
    }
    std::string allowed;
    for (const ge::DataType choice : choices) {
        allowed += (allowed.empty() ? "" : choice == choices.back() ? " or " : ", ") + NameOf(choice);
    }
    ASC_CPU_LOG_ERROR("%s is %ld; it must be %s", attribute, code, allowed.c_str());
    return ge::GRAPH_FAILED;
}

class Outputs {
public:
    explicit Outputs(const gert::TilingContext& context) : attrs_(context.GetAttrs()), tiling_(&context) {}
    explicit Outputs(gert::InferShapeContext& context) : attrs_(context.GetAttrs()), shapes_(&context) {}
    explicit Outputs(gert::InferDataTypeContext& context) : attrs_(context.GetAttrs()), types_(&context) {}

    int64_t IntAttribute(size_t index) const { return *attrs_->GetInt(index); }
    std::string StringAttribute(size_t index) const { return attrs_->GetStr(index); }

    // Null if the input is absent, and while types are inferred.
    const gert::Shape* ShapeOfOptionalInput(size_t index) const
    {
        const gert::StorageShape* given = tiling_ ? tiling_->GetOptionalInputShape(index) : nullptr;
        return given ? &given->GetStorageShape() : shapes_ ? shapes_->GetOptionalInputShape(index) : nullptr;
    }

    // While types are inferred, every rank is unknown.
    gert::Shape ShapeOfInput(size_t index) const
    {
        return tiling_   ? InputShape(*tiling_, index)
               : shapes_ ? *shapes_->GetInputShape(index)
                         : gert::Shape({UNKNOWN_RANK});
    }

    // While shapes are inferred, every type is undefined.
    ge::DataType TypeOfInput(size_t index) const
    {
        return tiling_  ? tiling_->GetInputDesc(index)->GetDataType()
               : types_ ? types_->GetInputDataType(index)
                        : ge::DT_UNDEFINED;
    }

    // `origin` completes "y must have the shape". Without it, the message lists the dimensions.
    ge::graphStatus SetShape(size_t index, const char* name, const gert::Shape& shape, const char* origin = nullptr)
    {
        if (shapes_) {
            *shapes_->GetOutputShape(index) = shape;
        }
        AQ_REQUIRE(!tiling_ || OutputShape(*tiling_, index) == shape, "%s must have the shape %s", name,
                   origin ? origin : Listed(shape).c_str());
        return ge::GRAPH_SUCCESS;
    }

    // For a type that the inputs' types decide. Tiling need not check it, since no dtype row has another.
    ge::graphStatus SetType(size_t index, ge::DataType type)
    {
        return types_ ? types_->SetOutputDataType(index, type) : ge::GRAPH_SUCCESS;
    }

    // For a type that an attribute chooses.
    ge::graphStatus ChooseType(size_t index, const char* name, size_t attribute, const char* attributeName,
                               const Types& choices)
    {
        const int64_t code = IntAttribute(attribute);
        AQ_TRY(RequireAmong(attributeName, code, choices));
        const ge::DataType chosen = static_cast<ge::DataType>(code);
        const ge::DataType given = tiling_ ? tiling_->GetOutputDesc(index)->GetDataType() : chosen;
        AQ_REQUIRE(given == chosen, "%s has type %d, but %s is %d", name, given, attributeName, chosen);
        return SetType(index, chosen);
    }

private:
    const gert::RuntimeAttrs* attrs_;
    // Only one of these is set.
    const gert::TilingContext* tiling_ = nullptr;
    gert::InferShapeContext* shapes_ = nullptr;
    gert::InferDataTypeContext* types_ = nullptr;
};

using Description = ge::graphStatus (*)(Outputs outputs);

template <Description describe, typename Context>
ge::graphStatus Infer(Context* context)
{
    return describe(Outputs(*context));
}

}  // namespace aq
