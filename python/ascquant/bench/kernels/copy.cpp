// The roof: it reads one buffer and writes another, and computes nothing. Each tile goes out of the UB that it came
// into, three are under way at once, the input bypasses L2, and every copy is aligned to 512 bytes.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t LINE = 512;
constexpr uint32_t BUFFERS = 3;

// Like any operator, it finds its sizes in GM.
struct Tiling {
    uint64_t linesIn;
    uint64_t linesOut;
    uint64_t tilesPerCore;
    uint64_t linesPerBuffer;
};

// Deals lines out to tiles as evenly as they go.
struct Dealer {
    __aicore__ Dealer(uint64_t lines, uint64_t tiles)
    {
        next = lines * GetBlockIdx() / GetBlockNum();
        const uint64_t own = lines * (GetBlockIdx() + 1) / GetBlockNum() - next;
        each = own / tiles;
        extra = own % tiles;
    }

    __aicore__ uint32_t Lines(uint64_t tile) const { return each + (tile < extra); }

    uint64_t next;
    uint64_t each;
    uint64_t extra;
};

extern "C" __global__ __aicore__ void plain_copy(GM_ADDR x, GM_ADDR y, GM_ADDR tilingData)
{
    GET_TILING_DATA_WITH_STRUCT(Tiling, tiling, tilingData);
    GlobalTensor<uint8_t> xGm, yGm;
    xGm.SetGlobalBuffer(x);
    yGm.SetGlobalBuffer(y);
#if __NPU_ARCH__ != 2002
    xGm.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
#endif
    const uint32_t bufferBytes = tiling.linesPerBuffer * LINE;
    const LocalTensor<uint8_t> ub(TPosition::VECCALC, 0, BUFFERS * bufferBytes);
    Dealer in(tiling.linesIn, tiling.tilesPerCore);
    Dealer out(tiling.linesOut, tiling.tilesPerCore);
    for (uint64_t tile = 0; tile < tiling.tilesPerCore; ++tile) {
        const uint32_t buffer = tile % BUFFERS;
        if (tile >= BUFFERS) {
            WaitFlag<HardEvent::MTE3_MTE2>(buffer);
        }
        if (const uint32_t lines = in.Lines(tile)) {
            DataCopy(ub[buffer * bufferBytes], xGm[in.next * LINE], lines * LINE);
            in.next += lines;
        }
        SetFlag<HardEvent::MTE2_MTE3>(buffer);
        WaitFlag<HardEvent::MTE2_MTE3>(buffer);
        if (const uint32_t lines = out.Lines(tile)) {
            DataCopy(yGm[out.next * LINE], ub[buffer * bufferBytes], lines * LINE);
            out.next += lines;
        }
        if (tile + BUFFERS < tiling.tilesPerCore) {
            SetFlag<HardEvent::MTE3_MTE2>(buffer);
        }
    }
}
