// What a kernel library and the runtime know of each other.
#pragma once

#include <cstddef>
#include <cstdint>

#define AQ_EXPORT __attribute__((visibility("default")))

namespace AscendC {
class TPipe;
}

namespace aqemu {

class Monitor;

enum class AtomicType { NONE, FLOAT, HALF, INT16, INT32, INT8, BFLOAT16 };
enum class AtomicOperation { ADD, MAX, MIN };

// CTRL's bits, as SetCtrlSpr numbers them.
namespace ctrl {
constexpr int ATOMIC_TYPE = 6;       // 3 bits
constexpr int ATOMIC_OPERATION = 9;  // 2 bits
constexpr int FLOATS_OVERFLOW = 48;
constexpr int SATURATION_KEEPS_NAN = 50;
constexpr int INTEGERS_SATURATE = 53;
constexpr int MASK_COUNTS = 56;
constexpr int INTEGER_CASTS_WRAP = 59;
constexpr int GLOBAL_SATURATION = 60;
constexpr uint64_t AT_RESET = 1ULL << GLOBAL_SATURATION;
// Kernel start-up resets all but bit 48, which the runtime's default inf/NaN mode sets.
constexpr uint64_t AT_START = AT_RESET | 1ULL << FLOATS_OVERFLOW;

constexpr AtomicType AtomicTypeIn(uint64_t value) { return static_cast<AtomicType>(value >> ATOMIC_TYPE & 7); }
constexpr AtomicOperation AtomicOperationIn(uint64_t value)
{
    return static_cast<AtomicOperation>(value >> ATOMIC_OPERATION & 3);
}
}  // namespace ctrl

// What the cores of one launch share.
class Cluster {
public:
    // Returns when every core has called it.
    virtual void SyncCores() = 0;
    // Merges UB data into GM with the atomic type and operation in the calling core's CTRL.
    virtual void MergeAtomically(uint8_t* dst, const uint8_t* src, size_t bytes) = 0;
    // Whether these bytes lie in one input, and the launch cannot change them.
    virtual bool IsConstant(const uint8_t*, size_t) const { return false; }

protected:
    ~Cluster() = default;
};

// The 256 KiB that a UB physically has. Its host memory is aligned to that size.
constexpr size_t UB_SPAN = 256 * 1024;
constexpr size_t UB_PAGE = 1024;

struct CopyLoop {
    uint32_t count = 1;
    uint64_t ubPitch = 0;
    uint64_t gmPitch = 0;
};

// The ascend950's loop mode, for copies in one direction.
struct CopyLoops {
    bool on = false;
    CopyLoop inner;
    CopyLoop outer;
};

// A register that the tensor-level API leaves a result in. `defined` has a bit for each bit of it.
struct VectorResult {
    uint8_t data[16] = {};
    uint8_t defined[16] = {};
};

// How the approximate instructions miss: see simd/perturb.h.
struct Perturbation {
    enum Kind : uint32_t { NONE, UP, DOWN, SEEDED } kind = NONE;
    uint32_t seed = 0;
};

// Which register instructions the current one waits for: see kernel/reg/timed.h.
struct RegisterFlow {
    static constexpr uint32_t OPERANDS = 6;

    uint32_t depth = 0;
    uint32_t operandCount = 0;
    uint64_t serial = 1;
    uint64_t operands[OPERANDS] = {};  // by the serial numbers of their makers
};

// A buffer of UB that vector functions take as const: see kernel/loans.h.
struct Loan {
    uint8_t* ub = nullptr;
    size_t span = 0;              // its length, while a queue has handed it out and GM may stand in for it
    bool blank = false;           // nothing has been written to it since
    const uint8_t* gm = nullptr;  // the copy that it is owed, if any
    size_t bytes = 0;
};

struct Core {
    uint32_t blockIdx = 0;
    uint32_t blockNum = 0;
    uint64_t tilingKey = 0;
    uint8_t* ub = nullptr;
    uint32_t ubBytes = 0;
    uint64_t ctrl = ctrl::AT_START;
    uint64_t ctrlAtRest = ctrl::AT_START;  // what the kernel must leave behind
    AscendC::TPipe* pipe = nullptr;
    Cluster* cluster = nullptr;
    Perturbation perturbation;

    // The fast mode only: see kernel/prefetch.h.
    uintptr_t ahead[UB_SPAN / UB_PAGE] = {};
    size_t aheadOfAll = 0;  // what all of those hold, or 0
    // The source of the last copies, if all went from one place in UB to GM, and their size; see kernel/streaming.h.
    const uint8_t* repeatedTile = nullptr;
    size_t repeatedBytes = 0;
    Loan loans[8];
    uint32_t loanCount = 0;

    // The checked mode only.
    Monitor* monitor = nullptr;
    uintptr_t watchedBegin = 0;  // the addresses among which GM and UB lie
    size_t watchedBytes = 0;
    bool declaredVectorOnly = false;
    bool hasDeqScale = false;
    uint16_t deqScale = 0;                       // a half
    bool bypassesL2 = false;                     // the copy that is being issued
    uint64_t scalarCycles = 0;                   // since the last instruction was issued
    const uint16_t* basicBlockCycles = nullptr;  // by address in the kernel library
    uintptr_t codeBegin = 0;
    size_t codeBytes = 0;
    RegisterFlow registerFlow;
    bool inVectorFunction = false;
    volatile bool timeIsUp = false;

    // The registers that configure instructions.
    bool padValueSet = false;  // by SetPadValue
    uint64_t padValue = 0;
    uint64_t vectorMask[2] = {~0ULL, ~0ULL};  // the tensor-level API's; its low word first
    CopyLoops copyLoops[2];                   // out of UB, and into it
    uint32_t takenMutexes = 0;                // a bit for each
    VectorResult compareMask;
    VectorResult lastSum;

    // See kernel/reg/squeeze.h.
    static constexpr int32_t UNSET = -1;
    int32_t ar = UNSET;
    int32_t squeezedBytes = UNSET;
};

AQ_EXPORT extern __thread Core* thisCore;

// One dtype row of one operator. The arguments are the inputs, the outputs, the workspace and the tiling data.
struct Kernel {
    const char* opType;
    const int* dtypes;
    void (*entry)(uint8_t* const* arguments);
};

// An operator's kernels link themselves into their library's list when it loads.
struct KernelSet {
    const Kernel* kernels;
    size_t count;
    const KernelSet* next;
};

}  // namespace aqemu
