// The library's quantization helpers. Each multiplies by a scale that some block of a matrix shares.
#pragma once

#include "call.h"

namespace aqemu::lib {

// In the order of each of CANN's policies that has all four.
enum class Grain { TENSOR, CHANNEL, TOKEN, GROUP };

struct Blocks {
    // Of one scale and one offset, as many as there are elements.
    AQ_INLINE Matrix Spread(Call& call, const Source& given) const
    {
        CheckRange(call.name, "group size", Smaller(height, width), 1, UINT32_MAX);
        const Matrix each = given.In(call, {(rows + height - 1) / height, (columns + width - 1) / width});
        return AQ_MATRIX(rows, columns, each(r / height, c / width));
    }

    uint32_t rows;
    uint32_t columns;
    uint32_t height;
    uint32_t width;
};

AQ_INLINE Blocks BlocksOf(Grain grain, uint32_t rows, uint32_t columns, uint32_t group = 0, bool alongRows = true)
{
    AQ_CHECK(grain != Grain::GROUP || (group > 0 && group % 32 == 0), ARGUMENT,
             "a groupSize is a multiple of 32, and %u is given", group);
    const bool allRows = grain == Grain::TENSOR || grain == Grain::CHANNEL;
    const bool allColumns = grain == Grain::TENSOR || grain == Grain::TOKEN;
    return grain == Grain::GROUP ? Blocks{rows, columns, alongRows ? 1 : group, alongRows ? group : 1}
                                 : Blocks{rows, columns, allRows ? rows : 1, allColumns ? columns : 1};
}

// The rows that `count` elements make.
AQ_INLINE uint32_t RowsIn(const char* name, uint32_t count, uint32_t columns)
{
    AQ_CHECK(columns > 0 && count % columns == 0, ARGUMENT, "%s is given %u elements for rows of %u", name, count,
             columns);
    return count / columns;
}

// The offset is added after the scale when quantizing, and before it otherwise. Each step rounds to `type`.
AQ_INLINE void Rescale(const char* name, Temporary tmp, const Tensor& dst, const Tensor& src, const Source& scale,
                       const Source& offset, const Blocks& blocks, const Codec& type, Sharing sharing = APART)
{
    const bool quantizes = dst.type.bits <= 8;
    const bool stages = ARCH != 3510 && (src.type.bits == 32 || &type != &CODEC<half>);
    Call call(name, {blocks.rows, blocks.columns}, tmp, {stages ? REGISTER_BYTES : 0});
    call.RequireBlocks("rows", src, blocks.columns);
    const Matrix x = Rounded(call.Read(src, {blocks.rows, blocks.columns}, sharing), type);
    const Matrix scales = Rounded(blocks.Spread(call, scale), type);
    const Matrix offsets = Rounded(blocks.Spread(call, offset), type);
    const Matrix y = quantizes ? Rounded(x * scales, type) + offsets : Rounded(x + offsets, type) * scales;
    call.Write(dst, Rounded(y, type));
}

// Adding it changes nothing, not even the sign of a zero.
constexpr float NO_OFFSET = -0.0f;

template <bool hasOffset, typename Offset>
AQ_INLINE Source OffsetOf(const Offset& offset)
{
    if constexpr (hasOffset) {
        return offset;
    } else {
        return NO_OFFSET;
    }
}

template <typename T>
constexpr bool IS_FLOAT4 = IS_ONE_OF<T, fp4x2_e2m1_t, fp4x2_e1m2_t>;

template <typename T>
constexpr bool IS_CODE = IS_FLOAT4<T> || IS_ONE_OF<T, int8_t, hifloat8_t, fp8_e5m2_t, fp8_e4m3fn_t>;

template <typename T>
constexpr bool ANTI_QUANTIZES =
    ARCH == 3510 ? IS_CODE<T> : TYPES<T> == INT8 || (ARCH == 2201 && std::is_same_v<T, int4b_t>);

// A round mode that the type lacks gives way to its usual one.
template <typename T>
constexpr Rounding RoundingFor(RoundMode wish)
{
    const bool directed = wish >= RoundMode::CAST_RINT && wish <= RoundMode::CAST_TRUNC;
    return std::is_same_v<T, hifloat8_t> ? (RoundingOf(wish) == Rounding::HYBRID ? Rounding::HYBRID : Rounding::AWAY)
           : directed && (IS_FLOAT4<T> || std::is_same_v<T, int8_t>) ? RoundingOf(wish)
                                                                     : Rounding::EVEN;
}

template <typename T, RoundMode wish>
inline constexpr Codec CODES = {ELEMENT_BITS<T>, Decode<T>, Narrow<T, RoundingFor<T>(wish)>};

template <RoundMode wish = RoundMode::CAST_RINT, bool inHalf = false, typename T, typename U>
AQ_INLINE void ToCodes(const char* name, Temporary tmp, const LocalTensor<T>& dst, const LocalTensor<U>& src,
                       const Source& scale, const Source& offset, const Blocks& blocks, Sharing sharing = IN_PLACE)
{
    AQ_TAKES(quantization, U, FLOATS | BF16, FLOATS, FLOATS);
    static_assert(IS_CODE<T>, "quantization gives no such type");
    Rescale(name, tmp, {dst, CODES<T, wish>}, src, scale, IS_FLOAT4<T> ? NO_OFFSET : offset, blocks,
            inHalf ? CODEC<half> : CODEC<float>, sharing);
}

template <typename T, typename U>
AQ_INLINE void FromCodes(const char* name, Temporary tmp, const LocalTensor<T>& dst, const LocalTensor<U>& src,
                         const Source& scale, const Source& offset, const Blocks& blocks, bool inHalf = false)
{
    AQ_TAKES(dequantization, T, FLOATS | BF16, TYPES<half> | BF16, TYPES<half>);
    Rescale(name, tmp, dst, src, scale, IS_FLOAT4<U> ? NO_OFFSET : offset, blocks, inHalf ? CODEC<half> : CODEC<float>);
}

AQ_INLINE Blocks Channels(uint32_t count, uint32_t scales, uint32_t offsets)
{
    AQ_CHECK(scales % 32 == 0 && offsets == scales, ARGUMENT,
             "AscendQuant needs as many offsets as scales, and a multiple of 32; it is given %u and %u", offsets,
             scales);
    return BlocksOf(Grain::CHANNEL, RowsIn("AscendQuant", count, scales), scales);
}

struct DequantShape {
    uint32_t m;
    uint32_t n;
    uint32_t calCount;
};

// A scale of 64 bits has a float in its low half.
template <typename T, typename Scale>
AQ_INLINE void Dequantize(const char* name, Temporary tmp, const LocalTensor<T>& dst, const Tensor& src,
                          const Scale& scale, DequantShape shape, bool foldsRow)
{
    AQ_TAKES(AscendDequant, T, FLOATS | BF16, FLOATS | BF16, FLOATS);
    CheckRange(name, "calCount", shape.calCount, 1, shape.n);
    if (foldsRow && shape.m == 1 && shape.calCount * sizeof(T) % BLOCK_BYTES == 0 && shape.n % shape.calCount == 0) {
        shape = {shape.n / shape.calCount, shape.calCount, shape.calCount};
    }
    const Extent extent = {shape.m, shape.calCount, shape.n};
    Call call(name, extent, tmp, {ARCH == 3510 ? 0 : sizeof(float) * shape.n});
    call.RequireBlocks("rows", src, shape.n);
    const Matrix x = Rounded(call.Read(src, extent), CODEC<float>);
    if constexpr (std::is_same_v<Scale, LocalTensor<uint64_t>>) {
        const Matrix scales = call.Read(scale.template ReinterpretCast<float>(), {shape.calCount, 1, 2});
        call.Write(dst, x * Transposed(scales), Tensor(dst).Padded(shape.n));
    } else {
        call.Write(dst, x * Source(scale).In(call, shape.calCount), Tensor(dst).Padded(shape.n));
    }
}

}  // namespace aqemu::lib

