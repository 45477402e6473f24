// The operands of tensor-level instructions, and their data while an instruction runs.
#pragma once

#include "mask.h"

namespace aqemu::vec {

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

    // Fills a span with copies of its first element.
    AQ_INLINE void Tile(uint32_t begin, uint32_t size, uint32_t span)
    {
        for (uint32_t done = size; done < span; done *= 2) {
            std::memcpy(data + begin + done, data + begin, Smaller(done, span - done));
            std::memcpy(undefined + begin + done, undefined + begin, Smaller(done, span - done));
        }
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
    // Every lane gets the same from an ELEMENT, which is the first of a tensor, and from a VALUE.
    enum Kind { VECTOR, ELEMENT, VALUE };

    AQ_INLINE Operand(uint64_t code, uint32_t width) : bits(width), kind(VALUE), value(code) {}

    template <typename T>
    AQ_INLINE Operand(const AscendC::LocalTensor<T>& view, Strides steps = {})
        : tensor(view), bits(ELEMENT_BITS<T>), strides(steps)
    {
    }

    LocalView tensor;
    uint32_t bits;
    Strides strides;
    Kind kind = VECTOR;
    uint64_t value = 0;
};

template <typename T>
AQ_INLINE Operand Value(const T& value)
{
    return {BitCast<BitsOf<T>>(value), 8 * sizeof(T)};
}

AQ_INLINE Operand Element(Operand tensor)
{
    tensor.kind = Operand::ELEMENT;
    return tensor;
}

// One repeat of an instruction whose repeats may be longer than a Row. The result's own repeats are its Rows.
AQ_INLINE Operand LongRepeat(Operand operand, uint64_t repeat)
{
    operand.tensor.data += operand.tensor.data == nullptr ? 0 : repeat * operand.strides.repeat * BLOCK_BYTES;
    operand.strides.repeat = AscendC::DEFAULT_BLK_NUM * operand.strides.block;
    return operand;
}

// Some of UB's bytes.
class ByteSet {
public:
    AQ_INLINE void Clear() { cleared_ = 0; }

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
            if (const uint32_t page = word / PAGE_WORDS; (cleared_ >> page & 1) == 0) {
                std::memset(words_ + page * PAGE_WORDS, 0, PAGE_WORDS * sizeof(uint64_t));
                cleared_ |= 1ULL << page;
            }
            visit(words_[word], LeadingBits(begin + bytes, word) & ~LeadingBits(begin, word));
        }
    }

    // Clearing all the words would take longer than most instructions, so each 64th is cleared on its first use.
    static constexpr uint32_t PAGE_WORDS = UB_SPAN / 64 / 64;
    uint64_t cleared_ = 0;
    uint64_t words_[UB_SPAN / 64];
};

template <typename T>
constexpr bool IS_TENSOR = std::is_base_of_v<LocalView, T>;

// The ascend950 takes the scalar on either side, as a value or as a tensor's element.
template <int side, int scalarTensorIndex, typename Left, typename Right>
constexpr bool IS_SCALAR_SIDE =
    IS_TENSOR<Left> && IS_TENSOR<Right> ? side == scalarTensorIndex : IS_TENSOR<Left> == side;

template <typename Left, typename Right>
using ElementOfSides = typename std::conditional_t<IS_TENSOR<Left>, Left, Right>::PrimType;

template <int side, int scalarTensorIndex, typename Left, typename Right>
AQ_INLINE Operand Side(const Left& left, const Right& right)
{
    static_assert(scalarTensorIndex == 0 || scalarTensorIndex == 1, "scalarTensorIndex must be 0 or 1");
    using T = ElementOfSides<Left, Right>;
    const auto operand = [](const auto& given) AQ_LAMBDA {
        if constexpr (IS_TENSOR<std::decay_t<decltype(given)>>) {
            const AscendC::LocalTensor<T>& tensor = given;
            return IS_SCALAR_SIDE<side, scalarTensorIndex, Left, Right> ? Element(tensor) : Operand(tensor);
        } else {
            return Value(static_cast<T>(given));
        }
    };
    if constexpr (side == 0) {
        return operand(left);
    } else {
        return operand(right);
    }
}

}  // namespace aqemu::vec
