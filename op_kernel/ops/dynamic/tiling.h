// What the host tells the kernels of the quantizers that find their own scales, and of their dequantizers.
#pragma once

#include "../../pipeline/block_tiling.h"

namespace aq {

struct Activation {
    float limit;  // negative for none
    float alpha;
    float bias;
};

// A Workbench, by the elements of a piece. The tensor API needs a float and an int16 for each, another word to decode
// it, and three repeats of constants.
AQ_HOST_AND_DEVICE constexpr UbNeed WorkbenchUb(Arch arch, bool decodes)
{
    constexpr int64_t WORDS = TILE_BLOCKS * sizeof(float);
    return arch == Arch::arch35 ? UbNeed{0, 4 * WORDS} : UbNeed{decodes ? 10 : 6, 3 * WORDS + BANK_SHIFT + 3 * 256};
}

}  // namespace aq

struct AqDynamicQuantTiling {
    aq::BlockTiling blocks;
};

struct AqDynamicBlockQuantTiling {
    aq::BlockTiling blocks;
};

struct AqDynamicMxQuantTiling {
    aq::BlockTiling blocks;
};

struct AqSwigluQuantTiling {
    aq::BlockTiling blocks;
    aq::Activation activation;
};

struct AqBlockDequantTiling {
    aq::BlockTiling blocks;
};

struct AqMxDequantTiling {
    aq::BlockTiling blocks;
};