namespace AscendC {

// clang-format off
struct AscendQuantConfig {
    constexpr AscendQuantConfig(uint32_t count, uint32_t offsets, uint32_t scales, uint32_t room, bool adds = false,
                                int32_t axis = 1, RoundMode mode = RoundMode::CAST_RINT)
        : calcCount(count), offsetCount(offsets), scaleCount(scales), workLocalSize(room), hasOffset(adds), kDim(axis),
          roundMode(mode) {}
    constexpr AscendQuantConfig(bool adds, int32_t axis = 1, RoundMode mode = RoundMode::CAST_RINT)
        : AscendQuantConfig(0, 0, 0, 0, adds, axis, mode) {}

    uint32_t calcCount, offsetCount, scaleCount, workLocalSize;
    bool hasOffset;
    int32_t kDim;
    RoundMode roundMode;
};
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG = {0, 0, 0, 0};

// The whole tensor shares a scale, or each column has one. To int8_t, the arithmetic is in half.
#define AQ_QUANT(head, Dst, parameters, blocks)                                                                       \
    AQ_WITH_TEMPORARY(head, AscendQuant, (const LocalTensor<Dst>& dst, AQ_TENSOR(src)), parameters,                   \
        ToCodes<RoundMode::CAST_RINT, std::is_same_v<Dst, int8_t>>("AscendQuant", tmp, dst, src, scale, offset, blocks))
#define AQ_QUANTS(head, Dst)                                                                                          \
    AQ_QUANT(head, Dst, (float scale, float offset, uint32_t count), BlocksOf(Grain::TENSOR, 1, count))               \
    AQ_QUANT(head, Dst, (float scale, float offset), BlocksOf(Grain::TENSOR, 1, src.GetSize()))                       \
    AQ_QUANT(head, Dst, (AQ_TENSOR(scale), const T offset, uint32_t scales, uint32_t count),                          \
             Channels(count, scales, scales))                                                                         \
    AQ_QUANT(head, Dst, (AQ_TENSOR(scale), const T offset), Channels(src.GetSize(), scale.GetSize(), scale.GetSize())) \
    AQ_QUANT(head, Dst, (AQ_TENSORS2(scale, offset), uint32_t scales, uint32_t offsets, uint32_t count),              \
             Channels(count, scales, offsets))                                                                        \
    AQ_QUANT(head, Dst, (AQ_TENSORS2(scale, offset)), Channels(src.GetSize(), scale.GetSize(), offset.GetSize()))
AQ_QUANTS((AQ_REUSING, AQ_CONFIG(AscendQuantConfig) config = ASCEND_QUANT_DEFAULT_CFG), int8_t)

enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };
using DequantParams = aqemu::lib::DequantShape;

