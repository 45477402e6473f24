#ifndef AQ_OP_KERNEL_COMMON_ZERO_H
#define AQ_OP_KERNEL_COMMON_ZERO_H

#include "tiles.h"

namespace aq {

#if __NPU_ARCH__ == 3510
template <typename T>
__simd_vf__ inline void ZeroRegisters(__ubuf__ T* dst, uint32_t count, uint16_t registers)
{
    AscendC::Reg::RegTensor<T> zero;
    AscendC::Reg::Duplicate(zero, static_cast<T>(0));
    for (uint16_t i = 0; i < registers; ++i) {
        AscendC::Reg::MaskReg mask = AscendC::Reg::UpdateMask<T>(count);
        AscendC::Reg::StoreAlign(dst + i * (AscendC::GetVecLen() / sizeof(T)), zero, mask);
    }
}
#endif

// Clears the first elements of a tile, rounded up to a whole number of 32-bit words.
template <typename T>
__aicore__ inline void Zero(const AscendC::LocalTensor<T>& tile, uint32_t count)
{
    const AscendC::LocalTensor<int32_t> words = tile.template ReinterpretCast<int32_t>();
    const uint32_t length = (count * sizeof(T) + 3) / 4;
#if __NPU_ARCH__ == 3510
    constexpr uint32_t WORDS = AscendC::GetVecLen() / 4;
    asc_vf_call<ZeroRegisters<int32_t>>(Address(words), length, static_cast<uint16_t>((length + WORDS - 1) / WORDS));
#else
    AscendC::Duplicate(words, 0, static_cast<int32_t>(length));
#endif
    AscendC::PipeBarrier<PIPE_V>();
}

// Clears the elements [begin, end) of a writer's tensor, in pieces that fit its tiles.
template <typename T>
__aicore__ inline void WriteZeros(TileWriter<T>& writer, int64_t begin, int64_t end, uint32_t tile)
{
    for (int64_t at = begin; at < end; at += tile) {
        const uint32_t count = PieceLength(at, end, tile);
        const AscendC::LocalTensor<T> zeros = writer.Acquire();
        Zero(zeros, count);
        writer.Write(zeros, at, count);
    }
}

}  // namespace aq

#endif
