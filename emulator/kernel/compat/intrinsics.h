// The compiler's built-in functions for the scalar unit and for synchronisation, which lie under AscendC's own.
#pragma once

#include "../atomics.h"
#include "../sync.h"
#include "../system.h"
#include "../vec/mask.h"

// These are templates so that they beat the C library's sqrt(double) and abs(int), and lose to a kernel's own.
namespace aqemu::builtin {

template <typename T, typename = std::enable_if_t<IS_ONE_OF<T, float, int64_t>>>
AQ_INLINE T sqrt(T value)
{
    if constexpr (std::is_same_v<T, float>) {
        return __builtin_sqrtf(value);
    } else {
        AQ_CHECK(value >= 0, ARGUMENT, "sqrt is given %ld", value);
        uint64_t root = 0;
        for (uint64_t bit = 1ULL << 31; bit != 0; bit >>= 1) {
            root |= (root | bit) * (root | bit) <= uint64_t(value) ? bit : 0;
        }
        return root;
    }
}

template <typename T, typename = std::enable_if_t<IS_ONE_OF<T, int8_t, int16_t, int64_t, float, int32_t>>>
AQ_INLINE T abs(T value)
{
    if constexpr (std::is_same_v<T, float>) {
        return __builtin_fabsf(value);
    } else {
        return value < 0 ? 0 - uint64_t(value) : value;
    }
}

template <typename T, typename U>
AQ_INLINE constexpr auto min(T a, U b) -> std::decay_t<decltype(a < b ? a : b)>
{
    return a < b ? a : b;
}

template <typename T, typename U>
AQ_INLINE constexpr auto max(T a, U b) -> std::decay_t<decltype(a > b ? a : b)>
{
    return a > b ? a : b;
}

AQ_INLINE int64_t bcnt1(uint64_t value) { return __builtin_popcountll(value); }
AQ_INLINE int64_t bcnt0(uint64_t value) { return bcnt1(~value); }
AQ_INLINE int64_t clz(uint64_t value) { return value == 0 ? 64 : __builtin_clzll(value); }
AQ_INLINE int64_t sff1(uint64_t value) { return __builtin_ffsll(value) - 1; }
AQ_INLINE int64_t sff0(uint64_t value) { return sff1(~value); }
AQ_INLINE int64_t sflbits(int64_t value) { return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value); }
AQ_INLINE uint64_t sbitset0(uint64_t value, int64_t bit) { return value & ~(1ULL << bit); }
AQ_INLINE uint64_t sbitset1(uint64_t value, int64_t bit) { return value | 1ULL << bit; }

AQ_INLINE int32_t get_repeat_ceiling(int32_t count, int32_t perRepeat) { return (count + perRepeat - 1) / perRepeat; }

AQ_INLINE int64_t get_block_idx() { return AscendC::GetBlockIdx(); }
AQ_INLINE int64_t get_block_num() { return AscendC::GetBlockNum(); }
AQ_INLINE int64_t get_subblockid() { return AscendC::GetSubBlockIdx(); }
AQ_INLINE int64_t get_subblockdim() { return AscendC::GetSubBlockNum(); }
AQ_INLINE int64_t get_ctrl() { return thisCore->ctrl; }
AQ_INLINE void set_ctrl(uint64_t value) { SetCtrl<0, 63>(value); }
AQ_INLINE void set_mask_count() { AscendC::SetMaskCount(); }
AQ_INLINE void set_mask_norm() { AscendC::SetMaskNorm(); }
AQ_INLINE void set_vector_mask(uint64_t high, uint64_t low) { vec::SetMaskRegister(high, low); }
AQ_INLINE void set_atomic_none() { AscendC::SetAtomicNone(); }
AQ_INLINE void trap() { Sanitizer().Fail(fault::CRASH, "the kernel traps"); }

AQ_INLINE void pipe_barrier(pipe_t pipe)
{
    AQ_CHECK(pipe != PIPE_S, ARGUMENT, "pipe_barrier does not support PIPE_S");
    pipe == PIPE_ALL ? Sanitizer().BarrierOnAllPipes() : Sanitizer().Barrier(PipeOf(pipe));
}

AQ_INLINE AscendC::HardEvent EventBetween(pipe_t from, pipe_t to)
{
    AQ_CHECK(from != PIPE_ALL && to != PIPE_ALL, ARGUMENT, "a flag is between two single pipes, and not PIPE_ALL");
    return static_cast<AscendC::HardEvent>(EventCode(from, to));
}

AQ_INLINE void set_flag(pipe_t from, pipe_t to, int id) { aqemu::SetFlag(EventBetween(from, to), id); }
AQ_INLINE void wait_flag(pipe_t from, pipe_t to, int id) { aqemu::WaitFlag(EventBetween(from, to), id); }

}  // namespace aqemu::builtin

using namespace aqemu::builtin;
