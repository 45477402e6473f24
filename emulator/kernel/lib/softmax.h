// SoftMax and its kin, over each row of a matrix.
#pragma once

#include "call.h"
#include "tilings.h"

namespace AscendC {

// clang-format off
enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };
struct SoftmaxConfig { bool isCheckTiling = true; uint32_t oriSrcM = 0, oriSrcK = 0; SoftmaxMode mode{}; };
struct SoftMaxShapeInfo { uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0; };
struct SoftMaxParams {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0, loopCnt = 1, splitMeanCnt = 8;
    float alpha = 0.9375;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG = {};
// clang-format on

}  // namespace AscendC

namespace aqemu::lib {

// Padding takes no part in a row's maximum or sum, but its place in the result is written.
class SoftmaxCall : public Call {
public:
    using Shape = AscendC::SoftMaxShapeInfo;

    template <typename T>
    AQ_INLINE SoftmaxCall(const char* api, Temporary tmp, const LocalTensor<T>& src, const Shape& given, bool isNz,
                          AscendC::SoftmaxMode mode = {}, bool stages = true)
        : SoftmaxCall(api, tmp, given.srcM != 0 && given.srcK != 0 ? given : ShapeOf(src.GetShapeInfo()), isNz, mode,
                      stages)
    {
        AQ_TAKES(SoftMax, T, FLOATS, FLOATS, FLOATS);
        RequireBlocks("rows", src, shape.srcK);
    }

    AQ_INLINE Matrix Rows(const Tensor& src, Sharing sharing = IN_PLACE)
    {
        const Matrix stored = Read(src, {shape.srcM, shape.srcK}, sharing);
        return AQ_MATRIX(shape.srcM, shape.srcK, stored[Place(r, c)]);
    }

    AQ_INLINE void SetRows(const Tensor& dst, const Matrix& rows)
    {
        const Matrix stored(shape.srcM, shape.srcK);
        for (uint32_t at = 0; at < stored.Size(); ++at) {
            stored[Place(at / shape.srcK, at % shape.srcK)] = rows[at];
        }
        Write(dst, stored);
    }

    // One value for each row, which is stored all over a block.
    AQ_INLINE Matrix PerRow(const Tensor& src) { return Read(src, {shape.srcM, 1, Width(src)}, IN_PLACE); }
    AQ_INLINE void SetPerRow(const Tensor& dst, const Matrix& values) { Write(dst, Columns(values, Width(dst))); }

    AQ_INLINE Matrix Over(Formula combine, const Matrix& rows) const
    {
        return Fold(combine, Columns(rows, shape.oriSrcK));
    }

    const Shape shape;

private:
    AQ_INLINE SoftmaxCall(const char* api, Temporary tmp, const Shape& known, bool isNz, AscendC::SoftmaxMode mode,
                          bool stages)
        : Call(api, {known.srcM, known.srcK}, tmp, {stages ? REGISTER_BYTES : 0}),
          shape(known),
          isNz_(isNz),
          spreads_(mode == AscendC::SoftmaxMode::SOFTMAX_NORMAL)
    {
        AQ_CHECK(shape.srcM != 0 && shape.srcK != 0, ARGUMENT,
                 "%s has no shape: give it a SoftMaxShapeInfo, or call SetShapeInfo on its source", name);
        CheckRange(name, "oriSrcK", shape.oriSrcK, 1, shape.srcK);
        AQ_CHECK(!isNz || shape.srcK % FRACTAL == 0, MISALIGNED, "%s needs rows of a multiple of 16 in NZ", name);
    }

    template <typename Info>
    AQ_INLINE static Shape ShapeOf(const Info& info)
    {
        Shape found = {1, 0, 1, 0};
        for (uint32_t axis = 0; axis < info.shapeDim; ++axis) {
            found.srcM *= Larger(std::exchange(found.srcK, info.shape[axis]), 1U);
        }
        found.oriSrcK = info.originalShapeDim > 0 ? info.originalShape[info.originalShapeDim - 1] : found.srcK;
        return found;
    }

    // NZ stores 16 columns of every row, and then the next 16.
    AQ_INLINE uint32_t Place(uint32_t row, uint32_t column) const
    {
        return isNz_ ? (column / FRACTAL * shape.srcM + row) * FRACTAL + column % FRACTAL : row * shape.srcK + column;
    }

