// What a kernel library and the runtime know of each other.
#pragma once

#include <cstddef>
#include <cstdint>

#define AQ_EXPORT __attribute__((visibility("default")))

namespace AscendC {
class TPipe;
}

namespace aqemu {

// CTRL's bits, as SetCtrlSpr numbers them.
namespace ctrl {
constexpr int ATOMIC_TYPE = 6;       // 3 bits: an AtomicType
constexpr int ATOMIC_OPERATION = 9;  // 2 bits: an AtomicOperation
constexpr int FLOATS_OVERFLOW = 48;
constexpr int SATURATION_KEEPS_NAN = 50;
constexpr int GLOBAL_SATURATION = 60;
// Kernel start-up sets bit 60 and inherits bit 48, which the runtime's default inf/NaN mode sets.
constexpr uint64_t AT_START = 1ULL << GLOBAL_SATURATION | 1ULL << FLOATS_OVERFLOW;
}  // namespace ctrl

enum class AtomicType { NONE, FLOAT, HALF, INT16, INT32, INT8, BFLOAT16 };
enum class AtomicOperation { ADD, MAX, MIN };

// What the cores of one launch share.
class Cluster {
public:
    // Returns when every core has called it.
    virtual void SyncCores() = 0;
    // Merges UB data into GM with the atomic type and operation in the calling core's CTRL.
    virtual void MergeAtomically(uint8_t* dst, const uint8_t* src, size_t bytes) = 0;

protected:
    ~Cluster() = default;
};

// The 256 KiB that a UB physically has. Its host memory is aligned to that size.
constexpr size_t UB_SPAN = 256 * 1024;
constexpr size_t UB_PAGE = 1024;

struct Core {
    uint32_t blockIdx = 0;
    uint32_t blockNum = 0;
    uint8_t* ub = nullptr;
    uint64_t ctrl = ctrl::AT_START;
    AscendC::TPipe* pipe = nullptr;
    Cluster* cluster = nullptr;
    uintptr_t ahead[UB_SPAN / UB_PAGE] = {};  // see kernel/prefetch.h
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
