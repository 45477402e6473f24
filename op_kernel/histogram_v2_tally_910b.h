// Counts bin numbers on the tensor API, which has neither a scatter nor a histogram instruction. For each bin, a
// comparison makes a mask, and GatherMask reports how many elements that mask keeps.
#ifndef AQ_OP_KERNEL_HISTOGRAM_V2_TALLY_910B_H
#define AQ_OP_KERNEL_HISTOGRAM_V2_TALLY_910B_H

#include "common/ordered.h"
#include "common/widen.h"

namespace aq {

class MaskCounter {
public:
    // In cycles: a bin takes two starts and a wait, and one for each 24 elements. The scalar unit takes three accesses
    // to UB for each element.
    __aicore__ static inline bool BeatsScalarUnit(uint32_t count, uint32_t bins)
    {
        return uint64_t{bins} * (100 + count / 24) < 28 * count;
    }

    __aicore__ inline void Init(AscendC::TPipe& pipe, uint32_t tile)
    {
        pipe.InitBuffer(mask_, tile / 8);
        pipe.InitBuffer(kept_, tile * sizeof(uint16_t));
    }

    __aicore__ inline void Count(const Ints& counts, const Ints& found, uint32_t count, uint32_t bins)
    {
        const AscendC::LocalTensor<uint8_t> mask = mask_.Get<uint8_t>();
        // Only the number kept matters, so the narrowest elements will do.
        const AscendC::LocalTensor<uint16_t> anything = found.ReinterpretCast<uint16_t>();
        const AscendC::GatherMaskParams oneRepeat(1, 1, 0, 0);
        // Compare takes only whole repeats.
        const Ordered vector(AscendC::AlignUp(count, WIDE_LANES));
        for (uint32_t bin = 0; bin < bins; ++bin) {
            uint64_t matches = 0;
            vector.CompareScalar(mask, found, static_cast<int32_t>(bin), AscendC::CMPMODE::EQ);
            AscendC::GatherMask(kept_.Get<uint16_t>(), anything, mask.ReinterpretCast<uint16_t>(), true, count,
                                oneRepeat, matches);
            // GatherMask leaves its count in the mask register.
            AscendC::ResetMask();
            AscendC::PipeBarrier<PIPE_V>();
            Await<AscendC::HardEvent::V_S>();
            counts.SetValue(bin, counts.GetValue(bin) + static_cast<int32_t>(matches));
        }
        Await<AscendC::HardEvent::S_V>();
    }

private:
    AscendC::TBuf<AscendC::TPosition::VECCALC> mask_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> kept_;
};

}  // namespace aq

#endif