    AQ_INLINE uint32_t Width(const Tensor& tensor) const { return spreads_ ? tensor.PerBlock() : 1; }

    static constexpr uint32_t FRACTAL = 16;
    bool isNz_;
    bool spreads_;
};

AQ_INLINE Matrix Exponentials(const Matrix& values) { return Apply(AQ_FORMULA(__builtin_exp(x)), values); }

// `statistics` is null, or the tensors for the sums and the maxima. CANN's LogSoftMax is to base 10.
AQ_INLINE void Normalise(SoftmaxCall&& call, const Tensor& dst, const Tensor* statistics, const Tensor& src, bool logs)
{
    const Matrix rows = call.Rows(src, logs ? APART : IN_PLACE);
    const Matrix max = call.Over(Greatest, rows);
    const Matrix powers = Exponentials(rows - max);
    const Matrix sum = call.Over(Plus, powers);
    call.SetRows(dst, Apply(logs ? +AQ_FORMULA(__builtin_log10(x / y)) : +AQ_FORMULA(x / y), powers, sum));
    if (statistics != nullptr) {
        call.SetPerRow(statistics[0], sum);
        call.SetPerRow(statistics[1], max);
    }
}

struct FlashOperands {
    Tensor dst, sum, max, expMax, inSum, inMax;
};

// One block of columns. An update also takes in the blocks before it, whose maximum has since moved by `shift`. The
// first version `divides` by the sum so far.
AQ_INLINE void FlashStep(SoftmaxCall& call, const Matrix& rows, bool updates, bool divides, const FlashOperands& on,
                         const Matrix& shift = 0)
{
    const Matrix ownMax = call.Over(Greatest, rows);
    const Matrix oldMax = updates ? call.PerRow(on.inMax) + shift : ownMax;
    const Matrix oldSum = updates ? call.PerRow(on.inSum) : 0;
    const Matrix max = Apply(Greatest, ownMax, oldMax);
    const Matrix powers = Exponentials(rows - max);
    const Matrix decay = Exponentials(oldMax - max);
    const Matrix sum = call.Over(Plus, powers) + (updates ? decay * oldSum : 0);
    call.SetRows(on.dst, divides ? powers / sum : powers);
    call.SetPerRow(on.sum, sum);
    call.SetPerRow(on.max, max);
    if (updates) {
        call.SetPerRow(on.expMax, divides ? decay * oldSum / sum : decay);
    }
}

// SoftmaxFlashV3 first moves each eighth of a row by how far its mean is from the row's. Beyond 512 columns, CANN adds
// each run of 8 columns to the next eighth's sum in turn.
AQ_INLINE void ShiftedFlashStep(SoftmaxCall&& call, bool updates, const FlashOperands& on, const Tensor& src,
                                const Tensor& outMean, const Tensor& inMean, const AscendC::SoftMaxParams& params)
{
    const uint32_t width = params.srcK;
    AQ_CHECK(width >= 512 && width % 64 == 0 && params.oriSrcK == width && params.splitMeanCnt == 8, ARGUMENT,
             "SoftmaxFlashV3 needs unpadded rows of a multiple of 64 from 512 up, and a splitMeanCnt of 8");
    const Matrix given = call.Rows(src);
    const Matrix sums(given.rows, 8);
    for (uint32_t at = 0; at < given.Size(); ++at) {
        Number& sum = sums(at / width, at % width < 512 ? at % width / 64 : at / 8 % 8);
        sum = Evaluate(Plus, sum, given[at]);
    }
    const Real weight = params.alpha / (1 - params.alpha);
    const Matrix ownMean = RowMeans(given);
    const Matrix moves = (ownMean - sums / Real(width / 8)) * weight;
    const Matrix oldMean = updates ? call.PerRow(inMean) : ownMean;
    const Matrix mean = oldMean + (ownMean - oldMean) / Real(params.loopCnt);
    const Matrix rows = given - AQ_MATRIX(given.rows, width, moves(r, c * 8 / width)) + (ownMean - mean) * weight;
    FlashStep(call, rows, updates, false, on, (oldMean - mean) * weight);
    call.SetPerRow(outMean, mean);
}

AQ_INLINE void SoftmaxGradient(SoftmaxCall&& call, bool front, const Tensor& dst, const Tensor& grad, const Tensor& src)
{
    const Matrix slopes = call.Rows(grad);
    const Matrix rows = call.Rows(src);
    const Matrix dot = call.Over(Plus, slopes * rows);
    front ? call.SetPerRow(dst, dot) : call.SetRows(dst, (slopes - dot) * rows);
}

}  // namespace aqemu::lib

