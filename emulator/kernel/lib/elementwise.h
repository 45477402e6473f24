// How the library's math functions and activations run, element by element.
#pragma once

#include "call.h"

namespace aqemu::lib {

enum Habit : uint32_t {
    WORKS_IN_PLACE = 1,
    REUSES_FLOATS = 2,  // with isReuseSource, it overwrites a source of floats in place of one temporary
};

// What its page and its Get...TmpSize say of a function. Temporaries are in multiples of the source's size.
struct Needs {
    uint32_t for16Bits = 0;
    uint32_t forOthers = 0;
    uint32_t habits = 0;
};

AQ_INLINE void Map(const char* name, Needs needs, bool reuses, Temporary tmp, uint32_t count, Formula formula,
                   const Tensor& dst, const Source& x, const Source& y = 0, const Source& z = 0)
{
    const uint32_t bits = x.tensor.type.bits;
    reuses = reuses && (needs.habits & REUSES_FLOATS) && bits == 32;
    // The ascend950 takes none of the free UB for these.
    const uint64_t times = ARCH == 3510 && tmp == nullptr ? 0 : bits == 16 ? needs.for16Bits : needs.forOthers - reuses;
    Call call(name, count, tmp, {times * count * bits / 8, times * REGISTER_BYTES});
    const Sharing sharing = needs.habits & WORKS_IN_PLACE ? IN_PLACE : APART;
    const Matrix result = Apply(formula, x.In(call, count, sharing), y.In(call, count, sharing), z.In(call, count));
    call.Write(dst, Columns(result, count));
    if (reuses) {
        call.Reuse(x.tensor, count);
    }
}

}  // namespace aqemu::lib

// The body of a function of half and float, on every SoC. The rest is its operands.
#define AQ_MAP_FLOATS(Name, needs, formula, ...) \
    AQ_TAKES(Name, T, FLOATS, FLOATS, FLOATS);   \
    Map(#Name, {AQ_ITEMS needs}, isReuseSource, tmp, count, AQ_FORMULA(formula), __VA_ARGS__)

// On the ascend950, these take an algorithm. All give the same result here.
#if __NPU_ARCH__ == 3510
#define AQ_CONFIGURED(Name, standard) AQ_REUSING, AQ_CONFIG(Name##Config) config = standard
#else
#define AQ_CONFIGURED(Name, standard) AQ_REUSING
#endif

// A function of one tensor, in four forms, or in the two that take a count.
#define AQ_OF_ONE(Name, head, needs, formula) \
    AQ_WITH_COUNT(head, Name, (AQ_TENSORS2(dst, src)), src, AQ_MAP_FLOATS(Name, needs, formula, dst, src))
#define AQ_OF_ONE_COUNTED(Name, needs, formula)                                      \
    AQ_WITH_TEMPORARY((AQ_REUSING), Name, (AQ_TENSORS2(dst, src)), (uint32_t count), \
                      AQ_MAP_FLOATS(Name, needs, formula, dst, src))
