// The arguments of tiling and inference functions. An index past the last port gives a null pointer, as in CANN.
// A plain index counts only the inputs that were given; the Optional getters count all that the prototype declares.
#pragma once

#include "node.h"

namespace fe {
class PlatFormInfos;
}

namespace gert {

class ExtendedKernelContext {
public:
    explicit ExtendedKernelContext(aqemu::Node& node) : node_(node) {}

    const CompileTimeTensorDesc* GetInputDesc(const size_t index) const { return Desc(node_.inputs, index); }
    const CompileTimeTensorDesc* GetOptionalInputDesc(const size_t ir_index) const
    {
        return GetInputDesc(GivenIndex(ir_index));
    }
    const CompileTimeTensorDesc* GetOutputDesc(const size_t index) const { return Desc(node_.outputs, index); }
    const RuntimeAttrs* GetAttrs() const { return &node_.attrs; }

protected:
    static aqemu::Port* Given(std::vector<aqemu::Port>& ports, size_t index)
    {
        for (aqemu::Port& port : ports) {
            if (!port.absent && index-- == 0) {
                return &port;
            }
        }
        return nullptr;
    }

    // Past the last port for an absent input.
    size_t GivenIndex(size_t declared) const
    {
        size_t index = 0;
        for (size_t i = 0; i < node_.inputs.size(); ++i) {
            if (!node_.inputs[i].absent && i == declared) {
                break;
            }
            index += !node_.inputs[i].absent;
        }
        return index;
    }

    static CompileTimeTensorDesc* Desc(std::vector<aqemu::Port>& ports, size_t index)
    {
        aqemu::Port* port = Given(ports, index);
        return port == nullptr ? nullptr : &port->desc;
    }

    static StorageShape* Shapes(std::vector<aqemu::Port>& ports, size_t index)
    {
        aqemu::Port* port = Given(ports, index);
        return port == nullptr ? nullptr : &port->shape;
    }

    aqemu::Node& node_;
};

class TilingContext : public ExtendedKernelContext {
public:
    TilingContext(aqemu::Node& node, fe::PlatFormInfos& platform, aqemu::Tiling& result)
        : ExtendedKernelContext(node), platform_(platform), result_(result)
    {
    }

    const Tensor* GetInputTensor(const size_t index) const { return Given(node_.inputs, index); }
    const StorageShape* GetInputShape(const size_t index) const { return Shapes(node_.inputs, index); }
    const StorageShape* GetOptionalInputShape(const size_t ir_index) const
    {
        return GetInputShape(GivenIndex(ir_index));
    }
    const StorageShape* GetOutputShape(const size_t index) const { return Shapes(node_.outputs, index); }
    fe::PlatFormInfos* GetPlatformInfo() const { return &platform_; }

    // CANN does not clear this memory, so neither may a tiling function rely on it.
    template <typename T>
    T* GetTilingData()
    {
        result_.data.resize(sizeof(T), 0xCD);
        return reinterpret_cast<T*>(result_.data.data());
    }

    size_t* GetWorkspaceSizes(const size_t workspace_count)
    {
        result_.workspaces.resize(workspace_count);
        return result_.workspaces.data();
    }

    ge::graphStatus SetBlockDim(const uint32_t block_dim)
    {
        result_.blocks = block_dim;
        return ge::GRAPH_SUCCESS;
    }

    ge::graphStatus SetTilingKey(const uint64_t tiling_key)
    {
        result_.key = tiling_key;
        return ge::GRAPH_SUCCESS;
    }

    ge::graphStatus SetNeedAtomic(const bool atomic)
    {
        result_.needAtomic = atomic;
        return ge::GRAPH_SUCCESS;
    }

    ge::graphStatus SetScheduleMode(const uint32_t schedule_mode)
    {
        result_.scheduleMode = schedule_mode;
        return ge::GRAPH_SUCCESS;
    }

private:
    fe::PlatFormInfos& platform_;
    aqemu::Tiling& result_;
};

class InferShapeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    const Tensor* GetInputTensor(const size_t index) const { return Given(node_.inputs, index); }
    const Shape* GetInputShape(const size_t index) const { return Plain(Shapes(node_.inputs, index)); }
    const Shape* GetOptionalInputShape(const size_t ir_index) const { return GetInputShape(GivenIndex(ir_index)); }
    Shape* GetOutputShape(const size_t index) { return Plain(Shapes(node_.outputs, index)); }

private:
    static Shape* Plain(StorageShape* shapes) { return shapes == nullptr ? nullptr : &shapes->MutableStorageShape(); }
};

class InferDataTypeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    ge::DataType GetInputDataType(const size_t index) const
    {
        const CompileTimeTensorDesc* desc = GetInputDesc(index);
        return desc == nullptr ? ge::DT_UNDEFINED : desc->GetDataType();
    }

    ge::graphStatus SetOutputDataType(const size_t index, const ge::DataType datatype)
    {
        CompileTimeTensorDesc* desc = Desc(node_.outputs, index);
        if (desc == nullptr) {
            return ge::GRAPH_FAILED;
        }
        desc->SetDataType(datatype);
        return ge::GRAPH_SUCCESS;
    }
};

}  // namespace gert