#define AQ_DEQUANT_HEAD (typename T, typename U, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW)
#define AQ_DEQUANT_OPERANDS AQ_TENSOR(dst), const LocalTensor<int32_t>& src
#define AQ_DEQUANT(...) \
    aqemu::lib::Dequantize("AscendDequant", tmp, dst, src, scale, __VA_ARGS__,                                        \
                           mode == DeQuantMode::DEQUANT_WITH_SINGLE_ROW)
AQ_WITH_TEMPORARY(AQ_DEQUANT_HEAD, AscendDequant, (AQ_DEQUANT_OPERANDS, const LocalTensor<U>& scale),
                  (DequantParams params), AQ_DEQUANT(params))
AQ_WITH_TEMPORARY(AQ_DEQUANT_HEAD, AscendDequant, (AQ_DEQUANT_OPERANDS, const U scale), (DequantParams params),
                  AQ_DEQUANT(params))
AQ_WITH_COUNT(AQ_DEQUANT_HEAD, AscendDequant, (AQ_DEQUANT_OPERANDS, const LocalTensor<U>& scale), scale,
              AQ_DEQUANT({1, src.GetSize(), count}))

struct AntiQuantShapeInfo { uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0; };

// The source is [k, n], or transposed. `groups` is how many scales there are along k.
#define AQ_ANTI_HEAD (typename U, typename T, bool isTranspose)
#define AQ_ANTI_OPERANDS AQ_TENSOR(dst), const LocalTensor<U>& src
#define AQ_ANTI_SHAPE (const uint32_t k, const AntiQuantShapeInfo& shape = {})
#define AQ_ANTI(offset, groups)                                                                                       \
    static_assert(ANTI_QUANTIZES<U>, "this SoC has no AscendAntiQuant for this type");                                \
    const uint32_t n = RowsIn("AscendAntiQuant", src.GetSize(), k);                                                   \
    const uint32_t group = RowsIn("AscendAntiQuant", k, groups);                                                      \
    FromCodes("AscendAntiQuant", tmp, dst, src, scale, offset,                                                        \
              isTranspose ? Blocks{n, k, 1, group} : Blocks{k, n, group, 1}, std::is_same_v<T, half>)
#define AQ_GROUPS(of)                                                                                                 \
    shape.of##Height == 0 ? of.GetShapeInfo().shape[isTranspose] : isTranspose ? shape.of##Width : shape.of##Height
