// The library's normalisations, and Welford's running mean and variance.
#pragma once

#include "../compat/shape_info.h"
#include "call.h"
#include "tilings.h"

namespace aqemu::lib {

// Over rows of `extent.columns` elements. It stages at least one as floats.
class NormCall : public Call {
public:
    AQ_INLINE NormCall(const char* api, Temporary tmp, const Tensor& x, Extent shape)
        : Call(api, shape, tmp, {ARCH == 3510 && tmp == nullptr ? 0 : sizeof(float) * shape.pitch}), extent(shape)
    {
        RequireBlocks("padded rows", x, extent.pitch);
        CheckRange(name, "row length", extent.columns, 1, extent.pitch);
    }

    // For the functions that also write the padding. With isReuseSource, the source keeps no value.
    AQ_INLINE Matrix PaddedRows(const Tensor& x, bool reuses = false, Sharing sharing = IN_PLACE)
    {
        const Matrix rows = Read(x, {extent.rows, extent.pitch}, sharing);
        if (reuses) {
            Reuse(x, extent);
        }
        return rows;
    }

    const Extent extent;
};

template <typename Tiling>
AQ_INLINE Extent RowsOf(const Tiling& tiling)
{
    return {tiling.bLength * tiling.sLength, tiling.originalHLength, tiling.hLength};
}

AQ_INLINE Matrix MeanSquare(const Matrix& x) { return RowMeans(x * x); }

AQ_INLINE Matrix InverseDeviation(const Matrix& variance, Real epsilon)
{
    return Apply(AQ_FORMULA(1 / __builtin_sqrtl(x + y)), variance, epsilon);
}

// Writes the means and variances of the rows, and returns the rows normalised.
AQ_INLINE Matrix Standardise(Call& call, const Matrix& x, uint32_t columns, const Source& epsilon, const Tensor& means,
                             const Tensor& variances)
{
    const Matrix mean = RowMeans(Columns(x, columns));
    const Matrix variance = MeanSquare(Columns(x - mean, columns));
    call.Write(means, mean);
    call.Write(variances, variance);
    return (x - mean) * InverseDeviation(variance, epsilon.value);
}

// Reads gamma and beta, unless the config leaves them out, and writes the rows.
template <typename T, typename U, typename Config>
AQ_INLINE void WriteScaled(NormCall& call, const Config& config, const LocalTensor<T>& y, const Matrix& standard,
                           const LocalTensor<U>& gamma, const LocalTensor<U>& beta)
{
    AQ_TAKES(LayerNorm or Normalize, T, FLOATS | BF16, FLOATS, FLOATS);
    static_assert(IS_ONE_OF<U, T, float>, "gamma and beta have the type of the rows, or float");
    const Matrix scale = config.isNoGamma ? 1 : call.Read(gamma, standard.columns);
    const Matrix shift = config.isNoBeta ? 0 : call.Read(beta, standard.columns);
    call.Write(y, standard * scale + shift, call.extent.pitch);
}

}  // namespace aqemu::lib

