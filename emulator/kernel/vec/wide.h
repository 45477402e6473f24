// Integer instructions whose results have another width: Mull's double products, and CastDequant.
#pragma once

#include "../lib/call.h"
#include "cast.h"

namespace aqemu::vec {

// The scale keeps 10 bits of mantissa, and the offset 9 bits.
AQ_INLINE uint64_t DeqParameters(float scale, int16_t offset, bool isSigned)
{
    return BitCast<uint32_t>(scale) | uint64_t(offset & 0x1FF) << 37 | uint64_t{isSigned} << 46;
}

// The product is rounded to 9 bits before the offset is added.
AQ_INLINE uint8_t Requantized(int16_t x, uint64_t parameters)
{
    const auto clamped = [](float value, float least, float most)
                             AQ_LAMBDA { return Smaller(Larger(value, least), most); };
    const float product = x * BitCast<float>(uint32_t(parameters) & 0xFFFFE000);
    const float sum = clamped(__builtin_nearbyintf(product), -256, 255) + (int64_t(parameters << 18) >> 55);
    return int32_t(parameters >> 46 & 1 ? clamped(sum, INT8_MIN, INT8_MAX) : clamped(sum, 0, UINT8_MAX));
}

// Each block of 16 sources fills half of a block.
AQ_INLINE void Requantize(const Form& form, const LocalView& dst, const Operand& src, bool byTable, bool upperHalf)
{
    const uint8_t* table = Sanitizer().deqTable;
    AQ_CHECK(byTable ? table != nullptr : Sanitizer().deqParameters != 0, STATE,
             "CastDequant needs SetDeqScale first, with %s", byTable ? "a tensor" : "a scale, an offset and a sign");
    constexpr uint32_t LANES = BLOCK_BYTES / sizeof(int16_t);
    Irregular instruction("CastDequant", form, 16);
    Row sets;
    if (byTable) {
        Sanitizer().Read(table, sets.data, sets.undefined, LANES * sizeof(uint64_t));
    }
    const Strides to = form.strides[0];
    for (uint32_t repeat = 0; repeat < instruction.repeats; ++repeat) {
        const Row row = instruction.Load(src, repeat);
        for (uint32_t at = 0; at < instruction.lanes; ++at) {
            Row code;
            code.data[0] =
                Requantized(row.Get<int16_t>(at), byTable ? sets.Get<uint64_t>(at % LANES) : Sanitizer().deqParameters);
            code.undefined[0] = row.IsUndefined(at, 16) || sets.IsUndefined(at % LANES, 64) ? 0xFF : 0;
            const uint64_t block =
                repeat * (form.counted ? AscendC::DEFAULT_BLK_NUM : to.repeat) + at / LANES * to.block;
            if (instruction.IsActive(repeat, at)) {
                instruction.Write(dst, block * BLOCK_BYTES + upperHalf * LANES + at % LANES, code, 0, 1);
            }
        }
    }
}

template <bool byTable, bool upperHalf, typename T, typename U>
AQ_INLINE void CastDequantOf(const Form& form, const LocalTensor<T>& dst, const LocalTensor<U>& src)
{
    if constexpr (ARCH != 2002 && std::is_same_v<T, half> && std::is_same_v<U, int32_t>) {
        MapCastLanes("CastDequant", form, dst, src, Dequantize);
    } else {
        static_assert((TYPES<T> & INTS8) && TYPES<U> == INT16, "this SoC has no CastDequant for this pair of types");
        Requantize(form, dst, {src, form.strides[1]}, byTable, upperHalf);
    }
}

}  // namespace aqemu::vec

namespace AscendC {

constexpr uint32_t VDEQ_TENSOR_SIZE = 16;

struct VdeqInfo {
    VdeqInfo() = default;
    AQ_INLINE VdeqInfo(const float* scales, const int16_t* offsets, const bool* signModes)
    {
        std::memcpy(vdeqScale, scales, sizeof(vdeqScale));
        std::memcpy(vdeqOffset, offsets, sizeof(vdeqOffset));
        std::memcpy(vdeqSignMode, signModes, sizeof(vdeqSignMode));
    }

    float vdeqScale[VDEQ_TENSOR_SIZE] = {};
    int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
    bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
};

// Bit 63 is unused, and marks that they are set.
AQ_INLINE void SetDeqScale(float scale, int16_t offset, bool signMode)
{
    aqemu::Sanitizer().deqParameters = aqemu::vec::DeqParameters(scale, offset, signMode) | 1ULL << 63;
    aqemu::Sanitizer().deqTable = nullptr;
}

AQ_INLINE void SetDeqScale(const LocalTensor<uint64_t>& vdeq, const VdeqInfo& info)
{
    for (uint32_t at = 0; at < VDEQ_TENSOR_SIZE; ++at) {
        vdeq.SetValue(at, aqemu::vec::DeqParameters(info.vdeqScale[at], info.vdeqOffset[at], info.vdeqSignMode[at]));
    }
    aqemu::Sanitizer().deqParameters = 0;
    aqemu::Sanitizer().deqTable = aqemu::Reach("SetDeqScale", vdeq, 0);
}

// clang-format off
#define AQ_CAST_DEQUANT(Name)                                                                                      \
    AQ_LIBRARY((typename T, typename U, bool isVecDeq = true, bool halfBlock = true), Name,                        \
               (AQ_TENSOR(dst), const LocalTensor<U>& src, const uint32_t count),                                  \
        aqemu::vec::CastDequantOf<isVecDeq, halfBlock>(aqemu::vec::Counted(count), dst, src))                      \
    AQ_LIBRARY((typename T, typename U, bool isSetMask = true, bool isVecDeq = true, bool halfBlock = true), Name, \
               (AQ_TENSOR(dst), const LocalTensor<U>& src, aqemu::vec::ConstMask mask, aqemu::vec::Repeats times,  \
                const UnaryRepeatParams& params),                                                                  \
        aqemu::vec::CastDequantOf<isVecDeq, halfBlock>(aqemu::vec::Repeated<isSetMask>(mask, times, params), dst, src))
AQ_CAST_DEQUANT(CastDequant)
AQ_CAST_DEQUANT(CastDeq)
#undef AQ_CAST_DEQUANT

AQ_LIBRARY((typename T), Mull, (AQ_TENSORS2(low, high), AQ_TENSORS2(src0, src1), const uint32_t count),
    AQ_TAKES(Mull, T, INTS32, 0, 0);
    aqemu::vec::CheckNotEmpty("Mull", count == 0);
    Call call("Mull", count);
    const Matrix products = call.Read(src0, count, IN_PLACE) * call.Read(src1, count, IN_PLACE);
    call.Write(low, products);
    call.Write(high, Apply(AQ_FORMULA(Bits(x) >> 32), products)))
// clang-format on

}  // namespace AscendC
