// gate * sigmoid(alpha * gate) * (up + bias) in float32, on the tensor API, by the same steps as on the register API.
#pragma once

#include "pieces.h"

namespace aq {

template <typename X>
__aicore__ inline void Swiglu(const Tile<float>& dst, const Tile<X>& gates, const Tile<X>& ups, uint32_t count,
                              const Activation& activation, const Workbench& bench)
{
    const bool clamps = activation.limit >= 0.0f;
    const Tile<float>& spare = bench.floats;
    const uint32_t length = PieceLength(0, bench.length, UINT8_MAX * REPEAT_WORDS);
    for (uint32_t at = 0; at < count; at += length) {
        const Ordered v(PieceLength(at, count, length));
        const Tile<float> result = dst[at];
        if (clamps) {
            // Zero times NaN or inf keeps what the clamps would hide.
            v.Muls(spare, Floats(spare, ups[at], v.Count()), 0.0f);
        }
        Tile<float> gate = Floats(result, gates[at], v.Count());
        if (clamps) {
            v.Mul(spare, spare, gate);
            v.Mins(result, gate, activation.limit);
            gate = result;
            v.Axpy(spare, gate, -activation.alpha);
        } else {
            v.Muls(spare, gate, -activation.alpha);
        }
        v.Exp(spare, spare);
        v.Adds(spare, spare, 1.0f);
        Reciprocals(spare, spare, v.Count(), bench);
        v.Mul(result, gate, spare);
        Tile<float> up = Floats(spare, ups[at], v.Count());
        if (clamps) {
            v.Mins(spare, up, activation.limit);
            v.Maxs(spare, spare, -activation.limit);
            up = spare;
        }
        if (activation.bias != 0.0f) {
            v.Adds(spare, up, activation.bias);
            up = spare;
        }
        v.Mul(result, result, up);
    }
}

}  // namespace aq