#define AQ_WITHOUT_OFFSET(Scale, groups)                                                                              \
    AQ_LIBRARY(AQ_ANTI_HEAD, AscendAntiQuant,                                                                         \
               (AQ_ANTI_OPERANDS, Scale scale, const LocalTensor<uint8_t>& buffer, AQ_ITEMS AQ_ANTI_SHAPE),           \
        const Temporary tmp = &buffer; AQ_ANTI(NO_OFFSET, groups))
AQ_WITH_TEMPORARY(AQ_ANTI_HEAD, AscendAntiQuant, (AQ_ANTI_OPERANDS, AQ_TENSORS2(offset, scale)), AQ_ANTI_SHAPE,
                  AQ_ANTI(offset, AQ_GROUPS(offset)))
AQ_WITH_TEMPORARY(AQ_ANTI_HEAD, AscendAntiQuant, (AQ_ANTI_OPERANDS, const T offset, const T scale), AQ_ANTI_SHAPE,
                  AQ_ANTI(offset, 1))
AQ_WITHOUT_OFFSET(AQ_TENSOR(), AQ_GROUPS(scale))
AQ_WITHOUT_OFFSET(const T, 1)

#if __NPU_ARCH__ == 3510
AQ_QUANTS((typename Code, AQ_REUSING), Code)
AQ_WITH_TEMPORARY(AQ_ANTI_HEAD, AscendAntiQuant, (AQ_ANTI_OPERANDS, const LocalTensor<fp8_e8m0_t>& scale),
                  AQ_ANTI_SHAPE, AQ_ANTI(NO_OFFSET, k / 32))

#define AQ_GRAINS PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP
#define AQ_RESERVED_GRAINS PER_CHANNEL_PER_GROUP, PER_TOKEN_PER_GROUP
enum class AscendQuantPolicy : int32_t { AQ_GRAINS, AQ_RESERVED_GRAINS };
enum class AscendAntiQuantPolicy : int32_t { AQ_GRAINS, AQ_RESERVED_GRAINS };
enum class AscendDeQuantPolicy : int32_t { PER_TOKEN, PER_GROUP, AQ_RESERVED_GRAINS };
enum class QuantizePolicy : int32_t { AQ_GRAINS };
enum class AntiQuantizePolicy : int32_t { AQ_GRAINS };
enum class DequantizePolicy : int32_t { AQ_GRAINS };
#undef AQ_RESERVED_GRAINS
#undef AQ_GRAINS

struct AscendAntiQuantConfig { bool hasOffset, isTranspose; int32_t kDim = 1; };
struct AscendDeQuantConfig { bool hasOffset; int32_t kDim = 1; };
struct QuantizeConfig {
    QuantizePolicy policy; bool hasOffset; RoundMode roundMode = RoundMode::CAST_RINT; int32_t kDim = 1;
};
struct AntiQuantizeConfig { AntiQuantizePolicy policy; bool hasOffset; int32_t kDim = 1; };
struct DequantizeConfig { DequantizePolicy policy; bool hasOffset = false; int32_t kDim = 1; };
struct AscendQuantParam { uint32_t m, n, calCount, groupSize = 0; };
struct QuantizeParams { uint32_t m, n, groupSize = 0; };
using AscendAntiQuantParam = AscendQuantParam;
using AscendDeQuantParam = AscendQuantParam;
using AntiQuantizeParams = QuantizeParams;
using DequantizeParams = QuantizeParams;

