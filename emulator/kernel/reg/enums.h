// The register API's options.
#pragma once

#include "../types.h"

namespace AscendC::Reg {

struct DefaultType {};

enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class HighLowPart { LOWEST, HIGHEST };
enum class MaskPattern { ALL };
enum class ReduceType { MAX = 1 };
enum class LoadDist { DIST_NORM, DIST_BRC_B16 = 2, DIST_BRC_B32 };
enum class StoreDist {
    DIST_FIRST_ELEMENT_B16 = 4,
    DIST_FIRST_ELEMENT_B32,
    DIST_PACK_B16,
    DIST_PACK4_B32 = 12,
    DIST_NORM = 16
};

enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};

inline constexpr CastTrait castTrait = {};

}  // namespace AscendC::Reg
