// How a tensor-level instruction walks its operands: repeats of 8 blocks, under a mask.
#pragma once

#include "mask.h"

namespace aqemu::vec {

constexpr uint32_t REPEAT_BITS = 8 * REGISTER_BYTES;

// One repeat of one operand, without gaps. Lanes that are masked off load as zeros.
struct Row {
    static constexpr uint32_t PARTS = REGISTER_BYTES / VECTOR_BYTES;

    union {
        uint8_t data[REGISTER_BYTES] = {};
        Bytes part[PARTS];
    };
    uint8_t undefined[REGISTER_BYTES] = {};

    template <typename T>
    AQ_INLINE T Get(uint32_t lane) const
    {
        T value;
        std::memcpy(static_cast<void*>(&value), data + lane * sizeof(T), sizeof(T));
        return value;
    }

    template <typename T>
    AQ_INLINE void Set(uint32_t lane, const T& value)
    {
        std::memcpy(data + lane * sizeof(T), &value, sizeof(T));
    }

    AQ_INLINE bool IsUndefined(uint32_t lane, uint32_t bits) const
    {
        uint8_t any = 0;
        for (uint32_t byte = lane * bits / 8; 8 * byte < (lane + 1) * bits; ++byte) {
            any |= undefined[byte];
        }
        return any != 0;
    }

    AQ_INLINE void MarkUndefined(uint32_t lane, uint32_t bits)
    {
        std::memset(undefined + lane * bits / 8, 0xFF, (bits + 7) / 8);
    }
};

struct Operand {
    template <typename T>
    AQ_INLINE Operand(const AscendC::LocalTensor<T>& view, Strides steps = {})
        : tensor(view), bits(ELEMENT_BITS<T>), strides(steps)
    {
    }

    LocalView tensor;
    uint32_t bits;
    Strides strides;
};

AQ_INLINE void CheckRange(const char* name, const char* what, int64_t value, int64_t least, int64_t most)
{
    AQ_CHECK(least <= value && value <= most, ARGUMENT, "%s is given a %s of %ld, which must be %ld to %ld", name, what,
             value, least, most);
}

AQ_INLINE void CheckNotEmpty(const char* name, bool empty)
{
    AQ_CHECK(!empty || ARCH == 2201, ARGUMENT,
             "%s is given a count, mask or repeatTime of 0, and this SoC does not promise to do nothing then", name);
}

// Some of UB's bytes.
class ByteSet {
public:
    AQ_INLINE void Add(const uint8_t* ub, uint32_t bytes)
    {
        ForEachWord(ub, bytes, [&](uint64_t& word, uint64_t bits) AQ_LAMBDA { word |= bits; });
    }

    AQ_INLINE bool Meets(const uint8_t* ub, uint32_t bytes)
    {
        uint64_t common = 0;
        ForEachWord(ub, bytes, [&](uint64_t& word, uint64_t bits) AQ_LAMBDA { common |= word & bits; });
        return common != 0;
    }

private:
    template <typename Visit>
    AQ_INLINE void ForEachWord(const uint8_t* ub, uint32_t bytes, Visit visit)
    {
        const uint32_t begin = ub - thisCore->ub;
        for (uint32_t word = begin / 64; 64 * word < begin + bytes; ++word) {
            visit(words_[word], LeadingBits(begin + bytes, word) & ~LeadingBits(begin, word));
        }
    }

    uint64_t words_[UB_SPAN / 64] = {};
};

class Instruction {
public:
    // A repeat has as many lanes as the widest operand allows.
    AQ_INLINE Instruction(const char* api, const Form& form, uint32_t widestBits)
        : name(api), lanes(REPEAT_BITS / widestBits)
    {
        Issue(Pipe::V, name);
        const bool counts = (form.counted && form.setsMask) || InCounterMode();
        uint64_t words[4] = {thisCore->vectorMask[0], thisCore->vectorMask[1]};
        if (form.setsMask) {
            SetMask(form, counts, words);
        } else {
            AQ_CHECK(counts || lanes <= 128, UNSUPPORTED, "%s needs isSetMask for elements of 8 bits", name);
        }
        if (counts) {
            CheckRange(name, form.counted && form.setsMask ? "count" : "mask in counter mode", words[0], 0, INT32_MAX);
            repeats = (words[0] + lanes - 1) / lanes;
            total_ = words[0];
        } else {
            CheckRange(name, "repeatTime", form.times, 0, INT32_MAX);
            repeats = form.times;
            total_ = uint64_t{repeats} * lanes;
        }
        for (uint32_t lane = 0; lane < lanes; ++lane) {
            on_[lane] = counts || (words[lane / 64] >> lane % 64 & 1);
            if (on_[lane] && (lane == 0 || !on_[lane - 1])) {
                runs_[runCount_++].begin = lane;
            }
            if (on_[lane]) {
                runs_[runCount_ - 1].end = lane + 1;
            }
        }
        repeats = runCount_ == 0 ? 0 : repeats;
        CheckNotEmpty(name, repeats == 0);
    }

