// The one kernel of Exp, Ln, Log, Log2, Log10, Reciprocal, Sqrt and Rsqrt.
#ifndef AQ_OP_KERNEL_UNARY_H
#define AQ_OP_KERNEL_UNARY_H

#include "precise.h"

namespace aq {

template <Function function, typename T>
__aicore__ inline void Unary(GM_ADDR x, GM_ADDR y, const AqUnaryTiling& tiling)
{
    AscendC::TPipe pipe;
    TileReader<T> reader;
    TileWriter<T> writer;
    Precise<function, T> arithmetic(tiling.sequence);
    const FloatsOverflow overflows;
    const uint32_t tile = tiling.split.tile;
    reader.Init(pipe, x, DOUBLE_BUFFER, tile);
    if (tiling.bypassesCache != 0) {
        reader.BypassCache();
    }
    writer.Init(pipe, y, DOUBLE_BUFFER, tile);
    arithmetic.Init(pipe, tile);

    const Span share = ThisCoresShare(tiling.split);
    for (int64_t at = share.begin; at < share.end; at += tile) {
        const uint32_t count = PieceLength(at, share.end, tile);
        AscendC::LocalTensor<T> values = reader.Read(at, count);
        const AscendC::LocalTensor<T> results = writer.Acquire();
        arithmetic.Compute(results, values, values, count);
        reader.Release(values);
        writer.Write(results, at, count);
    }
}

}  // namespace aq

#endif
