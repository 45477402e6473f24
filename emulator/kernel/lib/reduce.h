// The library's reductions and running sums, over one axis of a matrix.
#pragma once

#include "call.h"

namespace aqemu::lib {

// Its page leaves the order open, so it is that of Sum. The ascend950 takes rows without padding, whatever it is told.
AQ_INLINE void ReduceAxis(const char* name, Formula combine, bool averages, bool alongRows, bool reuses, Temporary tmp,
                          const Tensor& dst, const Tensor& src, const uint32_t* shape, bool padded)
{
    const Extent extent = {shape[0], shape[1], ARCH == 3510 ? shape[1] : src.Padded(shape[1])};
    const uint32_t length = shape[alongRows];
    // It folds a row, or all the rows, in halves. Along rows, only a sum does, and the others keep a repeat for each
    // row.
    const uint64_t halves = uint64_t{length / 2} * (alongRows ? 1 : extent.pitch) * src.type.bits / 8;
    const uint64_t room = alongRows && combine != Plus ? Smaller<uint64_t>(halves, shape[0] * REGISTER_BYTES) : halves;
    const bool folds = !reuses && length > (alongRows ? 8 * src.PerBlock() : 1);
    Call call(name, alongRows ? extent : Extent(extent.rows * extent.pitch), tmp, {folds ? room : 0, room});
    AQ_CHECK(padded || extent.pitch == extent.columns, UNSUPPORTED, "this SoC's %s needs srcInnerPad", name);
    CheckRange(name, "shape", Smaller(shape[0], shape[1]), 1, UINT32_MAX);
    const Matrix x = call.Read(src, extent);
    const Matrix folded = Fold(combine, alongRows ? x : Transposed(x), &src.type);
    call.Write(dst, averages ? folded / Real(length) : folded);
    if (reuses) {
        call.Reuse(src, extent);
    }
}

struct RowParams {
    uint32_t outter = 1;
    uint32_t inner;
    uint32_t n;
};

AQ_INLINE void SumRows(const char* name, bool averages, const Codec& type, Temporary tmp, const Tensor& dst,
                       const Tensor& src, const RowParams& shape)
{
    const Extent extent = {shape.outter, shape.n, shape.inner};
    // The first round leaves one sum for each repeat.
    const uint64_t sums = RoundUpToBlock((shape.n + 8 * src.PerBlock() - 1) / (8 * src.PerBlock()) * type.bits / 8);
    Call call(name, extent, tmp, {shape.n > 8 * src.PerBlock() ? sums * shape.outter : 0, sums});
    call.RequireBlocks("an inner length", src, shape.inner);
    CheckRange(name, "n", shape.n, 1, shape.inner);
    call.Write(dst, Fold(Plus, call.Read(src, extent), &type) / Real(averages ? shape.n : 1));
}

}  // namespace aqemu::lib

