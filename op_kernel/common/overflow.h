#ifndef AQ_OP_KERNEL_COMMON_OVERFLOW_H
#define AQ_OP_KERNEL_COMMON_OVERFLOW_H

#include "kernel_operator.h"

namespace aq {

// While this lives, 16-bit floats keep inf and NaN, or else become the largest value and 0, whatever overflow mode the
// kernel inherits from the process. The ascend310p has no such switch.
template <bool overflows>
class FloatMode {
public:
#if __NPU_ARCH__ == 2002
    __aicore__ inline FloatMode() {}
#else
    __aicore__ inline FloatMode() : saved_(AscendC::GetCtrlSpr<BIT, BIT>())
    {
        AscendC::SetCtrlSpr<BIT, BIT>(overflows);
    }

    // CANN does not promise that queued instructions have already read CTRL.
    __aicore__ inline ~FloatMode()
    {
        AscendC::PipeBarrier<PIPE_ALL>();
        AscendC::SetCtrlSpr<BIT, BIT>(saved_);
    }

private:
    static constexpr int8_t BIT = 48;
    int64_t saved_;
#endif
};

using FloatsOverflow = FloatMode<true>;
using FloatsSaturate = FloatMode<false>;

}  // namespace aq

#endif
