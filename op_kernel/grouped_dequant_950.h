// GroupedDequant's arithmetic on the register API: one pass with CANN's divide, unless a scale could make an operand
// or a quotient subnormal.
#ifndef AQ_OP_KERNEL_GROUPED_DEQUANT_950_H
#define AQ_OP_KERNEL_GROUPED_DEQUANT_950_H

#include "cast_950.h"
#include "common/magnitudes_950.h"
#include "common/soft_divide.h"
#include "common/widen.h"
#include "grouped_dequant_tiling.h"

namespace aq {

__simd_vf__ inline void FindFarthestScale(__ubuf__ int32_t* farthest, __ubuf__ float* scales, uint32_t count,
                                          uint16_t registers)
{
    using Largest = RunningMaximum<float>;
    FloatWords scale;
    SignedWords largest;
    SignedWords magnitude;
    Reg::MaskReg all = Reg::CreateMask<uint8_t>();
    Reg::Duplicate(largest, 0);
    Reg::Duplicate(magnitude, MAGNITUDE);
    for (uint16_t i = 0; i < registers; ++i) {
        Reg::MaskReg valid = Reg::UpdateMask<float>(count);
        Reg::LoadAlign(scale, scales + i * LANES<float>);
        Reg::Adds((SignedWords&)scale, (SignedWords&)scale, -LEAST_MODERATE, all);
        Largest::Observe(largest, scale, magnitude, valid, all);
    }
    Largest::Finish(farthest, largest, all);
}

__aicore__ inline bool AreModerate(const AscendC::LocalTensor<int32_t>& word, const AscendC::LocalTensor<float>& scales,
                                   uint32_t count)
{
    asc_vf_call<FindFarthestScale>(Address(word), Address(scales), count, RegistersFor(count, LANES<float>));
    Await<AscendC::HardEvent::V_S>();
    const bool moderate = word.GetValue(0) < MODERATE_SPAN;
    Await<AscendC::HardEvent::S_V>();
    return moderate;
}

__aicore__ inline void DivideCarefully(__ubuf__ uint32_t* values, __ubuf__ uint32_t* scales, uint32_t count)
{
    Await<AscendC::HardEvent::V_S>();
    for (uint32_t i = 0; i < count; ++i) {
        values[i] = soft::Divide(values[i], scales[i]);
    }
    Await<AscendC::HardEvent::S_V>();
}

template <Format from, Format to>
class DequantTile {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, const RowTiling&)
    {
        pipe.InitBuffer(buffer_, CAREFUL_PIECE * sizeof(float));
    }

    template <typename X>
    __aicore__ inline void Begin(const AscendC::LocalTensor<X>& x, const AscendC::LocalTensor<uint8_t>& y,
                                 uint32_t count)
    {
        count_ = count;
        x_ = (__ubuf__ uint8_t*)Address(x);
        y_ = Address(y);
    }

    __aicore__ inline void NewScales(const AscendC::LocalTensor<float>& scales, uint32_t count)
    {
        moderate_ = AreModerate(buffer_.Get<int32_t>(), scales, count);
        columns_ = count;
    }

    // Takes these rows, from the element `at` on, with one row of scales.
    __aicore__ inline void Rows(const AscendC::LocalTensor<float>& scales, uint32_t at, uint32_t rows, uint32_t pitch)
    {
        if (moderate_) {
            asc_vf_call<Steps>(x_ + Bytes<to>(at), y_ + Bytes<from>(at), Address(scales), pitch,
                               static_cast<uint16_t>(pitch / STEP), static_cast<uint16_t>(rows));
            AscendC::PipeBarrier<PIPE_V>();
            return;
        }
        // A narrow tile may be shorter than the one that brought its scales.
        const uint32_t columns = PieceLength(at, count_, columns_);
        __ubuf__ uint32_t* values = Address(buffer_.Get<uint32_t>());
        for (uint32_t start = at; start < at + rows * pitch; start += pitch) {
            for (uint32_t column = 0; column < columns; column += CAREFUL_PIECE) {
                const uint32_t count = PieceLength(column, columns, CAREFUL_PIECE);
                CastPass<from, Format::F32>::Run((__ubuf__ uint8_t*)values, y_ + Bytes<from>(start + column), count);
                DivideCarefully(values, (__ubuf__ uint32_t*)Address(scales) + column, count);
                CastPass<Format::F32, to>::Run(x_ + Bytes<to>(start + column), (__ubuf__ uint8_t*)values, count);
            }
        }
    }

    __aicore__ inline void End(uint32_t) {}

private:
    static constexpr uint32_t STEP = LANES<float>;

    template <Format format>
    __aicore__ static inline uint32_t Bytes(uint32_t count)
    {
        return count * BITS<format> / 8;
    }

    __simd_vf__ static inline void Steps(__ubuf__ uint8_t* x, __ubuf__ uint8_t* y, __ubuf__ float* scales,
                                         uint32_t pitch, uint16_t steps, uint16_t rows)
    {
        static constexpr Reg::DivSpecificMode EXACT = {Reg::MaskMergeMode::ZEROING, true,
                                                       AscendC::DivAlgo::PRECISION_0ULP_FTZ_TRUE};
        FloatWords values;
        FloatWords scale;
        FloatWords quotients;
        Reg::MaskReg all = Reg::CreateMask<uint8_t>();
        for (uint16_t row = 0; row < rows; ++row) {
            for (uint16_t step = 0; step < steps; ++step) {
                const uint32_t at = row * pitch + step * STEP;
                Reg::LoadAlign(scale, scales + step * STEP);
                DecodeFloat<from>(values, y + at * BITS<from> / 8, all);
                Reg::Div<float, &EXACT>(quotients, values, scale, all);
                EncodeFloat<to>(x + at * (BITS<to> / 8), quotients, all);
            }
        }
    }

    const TraitsDecideSaturation saturation_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
    __ubuf__ uint8_t* x_;
    __ubuf__ uint8_t* y_;
    uint32_t count_;
    uint32_t columns_;
    bool moderate_;
};

}  // namespace aq

#endif
