// What the host tells the kernels of the quantizers that find their own scales, and of their dequantizers.
#pragma once

#include "../../pipeline/block_tiling.h"

namespace aq {

struct Activation {
    float limit;  // negative for none
    float alpha;
    float bias;
};

// Three buffers of words for each block, and the queue of descales.
constexpr uint32_t BLOCK_SCALES_BYTES = 3 * BLOCK_WORDS_BYTES + DOUBLE_BUFFER * DESCALE_BYTES;

// The tensor API's Workbench, by the elements of a piece: floats, a spare int16 for each, and three repeats of
// constants. A decoder needs another word for each.
AQ_HOST_AND_DEVICE constexpr UbNeed WorkbenchUb(bool decodes) { return {decodes ? 10 : 6, BANK_SHIFT + 3 * 256}; }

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
