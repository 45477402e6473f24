// The largest magnitude of part of a tile, on the tensor API.
#ifndef AQ_OP_KERNEL_COMMON_MAGNITUDES_910B_H
#define AQ_OP_KERNEL_COMMON_MAGNITUDES_910B_H

#include "group_amax.h"
#include "ordered.h"
#include "repeats.h"

namespace aq {

// A group's maximum stays in one repeat of lanes, from tile to tile. The reductions take no integers, so halving and
// the scalar unit finish it, and the vector unit waits meanwhile.
template <typename X>
class RunningMaximum {
public:
    using Bits = MagnitudeBits<X>;
    using Tile = AscendC::LocalTensor<Bits>;

    __aicore__ inline void Init(AscendC::TPipe& pipe, const Tile& magnitudes)
    {
        pipe.InitBuffer(buffer_, LANES * sizeof(Bits));
        largest_ = buffer_.Get<Bits>();
        magnitudes_ = magnitudes;
    }

    __aicore__ inline void Begin(const AscendC::LocalTensor<X>& x, uint32_t count) const
    {
        Ordered(count).KeepLowBits(magnitudes_, x.template ReinterpretCast<Bits>(), 8 * sizeof(X) - 1);
    }

    __aicore__ inline bool IsAt(uint32_t slot) const { return slot == slot_; }

    // Takes the tile's elements [from, to) into this slot's maximum.
    __aicore__ inline void Raise(const Tile& maxima, uint32_t slot, uint32_t from, uint32_t to)
    {
        if (!IsAt(slot)) {
            Settle(maxima);
            Ordered(LANES).Duplicate(largest_, Bits{0});
            slot_ = slot;
        }
        Take(from, to);
    }

    // Stores the last slot's maximum. No slot comes twice.
    __aicore__ inline void Settle(const Tile& maxima)
    {
        if (slot_ == NO_SLOT) {
            return;
        }
        maxima.SetValue(slot_, Finish());
        Await<AscendC::HardEvent::S_V>();
        slot_ = NO_SLOT;
    }

    // The largest of the first magnitudes, for a caller without slots. It must then Await S_V.
    __aicore__ inline Bits Find(uint32_t count) const
    {
        Ordered(LANES).Duplicate(largest_, Bits{0});
        Take(0, count);
        return Finish();
    }

private:
    static constexpr uint32_t BLOCK = AscendC::ONE_BLK_SIZE / sizeof(Bits);
    static constexpr uint32_t LANES = REPEAT_BLOCKS * BLOCK;
    static constexpr uint32_t NO_SLOT = ~0U;

    __aicore__ inline void Take(uint32_t from, uint32_t to) const
    {
        for (Repeats steps(from, to, LANES); steps.Next();) {
            AscendC::Max(largest_, magnitudes_[steps.start], largest_, steps.mask, Fold(steps), {1, 1, 1, 0, 8, 0});
            AscendC::PipeBarrier<PIPE_V>();
        }
    }

    __aicore__ inline Bits Finish() const
    {
        for (uint32_t lanes = LANES / 2; lanes >= BLOCK; lanes /= 2) {
            Ordered(lanes).Max(largest_, largest_, largest_[lanes]);
        }
        Await<AscendC::HardEvent::V_S>();
        // A read of UB is slow, so each takes several lanes.
        const AscendC::LocalTensor<uint64_t> words = largest_.template ReinterpretCast<uint64_t>();
        Bits most = 0;
        for (uint32_t i = 0; i < AscendC::ONE_BLK_SIZE / sizeof(uint64_t); ++i) {
            const uint64_t word = words.GetValue(i);
            for (uint32_t shift = 0; shift < 64; shift += 8 * sizeof(Bits)) {
                const Bits lane = static_cast<Bits>(word >> shift);
                most = lane > most ? lane : most;
            }
        }
        return most;
    }

    // Only in 32-bit lanes may a repeat take up the result of the one before. Shorter ones are first folded in halves.
    // Returns how many repeats are left.
    __aicore__ inline uint8_t Fold(const Repeats& steps) const
    {
        uint32_t left = steps.repeats;
        for (const Tile first = magnitudes_[steps.start]; sizeof(Bits) == 2 && left > 1; left -= left / 2) {
            Ordered(left / 2 * LANES).Max(first, first, first[(left - left / 2) * LANES]);
        }
        return static_cast<uint8_t>(left);
    }

    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
    Tile largest_;
    Tile magnitudes_;
    uint32_t slot_ = NO_SLOT;
};

}  // namespace aq

#endif