namespace AscendC {

// clang-format off
enum class ReducePattern : uint32_t {
    AR, RA, R, ARA, ARAR, ARARA, ARARAR, ARARARA, ARARARAR, ARARARARA, RAR, RARA, RARAR, RARARA, RARARAR, RARARARA
};

struct LayerNormPara { uint32_t aLength, rLength, rLengthWithPadding; };
using NormalizePara = LayerNormPara;
struct LayerNormConfig { bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true; };
struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
constexpr NormalizeConfig GetNormalizeConfig(bool isNoBeta, bool isNoGamma) { return {{}, -1, isNoBeta, isNoGamma}; }
inline constexpr LayerNormConfig LNCFG_NORM = {};
inline constexpr NormalizeConfig NLCFG_NORM = {}, NLCFG_NOBETA = GetNormalizeConfig(true, false),
    NLCFG_NOGAMMA = GetNormalizeConfig(false, true), NLCFG_NOOPT = GetNormalizeConfig(true, true);

#define AQ_FLOATS(name) const LocalTensor<float>& name
#define AQ_AFFINE AQ_TENSOR(x), const LocalTensor<U>& gamma, const LocalTensor<U>& beta

AQ_WITH_TEMPORARY((typename T, bool isBasicBlock = false), RmsNorm, (AQ_TENSORS3(y, x, gamma)),
                  (const T epsilon, const RmsNormTiling& tiling),
    AQ_TAKES(RmsNorm, T, FLOATS, FLOATS, FLOATS);
    NormCall call("RmsNorm", tmp, x, RowsOf(tiling));
    const Matrix rows = call.PaddedRows(x);
    const Matrix scale = InverseDeviation(MeanSquare(Columns(rows, call.extent.columns)), Source(epsilon).value);
    call.Write(y, rows * scale * call.Read(gamma, tiling.hLength)))

AQ_WITH_TEMPORARY((AQ_REUSING), LayerNorm, (AQ_TENSORS3(y, mean, variance), AQ_TENSORS3(x, gamma, beta)),
                  (const T epsilon, const LayerNormTiling& tiling),
    AQ_TAKES(LayerNorm, T, FLOATS, FLOATS, FLOATS);
    NormCall call("LayerNorm", tmp, x, RowsOf(tiling));
    const Matrix rows = call.PaddedRows(x, isReuseSource);
    const Matrix scale = call.Read(gamma, tiling.hLength), shift = call.Read(beta, tiling.hLength);
    call.Write(y, Standardise(call, rows, tiling.originalHLength, epsilon, mean, variance) * scale + shift))

// CANN calls its third result rstd, but that is the variance, as its page's example shows.
AQ_WITH_TEMPORARY((AQ_REUSING, bool isBasicBlock = false), DeepNorm,
                  (AQ_TENSORS3(y, mean, variance), AQ_TENSORS2(x, gx), AQ_TENSORS2(beta, gamma)),
                  (const T alpha, const T epsilon, const DeepNormTiling& tiling),
    AQ_TAKES(DeepNorm, T, FLOATS, FLOATS, FLOATS);
    NormCall call("DeepNorm", tmp, x, RowsOf(tiling));
    CheckRange(call.name, "hLength", tiling.hLength, 1, 2040);
    const Matrix layer = call.PaddedRows(gx);
    const Matrix rows = call.PaddedRows(x, isReuseSource, isReuseSource ? IN_PLACE : APART) * Source(alpha).value;
    const Matrix scale = call.Read(gamma, tiling.hLength), shift = call.Read(beta, tiling.hLength);
    call.Write(y, Standardise(call, rows + layer, tiling.originalHLength, epsilon, mean, variance) * scale + shift))

// Down each column. gamma and beta have an element for each row.
AQ_WITH_TEMPORARY((AQ_REUSING, bool isBasicBlock = false), BatchNorm,
                  (AQ_TENSORS3(y, mean, variance), AQ_TENSORS3(x, gamma, beta)),
                  (const T epsilon, const BatchNormTiling& tiling),
    AQ_TAKES(BatchNorm, T, FLOATS, FLOATS, FLOATS);
    const uint32_t batch = tiling.originalBLength;
    NormCall call("BatchNorm", tmp, x, {batch, tiling.meanVarSize});
    const Matrix rows = Transposed(call.PaddedRows(x)), scale = call.Read(gamma, batch), shift = call.Read(beta, batch);
    call.Write(y, Transposed(Standardise(call, rows, batch, epsilon, mean, variance) * scale + shift)))

// Each channel's plane is padded to whole blocks.
AQ_WITH_TEMPORARY((AQ_REUSING), GroupNorm, (AQ_TENSORS3(y, mean, variance), AQ_TENSORS3(x, gamma, beta)),
                  (const T epsilon, const GroupNormTiling& tiling),
    AQ_TAKES(GroupNorm, T, FLOATS, FLOATS, 0);
    NormCall call("GroupNorm", tmp, x, {tiling.n * tiling.c, tiling.hw, tiling.hwAlignSize});
    AQ_CHECK(tiling.g * tiling.d == tiling.c, ARGUMENT, "GroupNorm needs c to be g times d");
    const Matrix planes = Columns(call.PaddedRows(x, isReuseSource), tiling.hw);
    const Matrix groups = Reshaped(planes, tiling.n * tiling.g, tiling.d * tiling.hw);
    const Matrix scale = call.Read(gamma, tiling.c), shift = call.Read(beta, tiling.c);
    const Matrix standard = Standardise(call, groups, groups.columns, epsilon, mean, variance);
    call.Write(y, AQ_MATRIX(planes.rows, tiling.hw, Evaluate(AQ_FORMULA(x * y + z), standard[r * tiling.hw + c],
                                                             scale[r % tiling.c], shift[r % tiling.c])),
               tiling.hwAlignSize))

struct LayerNormGradShapeInfo { DataFormat dataFormat = DataFormat::ND; };

AQ_WITH_TEMPORARY((AQ_REUSING), LayerNormGrad,
                  (AQ_TENSORS2(dx, forGamma), AQ_TENSORS2(dy, x), AQ_TENSORS3(variance, mean, gamma)),
                  (const T epsilon, const LayerNormGradTiling& tiling, const LayerNormGradShapeInfo& format = {}),
    AQ_TAKES(LayerNormGrad, T, FLOATS, FLOATS, FLOATS);
    AQ_CHECK(format.dataFormat == DataFormat::ND, UNSUPPORTED, "LayerNormGrad takes only ND");
    NormCall call("LayerNormGrad", tmp, x, RowsOf(tiling));
    const auto average = [&](const Matrix& rows) AQ_LAMBDA { return RowMeans(Columns(rows, tiling.originalHLength)); };
    const Matrix rstd = InverseDeviation(call.Read(variance, {call.extent.rows, 1}), Source(epsilon).value);
    const Matrix slope = call.PaddedRows(dy) * call.Read(gamma, tiling.hLength);
    const Matrix standard = (call.PaddedRows(x, isReuseSource) - call.Read(mean, {call.extent.rows, 1})) * rstd;
    call.Write(dx, (slope - average(slope) - (standard - average(standard)) * average(slope * standard)) * rstd);
    call.Write(forGamma, standard))

AQ_WITH_TEMPORARY((AQ_REUSING), LayerNormGradBeta, (AQ_TENSORS2(dGamma, dBeta), AQ_TENSORS2(forGamma, dy)),
                  (const LayerNormGradBetaTiling& tiling),
    AQ_TAKES(LayerNormGradBeta, T, FLOATS, FLOATS, FLOATS);
    NormCall call("LayerNormGradBeta", tmp, dy, RowsOf(tiling));
    const Matrix standard = call.PaddedRows(forGamma), slope = call.PaddedRows(dy, isReuseSource);
    call.Write(dGamma, RowSums(Transposed(slope * standard)));
    call.Write(dBeta, RowSums(Transposed(slope))))

AQ_WITH_TEMPORARY((typename U, AQ_REUSING, AQ_CONFIG(LayerNormConfig) config = LNCFG_NORM), LayerNorm,
                  (AQ_TENSOR(y), AQ_FLOATS(means), AQ_FLOATS(spreads), AQ_AFFINE, const float epsilon),
                  (const LayerNormPara& para, const LayerNormSeparateTiling&),
    static_assert(!config.isOnlyOutput && (config.isOutputRstd || aqemu::ARCH == 3510),
                  "this SoC's LayerNorm lacks this config");
    NormCall call("LayerNorm", tmp, x, {para.aLength, para.rLength, para.rLengthWithPadding});
    const Matrix rows = call.Read(x, call.extent);
    const Matrix mean = RowMeans(rows);
    const Matrix variance = MeanSquare(rows - mean);
    const Matrix rstd = InverseDeviation(variance, epsilon);
    WriteScaled(call, config, y, (rows - mean) * rstd, gamma, beta);
    call.Write(means, mean);
    call.Write(spreads, config.isOutputRstd ? rstd : variance))

// The ascend950 loads and stores a row's statistics as single elements.
AQ_WITH_TEMPORARY((typename U, AQ_REUSING, AQ_CONFIG(NormalizeConfig) config = NLCFG_NORM), Normalize,
                  (AQ_TENSOR(y), AQ_FLOATS(rstds), AQ_FLOATS(means), AQ_FLOATS(variances), AQ_AFFINE),
                  (const float epsilon, const NormalizePara& para),
    static_assert(!config.isOnlyOutput && config.reducePattern == ReducePattern::AR, "Normalize lacks this config");
    NormCall call("Normalize", tmp, x, {para.aLength, para.rLength, para.rLengthWithPadding});
    const uint32_t alignment = aqemu::ARCH == 3510 && para.aLength == 1 ? sizeof(float) : aqemu::BLOCK_BYTES;
    const Matrix mean = call.Read(means, {para.aLength, 1}, APART, alignment);
    const Matrix rstd = InverseDeviation(call.Read(variances, {para.aLength, 1}, APART, alignment), epsilon);
    WriteScaled(call, config, y, (call.Read(x, call.extent) - mean) * rstd, gamma, beta);
    call.Write(rstds, rstd, 0, alignment))

struct WelfordUpdateConfig { bool isInplace = false; };
struct WelfordUpdateParam { uint32_t rnLength, abLength, abComputeLength; float nRec; };
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG = {};

// Each step rounds to float. Its page forbids any overlap, but isInplace is there for results that replace their
// sources.
AQ_WITH_TEMPORARY((typename T, typename U, bool isReuseSource = false,
                   AQ_CONFIG(WelfordUpdateConfig) config = WFUPDATE_DEFAULT_CFG),
                  WelfordUpdate, (const LocalTensor<U>& newMean, const LocalTensor<U>& newSquares,
                                  const LocalTensor<U>& oldMean, const LocalTensor<U>& oldSquares, AQ_TENSOR(x)),
                  (const WelfordUpdateParam& para),
    AQ_TAKES(WelfordUpdate, T, FLOATS | BF16, FLOATS, FLOATS);
    static_assert(std::is_same_v<U, float>, "WelfordUpdate keeps its statistics in float");
    const uint32_t count = para.abComputeLength;
    NormCall call("WelfordUpdate", tmp, x, {1, count, para.abLength});
    CheckRange(call.name, "rnLength", para.rnLength, 1, 1);
    const uint32_t kept = config.isInplace ? para.abLength : count;
    const Matrix mean = call.Read(oldMean, kept, IN_PLACE);
    const Matrix squares = call.Read(oldSquares, kept, IN_PLACE);
    const Matrix values = call.Read(x, count);
    for (uint32_t at = 0; at < count; ++at) {
        const Number step = Evaluate(AQ_FORMULA(float(x) - float(y)), values[at], mean[at]);
        const Formula addProduct = AQ_FORMULA(float(x) + float(y) * float(z));
        mean[at] = Evaluate(addProduct, mean[at], step, {para.nRec});
        squares[at] = Evaluate(addProduct, squares[at], step, Evaluate(AQ_FORMULA(x - y), values[at], mean[at]));
    }
    call.Write(newMean, mean);
    call.Write(newSquares, squares);
    if (isReuseSource) {
        call.Reuse(x, count);
    })

struct WelfordFinalizeConfig { bool isCorrection = false; };
struct WelfordFinalizePara {
    uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
    float abRec, rRec, rRecWithCorrection;
};
inline constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG = {};
// clang-format on

}  // namespace AscendC

