#pragma once

#include <cstdint>
#include <string>

namespace fe {

class PlatFormInfos {
public:
    std::string soc;
    uint32_t vectorCores;
    uint64_t ubBytes;
};

}  // namespace fe

namespace platform_ascendc {

enum class CoreMemType { UB = 5 };
enum class SocVersion { ASCEND910B = 1, ASCEND310P, ASCEND950 = 4 };

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos* platformInfo) : info_(platformInfo) {}

    // As in CANN, ASCEND910B stands for the ascend910_93 too.
    SocVersion GetSocVersion() const
    {
        return info_->soc == "ascend950"    ? SocVersion::ASCEND950
               : info_->soc == "ascend310p" ? SocVersion::ASCEND310P
                                            : SocVersion::ASCEND910B;
    }

    uint32_t GetCoreNumAiv() const { return info_->vectorCores; }
    // The part of a workspace that GetUserWorkspace skips.
    uint32_t GetLibApiWorkSpaceSize() const { return 0; }
    void GetCoreMemSize(const CoreMemType&, uint64_t& size) const { size = info_->ubBytes; }

private:
    fe::PlatFormInfos* info_;
};

}  // namespace platform_ascendc
