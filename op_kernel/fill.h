// Each core fills one tile, and copies it out again and again. Only the element's size matters, never its type.
#ifndef AQ_OP_KERNEL_FILL_H
#define AQ_OP_KERNEL_FILL_H

#include "common/repeats.h"
#include "fill_tiling.h"
#if __NPU_ARCH__ == 3510
#include "common/registers.h"
#endif

namespace aq {

// Word `index` of the value, repeated without end.
__aicore__ inline uint32_t WordOfValue(GM_ADDR value, uint32_t elementBytes, uint32_t index)
{
    if (elementBytes == 1) {
        return ReadScalar<uint8_t>(value) * 0x01010101U;
    }
    if (elementBytes == 2) {
        return ReadScalar<uint16_t>(value) * 0x00010001U;
    }
    return ReadScalar<uint32_t>(value, index & (elementBytes / 4 - 1));
}

#if __NPU_ARCH__ == 3510
__simd_vf__ inline void RepeatWords(__ubuf__ uint32_t* dst, uint32_t word0, uint32_t word1, uint32_t word2,
                                    uint32_t word3, uint16_t registers)
{
    Reg::RegTensor<uint32_t> first, second, even, odd, spare;
    Reg::Duplicate(first, word0);
    Reg::Duplicate(second, word2);
    Reg::Interleave(even, spare, first, second);
    Reg::Duplicate(first, word1);
    Reg::Duplicate(second, word3);
    Reg::Interleave(odd, spare, first, second);
    Reg::Interleave(first, spare, even, odd);
    Reg::MaskReg all = Reg::CreateMask<uint32_t>();
    for (uint16_t i = 0; i < registers; ++i) {
        Reg::StoreAlign(dst + i * REPEAT_WORDS, first, all);
    }
}

__aicore__ inline void FillTile(const AscendC::LocalTensor<uint32_t>& tile, uint8_t repeats, GM_ADDR value,
                                uint32_t elementBytes)
{
    asc_vf_call<RepeatWords>(Address(tile), WordOfValue(value, elementBytes, 0), WordOfValue(value, elementBytes, 1),
                             WordOfValue(value, elementBytes, 2), WordOfValue(value, elementBytes, 3),
                             static_cast<uint16_t>(repeats));
}
#else
// These SoCs have no Duplicate wider than a word, so each word of a wide value goes to its own lanes.
__aicore__ inline void FillTile(const AscendC::LocalTensor<uint32_t>& tile, uint8_t repeats, GM_ADDR value,
                                uint32_t elementBytes)
{
    const uint32_t words = (elementBytes + 3) / 4;
    const uint64_t firstWords = words == 1 ? ~0ULL : words == 2 ? 0x5555555555555555ULL : 0x1111111111111111ULL;
    for (uint32_t word = 0; word < words; ++word) {
        uint64_t mask[2] = {firstWords << word, 0};
        AscendC::Duplicate(tile, WordOfValue(value, elementBytes, word), mask, repeats, 1, REPEAT_BLOCKS);
        AscendC::PipeBarrier<PIPE_V>();
    }
}
#endif

__aicore__ inline void Fill(GM_ADDR value, GM_ADDR y, const AqFillTiling& tiling)
{
    const Span share = ThisCoresShare(tiling.split);
    const uint32_t length = tiling.split.tile;
    AscendC::TPipe pipe;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, length);
    FillTile(buffer.Get<uint32_t>(), static_cast<uint8_t>(length / (REPEAT_WORDS * 4)), value, tiling.elementBytes);
    Await<AscendC::HardEvent::V_MTE3>();

    AscendC::GlobalTensor<uint8_t> bytes;
    bytes.SetGlobalBuffer((__gm__ uint8_t*)y);
    for (int64_t at = share.begin; at < share.end; at += length) {
        CopyOut(bytes[at], buffer.Get<uint8_t>(), PieceLength(at, share.end, length));
    }
}

}  // namespace aq

#endif