    AQ_INLINE bool IsActive(uint32_t repeat, uint32_t lane) const
    {
        return on_[lane] && uint64_t{repeat} * lanes + lane < total_;
    }

    AQ_INLINE Row Load(const Operand& src, uint32_t repeat) const
    {
        Row row;
        ForEachPiece(src, repeat, [&](uint8_t* ub, uint32_t at, uint32_t bytes) AQ_LAMBDA {
            Sanitizer().Read(ub, row.data + at, row.undefined + at, bytes);
        });
        return row;
    }

    AQ_INLINE void Store(const Operand& dst, uint32_t repeat, const Row& row) const
    {
        ForEachPiece(dst, repeat, [&](uint8_t* ub, uint32_t at, uint32_t bytes) AQ_LAMBDA {
            AQ_CHECK(dst.strides.block != 0 || at < BLOCK_BYTES, ARGUMENT,
                     "%s is given a block stride of 0 for its destination", name);
            Sanitizer().Write(ub, row.data + at, row.undefined + at, nullptr, bytes);
        });
    }

    // In one repeat a source and the destination coincide or are apart, and a narrower result may start where its
    // source does. Repeats are pipelined, so none may read an earlier one's result, unless the instruction accumulates.
    AQ_INLINE void CheckOverlap(const Operand& dst, const Operand& src, bool accumulates = false) const
    {
        if (repeats == 0 || dst.tensor.bufferEnd <= src.tensor.data || src.tensor.bufferEnd <= dst.tensor.data) {
            return;
        }
        ByteSet written;
        for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
            ForEachPiece(src, repeat, [&](uint8_t* ub, uint32_t, uint32_t bytes) AQ_LAMBDA {
                AQ_CHECK(!written.Meets(ub, bytes), ARGUMENT,
                         "%s reads in repeat %u what an earlier repeat wrote: its operands overlap", name, repeat);
            });
            ForEachPiece(dst, repeat, [&](uint8_t* ub, uint32_t, uint32_t bytes) AQ_LAMBDA { written.Add(ub, bytes); });
            ForEachPiece(src, repeat, [&](uint8_t* ub, uint32_t at, uint32_t bytes) AQ_LAMBDA {
                const uint32_t first = dst.bits < src.bits ? 0 : at;
                const uint32_t last = dst.bits < src.bits ? 0 : at + bytes - 1;
                const bool coincide = dst.bits <= src.bits &&
                                      Address(dst, repeat, first) == Address(src, repeat, first) &&
                                      Address(dst, repeat, last) == Address(src, repeat, last);
                AQ_CHECK(coincide || !written.Meets(ub, bytes), ARGUMENT,
                         "%s has a source and a destination that overlap in part, in repeat %u", name, repeat);
            });
            if (accumulates) {
                written = {};
            }
        }
    }

    // Calls visit(address in UB, offset in a Row, bytes) for each stretch of active lanes.
    template <typename Visit>
    AQ_INLINE void ForEachPiece(const Operand& operand, uint32_t repeat, Visit visit) const
    {
        const uint64_t left = total_ - uint64_t{repeat} * lanes;
        for (uint32_t run = 0; run < runCount_ && runs_[run].begin < left; ++run) {
            const uint32_t firstBit = runs_[run].begin * operand.bits;
            const uint32_t endBit = (runs_[run].end < left ? runs_[run].end : left) * operand.bits;
            AQ_CHECK((firstBit | endBit) % 8 == 0, ARGUMENT,
                     "%s needs a count or mask that takes 4-bit elements in pairs", name);
            for (uint32_t at = firstBit / 8, end; at < endBit / 8; at = end) {
                end = RoundUpToBlock(at + 1);
                end = operand.strides.block == 1 || endBit / 8 < end ? endBit / 8 : end;
                const uint64_t offset = Offset(operand, repeat, at);
                visit(Reach(name, operand.tensor, offset + end - at) + offset, at, end - at);
            }
        }
    }

