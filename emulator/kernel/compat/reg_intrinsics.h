// The compiler's own names for the ascend950's masks and barriers, which some kernels mix with the register API.
#pragma once

#include "../reg/mask.h"
#include "../reg/store.h"

namespace aqemu::builtin {

using vector_bool = AscendC::Reg::MaskReg;

template <AscendC::Reg::MaskPattern pattern>
struct MaskShape {};

enum PostUpdate { POST_UPDATE };

#define AQ_PATTERN(NAME) inline constexpr MaskShape<AscendC::Reg::MaskPattern::NAME> PAT_##NAME;
AQ_PATTERN(ALL)
AQ_PATTERN(ALLF)
AQ_PATTERN(H)
AQ_PATTERN(Q)
AQ_PATTERN(M3)
AQ_PATTERN(M4)
AQ_PATTERN(VL1)
AQ_PATTERN(VL2)
AQ_PATTERN(VL3)
AQ_PATTERN(VL4)
AQ_PATTERN(VL8)
AQ_PATTERN(VL16)
AQ_PATTERN(VL32)
AQ_PATTERN(VL64)
AQ_PATTERN(VL128)
#undef AQ_PATTERN

#define AQ_MASKS(bits)                                              \
    template <AscendC::Reg::MaskPattern pattern>                    \
    AQ_INLINE vector_bool pset_b##bits(MaskShape<pattern>)          \
    {                                                               \
        return AscendC::Reg::CreateMask<uint##bits##_t, pattern>(); \
    }                                                               \
    AQ_INLINE vector_bool plt_b##bits(uint32_t& count, PostUpdate)  \
    {                                                               \
        return AscendC::Reg::UpdateMask<uint##bits##_t>(count);     \
    }
AQ_MASKS(8)
AQ_MASKS(16)
AQ_MASKS(32)
#undef AQ_MASKS

struct BarrierKind {
    uint8_t before;
    uint8_t after;
};

inline constexpr BarrierKind VST_VLD = {VEC_STORE, VEC_LOAD};
inline constexpr BarrierKind VLD_VST = {VEC_LOAD, VEC_STORE};
inline constexpr BarrierKind VST_VST = {VEC_STORE, VEC_STORE};
inline constexpr BarrierKind VV_ALL = {VEC_STORE | VEC_LOAD, VEC_STORE | VEC_LOAD};

AQ_INLINE void mem_bar(BarrierKind kind) { Sanitizer().MemoryBarrier(kind.before, kind.after); }

}  // namespace aqemu::builtin
