// Counting many bins on the ascend910b and ascend910_93, which can sort but not scatter.
#pragma once

#include "../../arch22/vector.h"
#include "tiling.h"

namespace aq {

// It sorts a piece of the bin numbers, and merges in a marker for each edge between bins. A bin's count is then the gap
// between two markers. The time does not depend on the data.
//
// The instructions put records of a score and an index in falling order, so a score is minus the bin number. A marker's
// index is a float far above every score, by which a comparison finds it.
class SortingCounter {
public:
    // Sort32 needs its buffers at multiples of 256 bytes, and so are the sizes of all that come before this one.
    __aicore__ inline SortingCounter(TPipe& pipe, uint32_t bins)
    {
        if (CountsBySorting(ARCH, bins)) {
            const uint32_t words = WORDS * (SORTED_PIECE + Markers(bins));
            runs_ = Allocate<float>(pipe, VectorCounterUb(ARCH, bins).For(0));
            markers_ = runs_[WORDS * SORTED_PIECE];
            merged_ = runs_[words];
            places_ = As<int16_t>(merged_[words]);
            isEdge_ = As<uint8_t>(places_[words]);
            isUpperEdge_ = isEdge_[AscendC::AlignUp(words / 8, AscendC::ONE_BLK_SIZE)];
        }
    }

    // Roughly: a record takes half a cycle in each pass.
    __aicore__ static inline uint32_t CyclesForPiece(uint32_t bins) { return 4000 + 3 * bins / 2; }

    // `found` holds numbers from 0 to `bins`.
    __aicore__ inline void Count(const Tile<int32_t>& counts, const Tile<int32_t>& found, uint32_t count, uint32_t bins)
    {
        if (!prepared_) {
            Prepare(Markers(bins));
        }
        for (uint32_t at = 0; at < count; at += SORTED_PIECE) {
            SortRuns(found[at], PieceLength(at, count, SORTED_PIECE), bins);
            for (uint32_t first = 0; first < bins; first += BIN_WINDOW) {
                if (first != firstBin_) {
                    // The indices move too, yet stay far from the bounds that they are compared with.
                    const float shift = static_cast<float>(static_cast<int32_t>(firstBin_ - first));
                    Ordered(WORDS * Markers(bins)).Adds(markers_, markers_, shift);
                    firstBin_ = first;
                }
                CountWindow(counts[first], PieceLength(first, bins, BIN_WINDOW));
            }
        }
    }

private:
    static constexpr uint32_t WORDS = RECORD_BYTES / sizeof(float);
    static constexpr uint32_t SORTED_AT_ONCE = 32;
    // The first marker's index, and the others'.
    static constexpr float FIRST_EDGE = 0x1p18f;
    static constexpr float UPPER_EDGE = 0x1p20f;

    __aicore__ inline void Prepare(uint32_t markers)
    {
        const Ordered v(markers);
        const Tile<float> indices = merged_[markers];
        Ordered(WORDS * (SORTED_PIECE + markers)).CreateVecIndex(places_, int16_t{0});
        v.Cast(merged_, places_, RoundMode::CAST_NONE);
        v.Muls(merged_, merged_, -1.0f);
        v.Adds(merged_, merged_, 0.5f);
        v.Duplicate(indices, float{UPPER_EDGE});
        Ordered(1).Duplicate(indices, float{FIRST_EDGE});
        // They are in order already, so this only makes records of them.
        AscendC::Sort32(markers_, merged_, As<uint32_t>(indices), static_cast<int32_t>(markers / SORTED_AT_ONCE));
        AscendC::PipeBarrier<PIPE_V>();
        prepared_ = true;
    }

    // A short piece is filled up with the number of the values outside.
    __aicore__ inline void SortRuns(const Tile<int32_t>& found, uint32_t count, uint32_t bins) const
    {
        const Ordered piece(SORTED_PIECE);
        if (count < SORTED_PIECE) {
            piece.Duplicate(merged_, static_cast<float>(static_cast<int32_t>(bins)));
        }
        Ordered(count).Cast(merged_, found, RoundMode::CAST_NONE);
        piece.Muls(merged_, merged_, -1.0f);
        AscendC::Sort32(runs_, merged_, As<uint32_t>(merged_), int32_t{SORTED_PIECE / SORTED_AT_ONCE});
        AscendC::PipeBarrier<PIPE_V>();
        Merge(merged_, runs_, SORTED_AT_ONCE, SORTED_AT_ONCE, SORTED_PIECE / (4 * SORTED_AT_ONCE));
        Merge(runs_, merged_, SORTED_RUN / 4, SORTED_RUN / 4, SORTED_PIECE / SORTED_RUN);
    }

    // Four neighbouring lists become one. The fourth has the length `last`.
    __aicore__ static inline void Merge(const Tile<float>& dst, const Tile<float>& lists, uint16_t length,
                                        uint16_t last, uint16_t repeats)
    {
        const uint16_t lengths[4] = {length, length, length, last};
        const uint32_t step = WORDS * length;
        AscendC::MrgSort(dst, AscendC::MrgSortSrcList<float>(lists, lists[step], lists[2 * step], lists[3 * step]),
                         AscendC::MrgSort4Info(lengths, false, 0b1111, repeats));
        AscendC::PipeBarrier<PIPE_V>();
    }

    __aicore__ inline void CountWindow(const Tile<int32_t>& counts, uint32_t bins) const
    {
        const uint32_t words = WORDS * (SORTED_PIECE + bins + 1);
        Merge(merged_, runs_, SORTED_RUN, static_cast<uint16_t>(bins + 1), 1);
        // Compare takes only whole repeats.
        const Ordered whole(AscendC::AlignUp(words, REPEAT_WORDS));
        whole.CompareScalar(isEdge_, merged_, FIRST_EDGE / 2, CMPMODE::GE);
        whole.CompareScalar(isUpperEdge_, merged_, UPPER_EDGE / 2, CMPMODE::GE);
        const Tile<int16_t> lower = As<int16_t>(merged_);
        const Tile<int16_t> upper = lower[Markers(bins)];
        const Tile<float> gaps = merged_[Markers(bins)];
        KeepPlaces(lower, isEdge_, words);
        KeepPlaces(upper, isUpperEdge_, words);
        const Ordered v(bins);
        v.Sub(upper, upper, lower);
        v.ShiftRight(upper, upper, int16_t{1});  // from words to records
        v.Adds(upper, upper, int16_t{-1});
        // The only way to int32 is through float.
        v.Cast(gaps, upper, RoundMode::CAST_NONE);
        v.Cast(As<int32_t>(gaps), gaps, RoundMode::CAST_RINT);
        v.Add(counts, counts, As<int32_t>(gaps));
    }

    __aicore__ inline void KeepPlaces(const Tile<int16_t>& dst, const Tile<uint8_t>& mask, uint32_t words) const
    {
        uint64_t kept = 0;
        AscendC::GatherMask(dst, places_, As<uint16_t>(mask), true, words, {1, 1, 0, 0}, kept);
        // GatherMask leaves its count in the mask register.
        AscendC::ResetMask();
        AscendC::PipeBarrier<PIPE_V>();
    }

    Tile<float> runs_;     // three sorted lists of records
    Tile<float> markers_;  // and a fourth, right after them
    Tile<float> merged_;
    Tile<int16_t> places_;  // the number of each word of merged_
    Tile<uint8_t> isEdge_;
    Tile<uint8_t> isUpperEdge_;
    uint32_t firstBin_ = 0;  // of the window that the markers are for
    bool prepared_ = false;
};

}  // namespace aq
