// What things cost on each SoC. costs.cpp holds the tables, with the source of each figure.
#pragma once

#include <cstdint>
#include <vector>

namespace aqemu::timing {

// The ascend950's vector unit. Each part of it has two slots in a cycle.
enum class Unit : uint8_t { ARITHMETIC, SINGLE_ISSUE, FUNCTIONS, MASKS, LOADS, STORES };
constexpr int UNITS = 6;

// Both kinds of row apply to the instructions whose names begin with theirs. The last row has an empty name.
struct RegisterCost {
    const char* name;
    Unit unit;
    uint32_t slotsForFloats;  // half, bfloat16_t and float. FUNCTIONS takes these for each 64 elements
    uint32_t slotsForOthers;
    uint32_t latency;  // cycles from its last slot until its result can be used
};

struct TensorCost {
    const char* name;
    double cyclesFor32Bits;  // in one repeat
    double cyclesFor16Bits;
};

// Times are in cycles of the core, unless a name says otherwise.
struct Costs {
    double gigahertz;
    double launchNs;
    double launchNsPerBlock;
    double crossCoreNs;   // from the last signal to the end of a wait for other cores
    uint32_t queueDepth;  // how many instructions the scalar unit may be ahead of a pipe

    struct Scalar {
        uint32_t issue;  // of an instruction or a flag
        uint32_t basicBlock;
        uint32_t floatOperation;
        uint32_t divide;
        uint32_t ubAccess;
        uint32_t cacheHit;
        uint32_t wake;  // after waiting for a pipe
        uint32_t cacheBytes;
    } scalar;

    struct Copies {
        double least;  // of a whole copy
        double leastPerPiece;
        double bytesInPerCycle;
        double bytesOutPerCycle;
        uint32_t bytesInFlight;
    } copies;

    struct Memory {
        double gmBytesPerNs;
        double l2BytesPerNs;
        uint64_t l2Bytes;
        uint32_t fetchBytes;  // the unit in which L2 is filled
        uint32_t alignBytes;  // a piece that starts off a multiple of this, and runs into the next, is misaligned
        double gmLatencyNs;
        double l2LatencyNs;
        double loadedLatencyNs;  // more, when GM is busy all the time
        double loadMemoryNs;     // over which its load is averaged
        // What these take of GM's time, in bytes read.
        double perByteWritten;
        double perMisalignedPiece;
        double leastUncachedRead;
        double perContendedByte;  // read past L2 while another core reads its line too
        double atomicNs;          // for which an atomic update holds a line
    } memory;

    struct Vector {
        double tensorStart;
        uint32_t blocksReadPerCycle;
        uint32_t writeGroups;  // 32-byte blocks go round these, and round 16 for reading. Each serves one in a cycle
        bool readsMeetWrites;  // in a 64 KiB bank of a group
        std::vector<TensorCost> tensorInstructions;
        uint32_t functionStart;
        uint32_t window;         // register instructions that may be under way at once; at most 255
        uint32_t softwareSteps;  // in a register instruction that CANN builds from others
        std::vector<RegisterCost> registerInstructions;
    } vector;
};

const Costs& CostsOf(uint32_t architecture);

}  // namespace aqemu::timing
