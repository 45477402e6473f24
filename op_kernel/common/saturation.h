#ifndef AQ_OP_KERNEL_COMMON_SATURATION_H
#define AQ_OP_KERNEL_COMMON_SATURATION_H

#include "kernel_operator.h"

namespace aq {

// The ascend910b and ascend910_93 saturate while a control bit says so, and do not reset it when a kernel starts.
template <AscendC::SaturationMode mode, bool saturates>
class SaturationScope {
public:
    __aicore__ inline SaturationScope() : saved_(AscendC::GetSaturationFlag<mode>())
    {
        AscendC::SetSaturationFlag<mode>(saturates);
    }
    __aicore__ inline ~SaturationScope() { AscendC::SetSaturationFlag<mode>(saved_); }

private:
    bool saved_;
};

using CastsSaturate = SaturationScope<AscendC::SaturationMode::CAST, true>;

}  // namespace aq

#endif
