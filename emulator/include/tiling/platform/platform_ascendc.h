#pragma once

#include <cstdint>

namespace fe {

class PlatFormInfos {
public:
    uint32_t vectorCores;
    uint64_t ubBytes;
};

}  // namespace fe

namespace platform_ascendc {

enum class CoreMemType { UB = 5 };

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos* platformInfo) : info_(platformInfo) {}

    uint32_t GetCoreNumAiv() const { return info_->vectorCores; }
    void GetCoreMemSize(const CoreMemType&, uint64_t& size) const { size = info_->ubBytes; }

private:
    fe::PlatFormInfos* info_;
};

}  // namespace platform_ascendc