namespace aqemu::lib {

// Joins the statistics of the columns. `counts` is null if the parameters give them.
AQ_INLINE void JoinColumns(Temporary tmp, bool corrects, const Tensor& mean, const Tensor& variance,
                           const Tensor& means, const Tensor& squares, const Tensor* counts,
                           const AscendC::WelfordFinalizePara& para)
{
    const uint32_t length = para.abLength;
    Call call("WelfordFinalize", length, tmp, {sizeof(float) * length});
    CheckRange(call.name, "abLength", length, 1, UINT32_MAX);
    const Matrix each = call.Read(means, length);
    const bool even = counts == nullptr && (para.tailCountLength == 0 || para.headCountLength == 0);
    AQ_CHECK(counts != nullptr || para.headCountLength + para.tailCountLength == length, ARGUMENT,
             "WelfordFinalize needs headCountLength and tailCountLength to add up to abLength");
    const Matrix weights =
        counts != nullptr ? call.Read(*counts, length)
        : even ? Real(para.rnLength)
               : AQ_MATRIX(1, length, Number{Real(c < para.headCountLength ? para.headCount : para.tailCount)});
    const Matrix centre = even ? RowSums(each) * para.abRec : RowSums(each * weights) * para.rRec;
    const Matrix spread = RowSums(call.Read(squares, length) + (each - centre) * (each - centre) * weights);
    const uint32_t alignment = ARCH == 3510 ? sizeof(float) : BLOCK_BYTES;
    call.Write(mean, centre, 0, alignment);
    call.Write(variance, spread * (corrects ? para.rRecWithCorrection : para.rRec), 0, alignment);
}

}  // namespace aqemu::lib

namespace AscendC {

// clang-format off
#define AQ_FINALIZE (bool isReuseSource = false, AQ_CONFIG(WelfordFinalizeConfig) config = WFFINALIZE_DEFAULT_CFG)
#define AQ_STATISTICS AQ_FLOATS(mean), AQ_FLOATS(variance), AQ_FLOATS(means), AQ_FLOATS(squares)
AQ_WITH_TEMPORARY(AQ_FINALIZE, WelfordFinalize, (AQ_STATISTICS), (const WelfordFinalizePara& para),
    JoinColumns(tmp, config.isCorrection, mean, variance, means, squares, nullptr, para))
AQ_WITH_TEMPORARY(AQ_FINALIZE, WelfordFinalize, (AQ_STATISTICS, const LocalTensor<int32_t>& counts),
                  (const WelfordFinalizePara& para),
    const Tensor weights = counts;
    JoinColumns(tmp, config.isCorrection, mean, variance, means, squares, &weights, para))
#undef AQ_STATISTICS
#undef AQ_FINALIZE
#undef AQ_AFFINE
#undef AQ_FLOATS
// clang-format on

}  // namespace AscendC
