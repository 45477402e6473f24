// A call of CANN's high-level library. It is one instruction to the sanitizer: it reads its sources, computes what its
// page defines, and writes its results. The checks that all such functions share are here.
#pragma once

#include "../pipe.h"
#include "../vec/irregular.h"
#include "matrix.h"

namespace aqemu::lib {

using AscendC::LocalTensor;
using vec::BF16, vec::FLOATS, vec::INT16, vec::INT32, vec::INT64, vec::INT8, vec::TYPES, vec::WORDS;
using vec::CheckRange, vec::INTS16, vec::INTS32, vec::INTS64, vec::INTS8;

constexpr vec::Types INTEGERS = INTS8 | INTS16 | INTS32 | INTS64;
constexpr vec::Types NUMBERS = INTEGERS | FLOATS | BF16;

// The types on the ascend950, the ascend910b and the ascend310p.
#define AQ_TAKES(Name, T, on950, on910b, on310p)                                                       \
    static_assert(aqemu::vec::Support{on950, 0, on910b, on310p}.Has<T>(true), "this SoC has no " #Name \
                                                                              " for this "             \
                                                                              "type")

struct Tensor : LocalView {
    template <typename T>
    AQ_INLINE Tensor(const LocalTensor<T>& tensor, const Codec& codec = CODEC<T>) : LocalView(tensor), type(codec)
    {
    }

    AQ_INLINE uint32_t PerBlock() const { return 8 * BLOCK_BYTES / type.bits; }
    // A row's length with the padding that takes it to a whole block.
    AQ_INLINE uint32_t Padded(uint32_t count) const { return (count + PerBlock() - 1) / PerBlock() * PerBlock(); }

    const Codec& type;
};

// For elements that are only moved, with every bit.
template <typename T>
AQ_INLINE Tensor Raw(const LocalTensor<T>& tensor)
{
    return {tensor, CODEC<BitsOf<T>>};
}

// In elements. The pitch goes from one row's start to the next.
struct Extent {
    AQ_INLINE Extent(uint32_t count) : Extent(1, count) {}
    AQ_INLINE Extent(uint32_t height, uint32_t width, uint32_t step = 0)
        : rows(height), columns(width), pitch(step != 0 ? step : width)
    {
    }

    uint32_t rows;
    uint32_t columns;
    uint32_t pitch;
};

// One that overflows is too large for any buffer.
AQ_INLINE uint32_t ElementsIn(const uint32_t* shape, uint32_t rank)
{
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < rank; ++axis) {
        count = Smaller<uint64_t>(count * shape[axis], UINT32_MAX);
    }
    return count;
}

// The temporary buffer that the kernel gives, or null for the UB that the TPipe has not handed out.
using Temporary = const LocalView*;

// How many bytes of it a function overwrites if it has them, and how many it needs. An estimate is on the low side, so
// that it causes no false report.
struct Room {
    uint64_t most = 0;
    uint64_t least = 0;
};

// The ascend910b keeps a message to its cube cores at the end.
AQ_INLINE LocalView FreeUb(const char* name)
{
    AQ_CHECK(GetTPipePtr() != nullptr, RESOURCE, "%s takes the UB that the TPipe has left, and there is no TPipe",
             name);
    uint8_t* end = thisCore->ub + thisCore->ubBytes - (ARCH == 2201 ? 128 : 0);
    uint8_t* begin = Smaller(thisCore->ub + GetTPipePtr()->GetQueueEndAddress<AscendC::TPosition::LCM>(), end);
    return {begin, begin, end, static_cast<uint32_t>(end - begin)};
}

// Whether a result may start where this source does.
enum Sharing { APART, IN_PLACE };

class Call {
public:
    // Its cost follows from the elements that it goes over, and from the rows that it treats one by one.
    AQ_INLINE Call(const char* api, Extent work, Temporary tmp = nullptr, Room room = {}, bool keepsMask = false)
        : name(api)
    {
        Issue(Pipe::V, name);
        EventStream().Compose(work.rows, work.columns);
        if (ARCH != 3510 && !keepsMask) {
            AscendC::SetMaskNorm();
            AscendC::ResetMask();
        }
        // The ascend950 keeps most values in registers, and how little it can do with is not documented.
        const bool optional = ARCH == 3510 && (tmp != nullptr ? tmp->data == nullptr : GetTPipePtr() == nullptr);
        if (room.most == 0 || optional) {
            return;
        }
        const LocalView space = tmp != nullptr ? *tmp : FreeUb(name);
        AQ_CHECK(ARCH == 3510 || space.length >= room.least, RESOURCE,
                 "%s needs %lu bytes of temporary space, and %s has %u", name, room.least,
                 tmp != nullptr ? "its temporary buffer" : "the UB that the TPipe has left", space.length);
        const uint64_t bytes = Smaller<uint64_t>(space.length, Larger(room.most, room.least));
        if (bytes > 0) {
            Claim(Reach(name, space, bytes), bytes, "its temporary buffer", false);
            Spoil(space, bytes);
        }
    }

