// Rows of scales, on the tensor API.
#ifndef AQ_OP_KERNEL_COMMON_SCALE_ROWS_910B_H
#define AQ_OP_KERNEL_COMMON_SCALE_ROWS_910B_H

#include "ordered.h"
#include "repeats.h"

namespace aq {

template <typename Scale>
__aicore__ inline void Widen(const AscendC::LocalTensor<float>& dst, const AscendC::LocalTensor<Scale>& src,
                             uint32_t count)
{
    Ordered(count).Cast(dst, src, AscendC::RoundMode::CAST_NONE);
}

// Repeats a short row through a tile.
class RowSpreader {
public:
    // The vector unit cannot divide integers. In floats, i + 0.5 is too far from a multiple of `columns` to round
    // wrong.
    __aicore__ inline void Init(AscendC::TPipe& pipe, const AscendC::LocalTensor<float>& tile, uint32_t length,
                                uint32_t columns)
    {
        tile_ = tile;
        pipe.InitBuffer(buffer_, length * sizeof(int32_t));
        const Ints offsets = buffer_.Get<int32_t>();
        const Ints rows = tile.ReinterpretCast<int32_t>();
        const int32_t width = static_cast<int32_t>(columns);
        const Ordered v(length);
        v.CreateVecIndex(offsets, 0);
        v.Cast(tile, offsets, AscendC::RoundMode::CAST_NONE);
        v.Adds(tile, tile, 0.5f);
        v.Muls(tile, tile, 1.0f / static_cast<float>(width));
        v.Cast(rows, tile, AscendC::RoundMode::CAST_FLOOR);
        v.Muls(rows, rows, width);
        v.Sub(offsets, offsets, rows);
        v.Muls(offsets, offsets, static_cast<int32_t>(sizeof(float)));
    }

    // tile[i] = src[first + i % columns] for i in [from, to).
    __aicore__ inline void Spread(const AscendC::LocalTensor<float>& src, uint32_t first, uint32_t from, uint32_t to)
    {
        const AscendC::LocalTensor<uint32_t> offsets = buffer_.Get<uint32_t>();
        const uint32_t base = first * sizeof(float);
        for (Repeats part(from, to); part.Next();) {
            AscendC::Gather(tile_[part.start], src, offsets[part.start], base, part.mask, part.repeats, REPEAT_BLOCKS);
        }
        AscendC::PipeBarrier<PIPE_V>();
    }

private:
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;  // each element's column, in bytes
    AscendC::LocalTensor<float> tile_;
};

struct Multiply {
    template <typename... Operands>
    __aicore__ static inline void Run(const Operands&... operands)
    {
        AscendC::Mul(operands...);
    }
};

// Applies an instruction to each row of `src` and the one row `other`, in 32-bit lanes. It runs along a row or down a
// column of repeats, whichever is longer. A tile is too small for either of the latter's counts to pass 255.
template <typename Instruction, typename T>
__aicore__ inline void ByRow(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
                             const AscendC::LocalTensor<T>& other, uint32_t rows, uint32_t pitch)
{
    if (rows * REPEAT_WORDS <= pitch) {
        for (uint32_t start = 0; start < rows * pitch; start += pitch) {
            Instruction::Run(dst[start], src[start], other, static_cast<int32_t>(pitch));
        }
    } else {
        const uint8_t stride = static_cast<uint8_t>(pitch / REPEAT_WORDS * REPEAT_BLOCKS);
        for (uint32_t column = 0; column < pitch; column += REPEAT_WORDS) {
            Instruction::Run(dst[column], src[column], other[column], uint64_t{REPEAT_WORDS},
                             static_cast<uint8_t>(rows), AscendC::BinaryRepeatParams(1, 1, 1, stride, stride, 0));
        }
    }
    AscendC::PipeBarrier<PIPE_V>();
}

}  // namespace aq

#endif
