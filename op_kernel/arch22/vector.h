// The basics of the tensor API, which the ascend910b, ascend910_93 and ascend310p have.
#pragma once

#include "../formats/scalar.h"

namespace aq {

// The vector instructions on a fixed number of elements. On these chips an instruction may start before the one that
// feeds it has finished, so each is followed by a barrier.
class Ordered {
public:
    __aicore__ inline explicit Ordered(uint32_t count) : count_(static_cast<int32_t>(count)) {}

    __aicore__ inline uint32_t Count() const { return static_cast<uint32_t>(count_); }

#define AQ_ORDERED(Name)                                           \
    template <typename... Operands>                                \
    __aicore__ inline void Name(const Operands&... operands) const \
    {                                                              \
        AscendC::Name(operands..., count_);                        \
        AscendC::PipeBarrier<PIPE_V>();                            \
    }
    AQ_ORDERED(Abs)
    AQ_ORDERED(Add)
    AQ_ORDERED(AddReluCast)
    AQ_ORDERED(Adds)
    AQ_ORDERED(And)
    AQ_ORDERED(Axpy)
    AQ_ORDERED(Cast)
    AQ_ORDERED(Compare)
    AQ_ORDERED(CompareScalar)
    AQ_ORDERED(Div)
    AQ_ORDERED(Duplicate)
    AQ_ORDERED(Exp)
    AQ_ORDERED(Ln)
    AQ_ORDERED(Max)
    AQ_ORDERED(Maxs)
    AQ_ORDERED(Min)
    AQ_ORDERED(Mins)
    AQ_ORDERED(Mul)
    AQ_ORDERED(Muls)
    AQ_ORDERED(Not)
    AQ_ORDERED(Or)
    AQ_ORDERED(Select)
    AQ_ORDERED(ShiftLeft)
    AQ_ORDERED(ShiftRight)
    AQ_ORDERED(Sqrt)
    AQ_ORDERED(Sub)
    AQ_ORDERED(SubReluCast)
#undef AQ_ORDERED

    // CANN writes the first block from the scalar unit, without waiting for instructions that still read it.
    template <typename T>
    __aicore__ inline void CreateVecIndex(const Tile<T>& dst, T first) const
    {
        Await<HardEvent::V_S>();
        AscendC::CreateVecIndex(dst, first, count_);
        AscendC::PipeBarrier<PIPE_V>();
    }

    // On a signed type, both shifts leave the sign bit where it is. The ascend310p has no shifts.
    template <typename T>
    __aicore__ inline void ShiftLeftLogical(const Tile<T>& dst, const Tile<T>& src, uint32_t bits) const
    {
        using U = Unsigned<T>;
        ShiftLeft(As<U>(dst), As<U>(src), static_cast<U>(bits));
    }

    template <typename T>
    __aicore__ inline void ShiftRightLogical(const Tile<T>& dst, const Tile<T>& src, uint32_t bits) const
    {
        using U = Unsigned<T>;
        ShiftRight(As<U>(dst), As<U>(src), static_cast<U>(bits));
    }

    // And takes only 16-bit lanes, and needs its mask in a tensor.
    template <typename T>
    __aicore__ inline void KeepLowBits(const Tile<T>& dst, const Tile<T>& src, uint32_t bits) const
    {
        ShiftLeftLogical(dst, src, 8 * sizeof(T) - bits);
        ShiftRightLogical(dst, dst, 8 * sizeof(T) - bits);
    }

private:
    template <typename T>
    using Unsigned = Either<sizeof(T) == 2, uint16_t, uint32_t>;

    int32_t count_;
};

// One repeat of a tensor instruction, in 32-bit lanes, in 16-bit ones and in blocks.
constexpr uint32_t REPEAT_WORDS = 64;
constexpr uint32_t REPEAT_SHORTS = 128;
constexpr uint16_t REPEAT_BLOCKS = 8;

// Instructions start at aligned addresses, so a range of elements is a masked repeat, whole ones, and another masked
// one. A repeat has 64 or 128 lanes.
struct Repeats {
    __aicore__ inline Repeats(uint32_t first, uint32_t last, uint32_t width = REPEAT_WORDS)
        : from(first), to(last), lanes(width)
    {
    }

    __aicore__ inline bool Next()
    {
        if (from >= to) {
            return false;
        }
        start = from & ~(lanes - 1);
        const uint32_t skipped = from - start;
        const uint32_t end = PieceLength(start, to, lanes);
        mask[0] = LowBits(end) & ~LowBits(skipped);
        mask[1] = end > 64 ? LowBits(end - 64) & ~LowBits(skipped > 64 ? skipped - 64 : 0) : 0;
        const uint32_t whole = lanes == REPEAT_WORDS ? (to - start) / REPEAT_WORDS : (to - start) / (2 * REPEAT_WORDS);
        repeats = end - skipped == lanes ? PieceLength(0, whole, UINT8_MAX) : 1;
        from = start + repeats * lanes;
        return true;
    }

    __aicore__ static inline uint64_t LowBits(uint32_t count) { return count < 64 ? (1ULL << count) - 1 : ~0ULL; }

    uint32_t from;
    uint32_t to;
    uint32_t lanes;
    uint32_t start = 0;
    uint64_t mask[2] = {0, 0};
    uint8_t repeats = 0;
};

// Fills whole repeats with the first `period` words, again and again. It is 1, 2 or 4. No Duplicate is wider than a
// word, so each goes to its own lanes.
__aicore__ inline void RepeatWords(const Tile<uint32_t>& tile, uint32_t count, const uint32_t (&words)[4],
                                   uint32_t period)
{
    const uint64_t firstWords = period == 1 ? ~0ULL : period == 2 ? 0x5555555555555555ULL : 0x1111111111111111ULL;
    for (uint32_t word = 0; word < period; ++word) {
        uint64_t mask[2] = {firstWords << word, 0};
        AscendC::Duplicate(tile, words[word], mask, static_cast<uint8_t>(count / REPEAT_WORDS), 1, REPEAT_BLOCKS);
        AscendC::PipeBarrier<PIPE_V>();
    }
}

__aicore__ inline void ZeroWords(const Tile<int32_t>& tile, uint32_t count) { Ordered(count).Duplicate(tile, 0); }

}  // namespace aq
