// For instructions that also reach UB at places which no repeat's strides describe.
#pragma once

#include "engine.h"
#include "support.h"

namespace aqemu::vec {

using AscendC::LocalTensor;

// It may work in place, as long as it never reads what it has written.
class Irregular : public Instruction {
public:
    using Instruction::Instruction;

    AQ_INLINE Row Load(const Operand& src, uint32_t repeat)
    {
        ForEachPiece(src, repeat, [&](uint8_t* ub, uint32_t, uint32_t bytes) AQ_LAMBDA { CheckUnwritten(ub, bytes); });
        return Instruction::Load(src, repeat);
    }

    AQ_INLINE void Store(const Operand& dst, uint32_t repeat, const Row& row)
    {
        ForEachPiece(dst, repeat, [&](uint8_t* ub, uint32_t, uint32_t bytes) AQ_LAMBDA { NoteWrite(ub, bytes); });
        Instruction::Store(dst, repeat, row);
    }

    // Into a Row from byte `at`. The instruction may never write what it reads `apart`.
    AQ_INLINE void Read(const LocalView& src, uint64_t offset, Row& row, uint32_t at, uint32_t bytes,
                        bool apart = false)
    {
        const uint8_t* ub = Reach(name, src, offset + bytes) + offset;
        CheckUnwritten(ub, bytes);
        if (apart) {
            apart_.Add(ub, bytes);
        }
        Sanitizer().Read(ub, row.data + at, row.undefined + at, bytes);
    }

    AQ_INLINE void Write(const LocalView& dst, uint64_t offset, const Row& row, uint32_t at, uint32_t bytes,
                         uint32_t alignment = BLOCK_BYTES)
    {
        uint8_t* ub = Reach(name, dst, offset + bytes, alignment) + offset;
        NoteWrite(ub, bytes);
        Sanitizer().Write(ub, row.data + at, row.undefined + at, nullptr, bytes);
    }

    AQ_INLINE bool HasWritten(const LocalView& dst, uint64_t offset, uint32_t bytes)
    {
        return written_.Meets(Reach(name, dst, offset + bytes) + offset, bytes);
    }

    // The bytes of a bit mask that a repeat's active lanes need.
    AQ_INLINE Row ReadBits(const LocalView& src, uint64_t offset, uint32_t repeat)
    {
        uint32_t end = lanes;
        while (!IsActive(repeat, end - 1)) {
            --end;
        }
        Row row;
        Read(src, offset, row, 0, (end + 7) / 8);
        return row;
    }

private:
    AQ_INLINE void CheckUnwritten(const uint8_t* ub, uint32_t bytes)
    {
        AQ_CHECK(!written_.Meets(ub, bytes), ARGUMENT, "%s reads what it wrote earlier: its operands overlap", name);
    }

    AQ_INLINE void NoteWrite(const uint8_t* ub, uint32_t bytes)
    {
        AQ_CHECK(!apart_.Meets(ub, bytes), ARGUMENT, "%s cannot work in place, and its operands overlap", name);
        written_.Add(ub, bytes);
    }

    ByteSet written_;
    ByteSet apart_;
};

AQ_INLINE bool BitAt(const uint8_t* bits, uint32_t index) { return bits[index / 8] >> index % 8 & 1; }

AQ_INLINE void CopySpan(Row& to, uint32_t toByte, const Row& from, uint32_t fromByte, uint32_t bytes)
{
    std::memmove(to.data + toByte, from.data + fromByte, bytes);
    std::memmove(to.undefined + toByte, from.undefined + fromByte, bytes);
}

AQ_INLINE void Keep(VectorResult& result, const Row& row)
{
    for (uint32_t at = 0; at < sizeof(result.data); ++at) {
        result.data[at] = row.data[at];
        result.defined[at] = ~row.undefined[at];
    }
}

AQ_INLINE Row Kept(const VectorResult& result)
{
    Row row;
    for (uint32_t at = 0; at < sizeof(result.data); ++at) {
        row.data[at] = result.data[at];
        row.undefined[at] = ~result.defined[at];
    }
    return row;
}

}  // namespace aqemu::vec
