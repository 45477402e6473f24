// Correctly rounded division on the tensor API. Div may be a ULP off, and exact integer products say which way.
#pragma once

#include "scale_rows.h"

namespace aq {

__aicore__ inline void FindSignificands(const Ordered& v, const Tile<int32_t>& dst, const Tile<int32_t>& floats)
{
    v.KeepLowBits(dst, floats, FRACTION_BITS);
    v.Adds(dst, dst, int32_t{BINADE});
}

// Corrects rows of normal quotients, given the significands of their one row of divisors. The dividends have at most 7
// significant bits.
//
// With Q and S for the significands of a quotient and its divisor, the points halfway to the quotient's neighbours
// belong to the dividends (2Q + 1) S and (2Q - 1) S. In these units the true one is a multiple of 2^32, so the
// products' low words are their distances from it. Those are never 0.
__aicore__ inline void NearestQuotients(const Tile<int32_t>& dst, const Tile<int32_t>& spare,
                                        const Tile<int32_t>& quotients, const Tile<int32_t>& significands,
                                        uint32_t rows, uint32_t pitch)
{
    const Ordered v(rows * pitch);
    const Tile<int32_t>& above = dst;
    const Tile<int32_t>& below = spare;
    v.ShiftLeftLogical(below, quotients, 9);
    v.ShiftRightLogical(below, below, 8);
    v.Adds(above, below, 2 * BINADE + 1);
    v.Adds(below, below, 2 * BINADE - 1);
    ByRow<Multiply>(above, above, significands, rows, pitch);
    ByRow<Multiply>(below, below, significands, rows, pitch);
    // From the float below, go up once for each of the two points that is under the dividend.
    v.ShiftRightLogical(above, above, 31);
    v.ShiftRightLogical(below, below, 31);
    v.Add(above, above, below);
    v.Adds(below, quotients, -1);
    v.Add(dst, above, below);
}

}  // namespace aq
