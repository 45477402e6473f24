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

struct BatchNormTiling {
    uint32_t originalBLength{}, meanVarSize{}, meanTmpPos{}, varianceTmpPos{}, tmpBufSize{}, oneTmpSize{},
        firstTmpStartPos{}, secondTmpStartPos{}, thirdTmpStartPos{}, loopRound{}, inputTailSize{}, inputTailPos{},
        meanVarTailSize{}, meanVarTailPos{}, bshCurLength{}, shCurLength{};
    float firstDimValueBack{};
    uint32_t castHalfRepStride{}, shCurLengthBlockNum{}, castHalfOutRepStride{};
};

struct LayerNormGradTiling {
    uint32_t stackBufferSize{}, AQ_SHAPE_FIELDS, oneCalSize{}, nohCalSize{}, loopNum{}, tailSize{}, nohTailSize{},
        tmpTensorBSHPos{}, tmpTensorBSHSize{}, pdVarTensorPos{}, pdVarTensorSize{}, pdMeanTensorPos{},
        pdMeanTensorSize{}, x1TensorPos{}, x1TensorSize{}, x2TensorPos{}, x2TensorSize{}, x3TensorPos{}, x3TensorSize{},
        tmpTensorPos{}, tmpTensorSize{}, tmpTensor1Pos{}, tmpTensor1Size{}, tmpTensor2Pos{}, tmpTensor2Size{},
        lastDimValueBack{}, lastDimValueBackMulTwo{};
};

struct LayerNormGradBetaTiling {
    uint32_t stackBufferSize{}, AQ_SHAPE_FIELDS, bshLength{}, bsLength{}, oneCalSize{}, numberOfTmpBuf{}, loopRound{},
        inputTailSize{}, inputTailPos{}, bsTailSize{}, bshCurLength{}, bsCurLength{}, gammaTempTensorPos{},
        betaTempTensorPos{}, inputDyTmpTensorPos{}, resForGammaTmpTensorPos{}, reserved{};
};

struct ConfusionTransposeTiling {
    uint32_t param0{}, param1{}, param2{}, param3{}, param4{}, param5{}, param6{}, param7{}, param8{}, param9{},
        param10{}, param11{}, param12{}, param13{}, param14{}, param15{}, param16{}, param17{};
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

using AscendC::tiling::BatchNormTiling, AscendC::tiling::ConfusionTransposeTiling;
using AscendC::tiling::DeepNormTiling, AscendC::tiling::GroupNormTiling, AscendC::tiling::RmsNormTiling;
using AscendC::tiling::LayerNormGradBetaTiling, AscendC::tiling::LayerNormGradTiling;
using AscendC::tiling::LayerNormSeparateTiling, AscendC::tiling::LayerNormTiling;
using AscendC::tiling::LogSoftMaxTiling, AscendC::tiling::SoftMaxTiling;
using AscendC::tiling::PadTiling, AscendC::tiling::TopkTiling, AscendC::tiling::UnPadTiling;