namespace AscendC {

// clang-format off
#define AQ_OPTIONS bool isReuseSource = false, bool isBasicBlock = false, bool isDataFormatNZ = false, \
                   AQ_CONFIG(SoftmaxConfig) config = SOFTMAX_DEFAULT_CFG
#define AQ_SHAPED const SoftMaxTiling&, const SoftMaxShapeInfo& shape = {}

// The rows are of type Row, and their sums and maxima of type Sum.
#define AQ_SOFTMAXES(Row, Sum)                                                                                       \
    AQ_WITH_TEMPORARY((typename T, AQ_OPTIONS), SoftMax, (Row dst, Sum sum, Sum max, Row src), (AQ_SHAPED),          \
        const Tensor statistics[] = {sum, max};                                                                      \
        Normalise({"SoftMax", tmp, src, shape, isDataFormatNZ}, dst, statistics, src, false))                        \
    AQ_WITH_TEMPORARY((typename T, AQ_OPTIONS), SimpleSoftMax, (Row dst, Sum sum, Sum max, Row src), (AQ_SHAPED),    \
        SoftmaxCall call("SimpleSoftMax", tmp, src, shape, isDataFormatNZ);                                          \
        call.SetRows(dst, Exponentials(call.Rows(src) - call.PerRow(max)) / call.PerRow(sum)))                       \
    AQ_WITH_TEMPORARY((typename T, bool isUpdate = false, AQ_OPTIONS), SoftmaxFlashV2,                               \
                      (Row dst, Sum sum, Sum max, Row src, Row expMax, Sum inSum, Sum inMax), (AQ_SHAPED),           \
        SoftmaxCall call("SoftmaxFlashV2", tmp, src, shape, isDataFormatNZ, config.mode);                            \
        FlashStep(call, call.Rows(src), isUpdate, false, {dst, sum, max, expMax, inSum, inMax}))                     \
    AQ_WITH_TEMPORARY((AQ_REUSING, bool isBasicBlock = false), SoftmaxFlash,                                         \
                      (Row dst, Sum sum, Sum max, Row src, Row expMax, Sum inSum, Sum inMax),                        \
                      (const SoftMaxTiling&, bool isUpdate = false, const SoftMaxShapeInfo& shape = {}),             \
        SoftmaxCall call("SoftmaxFlash", tmp, src, shape, false);                                                    \
        FlashStep(call, call.Rows(src), isUpdate, true, {dst, sum, max, expMax, inSum, inMax}))
AQ_SOFTMAXES(AQ_TENSOR(), AQ_TENSOR())
AQ_SOFTMAXES(const LocalTensor<half>&, const LocalTensor<float>&)

AQ_WITH_TEMPORARY((AQ_REUSING, bool isBasicBlock = false, AQ_CONFIG(SoftmaxConfig) config = SOFTMAX_DEFAULT_CFG),
                  SoftMax, (AQ_TENSORS2(dst, src)), (AQ_SHAPED),
    Normalise({"SoftMax", tmp, src, shape, false}, dst, nullptr, src, false))

AQ_LIBRARY((AQ_REUSING, bool isDataFormatNZ = false), LogSoftMax,
           (AQ_TENSORS3(dst, sum, max), AQ_TENSOR(src), const LocalTensor<uint8_t>& tmp, const LogSoftMaxTiling&,
            const SoftMaxShapeInfo& shape = {}),
    const Tensor statistics[] = {sum, max};
    Normalise({"LogSoftMax", &tmp, src, shape, isDataFormatNZ}, dst, statistics, src, true))

AQ_WITH_TEMPORARY((typename T, bool isUpdate = false, AQ_OPTIONS), SoftmaxFlashV2,
                  (AQ_TENSORS2(dst, reduceMax), AQ_TENSORS3(sum, max, src), AQ_TENSORS3(expMax, inSum, inMax)),
                  (AQ_SHAPED),
    static_assert(config.mode == SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC,
                  "SoftmaxFlashV2 gives a block's maxima only in SOFTMAX_OUTPUT_WITHOUT_BRC");
    SoftmaxCall call("SoftmaxFlashV2", tmp, src, shape, false, config.mode);
    const Matrix rows = call.Rows(src);
    FlashStep(call, rows, isUpdate, false, {dst, sum, max, expMax, inSum, inMax});
    if (isUpdate) {
        call.SetPerRow(reduceMax, call.Over(Greatest, rows));
    })

#define AQ_STATISTICS(mean, sum, max) const LocalTensor<U>& mean, const LocalTensor<U>& sum, const LocalTensor<U>& max
AQ_WITH_TEMPORARY((typename T, typename U, bool isUpdate = false, AQ_OPTIONS), SoftmaxFlashV3,
                  (AQ_TENSOR(dst), AQ_STATISTICS(mean, sum, max), AQ_TENSORS2(src, expMax),
                   AQ_STATISTICS(inMean, inSum, inMax)), (const SoftMaxTiling&, const SoftMaxParams& params),
    static_assert(std::is_same_v<T, half> && std::is_same_v<U, float>, "SoftmaxFlashV3 takes half and float");
    ShiftedFlashStep({"SoftmaxFlashV3", tmp, src, {params.srcM, params.srcK, params.oriSrcM, params.oriSrcK}, false},
                     isUpdate, {dst, sum, max, expMax, inSum, inMax}, src, mean, inMean, params))
#undef AQ_STATISTICS

AQ_WITH_TEMPORARY((AQ_REUSING, bool isDataFormatNZ = false), SoftmaxGrad, (AQ_TENSORS3(dst, grad, src)),
                  (const SoftMaxTiling&, bool isFront = false, const SoftMaxShapeInfo& shape = {}),
    SoftmaxGradient({"SoftmaxGrad", tmp, src, shape, isDataFormatNZ}, isFront, dst, grad, src))

AQ_WITH_TEMPORARY((typename T, bool isBasicBlock = false, bool isDataFormatNZ = false), SoftmaxGradFront,
                  (AQ_TENSORS3(dst, grad, src)), (AQ_SHAPED),
    SoftmaxGradient({"SoftmaxGradFront", tmp, src, shape, isDataFormatNZ}, true, dst, grad, src))
#undef AQ_SOFTMAXES
#undef AQ_SHAPED
#undef AQ_OPTIONS
// clang-format on

// Fills the rows whose maximum has the bits `from`, and says whether there were any.
template <typename T, typename U, bool isDataFormatNZ = false, uint8_t stepSizeMode = 0>
AQ_INLINE bool AdjustSoftMaxRes(AQ_TENSOR(result), const LocalTensor<U>& max, const uint32_t from, const T to,
                                const SoftMaxShapeInfo& shape)
{
    using namespace aqemu::lib;
    SoftmaxCall call("AdjustSoftMaxRes", nullptr, result, shape, isDataFormatNZ, SoftmaxMode(stepSizeMode != 0), false);
    const Matrix found = Apply(AQ_FORMULA(x == y), call.PerRow(Raw(max)), aqemu::BitsOf<U>(from));
    call.SetRows(Raw(result), Chosen(Columns(found, shape.srcK), RawSource<T>(to).value, call.Rows(Raw(result))));
    const Number any = RowSums(Transposed(found))[0];
    AQ_CHECK(any.undefined == 0, UNINITIALISED, "AdjustSoftMaxRes reads a maximum that was never written");
    aqemu::Stall<aqemu::Pipe::V>();
    return any.value != 0;
}

// The emulator takes all rows in one round, and the tiling says so.
AQ_INLINE constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t, uint32_t sumBytes,
                                                           uint32_t, bool = false, bool = false, bool = false,
                                                           bool = false)
{
    const uint32_t m = shape.srcM, k = shape.srcK, width = aqemu::BLOCK_BYTES / sumBytes;
    return {m, k, m * k, m, width, m * width, m, k, m * k, m, width, m * width, 1};
}

}  // namespace AscendC