    AQ_INLINE Matrix Read(const Tensor& src, Extent extent, Sharing sharing = APART, uint32_t alignment = BLOCK_BYTES)
    {
        const uint64_t bytes = Span(src, extent, alignment);
        CheckApart(src.data, bytes, "a source", false);
        Claim(src.data, bytes, "a source", true, sharing);
        Matrix result(extent.rows, extent.columns);
        ForEachPiece(src, extent, [&](uint8_t* ub, uint32_t first, uint32_t count, uint32_t bits) AQ_LAMBDA {
            vec::Row row;
            Sanitizer().Read(ub, row.data, row.undefined, (count * bits + 7) / 8);
            for (uint32_t at = 0; at < count; ++at) {
                result[first + at] = {src.type.decode(Field(row.data, at, bits)), Field(row.undefined, at, bits)};
            }
        });
        return result;
    }

    // After all the reads.
    AQ_INLINE void Write(const Tensor& dst, const Matrix& values, uint32_t pitch = 0, uint32_t alignment = BLOCK_BYTES)
    {
        const Extent extent = {values.rows, values.columns, pitch};
        const uint64_t bytes = Span(dst, extent, alignment);
        CheckApart(dst.data, bytes, "a destination", true);
        Claim(dst.data, bytes, "a destination", false);
        ForEachPiece(dst, extent, [&](uint8_t* ub, uint32_t first, uint32_t count, uint32_t bits) AQ_LAMBDA {
            vec::Row row;
            for (uint32_t at = 0; at < count; ++at) {
                SetField(row.data, at, bits, dst.type.encode(values[first + at].value));
                SetField(row.undefined, at, bits, values[first + at].undefined);
            }
            Sanitizer().Write(ub, row.data, row.undefined, nullptr, (count * bits + 7) / 8);
        });
    }

    // Leaves no value in a source that the kernel lets the function reuse.
    AQ_INLINE void Reuse(const Tensor& src, Extent extent) const { Spoil(src, Span(src, extent)); }

    // The bytes that an operand takes, once they are known to lie in its buffer.
    AQ_INLINE uint64_t Span(const Tensor& tensor, Extent extent, uint32_t alignment = BLOCK_BYTES) const
    {
        CheckRange(name, "row length", extent.columns, 0, extent.pitch);
        const uint64_t elements = extent.rows == 0 ? 0 : uint64_t{extent.rows - 1} * extent.pitch + extent.columns;
        const uint64_t bytes = (Smaller<uint64_t>(elements, UINT32_MAX) * tensor.type.bits + 7) / 8;
        Reach(name, tensor, bytes, alignment);
        return bytes;
    }

    AQ_INLINE void RequireBlocks(const char* what, const Tensor& tensor, uint32_t elements) const
    {
        AQ_CHECK(elements % tensor.PerBlock() == 0, MISALIGNED,
                 "%s needs %s of whole 32-byte blocks, and is given %u elements", name, what, elements);
    }

    const char* const name;

private:
    struct Range {
        const uint8_t* begin;
        const uint8_t* end;
        const char* role;
        bool isRead;
        Sharing sharing;
    };

    AQ_INLINE void Claim(const uint8_t* begin, uint64_t bytes, const char* role, bool isRead, Sharing sharing = APART)
    {
        ranges_[count_++] = {begin, begin + bytes, role, isRead, sharing};
    }

    AQ_INLINE void CheckApart(const uint8_t* begin, uint64_t bytes, const char* role, bool writes) const
    {
        for (const Range* other = ranges_; other != ranges_ + count_; ++other) {
            const bool meet = Larger(begin, other->begin) < Smaller(begin + bytes, other->end);
            const bool allowed = other->isRead && (!writes || (other->sharing == IN_PLACE && other->begin == begin));
            AQ_CHECK(!meet || allowed, ARGUMENT, "%s is given %s that overlaps %s, which its page does not allow", name,
                     role, other->role);
        }
    }

    AQ_INLINE static void Spoil(const LocalView& space, uint64_t bytes)
    {
        uint8_t* ones = new uint8_t[bytes];
        std::memset(ones, 0xFF, bytes);
        Sanitizer().Write(space.data, ones, ones, nullptr, bytes);
        delete[] ones;
    }

    // Calls visit(address, index in the matrix, elements, bits of each) for as much of a row as a Row holds.
    template <typename Visit>
    AQ_INLINE static void ForEachPiece(const Tensor& tensor, Extent extent, const Visit& visit)
    {
        const uint32_t bits = tensor.type.bits;
        const uint32_t lanes = vec::REPEAT_BITS / bits;
        extent = extent.pitch == extent.columns ? Extent(extent.rows * extent.columns) : extent;
        for (uint32_t row = 0; row < extent.rows; ++row) {
            for (uint32_t at = 0; at < extent.columns; at += lanes) {
                visit(tensor.data + (row * extent.pitch + at) * bits / 8, row * extent.columns + at,
                      Smaller(lanes, extent.columns - at), bits);
            }
        }
    }

