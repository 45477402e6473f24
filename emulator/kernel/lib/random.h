// The ascend950's random numbers: Philox 4x32, by Salmon, Moraes, Dror and Shaw.
#pragma once

#include "call.h"

namespace AscendC {

using PhiloxKey = uint32_t[2];
using PhiloxCounter = uint32_t[4];

struct PhiloxRandomParams {
    uint32_t stride;
    uint32_t row;
    uint32_t column;
};

}  // namespace AscendC

namespace aqemu::lib {

// Each value of the counter gives four words.
AQ_INLINE uint32_t PhiloxWord(const AscendC::PhiloxKey& key, const AscendC::PhiloxCounter& start, uint64_t index,
                              uint32_t rounds)
{
    uint32_t words[4];
    uint64_t carry = index / 4;
    for (int at = 0; at < 4; ++at, carry >>= 32) {
        words[at] = carry += start[at];
    }
    for (uint32_t round = 0; round < rounds; ++round) {
        const uint64_t first = 0xD2511F53ULL * words[0];
        const uint64_t second = 0xCD9E8D57ULL * words[2];
        words[0] = second >> 32 ^ words[1] ^ (key[0] + round * 0x9E3779B9);
        words[1] = second;
        words[2] = first >> 32 ^ words[3] ^ (key[1] + round * 0xBB67AE85);
        words[3] = first;
    }
    return words[index % 4];
}

// The stride is in the sequence, and the rows are stored end to end. A float takes a word's low 23 bits.
template <uint16_t rounds, typename T>
AQ_INLINE void Draw(const LocalTensor<T>& dst, const AscendC::PhiloxKey& key, const AscendC::PhiloxCounter& counter,
                    const AscendC::PhiloxRandomParams& shape)
{
    AQ_TAKES(PhiloxRandom, T, INTS32 | TYPES<float>, 0, 0);
    static_assert(rounds == 7 || rounds == 10, "PhiloxRandom takes 7 or 10 rounds");
    Call call("PhiloxRandom", {shape.row, shape.column});
    call.Span(dst, {shape.row, shape.column});
    const Matrix words = AQ_MATRIX(shape.row, shape.column,
                                   Number{Real(PhiloxWord(key, counter, uint64_t{r} * shape.stride + c, rounds))});
    call.Write(dst, std::is_integral_v<T> ? words : Apply(AQ_FORMULA((Bits(x) & 0x7FFFFF) * 0x1p-23L), words));
}

}  // namespace aqemu::lib

namespace AscendC {

template <uint16_t rounds = 7, typename T>
AQ_INLINE void PhiloxRandom(AQ_TENSOR(dst), const PhiloxKey& key, const PhiloxCounter& counter, uint16_t count)
{
    aqemu::lib::Draw<rounds>(dst, key, counter, {count, 1, count});
}

template <uint16_t rounds = 7, typename T>
AQ_INLINE void PhiloxRandom(AQ_TENSOR(dst), const PhiloxKey& key, const PhiloxCounter& counter,
                            const PhiloxRandomParams& params)
{
    AQ_CHECK((params.stride | params.column) % 4 == 0 && params.stride >= params.column, ARGUMENT,
             "PhiloxRandom needs a column and a stride that are multiples of 4, the stride not the smaller");
    aqemu::lib::Draw<rounds>(dst, key, counter, params);
}

}  // namespace AscendC
