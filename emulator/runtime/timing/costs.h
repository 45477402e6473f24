// What things cost on each SoC. costs.cpp holds the tables, with the source of each figure.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "../core/events.h"

namespace aqemu::timing {

// The ascend950's vector unit. Each part of it has two slots in a cycle.
enum class Unit : uint8_t { ARITHMETIC, SINGLE_ISSUE, FUNCTIONS, MASKS, LOADS, STORES };
constexpr int UNITS = 6;

// Rows apply to the instructions whose names begin with theirs. The last row has an empty name.
struct RegisterCost {
    const char* name;
    Unit unit;
    uint32_t slotsForFloats;  // half, bfloat16_t and float. FUNCTIONS takes these for each 64 elements
    uint32_t slotsForOthers;
    uint32_t forwarding;  // cycles from its last slot until arithmetic can use its result
    uint32_t latency;     // and until it has finished
};

// The instructions that CANN adds to the one named.
struct SequenceCost {
    const char* name;
    Software software;
    uint32_t functions;  // that cost as much as the first
    uint32_t others;
    const char* like = "";  // what those cost
};

struct TensorCost {
    const char* name;
    double cyclesFor32Bits;  // in one repeat
    double cyclesFor16Bits;
    double latency = 0;  // beyond that of an add
};

// The instructions that a function of the high-level library stands for.
struct LibraryCost {
    const char* names;            // each between spaces
    uint32_t steps;               // like an add, over all the elements
    uint32_t functions = 0;       // like Exp
    uint32_t reductions = 0;      // of one repeat, for each row
    uint32_t passes = 0;          // of the sorting unit
    uint32_t passesPerMerge = 0;  // each merge joins four lists, from lists of 32 up to a row
};

const LibraryCost& LibraryCostOf(const char* name);

inline bool Names(const char* row, const char* name) { return std::strncmp(row, name, std::strlen(row)) == 0; }

template <typename Row>
const Row& Find(const std::vector<Row>& rows, const char* name)
{
    return *std::find_if(rows.begin(), rows.end(), [name](const Row& row) { return Names(row.name, name); });
}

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
        double leastPerUncachedPiece;  // one that bypasses L2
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
        double loadedLatencyNs;  // more, at full load
        double fullLoad;         // beyond this share of its time, requests simply queue for GM
        double loadMemoryNs;     // over which its load is averaged
        // What these take of GM's time, in bytes read.
        double perByteWritten;
        double perMisalignedPiece;
        double leastUncachedRead;
        double perContendedByte;  // read past L2 while another core reads its line too
        double atomicNs;          // for which an atomic update holds a line
    } memory;

    struct Pipeline {
        uint32_t width;         // instructions dispatched in a cycle
        uint32_t registers;     // for results that are still to be read
        uint32_t release;       // from the start of a register's last reader until it is free
        uint32_t queue;         // instructions that may wait to start, apart from loads
        double unfinished;      // instructions that each arithmetic pipe can hold
        uint32_t toStores;      // more than the forwarding to arithmetic
        uint32_t loopStart;     // in which nothing is dispatched
        uint32_t loopInterval;  // at least, from the start of one loop to that of the next
    };

    struct Vector {
        double decoding;  // after its issue, before a vector function or tensor instruction can start
        double tensorStart;
        uint32_t blocksReadPerCycle;
        uint32_t writeGroups;  // 32-byte blocks go round these, and round 16 for reading. Each serves one in a cycle
        bool readsMeetWrites;  // in a 64 KiB bank of a group
        std::vector<TensorCost> tensorInstructions;
        double libraryStep;           // cycles for each repeat
        bool libraryStepsStartAlone;  // as tensor instructions, and not in one vector function
        uint32_t functionStart;
        Pipeline pipeline;
        std::vector<RegisterCost> registerInstructions;
        std::vector<SequenceCost> sequences;
    } vector;
};

const Costs& CostsOf(uint32_t architecture);

}  // namespace aqemu::timing
