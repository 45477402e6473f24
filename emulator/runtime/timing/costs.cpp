// One table for each SoC. A figure is
//   read     from the source named,
//   fitted   to the published measurement named, or
//   assumed, because no source gives it.
//
// The sources are CANN's platform files (ini), the simulator parameters in pto-isa (PTO), these parts of cann-samples:
//   VF         simd_vf_story
//   execution  npu_execution
//   the scalar histogram of simt_histogram_story
// and these of asc-devkit 9.1.0:
//   rates      the API appendices on the theoretical performance of vector and register instructions, and on dual issue
//   banks      the guide's pages on bank conflicts, and the examples bank_conflict_ub and bank_conflict_3510
//   Add n      case n of the example add_high_performance
//   read n     scenario n of the example data_copy, from GM to UB
//   FloorMod   case 1 of the example simd_simt_high_performance
//   trait      the example of that name, which divides int64_t
//   empty      the empty kernel of the example simd_simt_grid_dim_config
//   atomics    the example atomic_add_perf
#include "costs.h"

#include <string>

namespace aqemu::timing {
namespace {

// clang-format off
Costs Ascend950()
{
    Costs c{};
    c.gigahertz = 1.65;                     // read: ini, 950PR 9589
    c.launchNs = 3920;                      // read: empty, 3.93 us at 1 block
    c.launchNsPerBlock = 10.6;              // read: empty, 4.60 us at 64 blocks and 5.27 at 128
    c.crossCoreNs = 1000;                   // assumed: a write and a read through a loaded memory
    c.queueDepth = 64;                      // assumed

    c.scalar.issue = 1;                     // assumed
    c.scalar.basicBlock = 2;                // assumed
    c.scalar.floatOperation = 4;            // assumed
    c.scalar.divide = 20;                   // fitted: the scalar histogram, 78 cycles an element
    c.scalar.ubAccess = 8;                  // fitted: Add 0
    c.scalar.cacheHit = 4;                  // assumed
    c.scalar.wake = 10;                     // assumed
    c.scalar.cacheBytes = 32 << 10;         // assumed: as on the ascend910b

    c.copies.least = 39.4;                  // fitted: read 1
    c.copies.leastPerPiece = 9.1;           // fitted: read 2
    c.copies.leastPerUncachedPiece = 8;     // fitted: read 8 leaves room for no more than 8.3
    c.copies.bytesInPerCycle = 100;         // read: ini
    c.copies.bytesOutPerCycle = 42;         // read: ini
    c.copies.bytesInFlight = 48 << 10;      // assumed

    c.memory.gmBytesPerNs = 1630;           // read: read 3, its bytes over its MTE2 time
    c.memory.l2BytesPerNs = 5200;           // read: the guide's peak
    c.memory.l2Bytes = 128 << 20;           // read: ini
    c.memory.fetchBytes = 128;              // read: data_copy's advice on alignment
    c.memory.alignBytes = 128;              // read: the same
    c.memory.gmLatencyNs = 380;             // fitted: Add 1
    c.memory.l2LatencyNs = 120;             // assumed: in proportion to the ascend910b's
    c.memory.loadedLatencyNs = 800;         // fitted: Add 2
    c.memory.fullLoad = 0.9;                // assumed: a little above that of Add 2
    c.memory.loadMemoryNs = 4000;           // assumed
    c.memory.perByteWritten = 1.42;         // fitted: Add 4
    c.memory.perMisalignedPiece = 40;       // fitted: read 4
    c.memory.leastUncachedRead = 128;       // assumed: the unit of a fetch
    c.memory.perContendedByte = 1.02;       // fitted: read 7
    c.memory.atomicNs = 43;                 // read: atomics, 8192 updates of one address from 8 blocks

    c.vector.tensorStart = 31;              // fitted: the vector time of Add 1 and Add 3
    c.vector.blocksReadPerCycle = 8;        // fitted: the same. The peak is 16, which no layout in banks reaches
    c.vector.writeGroups = 8;               // read: banks
    c.vector.readsMeetWrites = false;       // read: banks, where layouts differ by 10% at most
    // CANN builds these from register instructions, two at a time. Read: rates, and the latencies below. Each repeat of
    // ReduceMax and ReduceMin waits for the last one's Max and Select.
    c.vector.tensorInstructions = {
        {"Exp", 2, 4, 10}, {"Ln", 2, 4, 10}, {"Sqrt", 2, 4, 11}, {"Div", 2, 4, 11}, {"Reciprocal", 2, 4, 11},
        {"Rsqrt", 4, 8, 25}, {"GatherMask", 5, 5}, {"Gather", 2, 2}, {"Scatter", 2, 2},
        {"ReduceMax", 4, 4, 13}, {"ReduceMin", 4, 4, 13}, {"ReduceSum", 2, 2, 17},
        {"Sort", 32, 64},                   // assumed: as on the ascend910b
        {"", 1, 1},
    };
    c.vector.libraryStep = 0.8;             // assumed: vector functions run 1.0 to 1.4 instructions a cycle
    c.vector.libraryStepsStartAlone = false;
    c.vector.decoding = 23;                 // read: PTO, its start-up
    c.vector.functionStart = 6;             // fitted: VF, the broadcasts with a function for each row
    c.vector.pipeline.width = 5;            // read: PTO
    c.vector.pipeline.registers = 68;       // read: PTO
    c.vector.pipeline.release = 4;          // read: PTO
    c.vector.pipeline.queue = 58;           // read: PTO
    c.vector.pipeline.unfinished = 7;       // read: PTO
    c.vector.pipeline.toStores = 2;         // read: PTO
    c.vector.pipeline.loopStart = 2;        // read: PTO
    c.vector.pipeline.loopInterval = 7;     // read: PTO
    // Units and slots are read: rates. Forwarding and latency are read from PTO, and are assumed for the single-issue
    // instructions other than reductions, for masks, and for arithmetic that it does not list.
    c.vector.registerInstructions = {
        {"Load", Unit::LOADS, 1, 1, 6, 9},              // and a slot for each 128 bytes: see blocksReadPerCycle
        {"Store", Unit::STORES, 2, 2, 9, 9},
        {"strided Load", Unit::LOADS, 4, 4, 6, 9},
        {"strided Store", Unit::STORES, 4, 4, 9, 9},
        {"Gather from a register", Unit::SINGLE_ISSUE, 8, 8, 7, 10},
        {"Gather", Unit::LOADS, 4, 4, 17, 20},          // fitted, with Scatter: banks, case 9
        {"Scatter", Unit::STORES, 4, 4, 20, 20},
        {"Exp", Unit::FUNCTIONS, 4, 4, 12, 16},
        {"Ln", Unit::FUNCTIONS, 4, 4, 12, 16},
        {"Log", Unit::FUNCTIONS, 4, 4, 12, 16},
        {"Sqrt", Unit::FUNCTIONS, 4, 4, 13, 17},
        {"Div", Unit::FUNCTIONS, 4, 4, 13, 17},
        {"Add", Unit::ARITHMETIC, 1, 2, 3, 7},
        {"Sub", Unit::ARITHMETIC, 1, 2, 3, 7},
        {"Mul", Unit::ARITHMETIC, 1, 2, 4, 8},
        {"Axpy", Unit::ARITHMETIC, 1, 2, 4, 8},
        {"Abs", Unit::ARITHMETIC, 1, 2, 2, 5},
        {"Neg", Unit::ARITHMETIC, 1, 2, 3, 7},
        {"Arange", Unit::ARITHMETIC, 1, 2, 3, 7},
        {"Cast", Unit::ARITHMETIC, 1, 2, 4, 7},
        {"Truncate", Unit::ARITHMETIC, 2, 2, 4, 7},
        {"Compare", Unit::MASKS, 1, 1, 4, 6},
        {"Duplicate from a register", Unit::SINGLE_ISSUE, 2, 2, 8, 8},
        {"ReduceSum", Unit::SINGLE_ISSUE, 2, 2, 20, 22},
        {"ReduceDataBlock", Unit::SINGLE_ISSUE, 2, 2, 10, 13},
        {"Reduce", Unit::SINGLE_ISSUE, 2, 2, 13, 16},
        {"PairReduce", Unit::SINGLE_ISSUE, 2, 2, 7, 10},
        {"Interleave", Unit::SINGLE_ISSUE, 2, 2, 7, 10},
        {"DeInterleave", Unit::SINGLE_ISSUE, 2, 2, 7, 10},
        {"Pack", Unit::SINGLE_ISSUE, 2, 2, 7, 10},
        {"UnPack", Unit::SINGLE_ISSUE, 2, 2, 7, 10},
        {"Squeeze", Unit::SINGLE_ISSUE, 10, 10, 7, 10},
        {"Unsqueeze", Unit::SINGLE_ISSUE, 8, 8, 7, 10},
        {"Histograms", Unit::SINGLE_ISSUE, 16, 16, 1, 10},
        {"MaskGenWithRegTensor", Unit::MASKS, 8, 8, 4, 6},
        {"mask rearrangement", Unit::MASKS, 2, 2, 2, 6},
        {"mask", Unit::MASKS, 1, 1, 2, 6},
        {"", Unit::ARITHMETIC, 1, 1, 2, 6},
    };
    // Read: counted in CANN's implementation, without the constants, which can leave a loop.
    c.vector.sequences = {
        {"", Software::MERGING, 0, 1},
        {"Exp", Software::SUBNORMALS, 2, 3},
        {"Div", Software::SUBNORMALS, 0, 75},
        {"", Software::SUBNORMALS, 0, 5},
        {"", Software::EXACT_FLUSHING, 0, 30, "Add"},
        {"Div", Software::EXACT, 0, 105},
        {"", Software::EXACT, 1, 20, "Mul"},
        {"", Software::INTEGER_DIVISION, 0, 44, "Mul"}, // fitted: FloorMod
        {"Div", Software::WIDE, 0, 170, "Mul"},         // fitted: trait
        {"", Software::WIDE, 0, 8},                     // assumed: from 1 to 13, and more to part the halves
    };
    return c;
}

// Also the ascend910_93, whose vector cores have the same figures in ini and share the measurements of data_copy.
Costs Ascend910b()
{
    Costs c{};
    c.gigahertz = 1.85;                     // read: ini, 910B1
    c.launchNs = 1500;                      // assumed: execution gives about 1.7 us in all, but names no SoC
    c.launchNsPerBlock = 110;               // fitted: Add 2 to 6 have 2.5 to 9.4 us outside their 48 cores
    c.crossCoreNs = 1000;                   // assumed: a write and a read through a loaded memory
    c.queueDepth = 64;                      // assumed

    c.scalar.issue = 1;                     // assumed
    c.scalar.basicBlock = 2;                // assumed
    c.scalar.floatOperation = 4;            // assumed
    c.scalar.divide = 20;                   // assumed: as on the ascend950
    c.scalar.ubAccess = 9;                  // fitted: Add 0
    c.scalar.cacheHit = 4;                  // assumed
    c.scalar.wake = 10;                     // assumed
    c.scalar.cacheBytes = 32 << 10;         // read: the guide

    c.copies.least = 20.8;                  // fitted: read 1
    c.copies.leastPerPiece = 8.5;           // fitted: read 2
    c.copies.leastPerUncachedPiece = 8.5;   // assumed: the same
    c.copies.bytesInPerCycle = 110;         // read: ini
    c.copies.bytesOutPerCycle = 64;         // read: ini
    c.copies.bytesInFlight = 32 << 10;      // fitted: PTO's 101 GB/s for one core, and the order of Add 5 and 6

    c.memory.gmBytesPerNs = 1490;           // read: read 3, its bytes over its MTE2 time
    c.memory.l2BytesPerNs = 5200;           // read: the guide's peak
    c.memory.l2Bytes = 192 << 20;           // read: ini
    c.memory.fetchBytes = 512;              // read: data_copy's advice on alignment
    c.memory.alignBytes = 256;              // fitted: that advises 512, but Add 6 loses nothing at 256
    c.memory.gmLatencyNs = 285;             // fitted: Add 1
    c.memory.l2LatencyNs = 90;              // fitted: the MTE3 time of Add 1
    c.memory.loadedLatencyNs = 530;         // fitted: Add 2
    c.memory.fullLoad = 0.9;                // assumed: a little above that of Add 2
    c.memory.loadMemoryNs = 4000;           // assumed
    c.memory.perByteWritten = 1.7;          // fitted: Add 4
    c.memory.perMisalignedPiece = 800;      // fitted: read 4
    c.memory.leastUncachedRead = 200;       // fitted: read 8
    c.memory.perContendedByte = 1.65;       // fitted: read 7
    c.memory.atomicNs = 43;                 // assumed: as on the ascend950

    c.vector.tensorStart = 22;              // fitted: the vector time of Add 1, 3 and 6
    c.vector.blocksReadPerCycle = 16;       // read: banks
    c.vector.writeGroups = 16;              // read: banks
    c.vector.readsMeetWrites = true;        // read: banks
    // Read: rates. ReduceMax, ReduceMin and ReduceSum are assumed to cost their first round.
    c.vector.tensorInstructions = {
        {"Exp", 2, 4}, {"Ln", 2, 4}, {"Sqrt", 2, 4}, {"Div", 2, 4}, {"MulAddDst", 2, 2},
        {"GatherMask", 2, 2}, {"Gatherb", 3, 3}, {"Gather", 12.8, 25.6},
        {"BlockReduce", 1, 7}, {"ReduceDataBlock", 1, 7}, {"ReducePairElem", 1, 1},
        {"WholeReduce", 7, 7}, {"RepeatReduce", 7, 7}, {"Reduce", 7, 7},
        {"Sort", 32, 64}, {"", 1, 1},
    };
    c.vector.libraryStep = 1.5;             // assumed: half of the steps meet in UB's banks
    c.vector.libraryStepsStartAlone = true;
    return c;
}

// Uncalibrated: no timing of this SoC is published. All that is not set here is assumed to be as on the ascend910b.
Costs Ascend310p()
{
    Costs c = Ascend910b();
    c.gigahertz = 1.06;                     // read: ini, 310P3
    c.copies.bytesInPerCycle = 114;         // read: ini
    c.copies.bytesOutPerCycle = 114;        // read: ini
    c.memory.gmBytesPerNs = 144;            // assumed: ini's 17 bytes a cycle, on each of 8 cores
    c.memory.l2BytesPerNs = 967;            // assumed: ini's 114 likewise
    c.memory.l2Bytes = 16 << 20;            // read: ini
    return c;
}

// All assumed, from the formulas on the functions' pages and the usual length of a polynomial for a float: CANN
// publishes no cost of any. The last row is for the rest, which move elements or take one instruction.
constexpr LibraryCost LIBRARY[] = {
    {" Axpy Clamp ClampMax ClampMin Frac IsFinite IsInf IsNan Where ReGlu Extract Arange Pad UnPad Transpose ", 2},
    {" Xor Sign Select DropOut LogicalAnd LogicalAnds LogicalNot LogicalOr LogicalOrs LogicalXor CumSum ", 4},
    {" AscendQuant AscendDequant AscendAntiQuant Quantize Dequantize AntiQuantize WelfordUpdate ", 5},
    {" LayerNormGradBeta ", 3},
    {" Log ", 0, 1},
    {" Log2 Log10 ", 1, 1},
    {" Sigmoid Silu Swish FasterGelu SwiGLU ", 3, 2},
    {" Tanh Sinh Cosh Atanh Acosh Gelu GeGLU ", 7, 2},
    {" FasterGeluV2 Fmod Hypot ", 12, 1},
    {" Asinh Power ", 20, 2},
    {" Sin Cos PhiloxRandom ", 28},
    {" Erf Tan Exp by a series ", 28, 1},
    {" Acos Asin Atan Erfc SinCos ", 40, 2},
    {" Digamma Lgamma ", 100, 12},
    {" ReduceSum ReduceMean ReduceProd ReduceMax ReduceMin ReduceAny ReduceAll Sum Mean ", 1, 0, 1},
    {" ReduceXorSum RmsNorm SoftmaxGrad SoftmaxGradFront ", 5, 0, 1},
    {" Normalize ", 4, 0, 1},
    {" LayerNorm DeepNorm GroupNorm BatchNorm WelfordFinalize ", 9, 0, 2},
    {" LayerNormGrad ", 14, 0, 3},
    {" SimpleSoftMax ", 1, 2},
    {" SoftmaxFlashV2 ", 4, 1, 2},
    {" SoftmaxFlashV3 ", 7, 1, 3},
    {" SoftMax SoftmaxFlash ", 4, 2, 2},
    {" LogSoftMax ", 5, 3, 2},
    {" Sort32 MrgSort ", 0, 0, 0, 1},
    {" Sort's merging ", 1, 0, 0, 0, 1},
    {" Sort TopK ", 3, 0, 0, 1, 1},
    {"", 1},
};
// clang-format on

}  // namespace

const LibraryCost& LibraryCostOf(const char* name)
{
    const std::string word = std::string(" ") + name + " ";
    return *std::find_if(LIBRARY, std::end(LIBRARY) - 1,
                         [&](const LibraryCost& row) { return std::strstr(row.names, word.c_str()) != nullptr; });
}

const Costs& CostsOf(uint32_t architecture)
{
    static const Costs tables[] = {Ascend950(), Ascend910b(), Ascend310p()};
    return tables[architecture == 3510 ? 0 : architecture == 2201 ? 1 : 2];
}

}  // namespace aqemu::timing
