#ifndef AQ_OP_KERNEL_CAST_TILING_H
#define AQ_OP_KERNEL_CAST_TILING_H

#include "common/float8.h"
#include "common/tiling.h"

namespace aq {

// A conversion of several steps takes a tile this many elements at a time, so that its scratch leaves UB to the tiles.
constexpr uint32_t CAST_CHUNK = 4096;
// Scratch buffers of 32 bits an element. The gap puts their starts in different banks.
constexpr uint32_t CAST_SCRATCH_WORDS = CAST_CHUNK + 64;
constexpr uint32_t CAST_SCRATCH_BUFFERS = 4;
// Loads of registers may read this far past the last element.
constexpr uint32_t CAST_PADDING = 32;

}  // namespace aq

struct AqCastTiling {
    aq::ElementSplit split;
};

#endif
