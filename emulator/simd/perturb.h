// CANN promises a quotient within a step, and does not say which. A checked launch can be told to miss on purpose.
#pragma once

#include "../runtime/core.h"
#include "lanes.h"

namespace aqemu::lane {

// Moves each normal result a step in magnitude, unless it would then not be normal. As on hardware, the same operands
// always give the same result. `unit` is the code of the smallest normal value, and `infinity` that of inf.
template <typename T>
AQ_INLINE Bytes Perturbed(Bytes result, Bytes a, Bytes b, BitsOf<T> unit, BitsOf<T> infinity)
{
    Unsigned<T> codes = (Unsigned<T>)result;
    const Perturbation chosen = thisCore == nullptr ? Perturbation{} : thisCore->perturbation;
    const auto isNormal = [&](BitsOf<T> code)
                              AQ_LAMBDA { return unit <= (code & MAGNITUDE<T>) && (code & MAGNITUDE<T>) < infinity; };
    for (size_t i = 0; chosen.kind != Perturbation::NONE && i < VECTOR_BYTES / sizeof(T); ++i) {
        constexpr uint64_t GOLDEN = 0x9E3779B97F4A7C15;
        const uint64_t mixed = ((chosen.seed + 1ULL) * GOLDEN ^ ((Unsigned<T>)a)[i]) * GOLDEN ^ ((Unsigned<T>)b)[i];
        const bool up = chosen.kind == Perturbation::SEEDED ? mixed * GOLDEN >> 63 : chosen.kind == Perturbation::UP;
        const BitsOf<T> moved = codes[i] + (up ? 1 : -1);
        codes[i] = isNormal(codes[i]) && isNormal(moved) ? moved : codes[i];
    }
    return (Bytes)codes;
}

}  // namespace aqemu::lane
