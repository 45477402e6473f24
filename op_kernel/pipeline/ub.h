// What each shared part of a kernel takes of the unified buffer (UB). The part allocates that much, and tiling adds up
// the same figures to choose a tile's length.
#pragma once

#include "tiling.h"

#ifdef __NPU_ARCH__
#include "kernel_operator.h"
#define AQ_HOST_AND_DEVICE __aicore__
#else
#define AQ_HOST_AND_DEVICE
#endif

namespace aq {

// In bytes.
struct UbNeed {
    int64_t perElement;
    int64_t fixed;

    AQ_HOST_AND_DEVICE constexpr uint32_t For(int64_t elements) const
    {
        return static_cast<uint32_t>(elements * perElement + fixed);
    }
};

// Two buffers lie in different banks of UB if they are an odd multiple of this apart.
constexpr uint32_t BANK_SHIFT = 256;

// Loads of packed elements into a register may read this far past the last one.
constexpr uint32_t LOAD_PADDING = 32;

// What each core takes of UB and of the workspace for a Rendezvous.
constexpr uint32_t FLAG_BYTES = 32;

// Per-group data passes through UB this many groups at a time, so the group count never takes room from the tiles.
constexpr uint32_t GROUP_WINDOW = 512;
constexpr uint32_t GROUP_SCALES_BYTES = GROUP_WINDOW * sizeof(float);
// GroupWalker holds a window of the list twice, as entries and as floats. The rest has a word for each batch and a bit
// for each group, and puts the next buffer in other banks.
constexpr uint32_t GROUP_WALKER_BYTES = 2 * GROUP_WINDOW * (sizeof(int64_t) + sizeof(float)) + BANK_SHIFT;
static_assert(GROUP_WINDOW / GROUP_BATCH * sizeof(float) + GROUP_WINDOW / 8 <= BANK_SHIFT);

// RowSpreader: the spread scales, and on the tensor API each one's column.
AQ_HOST_AND_DEVICE constexpr UbNeed SpreaderUb(Arch arch) { return {arch == Arch::arch35 ? 4 : 8, 0}; }

// On the tensor API, 16-bit magnitudes are folded before they are cut into groups, if rows are multiples of this.
constexpr uint32_t FOLDED_ROW = 64;
// This many groups at a time have a repeat of running maxima. There are also two repeats of a mask, and a window.
constexpr uint32_t RUNNING_MAXIMA = 16;
constexpr uint32_t RUNNING_MAXIMA_BYTES = (RUNNING_MAXIMA + 2) * 256 + GROUP_WINDOW * sizeof(float);

// GroupMaxima on the tensor API: a tile of floats to work in, and another for 16-bit magnitudes that do not fold.
AQ_HOST_AND_DEVICE constexpr UbNeed MaximaUb(int64_t xBytes, int64_t rowElements)
{
    return {xBytes == 2 && rowElements % FOLDED_ROW != 0 ? 8 : 4, BANK_SHIFT + RUNNING_MAXIMA_BYTES};
}

// EncodeFloat8's `steps` and `spare`, where the caller has no buffers to lend.
AQ_HOST_AND_DEVICE constexpr UbNeed Float8EncoderUb() { return {6, BANK_SHIFT}; }

// Hifloat8Encoder has a half for each element, or four words for `hybrid`, and a table of halves with a 13-bit index.
AQ_HOST_AND_DEVICE constexpr UbNeed Hifloat8EncoderUb(bool hybrid) { return {hybrid ? 16 : 2, 2 << 13}; }

// Hifloat8Decoder has a float for each code.
constexpr uint32_t HIFLOAT8_TABLE_BYTES = 256 * sizeof(float);

// RowQuantizer on the tensor API: the products, and a spare int16 for each.
AQ_HOST_AND_DEVICE constexpr UbNeed RowQuantizerUb(Arch arch) { return {arch == Arch::arch35 ? 0 : 6, 0}; }

// RowDequantizer. The ascend950 needs floats only for the scalar unit's division, this many at a time. The tensor API
// needs the values, two words of scratch, a mask, the quotients unless they are the result, and one repeat.
constexpr uint32_t SCALAR_DIVISION_LENGTH = 1024;
AQ_HOST_AND_DEVICE constexpr UbNeed RowDequantizerUb(Arch arch, int64_t resultBytes)
{
    return arch == Arch::arch35 ? UbNeed{0, SCALAR_DIVISION_LENGTH * 4} : UbNeed{resultBytes == 4 ? 13 : 17, 256};
}
// For each element of a row of scales, it also needs a significand there.
constexpr uint32_t SIGNIFICAND_BYTES = 4;

}  // namespace aq
