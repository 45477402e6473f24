// What the host tells the kernels of the quantizers that find their own scales, and of their dequantizers.
#pragma once

#include "../../pipeline/block_tiling.h"

namespace aq {

struct Activation {
    float limit;  // negative for none
    float alpha;
    float bias;
};

// A Workbench, by the elements of a piece. The tensor API needs a float for each, and three repeats of constants.
AQ_HOST_AND_DEVICE constexpr UbNeed WorkbenchUb(Arch arch)
{
    constexpr int64_t WORDS = 5 * TILE_BLOCKS * sizeof(float);
    return arch == Arch::arch35 ? UbNeed{0, WORDS} : UbNeed{4, WORDS + BANK_SHIFT + 3 * 256};
}

// On the tensor API, a piece of hifloat8 is decoded through a word for each element.
constexpr int64_t HIFLOAT8_OFFSET_BYTES = 4;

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
