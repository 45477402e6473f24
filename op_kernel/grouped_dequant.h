#ifndef AQ_OP_KERNEL_GROUPED_DEQUANT_H
#define AQ_OP_KERNEL_GROUPED_DEQUANT_H

#include "common/group_rows.h"

#if __NPU_ARCH__ == 3510
#include "grouped_dequant_950.h"
#else
#include "grouped_dequant_910b.h"
#endif

namespace aq {

template <Format format>
using UnsignedOf = typename AscendC::Std::conditional<BITS<format> == 32, uint32_t, uint16_t>::type;

template <Format from, Format to, typename Index>
using GroupedDequant = GroupRows<Stored<uint8_t, 8 / BITS<from>>, Stored<UnsignedOf<to>>, Index, DequantTile<from, to>>;

}  // namespace aq

#endif
