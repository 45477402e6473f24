// What the host tells the kernels of the eight unary functions and of Div.
#ifndef AQ_OP_KERNEL_PRECISE_TILING_H
#define AQ_OP_KERNEL_PRECISE_TILING_H

#include "common/tiling.h"

struct AqUnaryTiling {
    aq::ElementSplit split;
    uint32_t sequence;
    uint32_t bypassesCache;
};

namespace aq {

enum class Function { EXP, LN, LOG2, LOG10, RECIPROCAL, SQRT, RSQRT, DIV };

// Every algorithm's name stands for one of these.
enum Sequence : uint32_t {
    SEQUENCE_HARDWARE,  // flushes subnormals
    SEQUENCE_FLUSHING,  // more precise than the hardware's
    SEQUENCE_KEEPING,   // the most precise, and keeps subnormals
};

// Elsewhere the hardware's own sequence keeps every promise that an algorithm which flushes makes.
template <Function function>
constexpr bool HAS_FLUSHING_SEQUENCE = function == Function::LOG2 || function == Function::LOG10 ||
                                       function == Function::RSQRT || function == Function::DIV;

// The tensor API's scratch, in bytes for each element: two tiles of floats, a third for a divisor, and a mask.
template <Function function>
constexpr uint32_t TENSOR_SCRATCH_BYTES = function == Function::DIV ? 13 : 9;

}  // namespace aq

#endif
