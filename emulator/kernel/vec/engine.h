// How a tensor-level instruction walks its operands: repeats of 8 blocks, under a mask.
#pragma once

#include "operand.h"

namespace aqemu::vec {

constexpr uint32_t REPEAT_BITS = 8 * REGISTER_BYTES;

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

class Instruction {
public:
    // A repeat has as many lanes as the widest operand allows.
    AQ_INLINE Instruction(const char* api, const Form& form, uint32_t widestBits)
        : name(api), lanes(REPEAT_BITS / widestBits)
    {
        // A mask of 256 bits goes through UB, where the last instruction may still be reading its own.
        if (ARCH == 3510 && widestBits == 8 && form.bits != nullptr && !InCounterMode()) {
            Stall<Pipe::V>();
        }
        Issue(Pipe::V, name);
        counts = (form.counted && form.setsMask) || (InCounterMode() && !form.ignoresMask);
        uint64_t words[4] = {thisCore->vectorMask[0], thisCore->vectorMask[1]};
        if (form.setsMask) {
            SetMask(form, words);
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
        if constexpr (CHECKED) {
            EventStream().Repeat(repeats, widestBits);
        }
    }

    AQ_INLINE bool IsActive(uint32_t repeat, uint32_t lane) const
    {
        return on_[lane] && uint64_t{repeat} * lanes + lane < total_;
    }

    AQ_INLINE Row Load(const Operand& src, uint32_t repeat) const
    {
        Row row;
        LoadInto(row, src, repeat);
        return row;
    }

    // The row must hold zeros.
    AQ_INLINE void LoadInto(Row& row, const Operand& src, uint32_t repeat) const
    {
        row.Set(0, src.value);
        ForEachPiece(src, repeat, [&](uint8_t* ub, uint32_t at, uint32_t bytes) AQ_LAMBDA {
            Sanitizer().Read(ub, row.data + at, row.undefined + at, bytes);
        });
        if (src.kind != Operand::VECTOR) {
            row.Tile(0, src.bits / 8, REGISTER_BYTES);
        }
    }

    AQ_INLINE void Store(const Operand& dst, uint32_t repeat, const Row& row) const
    {
        ForEachPiece(dst, repeat, [&](uint8_t* ub, uint32_t at, uint32_t bytes) AQ_LAMBDA {
            AQ_CHECK(dst.strides.block != 0 || at < BLOCK_BYTES, ARGUMENT,
                     "%s is given a block stride of 0 for its destination", name);
            Sanitizer().Write(ub, row.data + at, row.undefined + at, nullptr, bytes);
        });
    }

    // The leading repeats in which every lane is active.
    AQ_INLINE uint32_t WholeRepeats() const
    {
        return repeats > 0 && runs_[0].begin == 0 && runs_[0].end == lanes ? total_ / lanes : 0;
    }

    // Its first repeats as one stretch of its buffer, or null if they are not.
    AQ_INLINE Stream StreamOf(const Operand& operand, uint32_t count) const
    {
        const uint32_t bytes = lanes * operand.bits / 8;
        const bool dense =
            operand.kind == Operand::VECTOR && operand.strides.block == 1 && Offset(operand, 1, 0) == bytes;
        const bool fits =
            operand.tensor.data != nullptr && operand.tensor.bufferEnd - operand.tensor.data >= int64_t{bytes} * count;
        return {dense && fits ? Reach(name, operand.tensor, uint64_t{bytes} * count) : nullptr, bytes};
    }

    // In one repeat a source and the destination coincide or are apart, and a narrower result may start where its
    // source does. A wider one may end where its source does, which CANN's own check of Cast allows. Repeats are
    // pipelined, so none may read an earlier one's result, unless the instruction accumulates.
    AQ_INLINE void CheckOverlap(const Operand& dst, const Operand& src, bool accumulates = false) const
    {
        if (repeats == 0 || dst.tensor.bufferEnd <= src.tensor.data || src.tensor.bufferEnd <= dst.tensor.data) {
            return;
        }
        // The common case, in place, need not be walked.
        if (src.kind == Operand::VECTOR && src.tensor.data == dst.tensor.data && src.bits == dst.bits &&
            src.strides.repeat == Strides::DENSE && dst.strides.repeat == Strides::DENSE) {
            return;
        }
        // Nor need parts of one buffer that lie apart.
        if (src.kind == Operand::VECTOR && (End(dst) <= src.tensor.data || End(src) <= dst.tensor.data)) {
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
                const bool coincide = src.kind == Operand::VECTOR && dst.bits <= src.bits &&
                                      Address(dst, repeat, first) == Address(src, repeat, first) &&
                                      Address(dst, repeat, last) == Address(src, repeat, last);
                const bool trails = src.kind == Operand::VECTOR && dst.bits > src.bits &&
                                    Address(dst, repeat, (at + bytes) * dst.bits / src.bits - 1) < ub + bytes;
                AQ_CHECK(coincide || trails || !written.Meets(ub, bytes), ARGUMENT,
                         "%s has a source and a destination that overlap in part, in repeat %u", name, repeat);
            });
            if (accumulates) {
                written.Clear();
            }
        }
    }

