// The tiling data of the library's functions. Kernels embed these in their own, so every field keeps its place. Only
// the shapes are used here: the rest says how CANN divides the work.
#pragma once

#include <cstdint>

// clang-format off
#define AQ_SOFTMAX_FIELDS                                                                                             \
    uint32_t srcM{}, srcK{}, srcSize{}, outMaxM{}, outMaxK{}, outMaxSize{}, splitM{}, splitK{}, splitSize{},          \
        reduceM{}, reduceK{}, reduceSize{}, rangeM{}, tailM{}, tailSplitSize{}, tailReduceSize{}
#define AQ_ROUND_FIELDS                                                                                               \
    varianceTmpPos{}, varianceTmpSize{}, tmpBufSize{}, oneTmpSize{}, firstTmpStartPos{}, secondTmpStartPos{},         \
        thirdTmpStartPos{}, loopRound{}, inputRoundSize{}, inputTailSize{}, inputTailPos{}, meanVarRoundSize{},       \
        meanVarTailSize{}, meanVarTailPos{}
#define AQ_NORM_FIELDS                                                                                                \
    inputXSize{}, meanVarSize{}, numberOfTmpBuf{}, meanTmpPos{}, meanTmpSize{}, AQ_ROUND_FIELDS, bshCurLength{},      \
        bsCurLength{}
#define AQ_SHAPE_FIELDS bLength{}, sLength{}, hLength{}, originalHLength{}

namespace AscendC::tiling {

struct SoftMaxTiling { AQ_SOFTMAX_FIELDS; };
struct LogSoftMaxTiling { AQ_SOFTMAX_FIELDS; };
struct LayerNormTiling { uint32_t AQ_SHAPE_FIELDS, AQ_NORM_FIELDS; float lastDimValueBack{}; };
struct DeepNormTiling { uint32_t AQ_SHAPE_FIELDS, AQ_NORM_FIELDS; float lastDimValueBack{}; };

struct GroupNormTiling {
    uint32_t n{}, c{}, hw{}, g{}, d{}, hwAlignSize{}, dhwAlignSize{}, AQ_NORM_FIELDS;
    float factor{};
    bool smallShape{};
};

struct LayerNormSeparateTiling {
    uint32_t aLength{}, rLength{}, halfAddRepeatTimes{}, rHeadLength{};
    float k2Rec{}, k2RRec{};
    uint32_t inputXSize{}, meanVarSize{}, numberOfTmpBuf{}, AQ_ROUND_FIELDS, arCurLength{}, aCurLength{};
    float rValueBack{};
};

struct RmsNormTiling {
    uint32_t AQ_SHAPE_FIELDS;
    float reciprocalOfHLength{};
    uint32_t mainBshLength{}, mainBsLength{}, mainBsLengthAlign{}, loopRound{}, inputTailPos{}, tailBshLength{},
        tailBsLength{};
};

struct TopkTiling {
    int32_t tmpLocalSize{}, allDataSize{}, innerDataSize{};
    uint32_t sortRepeat{};
    int32_t mrgSortRepeat{}, kAlignFourBytes{}, kAlignTwoBytes{}, maskOffset{}, maskVreducev2FourBytes{},
        maskVreducev2TwoBytes{}, mrgSortSrc1offset{}, mrgSortSrc2offset{}, mrgSortSrc3offset{},
        mrgSortTwoQueueSrc1Offset{}, mrgFourQueueTailPara1{}, mrgFourQueueTailPara2{}, srcIndexOffset{};
    uint32_t copyUbToUbBlockCount{};
    int32_t topkMrgSrc1MaskSizeOffset{}, topkNSmallSrcIndexOffset{};
    uint32_t vreduceValMask0{}, vreduceValMask1{}, vreduceIdxMask0{}, vreduceIdxMask1{};
    uint16_t vreducehalfValMask0{}, vreducehalfValMask1{}, vreducehalfValMask2{}, vreducehalfValMask3{},
        vreducehalfValMask4{}, vreducehalfValMask5{}, vreducehalfValMask6{}, vreducehalfValMask7{};
};

struct UnPadTiling {
    uint32_t srcHeight{}, srcWidth{}, tmpBuffer1BlockNum{}, tmpBuffer1RowNum{}, tmpBuffer2Offset{}, widthTiling{},
        widthFractal{}, widthFractalTail{};
};

struct PadTiling {
    uint32_t srcHeight{}, srcWidth{}, srcOriWidth{}, widthWithoutLastBlock{}, blocksPerRow{}, heightTiling{},
        heightFractal{}, heightFractalTail{}, mainLoopOffset{}, tailBlockOffset{}, tmpBuffer1BlockNum{},
        tmpBuffer1RowNum{}, tmpBuffer2Offset{}, widthTiling{}, widthFractal{}, widthFractalTail{},
        widthFractalTailAlingned{}, brcbTiling{}, brcbFractal{}, brcbFractalTail{}, maxRepeatTimes{},
        brcbTilingRepeatTimes{}, brcbTilingRepeatTimesTail{}, brcbFractalTailRepeatTimes{},
        brcbFractalTailRepeatTimesTail{}, reserved{};
};

}  // namespace AscendC::tiling
// clang-format on

#undef AQ_SHAPE_FIELDS
#undef AQ_NORM_FIELDS
#undef AQ_ROUND_FIELDS
#undef AQ_SOFTMAX_FIELDS

using AscendC::tiling::DeepNormTiling, AscendC::tiling::GroupNormTiling, AscendC::tiling::RmsNormTiling;
using AscendC::tiling::LayerNormSeparateTiling, AscendC::tiling::LayerNormTiling;
using AscendC::tiling::LogSoftMaxTiling, AscendC::tiling::SoftMaxTiling;
using AscendC::tiling::PadTiling, AscendC::tiling::TopkTiling, AscendC::tiling::UnPadTiling;
