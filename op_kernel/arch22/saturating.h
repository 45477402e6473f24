// The quantizers' encoder, on the ascend910b and ascend910_93.
#pragma once

#include "../pipeline/control.h"
#include "float4.h"
#include "hifloat8.h"

namespace aq {

// To an 8-bit float, e2m1, int8 or int4. It rounds to nearest even, but hifloat8 ties away or follows the `hybrid`
// rule. What is too large gives the largest code, and NaN gives 0.
template <Format format>
class SaturatingEncoder {
public:
    // Only hifloat8 takes buffers of its own.
    __aicore__ inline SaturatingEncoder([[maybe_unused]] TPipe& pipe, [[maybe_unused]] uint32_t length,
                                        [[maybe_unused]] bool hybrid = false)
    {
        if constexpr (format == Format::HIF8) {
            hifloat8_.Init(pipe, length, hybrid);
        }
    }

    // The values are products, with PRESCALE as a factor. It overwrites them, and `spare`, which has a lane for each.
    // For e4m3fn and e5m2, the values' buffer is a multiple of 512 elements and BANK_SHIFT long.
    __aicore__ inline void Encode(const Tile<uint8_t>& codes, const Tile<float>& values,
                                  [[maybe_unused]] const Tile<int16_t>& spare, uint32_t count) const
    {
        if constexpr (format == Format::HIF8) {
            hifloat8_.Encode(codes, values, count);
        } else if constexpr (IS_FLOAT8<format>) {
            EncodeFloat8<format, true>(codes, values, As<int16_t>(values), spare, count);
        } else if constexpr (format == Format::E2M1) {
            EncodeFloat4(codes, values, spare, count);
        } else {
            // Small integers come only from half. Rounded to odd, that stays off every tie that its float was not on.
            using Code = Either<format == Format::I4, AscendC::int4b_t, int8_t>;
            const Ordered v(count);
            v.Cast(As<half>(spare), values, RoundMode::CAST_ODD);
            v.Cast(As<Code>(codes), As<half>(spare), RoundMode::CAST_RINT);
        }
    }

private:
    const CastsSaturate integerMode_;
    const FloatsSaturate floatMode_;
    Hifloat8Encoder<true> hifloat8_;
};

}  // namespace aq