    // Calls visit(address in UB, offset in a Row, bytes) for each stretch of active lanes.
    template <typename Visit>
    AQ_INLINE void ForEachPiece(const Operand& operand, uint32_t repeat, Visit visit) const
    {
        if (operand.kind != Operand::VECTOR) {
            if (const uint32_t size = operand.bits / 8; operand.kind == Operand::ELEMENT) {
                visit(Reach(name, operand.tensor, size, size), 0, size);
            }
            return;
        }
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
    bool counts;  // counter mode: the mask is a number of elements

private:
    AQ_INLINE void SetMask(const Form& form, uint64_t (&words)[4]) const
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
        if (form.ignoresMask) {
            return;
        }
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

    AQ_INLINE const uint8_t* End(const Operand& operand) const
    {
        return Address(operand, repeats - 1, (lanes * operand.bits / 8 - 1) / BLOCK_BYTES * BLOCK_BYTES) + BLOCK_BYTES;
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
    READS_DST = 1,     // the result's Row starts as the destination's old value
    BITWISE = 2,       // each bit of the result depends only on that bit of the sources
    ACCUMULATES = 4,   // with a repeat stride of 0, the second source may be what the last repeat wrote
    ZERO_DECIDES = 8,  // a defined 0 in either source defines that bit of the result
    ONE_DECIDES = 16,
    KEEPS_ELEMENT = 32,  // an ELEMENT is read once, so it may be the destination's first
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

// Gives a call's strides to its vectors, in order. Returns the widest operand's bits.
AQ_INLINE uint32_t ApplyStrides(const Form& form, Operand* operands, uint32_t count)
{
    uint32_t widest = 0;
    for (uint32_t each = 0, vectors = 0; each < count; ++each) {
        if (operands[each].kind == Operand::VECTOR) {
            operands[each].strides = form.strides[vectors++];
        }
        widest = Larger(widest, operands[each].bits);
    }
    return widest;
}

// The usual case, in which whole repeats of defined data lie end to end, is checked at once. Returns how many it ran.
AQ_INLINE uint32_t SweepRows(const Instruction& instruction, bool readsDst, const Operand* operands, uint32_t count,
                             void (*compute)(const void*, Row*), const void* context)
{
    const uint32_t repeats = instruction.WholeRepeats();
    const Stream dst = instruction.StreamOf(operands[0], repeats);
    if (repeats < 2 || dst.ub == nullptr) {
        return 0;
    }
    Row rows[3];
    Stream sources[3];
    uint8_t* into[3];
    Row values[3];
    uint32_t streams = 0;
    for (uint32_t each = readsDst ? 0 : 1; each < count; ++each) {
        if (operands[each].kind == Operand::VALUE) {
            values[each] = instruction.Load(operands[each], 0);
            continue;
        }
        into[streams] = rows[each].data;
        sources[streams] = instruction.StreamOf(operands[each], repeats);
        if (sources[streams++].ub == nullptr) {
            return 0;
        }
    }
    if (!Sanitizer().Sweep(dst, sources, streams, repeats)) {
        return 0;
    }
    for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
        for (uint32_t each = 0; each < streams; ++each) {
            std::memcpy(into[each], sources[each].ub + repeat * sources[each].bytes, sources[each].bytes);
        }
        for (uint32_t each = 1; each < count; ++each) {
            if (operands[each].kind == Operand::VALUE) {
                std::memcpy(rows[each].data, values[each].data, REGISTER_BYTES);  // compute may have changed it
            }
        }
        compute(context, rows);
        std::memcpy(dst.ub + repeat * dst.bytes, rows[0].data, dst.bytes);
    }
    return repeats;
}

// All of Map that does not depend on types, so that a kernel compiles it once.
__attribute__((noinline)) AQ_INLINE void MapRows(const char* name, const Form& form, uint32_t traits, Operand* operands,
                                                 uint32_t count, void (*compute)(const void*, Row*),
                                                 const void* context)
{
    const Instruction instruction(name, form, ApplyStrides(form, operands, count));
    const Operand& dst = operands[0];
    for (uint32_t each = 1; each < count; ++each) {
        if ((traits & KEEPS_ELEMENT) && operands[each].kind == Operand::ELEMENT &&
            operands[each].tensor.data == dst.tensor.data) {
            continue;
        }
        const bool stays = dst.strides.repeat == 0 || operands[each].strides.repeat == 0;
        instruction.CheckOverlap(dst, operands[each], (traits & ACCUMULATES) && each == 2 && stays);
    }
    const uint32_t swept = SweepRows(instruction, traits & READS_DST, operands, count, compute, context);
    for (uint32_t repeat = swept; repeat < instruction.repeats; ++repeat) {
        Row rows[3];
        for (uint32_t each = traits & READS_DST ? 0 : 1; each < count; ++each) {
            instruction.LoadInto(rows[each], operands[each], repeat);
            SpreadUndefined(rows[0], dst.bits, rows[each], operands[each].bits, instruction.lanes, traits & BITWISE);
        }
        for (uint32_t at = 0; (traits & (ZERO_DECIDES | ONE_DECIDES)) && at < REGISTER_BYTES; ++at) {
            const uint8_t flip = traits & ONE_DECIDES ? 0xFF : 0;
            rows[0].undefined[at] &= (rows[1].undefined[at] | (rows[1].data[at] ^ flip)) &
                                     (rows[2].undefined[at] | (rows[2].data[at] ^ flip));
        }
        compute(context, rows);
        instruction.Store(dst, repeat, rows[0]);
    }
}

// An instruction whose lanes are independent, with up to two sources of any widths. For each repeat, compute(rows) sets
// the data of rows[0] from the sources in rows[1] and rows[2]. It may compute the lanes that are masked off too.
template <uint32_t traits = 0, typename Compute, typename... Operands>
AQ_INLINE void Map(const char* name, const Form& form, const Compute& compute, const Operands&... dstAndSources)
{
    Operand operands[] = {dstAndSources...};
    const auto call = [](const void* context, Row* rows) AQ_LAMBDA { (*static_cast<const Compute*>(context))(rows); };
    MapRows(name, form, traits, operands, sizeof...(Operands), call, &compute);
}

}  // namespace aqemu::vec