    AQ_INLINE static uint64_t Field(const uint8_t* bytes, uint32_t index, uint32_t bits)
    {
        uint64_t word = 0;
        std::memcpy(&word, bytes + index * bits / 8, (bits + 7) / 8);
        return word >> index * bits % 8 & vec::LeadingBits(bits, 0);
    }

    AQ_INLINE static void SetField(uint8_t* zeros, uint32_t index, uint32_t bits, uint64_t word)
    {
        word = (word & vec::LeadingBits(bits, 0)) << index * bits % 8 | zeros[index * bits / 8];
        std::memcpy(zeros + index * bits / 8, &word, (bits + 7) / 8);
    }

    Range ranges_[16];
    uint32_t count_ = 0;
};

// A source that may also be a scalar, which stands for every element.
struct Source {
    template <typename T>
    AQ_INLINE Source(const LocalTensor<T>& view) : tensor(view)
    {
    }

    template <typename T, typename = std::enable_if_t<!vec::IS_TENSOR<T>>>
    AQ_INLINE Source(const T& scalar)
        : tensor(LocalTensor<T>()), isScalar(true), value(Decode<T>(BitCast<BitsOf<T>>(scalar)))
    {
    }

    AQ_INLINE Matrix In(Call& call, Extent extent, Sharing sharing = APART) const
    {
        return isScalar    ? Matrix(value)
               : isElement ? call.Read(tensor, 1, sharing, tensor.type.bits / 8)
                           : call.Read(tensor, extent, sharing);
    }

    AQ_INLINE Source FirstElement() const
    {
        Source first = *this;
        first.isElement = true;
        return first;
    }

    Tensor tensor;
    bool isScalar = false;
    bool isElement = false;
    Real value = 0;
};

// A tensor as it is, or a scalar as a T.
template <typename T, typename Given>
AQ_INLINE auto As(const Given& given)
{
    return static_cast<std::conditional_t<vec::IS_TENSOR<Given>, LocalTensor<T>, T>>(given);
}

template <typename T, typename Given>
AQ_INLINE Source RawSource(const Given& given)
{
    if constexpr (vec::IS_TENSOR<Given>) {
        return As<T>(given).template ReinterpretCast<BitsOf<T>>();
    } else {
        return BitCast<BitsOf<T>>(As<T>(given));
    }
}

}  // namespace aqemu::lib

#define AQ_ITEMS(...) __VA_ARGS__

// One of CANN's functions. `head` is its template parameters, in brackets like `parameters`.
#define AQ_LIBRARY(head, Name, parameters, ...) \
    template <AQ_ITEMS head>                    \
    AQ_INLINE void Name parameters              \
    {                                           \
        using namespace aqemu::lib;             \
        __VA_ARGS__;                            \
    }

// Two of them, with and without a temporary buffer between these parameters. The body finds it as `tmp`.
#define AQ_WITH_TEMPORARY(head, Name, before, after, ...)                                                  \
    AQ_LIBRARY(head, Name, (AQ_ITEMS before, const LocalTensor<uint8_t>& sharedTmpBuffer, AQ_ITEMS after), \
               const Temporary tmp = &sharedTmpBuffer;                                                     \
               __VA_ARGS__)                                                                                \
    AQ_LIBRARY(head, Name, (AQ_ITEMS before, AQ_ITEMS after), const Temporary tmp = nullptr; __VA_ARGS__)

// Four: with and without a last parameter `count`, which is otherwise the size of the tensor `whole`.
#define AQ_WITH_COUNT(head, Name, before, whole, ...)                                      \
    AQ_WITH_TEMPORARY(head, Name, before, (uint32_t count), __VA_ARGS__)                   \
    AQ_LIBRARY(head, Name, (AQ_ITEMS before, const LocalTensor<uint8_t>& sharedTmpBuffer), \
               const Temporary tmp = &sharedTmpBuffer;                                     \
               const uint32_t count = whole.GetSize(); __VA_ARGS__)                        \
    AQ_LIBRARY(head, Name, before, const Temporary tmp = nullptr; const uint32_t count = whole.GetSize(); __VA_ARGS__)

// Parameters that are tensors of T.
#define AQ_TENSOR(name) const LocalTensor<T>& name
#define AQ_TENSORS2(a, b) AQ_TENSOR(a), AQ_TENSOR(b)
#define AQ_TENSORS3(a, b, c) AQ_TENSORS2(a, b), AQ_TENSOR(c)
#define AQ_REUSING typename T, bool isReuseSource = false