namespace AscendC {

// An A is an axis that is kept, and an R one that is reduced. The library takes AR and RA, and kernels name the rest.
// clang-format off
namespace Pattern::Reduce {
struct R {}; struct AR {}; struct ARA {}; struct ARAR {}; struct ARARA {}; struct ARARAR {}; struct ARARARA {};
struct ARARARAR {}; struct ARARARARA {}; struct RA {}; struct RAR {}; struct RARA {}; struct RARAR {}; struct RARARA {};
struct RARARAR {}; struct RARARARA {};
}  // namespace Pattern::Reduce

#define AQ_BY_PATTERN(Name, combine, averages, on950, on910b)                                                         \
    AQ_WITH_TEMPORARY((class T, class pattern, bool isReuseSource = false), Name, (AQ_TENSORS2(dst, src)),            \
                      (const uint32_t srcShape[], bool srcInnerPad),                                                  \
        AQ_TAKES(Name by a pattern, T, on950, on910b, 0);                                                             \
        static_assert(aqemu::IS_ONE_OF<pattern, Pattern::Reduce::AR, Pattern::Reduce::RA>, #Name " takes AR or RA");  \
        ReduceAxis(#Name, combine, averages, std::is_same_v<pattern, Pattern::Reduce::AR>, isReuseSource, tmp, dst,   \
                   src, srcShape, srcInnerPad))

AQ_BY_PATTERN(ReduceSum,  Plus,     false, INTS32 | INTS64 | TYPES<float>, TYPES<float>)
AQ_BY_PATTERN(ReduceMean, Plus,     true,  TYPES<float>,                   TYPES<float>)
AQ_BY_PATTERN(ReduceProd, Times,    false, TYPES<float>,                   TYPES<float>)
AQ_BY_PATTERN(ReduceMax,  Greatest, false, NUMBERS,                        FLOATS)
AQ_BY_PATTERN(ReduceMin,  Least,    false, NUMBERS,                        FLOATS)
AQ_BY_PATTERN(ReduceAny,  Greatest, false, TYPES<uint8_t> | TYPES<float>,  TYPES<uint8_t> | TYPES<float>)
AQ_BY_PATTERN(ReduceAll,  Least,    false, TYPES<uint8_t> | TYPES<float>,  TYPES<uint8_t> | TYPES<float>)
#undef AQ_BY_PATTERN

using SumParams = aqemu::lib::RowParams;
using MeanParams = aqemu::lib::RowParams;

AQ_WITH_TEMPORARY((typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false), Sum,
                  (AQ_TENSORS2(dst, src)), (const SumParams& shape),
    AQ_TAKES(Sum, T, FLOATS, FLOATS, FLOATS);
    SumRows("Sum", false, CODEC<T>, tmp, dst, src, shape))

AQ_WITH_TEMPORARY((typename T, typename accType = T, bool isReuseSource = false, bool isBasicBlock = false,
                   int32_t reduceDim = -1), Mean, (AQ_TENSORS2(dst, src)), (const MeanParams& shape),
    AQ_TAKES(Mean, T, FLOATS, FLOATS, FLOATS);
    static_assert(aqemu::IS_ONE_OF<accType, T, float>, "Mean adds in its source's type, or in float");
    SumRows("Mean", true, CODEC<accType>, tmp, dst, src, shape))

AQ_WITH_TEMPORARY((AQ_REUSING), ReduceXorSum, (AQ_TENSORS3(dst, src0, src1)), (uint32_t count),
    AQ_TAKES(ReduceXorSum, T, INT16, INT16, INT16);
    Call call("ReduceXorSum", count, tmp, {uint64_t{count} * sizeof(float)});
    CheckRange(call.name, "count", count, 1, UINT32_MAX);
    const Matrix sum = RowSums(Apply(AQ_FORMULA(T(Bits(x) ^ Bits(y))), call.Read(src0, count), call.Read(src1, count)));
    call.Write(dst, Apply(AQ_FORMULA(Least(Greatest(x, INT16_MIN), INT16_MAX)), sum));
    if (isReuseSource) {
        call.Reuse(src0, count);
        call.Reuse(src1, count);
    })

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };
struct CumSumConfig {
    bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
    CumSumAlgorithm algorithm{};
};
struct CumSumInfo { uint32_t outter = 0, inner = 0; };
inline constexpr CumSumConfig defaultCumSumConfig = {true, false, true};

// It adds in float, one element after another.
AQ_WITH_TEMPORARY((typename T, AQ_CONFIG(CumSumConfig) config = defaultCumSumConfig), CumSum,
                  (AQ_TENSORS3(dst, lastRow, src)), (const CumSumInfo& shape),
    AQ_TAKES(CumSum, T, FLOATS, FLOATS, FLOATS);
    const Extent extent = {shape.outter, shape.inner};
    const bool widensOrTurns = config.isLastAxis || sizeof(T) == 2;
    Call call("CumSum", extent, tmp, {widensOrTurns * sizeof(float) * shape.outter * shape.inner});
    call.RequireBlocks("an inner length", src, shape.inner);
    CheckRange(call.name, "shape", aqemu::Smaller(shape.outter, shape.inner), 1, UINT32_MAX);
    const Matrix sums = call.Read(src, extent, IN_PLACE);
    const uint32_t step = config.isLastAxis ? 1 : shape.inner;
    for (uint32_t at = step; at < sums.Size(); ++at) {
        if (!config.isLastAxis || at % shape.inner != 0) {
            sums[at] = Rounded(Evaluate(Plus, sums[at - step], sums[at]), CODEC<float>);
        }
    }
    call.Write(dst, sums);
    if (config.outputLastRow) {
        call.Write(lastRow, AQ_MATRIX(1, shape.inner, sums(shape.outter - 1, c)));
    })
// clang-format on

}  // namespace AscendC
