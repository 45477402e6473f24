#ifndef AQ_OP_KERNEL_GROUP_QUANT_H
#define AQ_OP_KERNEL_GROUP_QUANT_H

#include "common/group_rows.h"
#include "group_quant_tiling.h"

#if __NPU_ARCH__ == 3510
#include "group_quant_950.h"
#else
#include "group_quant_910b.h"
#endif

namespace aq {

// `packing` is the number of results in a byte of y.
template <typename X, typename Index, uint32_t packing>
using GroupQuant = GroupRows<Stored<X>, Stored<uint8_t, packing>, Index, IntegerTile<X, packing>>;

template <typename Scale>
__aicore__ inline float ReadOffset(GM_ADDR offset)
{
    if constexpr (AscendC::IsSameType<Scale, bfloat16_t>::value) {
        return AscendC::ToFloat(ReadScalar<Scale>(offset));
    } else {
        return static_cast<float>(ReadScalar<Scale>(offset));
    }
}

}  // namespace aq

#endif