    const char* const name;
    const uint32_t lanes;
    uint32_t repeats;

private:
    AQ_INLINE void SetMask(const Form& form, bool counts, uint64_t (&words)[4]) const
    {
        AQ_CHECK(counts || form.count >= 0, ARGUMENT, "%s is given a mask of %ld", name, form.count);
        for (uint32_t word = 0; word < 4; ++word) {
            if (form.bits != nullptr) {
                words[word] = 64 * word < lanes ? form.bits[word] : 0;
            } else {
                words[word] = !counts ? LeadingBits(form.count, word) : word == 0 ? form.count : 0;
            }
        }
        // The ascend950 imitates these calls with registers, and needs the mask register only to pass bits.
        if (ARCH != 3510 && form.counted) {
            AscendC::SetMaskNorm();
            AscendC::ResetMask();
        } else if (ARCH != 3510 || (form.bits != nullptr && !counts)) {
            SetMaskRegister(words[1], words[0]);
        }
    }

    AQ_INLINE uint64_t Offset(const Operand& operand, uint32_t repeat, uint32_t at) const
    {
        const Strides& strides = operand.strides;
        const uint64_t pitch =
            strides.repeat == Strides::DENSE ? lanes * operand.bits / 8 : strides.repeat * BLOCK_BYTES;
        return repeat * pitch + at / BLOCK_BYTES * strides.block * BLOCK_BYTES + at % BLOCK_BYTES;
    }

    AQ_INLINE const uint8_t* Address(const Operand& operand, uint32_t repeat, uint32_t at) const
    {
        return operand.tensor.data + Offset(operand, repeat, at);
    }

    struct Run {
        uint16_t begin;
        uint16_t end;
    };

    uint64_t total_;  // lanes in all repeats, of which counter mode cuts the last short
    bool on_[REGISTER_BYTES];
    Run runs_[REGISTER_BYTES / 2];
    uint32_t runCount_ = 0;
};

// How Map treats its operands, as bits.
enum Trait : uint32_t {
    READS_DST = 1,    // the result's Row starts as the destination's old value
    BITWISE = 2,      // each bit of the result depends only on that bit of the sources
    ACCUMULATES = 4,  // with a repeat stride of 0, the second source may be what the last repeat wrote
};

AQ_INLINE void SpreadUndefined(Row& to, uint32_t toBits, const Row& from, uint32_t fromBits, uint32_t lanes,
                               bool bitwise)
{
    if (bitwise) {
        for (uint32_t byte = 0; byte < REGISTER_BYTES; ++byte) {
            to.undefined[byte] |= from.undefined[byte];
        }
    } else if (static constexpr uint8_t NONE[REGISTER_BYTES] = {}; std::memcmp(from.undefined, NONE, sizeof(NONE))) {
        for (uint32_t lane = 0; lane < lanes; ++lane) {
            if (from.IsUndefined(lane, fromBits)) {
                to.MarkUndefined(lane, toBits);
            }
        }
    }
}

// All of Map that does not depend on types, so that a kernel compiles it once.
__attribute__((noinline)) AQ_INLINE void MapRows(const char* name, const Form& form, uint32_t traits, Operand* operands,
                                                 uint32_t count, void (*compute)(const void*, Row*),
                                                 const void* context)
{
    uint32_t widest = 0;
    for (uint32_t each = 0; each < count; ++each) {
        operands[each].strides = form.strides[each];
        widest = operands[each].bits > widest ? operands[each].bits : widest;
    }
    const Instruction instruction(name, form, widest);
    const Operand& dst = operands[0];
    for (uint32_t each = 1; each < count; ++each) {
        const bool stays = dst.strides.repeat == 0 || operands[each].strides.repeat == 0;
        instruction.CheckOverlap(dst, operands[each], (traits & ACCUMULATES) && each == 2 && stays);
    }
    for (uint32_t repeat = 0; repeat < instruction.repeats; ++repeat) {
        Row rows[3];
        for (uint32_t each = traits & READS_DST ? 0 : 1; each < count; ++each) {
            rows[each] = instruction.Load(operands[each], repeat);
            SpreadUndefined(rows[0], dst.bits, rows[each], operands[each].bits, instruction.lanes, traits & BITWISE);
        }
        compute(context, rows);
        instruction.Store(dst, repeat, rows[0]);
    }
}

// An instruction whose lanes are independent, with up to two sources of any widths. For each repeat, compute(rows) sets
// the data of rows[0] from the sources in rows[1] and rows[2]. It may compute the lanes that are masked off too.
template <uint32_t traits = 0, typename Compute, typename... Types>
AQ_INLINE void Map(const char* name, const Form& form, const Compute& compute,
                   const AscendC::LocalTensor<Types>&... dstAndSources)
{
    Operand operands[] = {dstAndSources...};
    const auto call = [](const void* context, Row* rows) AQ_LAMBDA { (*static_cast<const Compute*>(context))(rows); };
    MapRows(name, form, traits, operands, sizeof...(Types), call, &compute);
}

}  // namespace aqemu::vec
