// Add is the broadcasting pipeline around a sum of two tiles. Integers wrap, so int8_t is added as uint8_t.
#ifndef AQ_OP_KERNEL_ADD_H
#define AQ_OP_KERNEL_ADD_H

#include "add_tiling.h"
#include "common/overflow.h"
#if __NPU_ARCH__ == 3510
#include "add_950.h"
#else
#include "add_910b.h"
#endif

namespace aq {

template <typename Part>
class ComplexSum : public Sum<Part> {
public:
    __aicore__ inline void Init(AscendC::TPipe& pipe, uint32_t capacity) { Sum<Part>::Init(pipe, 2 * capacity); }

    template <typename T>
    __aicore__ inline void Compute(const AscendC::LocalTensor<T>& y, const AscendC::LocalTensor<T>& x1,
                                   const AscendC::LocalTensor<T>& x2, uint32_t count)
    {
        Sum<Part>::Compute(y.template ReinterpretCast<Part>(), x1.template ReinterpretCast<Part>(),
                           x2.template ReinterpretCast<Part>(), 2 * count);
    }
};

template <typename X1, typename X2, typename Y, typename Arithmetic = Sum<Y>>
__aicore__ inline void Add(AscendC::TPipe& pipe, GM_ADDR x1, GM_ADDR x2, GM_ADDR y, const BroadcastLayout& layout)
{
    const FloatsOverflow overflow;
    Arithmetic arithmetic;
    RunBroadcast<X1, X2, Y>(pipe, arithmetic, x1, x2, y, layout);
}

}  // namespace aq

#endif