#define AQ_PAIR AQ_TENSOR(dst), const LocalTensor<U>& src
#define AQ_OF_S(name) const LocalTensor<S>& name
#define AQ_TYPES typename T, typename U, typename S
#define AQ_BY_POLICY(Name, alongRows)                                                                                 \
    using Policy = std::decay_t<decltype(policy)>;                                                                    \
    static_assert(policy == Policy::PER_TOKEN || policy == Policy::PER_GROUP, #Name " takes PER_TOKEN or PER_GROUP"); \
    const Blocks blocks = BlocksOf(policy == Policy::PER_TOKEN ? Grain::TOKEN : Grain::GROUP,                         \
                                   RowsIn(#Name, para.calCount, para.n), para.n, para.groupSize, alongRows)
#define AQ_QUANT_BY_POLICY(Offset)                                                                                    \
    AQ_WITH_TEMPORARY((AQ_TYPES, bool isReuseSource, AQ_CONFIG(AscendQuantConfig) config,                             \
                       AQ_CONFIG(AscendQuantPolicy) policy),                                                          \
                      AscendQuant, (AQ_PAIR), (AQ_OF_S(scale), Offset offset, const AscendQuantParam& para),        \
        AQ_BY_POLICY(AscendQuant, config.kDim == 1);                                                                  \
        ToCodes<config.roundMode>("AscendQuant", tmp, dst, src, scale, OffsetOf<config.hasOffset>(offset), blocks))
AQ_QUANT_BY_POLICY(AQ_OF_S())
AQ_QUANT_BY_POLICY(const S)

AQ_WITH_TEMPORARY((AQ_TYPES, AQ_CONFIG(AscendDeQuantConfig) config, AQ_CONFIG(AscendDeQuantPolicy) policy),
                  AscendDequant, (AQ_PAIR, AQ_OF_S(scale), AQ_OF_S()), (const AscendDeQuantParam& para),
    AQ_BY_POLICY(AscendDequant, config.kDim == 1);
    FromCodes("AscendDequant", tmp, dst, src, scale, NO_OFFSET, blocks))

AQ_WITH_TEMPORARY((AQ_TYPES, AQ_CONFIG(AscendAntiQuantConfig) config, AQ_CONFIG(AscendAntiQuantPolicy) policy),
                  AscendAntiQuant, (AQ_PAIR, AQ_OF_S(scale), AQ_OF_S(offset)), (const AscendAntiQuantParam& para),
    AQ_BY_POLICY(AscendAntiQuant, (config.kDim == 1) != config.isTranspose);
    FromCodes("AscendAntiQuant", tmp, dst, src, scale, OffsetOf<config.hasOffset>(offset), blocks))

#define AQ_SCALED const S& scale, const O& offset
#define AQ_BLOCKS BlocksOf(Grain(config.policy), params.m, params.n, params.groupSize, config.kDim == 1)
AQ_WITH_TEMPORARY((AQ_CONFIG(QuantizeConfig) config, AQ_TYPES, typename O), Quantize, (AQ_PAIR),
                  (AQ_SCALED, const QuantizeParams& params),
    ToCodes<config.roundMode>("Quantize", tmp, dst, src, scale, OffsetOf<config.hasOffset>(offset), AQ_BLOCKS, APART))

AQ_WITH_TEMPORARY((AQ_CONFIG(AntiQuantizeConfig) config, AQ_TYPES, typename O), AntiQuantize, (AQ_PAIR, AQ_SCALED),
                  (const AntiQuantizeParams& params),
    static_assert(IS_CODE<U>, "AntiQuantize takes no such type");
    FromCodes("AntiQuantize", tmp, dst, src, scale, OffsetOf<config.hasOffset>(offset), AQ_BLOCKS))

AQ_WITH_TEMPORARY((AQ_CONFIG(DequantizeConfig) config, AQ_TYPES, typename O), Dequantize, (AQ_PAIR, AQ_SCALED),
                  (const DequantizeParams& params),
    static_assert(!config.hasOffset && aqemu::IS_ONE_OF<U, int32_t, float>,
                  "Dequantize takes int32_t or float, and no offset");
    if constexpr (config.policy == DequantizePolicy::PER_CHANNEL) {
        aqemu::lib::Dequantize("Dequantize", tmp, dst, src, scale, {params.m, params.n, params.n}, false);
    } else {
        FromCodes("Dequantize", tmp, dst, src, scale, NO_OFFSET, AQ_BLOCKS);
    })
#undef AQ_BLOCKS
#undef AQ_SCALED
#undef AQ_QUANT_BY_POLICY
#undef AQ_BY_POLICY
#undef AQ_TYPES
#undef AQ_OF_S
#undef AQ_PAIR
#endif
#undef AQ_WITHOUT_OFFSET
#undef AQ_GROUPS
#undef AQ_ANTI
#undef AQ_ANTI_SHAPE
#undef AQ_ANTI_OPERANDS
#undef AQ_ANTI_HEAD
#undef AQ_DEQUANT
#undef AQ_DEQUANT_OPERANDS
#undef AQ_DEQUANT_HEAD
#undef AQ_QUANTS
#undef AQ_QUANT
// clang-format on

}  // namespace AscendC
